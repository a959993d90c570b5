/* Makes times count from 0, and sorts samples, markers and counter values by them. */
#include "core/profile/builder-state.h"

#define WINDOW_ROWS 8192

static void
reorder (guint32 *column, const guint32 *order, guint32 n_rows)
{
  g_autofree guint32 *before = g_memdup2 (column, n_rows * sizeof *column);

  for (guint32 i = 0; i < n_rows; i++)
    column[i] = before[order[i]];
}

static void
reorder_times (gint64 *column, const guint32 *order, guint32 n_rows)
{
  g_autofree gint64 *before = g_memdup2 (column, n_rows * sizeof *column);

  for (guint32 i = 0; i < n_rows; i++)
    column[i] = before[order[i]];
}

static void
reorder_allocations (WickAllocation *column, const guint32 *order, guint32 n_rows)
{
  g_autofree WickAllocation *before = g_memdup2 (column, n_rows * sizeof *column);

  for (guint32 i = 0; i < n_rows; i++)
    column[i] = before[order[i]];
}

static void
sort_window (WickProfileStorage *rows, guint32 first, guint32 n_rows)
{
  gint64 *times = rows->sample_time_ns + first;
  g_autofree guint32 *order = wick_order_by_time (times, n_rows);

  if (order == NULL)
    return;
  reorder_times (times, order, n_rows);
  if (rows->sample_allocation != NULL)
    reorder_allocations (rows->sample_allocation + first, order, n_rows);
  reorder (rows->sample_stack + first, order, n_rows);
  reorder (rows->sample_kind + first, order, n_rows);
}

/* Samples come nearly in order, so a window that fits the cache slides over them. Its rows leave
 * it once nothing earlier is to come, and it grows as long as few can. */
static void
sort_samples (WickProfileStorage *rows, guint32 n_samples)
{
  const gint64 *times = rows->sample_time_ns;
  guint32 n_blocks = n_samples / WINDOW_ROWS + 1;
  g_autofree gint64 *earliest_from = wick_column_new (gint64, n_blocks + 1);

  earliest_from[n_blocks] = G_MAXINT64;
  for (guint32 block = n_blocks; block-- > 0;)
    {
      gint64 earliest = earliest_from[block + 1];

      for (guint32 i = block * WINDOW_ROWS; i < MIN (n_samples, (block + 1) * WINDOW_ROWS); i++)
        earliest = MIN (earliest, times[i]);
      earliest_from[block] = earliest;
    }

  for (guint32 first = 0, end = 0, block = 0; first < n_samples;)
    {
      block = MIN (n_blocks, block + 1 + 4 * (end - first) / WINDOW_ROWS);
      end = MIN (n_samples, block * WINDOW_ROWS);
      sort_window (rows, first, end - first);
      while (first < end && times[first] <= earliest_from[block])
        first++;
    }
}

static int
compare_marker_ends (gconstpointer a, gconstpointer b, gpointer data)
{
  return WICK_COMPARE (((const WickMarker *) b)->end_ns, ((const WickMarker *) a)->end_ns);
}

static void
sort_markers (GArray *table)
{
  WickMarker *markers = (WickMarker *) table->data;
  g_autofree gint64 *starts = wick_column_new (gint64, table->len);
  g_autofree guint32 *order = NULL;

  for (guint i = 0; i < table->len; i++)
    starts[i] = markers[i].start_ns;
  order = wick_order_by_time (starts, table->len);

  /* In place, one cycle of the permutation at a time. */
  for (guint i = 0; order != NULL && i < table->len; i++)
    {
      WickMarker first = markers[i];

      for (guint at = i, from; order[at] != at; at = from)
        {
          from = order[at];
          markers[at] = from == i ? first : markers[from];
          order[at] = at;
        }
    }

  for (guint i = 0, end; i < table->len; i = end)
    {
      end = i + 1;
      while (end < table->len && markers[end].start_ns == markers[i].start_ns)
        end++;
      if (end - i > 1)
        g_qsort_with_data (markers + i, end - i, sizeof *markers, compare_marker_ends, NULL);
    }
}

