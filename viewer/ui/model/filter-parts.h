/* A filter as the list of things that a user can remove one by one. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

enum
{
  WICK_PART_RANGE,
  WICK_PART_THREADS,
  WICK_PART_DURING,
  WICK_PART_FIRST_TRANSFORM,
};

#define WICK_ALL_PARTS WICK_NONE

guint32 wick_filter_count_parts (const WickFilter *filter);
/* A few translated words, or NULL if the filter does not use that part. */
char *wick_filter_describe_part (const WickFilter *filter, const WickProfile *profile,
                                 guint32 part);
void wick_filter_remove_part (WickFilter *filter, guint32 part);
/* The last part without which an empty analysis has samples, or else WICK_ALL_PARTS. Slow. */
guint32 wick_analysis_find_emptying_part (WickAnalysis *analysis);

gboolean wick_filter_has_thread (const WickFilter *filter, guint32 thread);
void wick_filter_toggle_thread (WickFilter *filter, guint32 thread);

G_END_DECLS
