/* One run of `wick record`: the program and its collector, from their start to the finished file.
 */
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
  double keep_seconds; /* 0 without a flight recorder */
  int save_signal;
  WickTriggers *triggers;
  char **arguments;
  gboolean was_warned; /* that the program cannot be preloaded */
} WickRecordOptions;

/* What is left for `wick record` to do afterwards. */
typedef struct
{
  int status;               /* as a shell would give it */
  gboolean was_interrupted; /* the program died of SIGINT */
  char *saved;              /* the last profile that was written, or NULL */
} WickRecordResult;

typedef struct
{
  const WickRecordOptions *options;
  WickProgram *program; /* NULL once signals can end `wick` again */
  WickCollector *collector;
  WickRunFacts facts;
} WickSession;

/* Starts the program recording into `destination`. On failure prints why and returns FALSE. */
gboolean wick_session_start (WickSession *session, const WickRecordOptions *options,
                             WickDestination *destination);
/* Once the program has ended: has all that is left written, and sets the status. `can_go_on`: the
 * file is still there after `wick` has ended, so processes that outlive it can be recorded. */
void wick_session_settle (WickSession *session, gboolean can_go_on, WickRecordResult *result);
/* Completes a file and prints its summary or what went wrong. */
gboolean wick_session_save (WickSession *session, WickDestination *destination, gboolean is_last);
void wick_session_end (WickSession *session);
