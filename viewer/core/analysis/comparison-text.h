/* A comparison in words and figures for people. All are translated. */
#pragma once

#include "core/analysis/comparison.h"

/* `412 ms`, or `24.1%` when comparing shares; `+96 ms`; `+5.8%`. */
char *wick_comparison_format_before (WickComparison *comparison, const WickDelta *change);
char *wick_comparison_format_after (WickComparison *comparison, const WickDelta *change);
char *wick_comparison_format_change (WickComparison *comparison, const WickDelta *change);
/* `Total: 1.66 s → 1.92 s (+15.7%).`, the numbers of runs, and a caution if the clocks differ. */
char *wick_comparison_describe (WickComparison *comparison);
/* What the `?` in a verdict means, or NULL if no row has one. */
char *wick_comparison_explain_doubt (WickComparison *comparison);
/* `slower` or `faster`, with `?` unless the change is clear; `more` or `less` for a measure
 * such as bytes; `noise`; `unknown`. */
const char *wick_delta_describe (const WickDelta *change);
/* Its short name, with its place if it has a namesake. */
char *wick_delta_row_format_name (const WickDeltaRow *row);
/* Its module, or words for a label or marker. */
const char *wick_delta_row_get_place (const WickDeltaRow *row);
