/* The program that `wick record` runs: starting it, passing signals on to it and waiting for it.
 * `wick` adopts the orphans of its tree, so the kernel's account of the whole tree ends up here. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct WickProgram WickProgram;

/* From here on the signals that would end `wick`, and `own_signal`, come only through
 * wick_program_wait(). Call it before starting any child. */
WickProgram *wick_program_new (int own_signal);
/* Lets signals end `wick` again. */
void wick_program_free (WickProgram *program);

/* Returns its pid, or -1. The children that `wick` has by now do not count as its tree. */
pid_t wick_program_start (WickProgram *program, char **arguments, char **environment,
                          GError **error);

typedef enum
{
  WICK_WAIT_ENDED,
  WICK_WAIT_OWN_SIGNAL,
  WICK_WAIT_TIMED_OUT,
} WickWaitResult;

/* Passes signals on meanwhile. A timeout of 0 is none. */
WickWaitResult wick_program_wait (WickProgram *program, guint timeout_ms);

/* The rest is for when it has ended. */

/* As waitpid gives it. */
int wick_program_get_wait_status (const WickProgram *program);
/* Of all processes of the tree that have been waited for. */
guint64 wick_program_get_cpu_ns (const WickProgram *program);
/* The pids of the orphans that still run. */
GArray *wick_program_list_orphans (const WickProgram *program);
