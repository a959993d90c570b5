/* A WickComparisonSide is the "before" or the "after" of a comparison: one or more runs, each with
 * a name to show. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/formats/load.h"

/* A zeroed structure is an empty side. */
typedef struct
{
  GPtrArray *runs; /* It holds WickAnalysis objects, and is NULL while the side is empty. */
  GPtrArray *names;
} WickComparisonSide;

void wick_comparison_side_clear (WickComparisonSide *side);
/* The run's name is `file` followed by the parts of its filter. */
void wick_comparison_side_add (WickComparisonSide *side, WickAnalysis *run, const char *file);
void wick_comparison_side_add_all (WickComparisonSide *side, const WickComparisonSide *more);
/* Adds the runs of `more`, each in the measure that has the same name as that of `reference`. A run
 * that lacks this measure is an error, unless it is the default one of `reference`: then the run
 * gets its own default. It is too slow for the main thread. */
gboolean wick_comparison_side_add_in_measure (WickComparisonSide *side,
                                              const WickComparisonSide *more,
                                              const WickProfile *reference, GError **error);
/* Loads each file and adds it as a run, with the filter of `reference` and in its measure, by the
 * same rule. It is too slow for the main thread. */
gboolean wick_comparison_side_load (WickComparisonSide *side, const char *const *paths,
                                    WickAnalysis *reference, const WickLoadOptions *options,
                                    GError **error);
/* Returns a text such as `game.cpuprofile › Thread main` or `run-1 and 4 more`. */
char *wick_comparison_side_describe (const WickComparisonSide *side);
/* Returns the first notice of any of the side's profiles, or NULL. */
const char *wick_comparison_side_get_notice (const WickComparisonSide *side);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickComparisonSide, wick_comparison_side_clear)
