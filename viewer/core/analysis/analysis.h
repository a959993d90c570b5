/* A profile seen through a filter: what every view and report starts from. It never changes, so
 * any thread may use it. Making one takes time in proportion to the samples and stacks, as do the
 * functions in this folder that take one: in a window, call them on a worker. */
#pragma once

#include "core/analysis/analysis-state.h"

G_BEGIN_DECLS

/* `filter` is copied and may be NULL. Whatever it shares with `previous` (or NULL) is reused,
 * also if that is of another measure of the same file. */
WickAnalysis *wick_analysis_new (WickProfile *profile, const WickFilter *filter,
                                 WickAnalysis *previous);
/* The same filter in another measure of the file, as a new reference. */
WickAnalysis *wick_analysis_with_measure (WickAnalysis *analysis, guint32 measure);

WickProfile *wick_analysis_get_profile (WickAnalysis *analysis);
const WickFilter *wick_analysis_get_filter (WickAnalysis *analysis);
WickAmount wick_analysis_get_total (WickAnalysis *analysis);

/* How much of the sample the threads, range and marker let through, unless a transform drops it.
 * Only of a wait can that be a part. */
WickAmount wick_analysis_get_sample_amount (WickAnalysis *analysis, guint32 sample);
/* Whether that is anything. */
gboolean wick_analysis_has_sample (WickAnalysis *analysis, guint32 sample);
/* Whether the sample's time, thread and stack pass the filter, even if it weighs nothing. */
gboolean wick_analysis_passes_sample (WickAnalysis *analysis, guint32 sample);
/* The same as WickSample, into `parts`. A wait has one for each span that it overlaps. */
void wick_analysis_list_sample_parts (WickAnalysis *analysis, guint32 sample, GArray *parts);

/* The stacks after the transforms. Takes no time. */
WickStackMap wick_analysis_get_stacks (WickAnalysis *analysis);
/* For each tip of the profile, before any transform: its samples among the chosen threads, range
 * and marker. */
const WickAmount *wick_analysis_get_tip_amounts (WickAnalysis *analysis);

/* A profile of only what passes the filter, with the stacks transformed and the times unchanged.
 * Markers and counters outside the threads and range are left out. It has all the file's measures.
 * Returns a new reference. */
WickProfile *wick_analysis_to_profile (WickAnalysis *analysis);

/* With timers alone, stacks come only at the kernel's fixed tick. Work that repeats in step with
 * it is sampled unfairly, and nothing in the samples shows that. */
gboolean wick_has_timers_alone (const WickProfile *profile);
/* That, or ticks have missed much of the time, which may belong to any function. */
gboolean wick_margins_are_lower_bounds (const WickProfile *profile);

/* The rest is for the other files of this folder. */

/* `analysis`, focused on the function after all its transforms. The filter does not list that. */
WickAnalysis *wick_analysis_new_focused (WickAnalysis *analysis, guint32 function);

/* The sum of the tips before each place in the list of the forest's shape. */
const WickAmount *wick_analysis_get_running_sums (WickAnalysis *analysis);

/* The samples that have one of the `functions`, a flag for each, anywhere in their stack. */
WickAmount wick_analysis_sum_with (WickAnalysis *analysis, const guint8 *functions);
/* For each kind of sample, those that have `function` in their stack, or all for WICK_NONE. */
WickAmount *wick_analysis_sum_kinds (WickAnalysis *analysis, guint32 function);
G_END_DECLS
