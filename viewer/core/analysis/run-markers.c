#include "core/analysis/run-markers.h"

#include "core/analysis/marker-stats.h"
#include "core/analysis/noise.h"
#include "core/util/columns.h"

static void
free_marker (gpointer data)
{
  WickRunMarker *marker = data;

  g_array_unref (marker->runs[0]);
  g_array_unref (marker->runs[1]);
  g_free (marker);
}

/* The durations of the spans of each marker name. */
static WickMoments *
sum_up_spans (WickAnalysis *analysis)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (GArray) markers = wick_list_markers (profile, wick_analysis_get_filter (analysis));
  /* A loop splits the same work into more or fewer turns as its events arrive, so the mean length
   * of a turn says nothing about speed. */
  guint32 turn = wick_profile_find_marker_name (profile, WICK_LOOP_TURN_NAME);
  WickMoments *names = wick_column_new0 (WickMoments, profile->n_marker_names);

  for (guint i = 0; i < markers->len; i++)
    {
      const WickMarker *marker = &profile->markers[g_array_index (markers, guint32, i)];

      if (marker->kind == WICK_MARKER_SPAN && marker->name != turn)
        wick_moments_add (&names[marker->name], (double) (marker->end_ns - marker->start_ns));
    }
  return names;
}

GPtrArray *
wick_list_run_markers (GPtrArray *analyses, guint n_before)
{
  GPtrArray *markers = g_ptr_array_new_with_free_func (free_marker);
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint run = 0; run < analyses->len; run++)
    {
      const WickProfile *profile = wick_analysis_get_profile (analyses->pdata[run]);
      g_autofree WickMoments *spans = sum_up_spans (analyses->pdata[run]);

      for (guint32 i = 0; i < profile->n_marker_names; i++)
        {
          WickRunMarker *marker = g_hash_table_lookup (by_name, profile->marker_names[i]);

          if (marker == NULL)
            {
              marker = g_new (WickRunMarker, 1);
              marker->name = profile->marker_names[i];
              for (int side = 0; side < 2; side++)
                marker->runs[side] = g_array_new (FALSE, FALSE, sizeof (WickMoments));
              g_ptr_array_add (markers, marker);
              g_hash_table_insert (by_name, (gpointer) marker->name, marker);
            }
          if (spans[i].n > 0)
            g_array_append_val (marker->runs[run >= n_before], spans[i]);
        }
    }
  for (guint i = markers->len; i-- > 0;)
    {
      const WickRunMarker *marker = markers->pdata[i];

      if (marker->runs[0]->len == 0 || marker->runs[1]->len == 0)
        g_ptr_array_remove_index_fast (markers, i);
    }
  return markers;
}
