#include "core/analysis/marker-stats.h"

#include "core/analysis/selection.h"
#include "core/analysis/summed-spans.h"
#include "core/util/columns.h"

GArray *
wick_list_markers (WickProfile *profile, const WickFilter *filter)
{
  g_autofree guint8 *threads = wick_choose_threads (profile, filter);
  gint64 from_ns = filter != NULL ? filter->from_ns : G_MININT64;
  gint64 to_ns = filter != NULL ? filter->to_ns : G_MAXINT64;
  GArray *list = g_array_sized_new (FALSE, FALSE, sizeof (guint32), profile->n_markers);
  guint n_listed = 0;

  g_array_set_size (list, profile->n_markers);
  for (guint32 i = 0; i < profile->n_markers && profile->markers[i].start_ns < to_ns; i++)
    {
      const WickMarker *marker = &profile->markers[i];

      if (threads[marker->thread] && (marker->end_ns > from_ns || marker->start_ns >= from_ns))
        g_array_index (list, guint32, n_listed++) = i;
    }
  return g_array_set_size (list, n_listed);
}

/* The value that sorting would put at `rank`; reorders `values`. Sorting a million takes too long
 * for a dragged range. */
static gint64
select_rank (gint64 *values, gssize n_values, gssize rank)
{
  for (gssize low = 0, high = n_values - 1; low < high;)
    {
      gint64 pivot = values[low + g_random_int_range (0, high - low + 1)];
      gssize left = low, right = high;

      while (left <= right)
        if (values[left] < pivot)
          left++;
        else if (values[right] > pivot)
          right--;
        else
          {
            gint64 value = values[left];

            values[left++] = values[right];
            values[right--] = value;
          }
      if (rank > right)
        low = left;
      if (rank < left)
        high = right;
    }
  return values[rank];
}

/* The spans of one name: the lengths of those that are stored one by one, and the summed ones. */
typedef struct
{
  gint64 *durations;
  gssize n_durations;
  const WickSpanClass *classes; /* shortest first */
  guint n_classes;
} Lengths;

/* Summed spans all count as long as the mean of their class. */
static gint64
find_rank (const Lengths *lengths, gssize rank)
{
  g_autofree gssize *n_before = wick_column_new0 (gssize, lengths->n_classes + 1);
  gssize n_stored = 0, n_summed = 0;

  /* Count the stored spans that come between each class and the one before it. */
  for (gssize i = 0; i < lengths->n_durations && lengths->n_classes > 0; i++)
    {
      guint low = 0, high = lengths->n_classes;

      while (low < high)
        if (wick_span_class_get_mean_ns (&lengths->classes[(low + high) / 2])
            <= lengths->durations[i])
          low = (low + high) / 2 + 1;
        else
          high = (low + high) / 2;
      n_before[low]++;
    }
  for (guint i = 0; i < lengths->n_classes && rank >= (n_stored += n_before[i]) + n_summed; i++)
    if (rank < n_stored + (n_summed += lengths->classes[i].count))
      return wick_span_class_get_mean_ns (&lengths->classes[i]);
  return select_rank (lengths->durations, lengths->n_durations, rank - n_summed);
}

static void
add_to_histogram (WickMarkerStats *stats, gint64 duration_ns, guint32 count)
{
  double bins_per_ns = WICK_HISTOGRAM_BINS / ((double) (stats->max_ns - stats->min_ns) + 1);
  guint bin = (double) (duration_ns - stats->min_ns) * bins_per_ns;

  stats->histogram[MIN (bin, WICK_HISTOGRAM_BINS - 1)] += count;
}

static void
describe_durations (WickMarkerStats *stats, const Lengths *lengths)
{
  gssize n_spans = stats->n_spans;

  for (gssize i = 0; i < lengths->n_durations; i++)
    add_to_histogram (stats, lengths->durations[i], 1);
  for (guint i = 0; i < lengths->n_classes; i++)
    add_to_histogram (stats, wick_span_class_get_mean_ns (&lengths->classes[i]),
                      lengths->classes[i].count);
  stats->median_ns = find_rank (lengths, (n_spans - 1) / 2);
  stats->p95_ns = find_rank (lengths, (n_spans * 95 - 1) / 100);
}

