/* Starts the recorded program, forwards signals to it and waits for it.
 *
 * The profile is checked against the CPU time that the kernel charged to the whole process tree.
 * The kernel reports a process's time only to the parent that waits for it, so `wick` becomes a
 * subreaper: orphans become its children, and it adds up what wait4() returns. */
#pragma once

#include "cli/record/collector.h"
#include <sys/types.h>

typedef struct WickProgram WickProgram;

/* From here on the signals that would end `wick`, and `save_signal`, come only through
 * wick_program_wait(). Call it before starting any child. */
WickProgram *wick_program_new (int save_signal);
/* Lets signals end `wick` again. */
void wick_program_free (WickProgram *program);

/* Forks the program's process, which waits until the next call. The collector may trace it. Returns
 * its pid, or -1. The children that `wick` has by now do not count as its tree. */
pid_t wick_program_fork (WickProgram *program, char **arguments, char **environment,
                         pid_t collector_pid, GError **error);
/* Lets that process call exec, and returns whether that has worked. */
gboolean wick_program_run (WickProgram *program, const char *name, GError **error);
/* Or makes it exit without running the program. */
void wick_program_cancel (WickProgram *program);

typedef enum
{
  WICK_WAIT_ENDED,
  WICK_WAIT_SAVE_SIGNAL,
  WICK_WAIT_TIMED_OUT,
} WickWaitResult;

/* For when no program was started. A signal that would end `wick` gives WICK_WAIT_ENDED. */
WickWaitResult wick_program_wait_for_signal (WickProgram *program, guint timeout_ms);
/* Forwards signals while it waits. A timeout of 0 waits without limit. `collector` may be NULL. */
WickWaitResult wick_program_wait (WickProgram *program, WickCollector *collector, guint timeout_ms);

/* Call the functions below only after the program has ended. */

/* The status in the form that waitpid() gives. */
int wick_program_get_wait_status (const WickProgram *program);
/* The CPU time of all processes of the tree that have been waited for. */
guint64 wick_program_get_cpu_ns (const WickProgram *program);
/* The pids of the orphans that still run. */
GArray *wick_program_list_orphans (const WickProgram *program);
