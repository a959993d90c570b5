/* A selection takes or leaves each sample whole, by its time. That is wrong for a long wait that
 * crosses the edge of the range or of a span:
 *
 *   waits   ├───────┼───────┼───────┼───────┤
 *   range               ├───────────────┤
 *   parts               ├───┤       ├───┤
 *
 * Only those waits are listed, so the list is short however many samples there are. A sample that
 * is a span is cut in the same way. */
#include "core/analysis/wait-parts.h"

#include "core/util/columns.h"

typedef struct
{
  gint64 from_ns, to_ns;
} Interval;

/* The time that passes the filter on one thread. */
typedef struct
{
  GArray *intervals; /* in order and apart; NULL for none */
  guint n_begun;     /* by the end of the latest wait looked at */
} Passing;

static void
add_interval (Passing *passing, Interval interval)
{
  Interval *last = NULL;

  if (interval.from_ns >= interval.to_ns)
    return;
  if (passing->intervals == NULL)
    passing->intervals = g_array_new (FALSE, FALSE, sizeof (Interval));
  else
    last = &g_array_index (passing->intervals, Interval, passing->intervals->len - 1);
  if (last != NULL && interval.from_ns <= last->to_ns)
    last->to_ns = MAX (last->to_ns, interval.to_ns);
  else
    g_array_append_val (passing->intervals, interval);
}

static Passing *
find_passing_time (WickProfile *profile, const WickFilter *filter, const guint8 *threads)
{
  Passing *passing = wick_column_new0 (Passing, profile->n_threads);
  const guint32 *markers = NULL;
  guint32 n_markers = 0;

  if (filter->during != WICK_NONE)
    markers = wick_profile_get_named_markers (profile, filter->during, &n_markers);
  else
    for (guint32 thread = 0; thread < profile->n_threads; thread++)
      if (threads[thread])
        add_interval (&passing[thread], (Interval){ filter->from_ns, filter->to_ns });

  for (guint32 i = 0; i < n_markers; i++)
    {
      const WickMarker *span = &profile->markers[markers[i]];

      if (threads[span->thread])
        add_interval (&passing[span->thread], (Interval){ MAX (span->start_ns, filter->from_ns),
                                                          MIN (span->end_ns, filter->to_ns) });
    }
  return passing;
}

/* Waits come in the order of their ends. */
static void
cut_wait (GArray *parts, guint32 index, const WickSample *wait, Passing *passing)
{
  const Interval *intervals = &g_array_index (passing->intervals, Interval, 0);
  gint64 start_ns = wait->time_ns - (gint64) wait->amount.weight;
  WickWaitPart part = { index, wait->time_ns, { 0, wait->amount.n_taken } };
  guint first, end;

  while (passing->n_begun < passing->intervals->len
         && intervals[passing->n_begun].from_ns <= wait->time_ns)
    passing->n_begun++;
  first = end = passing->n_begun;
  while (first > 0 && intervals[first - 1].to_ns > start_ns)
    first--;
  if (first == end
      || (intervals[first].from_ns <= start_ns && wait->time_ns < intervals[first].to_ns))
    return;

  for (guint i = first; i < end; i++)
    {
      part.end_ns = MIN (wait->time_ns, intervals[i].to_ns);
      part.amount.weight =
          wick_sample_get_weight_within (wait, intervals[i].from_ns, intervals[i].to_ns);
      if (part.amount.weight == 0)
        part.amount.n_taken = 0;
      g_array_append_val (parts, part);
      part.amount.n_taken = 0;
    }
}

static void
cut_waits_between (GArray *parts, const WickProfile *profile, Passing *passing, guint32 first,
                   guint32 end)
{
  for (guint32 i = first; i < end; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);

      if (wick_sample_lasts (&sample) && passing[sample.thread].intervals != NULL)
        cut_wait (parts, i, &sample, &passing[sample.thread]);
    }
}

/* No wait from this sample on starts before that time. */
static guint32
find_sample_out_of_reach (const WickProfile *profile, gint64 time_ns)
{
  if (time_ns >= profile->duration_ns - profile->longest_wait_ns)
    return profile->n_samples;
  return wick_profile_find_sample (profile, time_ns + profile->longest_wait_ns);
}

GArray *
wick_cut_waits (WickProfile *profile, const WickFilter *filter, const guint8 *threads)
{
  GArray *parts = g_array_new (FALSE, FALSE, sizeof (WickWaitPart));
  g_autofree Passing *passing = NULL;
  guint32 first, last_edge, first_edge_end;

  if (profile->longest_wait_ns == 0
      || (filter->during == WICK_NONE && !wick_filter_has_range (filter)))
    return parts;

  passing = find_passing_time (profile, filter, threads);
  first = wick_profile_find_sample (profile, filter->from_ns);
  last_edge = wick_profile_find_sample (profile, filter->to_ns);
  /* Without spans, only the waits near the two ends of the range can be cut. */
  first_edge_end = filter->during == WICK_NONE
                       ? MIN (find_sample_out_of_reach (profile, filter->from_ns), last_edge)
                       : last_edge;
  cut_waits_between (parts, profile, passing, first, first_edge_end);
  cut_waits_between (parts, profile, passing, last_edge,
                     find_sample_out_of_reach (profile, filter->to_ns));

  for (guint32 thread = 0; thread < profile->n_threads; thread++)
    g_clear_pointer (&passing[thread].intervals, g_array_unref);
  return parts;
}

const WickWaitPart *
wick_find_wait_parts (const GArray *parts, guint32 sample, guint *n_parts)
{
  guint first = 0, end = parts->len;

  while (first < end)
    {
      guint middle = first + (end - first) / 2;

      if (g_array_index (parts, WickWaitPart, middle).sample < sample)
        first = middle + 1;
      else
        end = middle;
    }
  while (end < parts->len && g_array_index (parts, WickWaitPart, end).sample == sample)
    end++;
  *n_parts = end - first;
  return end > first ? &g_array_index (parts, WickWaitPart, first) : NULL;
}