static int
compare_points (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const WickCounterPoint *) a)->time_ns,
                       ((const WickCounterPoint *) b)->time_ns);
}

static void
finish_counters (WickProfileBuilder *builder)
{
  GArray *table = builder->rows->counters;
  guint n_kept = 0;

  for (guint i = 0; i < table->len && builder->profile->has_times; i++)
    {
      WickCounter counter = g_array_index (table, WickCounter, i);
      WickCounterPoint *points;
      gsize n_points;

      g_array_sort (builder->counter_points->pdata[i], compare_points);
      points = g_array_steal (builder->counter_points->pdata[i], &n_points);
      g_ptr_array_add (builder->rows->blocks, points);
      if (n_points == 0)
        continue;

      counter.points = points;
      counter.n_points = n_points;
      counter.min = counter.max = points[0].value;
      for (gsize p = 0; p < n_points; p++)
        {
          points[p].time_ns -= builder->start_ns;
          counter.min = MIN (counter.min, points[p].value);
          if (p == 0 || points[p].value > counter.max)
            counter.max_ns = points[p].time_ns;
          counter.max = MAX (counter.max, points[p].value);
        }
      g_array_index (table, WickCounter, n_kept++) = counter;
    }
  g_array_set_size (table, n_kept);
}

static void
shift_lifetime (const WickProfileBuilder *builder, gint64 *start_ns, gint64 *end_ns)
{
  gint64 start = CLAMP (*start_ns, builder->start_ns, builder->end_ns);
  gint64 end = *end_ns == 0 ? builder->end_ns : CLAMP (*end_ns, start, builder->end_ns);

  *start_ns = start - builder->start_ns;
  *end_ns = end - builder->start_ns;
}

static void
shift_times_to_zero (WickProfileBuilder *builder)
{
  WickProfile *profile = builder->profile;
  WickProfileStorage *rows = builder->rows;

  if (!profile->has_times || builder->start_ns > builder->end_ns)
    builder->start_ns = builder->end_ns = 0;
  profile->origin_ns = builder->start_ns;
  if (profile->has_times)
    profile->duration_ns = builder->end_ns - builder->start_ns + 1;
  else
    {
      g_array_set_size (rows->markers, 0);
      g_array_set_size (rows->summed_spans, 0);
    }
  if (builder->unix_offset_ns != 0)
    profile->start_unix_ns = (guint64) builder->unix_offset_ns + (guint64) builder->start_ns;

  for (guint32 i = 0; i < profile->n_samples; i++)
    rows->sample_time_ns[i] = profile->has_times ? rows->sample_time_ns[i] - builder->start_ns : 0;
  for (guint i = 0; i < rows->markers->len; i++)
    {
      g_array_index (rows->markers, WickMarker, i).start_ns -= builder->start_ns;
      g_array_index (rows->markers, WickMarker, i).end_ns -= builder->start_ns;
    }
  for (guint i = 0; i < rows->summed_spans->len; i++)
    {
      g_array_index (rows->summed_spans, WickSummedSpans, i).start_ns -= builder->start_ns;
      g_array_index (rows->summed_spans, WickSummedSpans, i).end_ns -= builder->start_ns;
    }
  for (guint i = 0; i < rows->processes->len; i++)
    {
      WickProcess *process = &g_array_index (rows->processes, WickProcess, i);

      shift_lifetime (builder, &process->start_ns, &process->end_ns);
    }
  for (guint i = 0; i < rows->threads->len; i++)
    {
      WickThread *thread = &g_array_index (rows->threads, WickThread, i);

      shift_lifetime (builder, &thread->start_ns, &thread->end_ns);
    }
}

void
wick_order_times (WickProfileBuilder *builder)
{
  shift_times_to_zero (builder);
  sort_samples (builder->rows, builder->profile->n_samples);
  sort_markers (builder->rows->markers);
  finish_counters (builder);
}
