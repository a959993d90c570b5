/* The spans that a recording has only summed, as they count under a filter. */
#pragma once

#include "core/analysis/filter.h"

G_BEGIN_DECLS

/* Spans of one name whose lengths differ by less than a sixteenth. */
typedef struct
{
  guint32 name;
  guint32 count;
  gint64 total_ns;
} WickSpanClass;

static inline gint64
wick_span_class_get_mean_ns (const WickSpanClass *spans)
{
  return spans->total_ns / spans->count;
}

/* WickSpanClass, by name and then by length, of the summed spans on the filter's threads and in its
 * range. A sum that reaches out of the range counts in proportion. `filter` may be NULL. */
GArray *wick_list_summed_spans (WickProfile *profile, const WickFilter *filter);

G_END_DECLS
