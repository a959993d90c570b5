/* What the two ways of recording share. */
#pragma once

#include "cli/record/destination.h"
#include "cli/record/triggers.h"

#include <sys/types.h>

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

/* Starts the program recording into `destination`. On failure prints why and returns -1. */
pid_t wick_record_start (const WickRecordOptions *options, WickDestination *destination);
/* Completes the file and prints its summary or what went wrong. With `has_begun` the runtime is
 * known to have started, even if the file is empty. */
gboolean wick_record_finish (const WickRecordOptions *options, WickDestination *destination,
                             gboolean is_last, gboolean has_begun);

/* Returns the exit status, and sets `last_saved` if a profile was written. */
int wick_record_flight (const WickRecordOptions *options, char **last_saved);
