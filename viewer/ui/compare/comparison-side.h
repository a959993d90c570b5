/* One side of a comparison in the viewer: its runs, and their names for people. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/formats/load.h"

/* Start from zeros. */
typedef struct
{
  GPtrArray *runs; /* of WickAnalysis; NULL while there is none */
  GPtrArray *names;
} WickComparisonSide;

void wick_comparison_side_clear (WickComparisonSide *side);
/* `file` is the name of the run's file, to which the filters are added. */
void wick_comparison_side_add (WickComparisonSide *side, WickAnalysis *run, const char *file);
void wick_comparison_side_add_all (WickComparisonSide *side, const WickComparisonSide *more);
/* Adds each file as a run, with the filters of `like`. Blocks. */
gboolean wick_comparison_side_load (WickComparisonSide *side, const char *const *paths,
                                    WickAnalysis *like, const WickLoadOptions *options,
                                    GError **error);
/* `game.cpuprofile › Thread main`, or `run-1 and 4 more`. */
char *wick_comparison_side_describe (const WickComparisonSide *side);
/* The first notice of any of its profiles, or NULL. */
const char *wick_comparison_side_get_notice (const WickComparisonSide *side);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickComparisonSide, wick_comparison_side_clear)
