/* What an analysis is made of. Private to this folder. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/analysis/forest.h"
#include "core/analysis/selection.h"

struct _WickAnalysis
{
  GObject parent_instance;

  WickProfile *profile;
  WickFilter *filter;
  WickSelection *selection;
  WickForest *forest;
  WickAmount total;

  /* Made on first use. */
  WickAmount *running_sums;
  GArray *functions;
};

/* `analysis` with one more focus, after all of its filter, which does not tell of that. */
WickAnalysis *wick_analysis_new_focused (WickAnalysis *analysis, guint32 function);

/* The sum of the tips before each place in the list of the forest's shape. */
const WickAmount *wick_analysis_get_running_sums (WickAnalysis *analysis);

/* The samples that have one of the `functions`, a flag for each, anywhere in their stack. */
WickAmount wick_analysis_sum_with (WickAnalysis *analysis, const guint8 *functions);
/* For each kind of sample, those that have `function` in their stack, or all for WICK_NONE. */
WickAmount *wick_analysis_sum_kinds (WickAnalysis *analysis, guint32 function);
/* For each module, the samples that have it anywhere in their stack. */
WickAmount *wick_sum_modules (WickAnalysis *analysis);

/* Sorts WickFunctionRow by self time, then total, then name. */
void wick_sort_function_rows (GArray *rows, WickProfile *profile);

/* The innermost part of a transformed stack that does not end in a label. */
static inline guint32
wick_analysis_skip_labels (const WickAnalysis *analysis, guint32 stack)
{
  const WickProfile *profile = analysis->profile;

  while (profile->functions[profile->stack_function[stack]].kind == WICK_FUNCTION_LABEL
         && analysis->forest->parent[stack] != WICK_NONE)
    stack = analysis->forest->parent[stack];
  return stack;
}

/* The stack that holds the tip's samples, or WICK_NONE if none of them count. */
static inline guint32
wick_analysis_get_tip_leaf (const WickAnalysis *analysis, guint32 tip)
{
  return analysis->selection->amounts[tip].ns > 0 ? analysis->forest->tip_leaf[tip] : WICK_NONE;
}

static inline WickAmount
wick_amount_subtract (WickAmount a, WickAmount b)
{
  return (WickAmount){ a.ns - b.ns, a.n_taken - b.n_taken };
}