static void
count_spans (WickMarkerStats *stats, gint64 duration_ns, guint32 count, gint64 total_ns)
{
  if (stats->n_spans == 0 || duration_ns < stats->min_ns)
    stats->min_ns = duration_ns;
  stats->max_ns = MAX (stats->max_ns, duration_ns);
  stats->total_ns += MIN (total_ns, G_MAXINT64 - stats->total_ns);
  stats->n_spans += count;
}

/* `row_of_name` holds the index in `rows` for each name that has one. */
static WickMarkerStats *
get_row (GArray *rows, guint32 *row_of_name, guint32 name)
{
  if (row_of_name[name] == WICK_NONE)
    {
      WickMarkerStats added = { .name = name, .slowest = WICK_NONE };

      row_of_name[name] = rows->len;
      g_array_append_val (rows, added);
    }
  return &g_array_index (rows, WickMarkerStats, row_of_name[name]);
}

static int
compare_stats (gconstpointer a, gconstpointer b)
{
  const WickMarkerStats *first = a, *second = b;

  return first->total_ns != second->total_ns ? WICK_COMPARE (second->total_ns, first->total_ns)
                                             : WICK_COMPARE (second->count, first->count);
}

GArray *
wick_list_marker_stats (WickProfile *profile, const WickFilter *filter)
{
  g_autoptr (GArray) listed = wick_list_markers (profile, filter);
  g_autofree guint32 *row_of_name = wick_column_new_unset (profile->n_marker_names);
  g_autofree guint32 *span_rows = wick_column_new (guint32, listed->len);
  g_autofree gint64 *durations = wick_column_new (gint64, listed->len);
  g_autofree gint64 *grouped = wick_column_new (gint64, listed->len);
  g_auto (WickGroups) spans = { 0 };
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickMarkerStats));
  g_autoptr (GArray) summed = wick_list_summed_spans (profile, filter);
  g_autofree Lengths *by_name = wick_column_new0 (Lengths, profile->n_marker_names);

  for (guint i = 0; i < listed->len; i++)
    {
      guint32 index = g_array_index (listed, guint32, i);
      const WickMarker *marker = &profile->markers[index];
      WickMarkerStats *stats = get_row (rows, row_of_name, marker->name);

      stats->count++;
      durations[i] = marker->end_ns - marker->start_ns;
      span_rows[i] = marker->kind == WICK_MARKER_SPAN ? row_of_name[marker->name] : WICK_NONE;
      if (marker->kind != WICK_MARKER_SPAN)
        continue;
      if (stats->n_spans == 0 || durations[i] > stats->max_ns)
        stats->slowest = index;
      count_spans (stats, durations[i], 1, durations[i]);
    }
  for (guint i = 0; i < summed->len; i++)
    {
      const WickSpanClass *class = &g_array_index (summed, WickSpanClass, i);
      WickMarkerStats *stats = get_row (rows, row_of_name, class->name);

      stats->count += class->count;
      stats->n_summed += class->count;
      count_spans (stats, wick_span_class_get_mean_ns (class), class->count, class->total_ns);
      if (by_name[class->name].n_classes++ == 0)
        by_name[class->name].classes = class;
    }

  wick_groups_init (&spans, span_rows, listed->len, rows->len);
  for (guint32 i = 0; i < spans.start[rows->len]; i++)
    grouped[i] = durations[spans.rows[i]];
  for (guint i = 0; i < rows->len; i++)
    {
      WickMarkerStats *stats = &g_array_index (rows, WickMarkerStats, i);
      Lengths *lengths = &by_name[stats->name];

      lengths->durations = grouped + spans.start[i];
      lengths->n_durations = spans.start[i + 1] - spans.start[i];
      if (stats->n_spans > 0)
        describe_durations (stats, lengths);
    }
  g_array_sort (rows, compare_stats);
  return rows;
}
