/* Lays sets of stacks over one another, for comparing them. They may be of several profiles. */
#pragma once

#include "core/analysis/analysis.h"

typedef struct
{
  WickAnalysis *analysis;    /* its transforms apply */
  const WickAmount *amounts; /* for each tip of its profile */
} WickSide;

/* A profile without times that has a thread for each side, in that order, and in which a function
 * is the same row on every side although it was rebuilt. Where the sides differ in what they say
 * of a function, the last wins. The profile has the measure of the last side. */
WickProfile *wick_sides_join (const WickSide *sides, guint n_sides, GError **error);

/* The sides from `first` to `last`. Call trees of all views of one profile share their nodes. */
WickAnalysis *wick_sides_view (WickProfile *joined, guint32 first, guint32 last,
                               WickAnalysis *previous);
