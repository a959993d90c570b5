/* What `wick diff` prints. `gate` is the share of --fail-above, or infinite. */
#pragma once

#include "core/analysis/comparison.h"

/* The file of each run, by WickComparedSide. Both lists end in NULL. */
typedef struct
{
  const char *const *sides[2];
} WickDiffPaths;

gboolean wick_diff_trips_gate (WickComparison *comparison, double gate);

/* A limit of 0 prints all rows. */
void wick_diff_print_table (WickComparison *comparison, guint limit);
void wick_diff_print_json (WickComparison *comparison, const WickDiffPaths *paths, double gate);
/* Names on stderr the runs that are not whole, and the first row that trips the gate. */
void wick_diff_print_warnings (WickComparison *comparison, const WickDiffPaths *paths, double gate);
