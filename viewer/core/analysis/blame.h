/* Divides the extra time of slow spans among the calls that account for it. */
#pragma once

#include "core/analysis/explanation.h"

/* The threads of an explanation's joined profile. */
enum
{
  WICK_SIDE_TYPICAL,
  WICK_SIDE_SLOW_ON_CPU,
  WICK_SIDE_SLOW_OFF_CPU, /* in a file that does not tell the next two apart */
  WICK_SIDE_SLOW_BLOCKED,
  WICK_SIDE_SLOW_QUEUED,
  WICK_N_SIDES,
};

/* Appends a cause for each function blamed, in no order and without its share. No stack counts
 * for two causes. */
void wick_blame_functions (WickExplanation *explanation);
