/* A profile seen through a filter: what every view and report starts from. It never changes, so
 * any thread may use it. Making one takes time in proportion to the samples and stacks, as do the
 * functions in this folder that take one: in a window, call them on a worker. */
#pragma once

#include "core/analysis/filter.h"

G_BEGIN_DECLS

#define WICK_TYPE_ANALYSIS (wick_analysis_get_type ())
G_DECLARE_FINAL_TYPE (WickAnalysis, wick_analysis, WICK, ANALYSIS, GObject)

/* `filter` is copied and may be NULL. Whatever it shares with `previous` (or NULL) is reused. */
WickAnalysis *wick_analysis_new (WickProfile *profile, const WickFilter *filter,
                                 WickAnalysis *previous);

WickProfile *wick_analysis_get_profile (WickAnalysis *analysis);
const WickFilter *wick_analysis_get_filter (WickAnalysis *analysis);
WickAmount wick_analysis_get_total (WickAnalysis *analysis);

/* How much of the sample the threads, range and marker let through, unless a transform drops it.
 * Only of a wait can that be a part. */
WickAmount wick_analysis_get_sample_amount (WickAnalysis *analysis, guint32 sample);
/* Whether that is anything. */
gboolean wick_analysis_has_sample (WickAnalysis *analysis, guint32 sample);
/* The same as WickSample, into `parts`. A wait has one for each span that it overlaps. */
void wick_analysis_list_sample_parts (WickAnalysis *analysis, guint32 sample, GArray *parts);

/* Stacks after the transforms, with the profile's indexes, frames and functions:
 *
 *   for (s = tip_leaf[profile->sample_tip[sample]]; s != WICK_NONE; s = parent[s])
 *     visit (profile->stack_frame[s]);
 */
typedef struct
{
  const guint32 *tip_leaf; /* WICK_NONE if a transform drops that tip */
  const guint32 *parent;   /* a lower index, or WICK_NONE */
} WickStackMap;

/* Takes no time. */
WickStackMap wick_analysis_get_stacks (WickAnalysis *analysis);
/* For each tip of the profile, before any transform: its samples among the chosen threads, range
 * and marker. */
const WickAmount *wick_analysis_get_tip_amounts (WickAnalysis *analysis);

/* A profile of only what passes the filter, with the stacks transformed and the times unchanged.
 * Markers and counters outside the threads and range are left out. Returns a new reference. */
WickProfile *wick_analysis_to_profile (WickAnalysis *analysis);

/* Half the width of the 95% confidence interval of wick_amount_share (part, whole). */
double wick_margin_of_error (WickAmount part, WickAmount whole);
/* With timers alone, stacks come only at the kernel's fixed tick. Work that repeats in step with
 * it is sampled unfairly, and nothing in the samples shows that. */
gboolean wick_margins_are_lower_bounds (const WickProfile *profile);

G_END_DECLS
