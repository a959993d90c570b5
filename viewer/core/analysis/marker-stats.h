/* Markers summed up by name. */
#pragma once

#include "core/analysis/filter.h"

G_BEGIN_DECLS

#define WICK_HISTOGRAM_BINS 24

/* Durations are of the spans that ended, and 0 if there is none. Percentiles are by nearest rank.
 */
typedef struct
{
  guint32 name;
  guint32 count;    /* instants and spans */
  guint32 n_spans;  /* that ended */
  guint32 n_summed; /* the part of those that is not stored one by one */
  guint32 slowest;  /* of the others: a marker, or WICK_NONE */
  gint64 total_ns;
  gint64 min_ns;
  gint64 median_ns;
  gint64 p95_ns;
  gint64 max_ns;
  guint32 histogram[WICK_HISTOGRAM_BINS]; /* equal bins from min_ns to max_ns */
} WickMarkerStats;

/* The markers, as guint32 in time order, that are on the filter's threads and touch its range.
 * `filter` may be NULL. */
GArray *wick_list_markers (WickProfile *profile, const WickFilter *filter);
/* WickMarkerStats of the same markers: by total, then count, largest first. */
GArray *wick_list_marker_stats (WickProfile *profile, const WickFilter *filter);

G_END_DECLS
