#include "core/analysis/marker-lanes.h"

#include "core/analysis/selection.h"
#include "core/util/columns.h"

#include <stdlib.h>

/* Most turns of an event loop do almost nothing, so any real work would be an outlier among them. A
 * turn must also be near the longest one in length, or last longer than a frame at 60 Hz. */
#define MIN_STALL_NS 1000000
#define ALWAYS_A_STALL_NS 17000000
#define MIN_SPANS_FOR_OUTLIERS 8
#define MAX_SPANS_FOR_QUARTILES 4096

guint
wick_marker_series_get_length (const WickMarkerSeries *series)
{
  return series->markers != NULL ? series->markers->len : 0;
}

static gint64
series_reach (const WickMarkerSeries *series)
{
  guint length = wick_marker_series_get_length (series);

  return length > 0 ? g_array_index (series->reach_ns, gint64, length - 1) : G_MININT64;
}

static void
series_append (WickMarkerSeries *series, guint32 marker, gint64 end_ns)
{
  gint64 reach_ns = MAX (series_reach (series), end_ns);

  if (series->markers == NULL)
    {
      series->markers = g_array_new (FALSE, FALSE, sizeof (guint32));
      series->reach_ns = g_array_new (FALSE, FALSE, sizeof (gint64));
    }
  g_array_append_val (series->markers, marker);
  g_array_append_val (series->reach_ns, reach_ns);
}

static void
series_clear (WickMarkerSeries *series)
{
  g_clear_pointer (&series->markers, g_array_unref);
  g_clear_pointer (&series->reach_ns, g_array_unref);
}

guint
wick_marker_series_find (const WickMarkerSeries *series, guint first, gint64 time_ns)
{
  guint end = wick_marker_series_get_length (series);

  while (first < end)
    {
      guint middle = first + (end - first) / 2;

      if (g_array_index (series->reach_ns, gint64, middle) < time_ns)
        first = middle + 1;
      else
        end = middle;
    }
  return first;
}

static void
group_add (WickMarkerGroup *group, guint max_lanes, const WickMarkerLanes *lanes, guint32 index)
{
  const WickMarker *marker = &lanes->profile->markers[index];
  guint lane = 0;

  if (marker->kind == WICK_MARKER_INSTANT)
    {
      series_append (&group->instants, index, marker->end_ns);
      return;
    }
  while (lane < group->n_lanes && lane + 1 < max_lanes
         && series_reach (&group->lanes[lane].all) > marker->start_ns)
    lane++;
  if (lane == group->n_lanes)
    {
      group->lanes = g_renew (WickMarkerLane, group->lanes, ++group->n_lanes);
      group->lanes[lane] = (WickMarkerLane){ 0 };
    }
  series_append (&group->lanes[lane].all, index, marker->end_ns);
  if (wick_marker_lanes_is_outlier (lanes, index))
    series_append (&group->lanes[lane].outliers, index, marker->end_ns);
}

static void
groups_free (WickMarkerGroup *groups, guint n_groups)
{
  for (guint i = 0; i < n_groups; i++)
    {
      for (guint lane = 0; lane < groups[i].n_lanes; lane++)
        {
          series_clear (&groups[i].lanes[lane].all);
          series_clear (&groups[i].lanes[lane].outliers);
        }
      series_clear (&groups[i].instants);
      g_free (groups[i].lanes);
    }
  g_free (groups);
}

static int
compare_durations (const void *a, const void *b)
{
  return WICK_COMPARE (*(const gint64 *) a, *(const gint64 *) b);
}

static gint64
find_outlier_bound (WickProfile *profile, const WickMarkerStats *stats)
{
  guint32 n_markers, n = 0;
  const guint32 *markers = wick_profile_get_named_markers (profile, stats->name, &n_markers);
  guint32 stride = n_markers / MAX_SPANS_FOR_QUARTILES + 1;
  gint64 durations[MAX_SPANS_FOR_QUARTILES];

  for (guint32 i = 0; i < n_markers; i += stride)
    {
      const WickMarker *marker = &profile->markers[markers[i]];

      if (marker->kind == WICK_MARKER_SPAN)
        durations[n++] = marker->end_ns - marker->start_ns;
    }
  if (n < MIN_SPANS_FOR_OUTLIERS)
    return G_MAXINT64;
  qsort (durations, n, sizeof (gint64), compare_durations);

  gint64 lower = durations[n / 4], upper = durations[n * 3 / 4];
  double bound = MAX (2. * stats->median_ns, upper + 3. * (upper - lower));

  return bound < (double) G_MAXINT64 ? (gint64) bound : G_MAXINT64;
}

WickMarkerLanes *
wick_marker_lanes_new (WickProfile *profile, const WickFilter *filter)
{
  WickMarkerLanes *lanes = g_new0 (WickMarkerLanes, 1);
  g_autofree guint8 *chosen = wick_choose_threads (profile, filter);

  lanes->profile = g_object_ref (profile);
  lanes->by_name = g_new0 (WickMarkerGroup, profile->n_marker_names);
  lanes->by_thread = g_new0 (WickMarkerGroup, profile->n_threads);
  lanes->median_ns = g_new0 (gint64, profile->n_marker_names);
  lanes->outlier_ns = g_new0 (gint64, profile->n_marker_names);
  lanes->stats = wick_list_marker_stats (profile, NULL);
  for (guint i = 0; i < lanes->stats->len; i++)
    {
      const WickMarkerStats *stats = &g_array_index (lanes->stats, WickMarkerStats, i);

      lanes->median_ns[stats->name] = stats->median_ns;
      lanes->outlier_ns[stats->name] = find_outlier_bound (profile, stats);
      if (g_str_equal (profile->marker_names[stats->name], WICK_LOOP_TURN_NAME))
        lanes->outlier_ns[stats->name] =
            MAX (lanes->outlier_ns[stats->name],
                 CLAMP (stats->max_ns / 4, MIN_STALL_NS, ALWAYS_A_STALL_NS));
    }

  for (guint32 i = 0; i < profile->n_markers; i++)
    {
      const WickMarker *marker = &profile->markers[i];

      group_add (&lanes->by_thread[marker->thread], WICK_MAX_THREAD_LANES, lanes, i);
      if (chosen[marker->thread])
        group_add (&lanes->by_name[marker->name], WICK_MAX_NAME_LANES, lanes, i);
    }
  return lanes;
}

void
wick_marker_lanes_free (WickMarkerLanes *lanes)
{
  groups_free (lanes->by_name, lanes->profile->n_marker_names);
  groups_free (lanes->by_thread, lanes->profile->n_threads);
  g_array_unref (lanes->stats);
  g_free (lanes->median_ns);
  g_free (lanes->outlier_ns);
  g_object_unref (lanes->profile);
  g_free (lanes);
}

gboolean
wick_marker_lanes_is_outlier (const WickMarkerLanes *lanes, guint32 marker)
{
  const WickMarker *row = &lanes->profile->markers[marker];

  return row->kind == WICK_MARKER_SPAN
         && row->end_ns - row->start_ns > lanes->outlier_ns[row->name];
}
