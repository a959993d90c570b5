/* The steps that a normal recording and the flight recorder share: start the collector and the
 * program, collect the last samples after the program exits, and finish the file. */
#pragma once

#include "cli/record/attach.h"
#include "cli/record/destination.h"
#include "cli/record/program.h"
#include "cli/record/summary.h"
#include "cli/record/triggers.h"

typedef struct
{
  char *output;
  int frequency;
  gboolean is_wall;
  guint32 memory_interval; /* in bytes; 0 without --memory */
  gboolean opens_viewer;
  gboolean stores_symbols;
  gboolean embeds_source;
  gboolean marks_loop_turns;
  gboolean omits_python;
  gboolean prepares_jits;
  double keep_seconds; /* 0 without a flight recorder */
  int save_signal;
  WickTriggers *triggers;
  double delay_seconds;
  double duration_seconds; /* 0 for no limit */
  GArray *pids;            /* the running processes to record, or NULL to launch `arguments` */
  gboolean is_outside;     /* nothing is preloaded */
  gboolean is_static;      /* the launched program is */
  char **arguments;
  gboolean has_preload_warning; /* the user was told that the program cannot be preloaded */
} WickRecordOptions;

/* Whether an empty file may mean that the runtime did not start. */
static inline gboolean
wick_record_options_need_runtime (const WickRecordOptions *options)
{
  return !options->has_preload_warning && !options->is_outside && !options->is_static;
}

/* How a recording ended. `wick record` sets its own exit status from this. */
typedef struct
{
  int status;               /* as a shell would give it */
  gboolean was_interrupted; /* the program died of SIGINT */
  char *saved;              /* the last profile that was written, or NULL */
} WickRecordResult;

typedef struct
{
  const WickRecordOptions *options;
  WickProgram *program;     /* NULL after the last save, so that signals can end `wick` again */
  WickCollector *collector; /* NULL once a recording has stopped before its processes ended */
  WickRunFacts facts;
  WickAttached *attached;
  /* Monotonic times, each 0 if there is none or it has passed. */
  gint64 delay_end_us;
  gint64 duration_end_us;
  gboolean program_runs_on; /* the duration of a launched program's recording is over */
  char *temporary_folder;   /* to remove once that program has ended, or NULL */
} WickSession;

/* Starts the program recording into `destination`. On failure prints why and returns FALSE. */
gboolean wick_session_start (WickSession *session, const WickRecordOptions *options,
                             WickDestination *destination);
/* Like wick_program_wait. The recording also ends with its duration, and one of running processes
 * with a signal. */
WickWaitResult wick_session_wait (WickSession *session, guint timeout_ms);
/* Call it once the recording has ended. It makes the collector write the remaining samples, and
 * sets the exit status. `can_record_orphans` says that the file still exists after `wick` exits, so
 * processes that outlive the program can go on being recorded. */
void wick_session_flush_after_exit (WickSession *session, gboolean can_record_orphans,
                                    WickRecordResult *result);
/* Completes a file and prints its summary or what went wrong. */
gboolean wick_session_save (WickSession *session, WickDestination *destination, gboolean is_last);
/* Waits for a program that runs on, and then sets the exit status. `result` may be NULL otherwise.
 */
void wick_session_end (WickSession *session, WickRecordResult *result);
