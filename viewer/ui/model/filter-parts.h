/* Treats a filter as a numbered list of parts that the user can remove one by one: the range, the
 * processes, the threads, the marker name, and then each transform. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

enum
{
  WICK_PART_RANGE,
  WICK_PART_PROCESSES,
  WICK_PART_THREADS,
  WICK_PART_DURING,
  WICK_PART_FIRST_TRANSFORM,
};

#define WICK_ALL_PARTS WICK_NONE

guint32 wick_filter_count_parts (const WickFilter *filter);
/* Returns a short translated description, or NULL if the filter does not use that part. */
char *wick_filter_describe_part (const WickFilter *filter, const WickProfile *profile,
                                 guint32 part);
void wick_filter_remove_part (WickFilter *filter, guint32 part);
/* For an analysis that has no samples, returns the last part of its filter whose removal brings
 * some back, or WICK_ALL_PARTS if no single part does. It is too slow for the main thread. */
guint32 wick_analysis_find_part_hiding_all_samples (WickAnalysis *analysis);

gboolean wick_filter_has_thread (const WickFilter *filter, guint32 thread);
/* Whether the filter's list of processes lets the process through. */
gboolean wick_filter_passes_process (const WickFilter *filter, guint32 process);
void wick_filter_toggle_thread (WickFilter *filter, guint32 thread);

G_END_DECLS
