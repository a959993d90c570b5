/* The steps that a normal recording and the flight recorder share: start the collector and the
 * program, collect the last samples after the program exits, and finish the file. */
#pragma once

#include "cli/record/collector.h"
#include "cli/record/destination.h"
#include "cli/record/program.h"
#include "cli/record/summary.h"
#include "cli/record/triggers.h"

typedef struct
{
  char *output;
  int frequency;
  gboolean is_wall;
  gboolean opens_viewer;
  gboolean stores_symbols;
  gboolean marks_loop_turns;
  gboolean omits_python;
  double keep_seconds; /* 0 without a flight recorder */
  int save_signal;
  WickTriggers *triggers;
  char **arguments;
  gboolean has_preload_warning; /* the user was told that the program cannot be preloaded */
} WickRecordOptions;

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
  WickProgram *program; /* NULL after the last save, so that signals can end `wick` again */
  WickCollector *collector;
  WickRunFacts facts;
} WickSession;

/* Starts the program recording into `destination`. On failure prints why and returns FALSE. */
gboolean wick_session_start (WickSession *session, const WickRecordOptions *options,
                             WickDestination *destination);
/* Call it once the program has ended. It makes the collector write the remaining samples, and sets
 * the exit status. `can_record_orphans` says that the file still exists after `wick` exits, so
 * processes that outlive the program can go on being recorded. */
void wick_session_flush_after_exit (WickSession *session, gboolean can_record_orphans,
                                    WickRecordResult *result);
/* Completes a file and prints its summary or what went wrong. */
gboolean wick_session_save (WickSession *session, WickDestination *destination, gboolean is_last);
void wick_session_end (WickSession *session);
