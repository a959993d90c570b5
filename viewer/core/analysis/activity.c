#include "core/analysis/activity.h"

#include "core/analysis/lookup.h"
#include "core/analysis/waits.h"
#include "core/util/columns.h"

#define DROPPED 0xff
#define HIGHLIGHTED 0x10

/* For each tip its category, with HIGHLIGHTED, or DROPPED: small enough to stay in the cache. */
static guint8 *
classify_tips (const WickAnalysis *analysis, guint32 highlight)
{
  const WickProfile *profile = analysis->profile;
  g_autofree guint8 *marked = NULL;
  guint8 *classes = wick_column_new (guint8, profile->n_tips);

  if (highlight != WICK_NONE)
    marked = wick_forest_mark_function (analysis->forest, profile, highlight);
  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    {
      guint32 leaf = analysis->forest->tip_leaf[tip];

      if (leaf == WICK_NONE)
        classes[tip] = DROPPED;
      else
        classes[tip] = profile->functions[profile->stack_function[leaf]].category
                       | (marked != NULL && marked[leaf] ? HIGHLIGHTED : 0);
    }
  return classes;
}

/* `start` and `end` are in buckets, within the row. */
static inline void
spread (WickActivityBucket *row, double start, double end, guint8 class, gboolean off_cpu,
        WickWaitKind wait)
{
  for (guint32 bucket = start; bucket < end; bucket++)
    {
      float share = MIN (end, bucket + 1) - MAX (start, bucket);

      *(off_cpu ? &row[bucket].off_cpu : &row[bucket].on_cpu[class & ~HIGHLIGHTED]) += share;
      if (off_cpu)
        row[bucket].waits[wait] += share;
      if (class & HIGHLIGHTED)
        row[bucket].highlighted += share;
    }
}

static void
add_thread (WickActivity *activity, guint32 position, WickAnalysis *analysis, guint32 thread,
            gint64 longest_ns, const guint8 *classes)
{
  WickProfile *profile = analysis->profile;
  const WickFilter *filter = wick_analysis_get_filter (analysis);
  guint32 n_buckets = activity->n_buckets, end;
  WickActivityBucket *row = activity->buckets + (gsize) position * n_buckets;
  double from_ns = (double) activity->from_ns;
  double buckets_per_ns = n_buckets / MAX ((double) activity->to_ns - from_ns, 1);
  const guint32 *samples = wick_profile_get_thread_samples (profile, thread, &end);

  /* A sample taken after the range can reach back into it. */
  end = wick_find_thread_sample (profile, thread,
                                 MIN (activity->to_ns, profile->duration_ns) + longest_ns - 1);
  for (guint32 at = wick_find_thread_sample (profile, thread, activity->from_ns); at < end; at++)
    {
      guint32 i = samples[at], ahead = samples[MIN (at + WICK_PREFETCH_ROWS, end - 1)];
      const WickSampleKind *kind = &profile->sample_kinds[profile->sample_kind[i]];
      double taken = ((double) profile->sample_time_ns[i] - from_ns) * buckets_per_ns;
      guint64 weight = wick_filter_get_sample_weight (filter, profile, i);
      double began =
          taken - (double) wick_measure_to_duration_ns (profile->measure, weight) * buckets_per_ns;
      guint8 class = classes[profile->sample_tip[i]];

      __builtin_prefetch (&profile->sample_kind[ahead]);
      __builtin_prefetch (&profile->sample_time_ns[ahead]);
      __builtin_prefetch (&profile->sample_tip[ahead]);
      if (class != DROPPED && began < n_buckets)
        spread (row, MAX (began, 0), MIN (taken, n_buckets), class, kind->off_cpu,
                wick_get_wait_target (profile, kind).kind);
    }
}

WickActivity *
wick_activity_new (WickAnalysis *analysis, const guint32 *threads, guint32 n_threads,
                   gint64 from_ns, gint64 to_ns, guint32 n_buckets, guint32 highlight)
{
  WickProfile *profile = analysis->profile;
  WickActivity *activity = g_new (WickActivity, 1);
  g_autofree guint8 *classes = classify_tips (analysis, highlight);
  g_autofree gint64 *longest_ns = wick_column_new0 (gint64, profile->n_threads);

  *activity =
      (WickActivity){ from_ns, to_ns, n_buckets, n_threads,
                      wick_column_new0 (WickActivityBucket, (gsize) n_threads * n_buckets) };
  for (guint32 i = 0; i < profile->n_sample_kinds; i++)
    {
      const WickSampleKind *kind = &profile->sample_kinds[i];
      gint64 duration_ns =
          wick_measure_to_duration_ns (profile->measure, MAX (kind->amount.weight, 1));

      longest_ns[kind->thread] = MAX (longest_ns[kind->thread], duration_ns);
    }
  for (guint32 i = 0; i < n_threads; i++)
    add_thread (activity, i, analysis, threads[i], longest_ns[threads[i]], classes);
  return activity;
}

void
wick_activity_free (WickActivity *activity)
{
  g_free (activity->buckets);
  g_free (activity);
}
