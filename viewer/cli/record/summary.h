/* Prints the line that `wick record` ends with. It adds up the records of the finished file and
 * does not load it as a profile, which would take longer. */
#pragma once

#include "cli/record/destination.h"

/* Facts about the run that the file does not hold. */
typedef struct
{
  gboolean runtime_may_be_missing; /* an empty file may mean that the runtime did not start */
  gboolean collector_has_died;
  gboolean ended_in_delay;
  gboolean program_runs_on; /* after the end of --duration */
  guint n_running;          /* processes that outlive the program */
  gboolean records_orphans; /* those processes are still being recorded */
} WickRunFacts;

void wick_print_summary (const WickDestination *destination, const WickRunFacts *facts);
