/* From what a user points at to rows and nodes. */
#pragma once

#include "core/analysis/call-tree.h"

G_BEGIN_DECLS

/* The position in wick_profile_get_thread_samples() of the first sample at or after that time. */
guint32 wick_find_thread_sample (WickProfile *profile, guint32 thread, gint64 time_ns);
/* The position after the last sample that can count before that time. A wait that ends later may
 * have begun by then. */
guint32 wick_find_thread_samples_end (WickProfile *profile, guint32 thread, gint64 time_ns);
/* The number of points at or before that time. */
guint32 wick_count_counter_points (const WickCounter *counter, gint64 time_ns);

/* The transformed stacks from the outermost one down to that of the sample, as guint32, into
 * `stacks`; none if a transform drops it. */
void wick_unfold_sample (WickAnalysis *analysis, guint32 sample, GArray *stacks);

/* The nodes, as guint32 and heaviest first, of the functions for which `matches` is set, leaving
 * out those lighter than `min_weight`. Of an inverted tree only the first level is searched. */
GArray *wick_find_matching_nodes (WickCallTree *tree, const guint8 *matches, guint64 min_weight);

G_END_DECLS
