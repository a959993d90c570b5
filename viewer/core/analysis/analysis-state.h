/* The fields of an analysis, which are private to this folder. */
#pragma once

#include "core/analysis/forest.h"
#include "core/analysis/selection.h"

#define WICK_TYPE_ANALYSIS (wick_analysis_get_type ())
G_DECLARE_FINAL_TYPE (WickAnalysis, wick_analysis, WICK, ANALYSIS, GObject)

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
  return analysis->selection->amounts[tip].weight > 0 ? analysis->forest->tip_leaf[tip] : WICK_NONE;
}
