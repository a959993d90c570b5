#include "core/analysis/marker-query.h"

#include "core/analysis/matcher.h"
#include "core/util/columns.h"

typedef struct
{
  const WickProfile *profile;
  WickMarkerOrder order;
  int sign;
} Order;

static void
keep_matching (GArray *rows, const WickProfile *profile, const char *search)
{
  g_autoptr (WickMatcher) matcher = wick_matcher_new (search);
  g_autofree guint8 *names = wick_column_new (guint8, profile->n_marker_names);
  guint n_kept = 0;

  for (guint32 i = 0; i < profile->n_marker_names; i++)
    names[i] = wick_matcher_matches (matcher, profile->marker_names[i]);
  for (guint i = 0; i < rows->len; i++)
    {
      const WickMarker *marker = &profile->markers[g_array_index (rows, guint32, i)];
      guint32 ahead = g_array_index (rows, guint32, MIN (i + WICK_PREFETCH_ROWS, rows->len - 1));

      __builtin_prefetch (profile->markers[ahead].text);
      if (names[marker->name] || wick_matcher_matches (matcher, marker->text))
        g_array_index (rows, guint32, n_kept++) = g_array_index (rows, guint32, i);
    }
  g_array_set_size (rows, n_kept);
}

static int
compare_markers (gconstpointer a, gconstpointer b, gpointer data)
{
  const Order *order = data;
  const WickProfile *profile = order->profile;
  const WickMarker *left = &profile->markers[*(const guint32 *) a];
  const WickMarker *right = &profile->markers[*(const guint32 *) b];
  gint64 difference = left->start_ns - right->start_ns;

  if (order->order == WICK_MARKERS_BY_DURATION)
    difference = (left->end_ns - left->start_ns) - (right->end_ns - right->start_ns);
  else if (order->order == WICK_MARKERS_BY_NAME)
    difference = g_strcmp0 (profile->marker_names[left->name], profile->marker_names[right->name]);
  else if (order->order == WICK_MARKERS_BY_TEXT)
    difference = g_strcmp0 (left->text, right->text);
  else if (order->order == WICK_MARKERS_BY_THREAD)
    difference =
        g_strcmp0 (profile->threads[left->thread].name, profile->threads[right->thread].name);
  return order->sign * WICK_COMPARE (difference, 0);
}

GArray *
wick_query_markers (WickProfile *profile, const WickFilter *filter, const char *search,
                    WickMarkerOrder order, gboolean descending)
{
  GArray *rows = wick_list_markers (profile, filter);

  if (*search != '\0')
    keep_matching (rows, profile, search);
  if (order != WICK_MARKERS_BY_START || descending)
    g_array_sort_with_data (rows, compare_markers, &(Order){ profile, order, descending ? -1 : 1 });
  return rows;
}
