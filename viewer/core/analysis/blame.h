/* Divides the extra time of slow spans among the calls that account for it. */
#pragma once

#include "core/profile/profile.h"

typedef struct
{
  /* Rows of the joined profile. `function` is NULL for time off the CPU that has no stack. */
  const WickFunction *function;
  const WickFunction *caller;  /* the nearest own code or label above it, or NULL */
  const WickFunction *hottest; /* where most of its extra time is spent, unless in itself */
  double typical_ns;
  double slow_ns;
  double off_cpu_ns; /* the part of slow_ns */
  double blocked_ns; /* the parts of off_cpu_ns that are known as such */
  double queued_ns;
  double in_step_ns; /* the part of the extra time that only keeps pace with more CPU time */
  double share;      /* of the extra time */
  gboolean beyond_noise;
} WickCause;

/* The threads of the joined profile, which holds the samples inside typical and slow spans. */
enum
{
  WICK_SIDE_TYPICAL,
  WICK_SIDE_SLOW_ON_CPU,
  WICK_SIDE_SLOW_OFF_CPU, /* in a file that does not tell the next two apart */
  WICK_SIDE_SLOW_BLOCKED,
  WICK_SIDE_SLOW_QUEUED,
  WICK_N_SIDES,
};

/* Appends a WickCause for each function blamed, in no order and without its share. No stack counts
 * for two causes. */
void wick_blame_functions (WickProfile *joined, guint32 n_typical, guint32 n_slow, GArray *causes);
