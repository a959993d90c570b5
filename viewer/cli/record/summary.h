/* The line that `wick record` ends with. */
#pragma once

#include "cli/record/destination.h"

/* What the file cannot tell. */
typedef struct
{
  gboolean may_not_have_started; /* the runtime; an empty file is then a sign of that */
  gboolean collector_has_died;
  guint n_running;  /* processes that outlive the program */
  gboolean goes_on; /* the recording, for those */
} WickRunFacts;

void wick_print_summary (const WickDestination *destination, const WickRunFacts *facts);
