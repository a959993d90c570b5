/* Markers sorted into lanes, so that a chart visits only those that it can show. */
#pragma once

#include "core/analysis/marker-stats.h"

G_BEGIN_DECLS

/* Markers by start. `reach_ns` is the latest end so far, which can be bisected even where they
 * overlap. */
typedef struct
{
  GArray *markers;  /* of guint32 */
  GArray *reach_ns; /* of gint64 */
} WickMarkerSeries;

typedef struct
{
  WickMarkerSeries all;
  WickMarkerSeries outliers;
} WickMarkerLane;

/* The markers of one name or thread. Spans overlap only in the last lane of a full group. */
typedef struct
{
  guint n_lanes;
  WickMarkerLane *lanes;
  WickMarkerSeries instants;
} WickMarkerGroup;

#define WICK_MAX_NAME_LANES 12
#define WICK_MAX_THREAD_LANES 2

typedef struct
{
  WickProfile *profile;
  WickMarkerGroup *by_name;   /* only the markers on the filter's threads */
  WickMarkerGroup *by_thread; /* all markers */
  GArray *stats;              /* WickMarkerStats of all markers, as wick_list_marker_stats() */
  gint64 *median_ns;          /* by name */
  gint64 *outlier_ns;         /* by name: longer spans are outliers */
} WickMarkerLanes;

/* Of `filter`, which may be NULL, only the threads count. */
WickMarkerLanes *wick_marker_lanes_new (WickProfile *profile, const WickFilter *filter);
void wick_marker_lanes_free (WickMarkerLanes *lanes);

/* A span is an outlier if it takes over twice the median of its name, and lies more than three
 * interquartile ranges above the upper quartile. Loop turns have a further, lower limit. */
gboolean wick_marker_lanes_is_outlier (const WickMarkerLanes *lanes, guint32 marker);

guint wick_marker_series_get_length (const WickMarkerSeries *series);
/* The first position from `first` on by which a marker has reached `time_ns`, or the length. */
guint wick_marker_series_find (const WickMarkerSeries *series, guint first, gint64 time_ns);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickMarkerLanes, wick_marker_lanes_free)

G_END_DECLS
