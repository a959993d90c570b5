#include "core/formats/v8/timed-samples.h"

#include "core/util/columns.h"

typedef struct
{
  gint64 first_ns, last_ns;
} Range;

WickTimedSamples
wick_timed_samples_begin (WickJsonReader *reader)
{
  wick_profile_builder_add_measure (reader->builder, &(WickMeasure){ .name = WICK_MEASURE_WALL,
                                                                     .unit = WICK_UNIT_NS,
                                                                     .noise = WICK_NOISE_STACKS });
  wick_profile_builder_add_measure (reader->builder, &(WickMeasure){ .name = WICK_MEASURE_SAMPLES,
                                                                     .unit = WICK_UNIT_COUNT,
                                                                     .noise = WICK_NOISE_STACKS });
  return (WickTimedSamples){ reader, .sampled = g_array_new (FALSE, FALSE, sizeof (Range)) };
}

static guint64
multiply (guint64 a, guint64 b)
{
  guint64 product;

  return g_uint64_checked_mul (&product, a, b) ? product : G_MAXUINT64;
}

static void
add_sample (WickTimedSamples *self, const WickSample *sample, guint64 count, guint64 extra_count,
            guint64 ns)
{
  WickAmount amounts[WICK_TIMED_MAX_MEASURES] = {
    [WICK_TIMED_WALL] = { ns, ns > 0 ? count : 0 },
    [WICK_TIMED_SAMPLES] = { multiply (count + extra_count, WICK_NOMINAL_PERIOD_NS), count },
  };

  wick_profile_builder_add_measured_sample (self->reader->builder, sample, amounts);
  wick_amount_add (&self->total, (WickAmount){ ns, count });
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const WickTimedSample *) a)->time_ns,
                       ((const WickTimedSample *) b)->time_ns);
}

/* Samples are nearly always in order already, and sorting would copy them. */
static void
sort_samples (GArray *samples)
{
  const WickTimedSample *rows = (const WickTimedSample *) samples->data;

  for (guint i = 1; i < samples->len; i++)
    if (rows[i].time_ns < rows[i - 1].time_ns)
      {
        g_array_sort (samples, compare_times);
        return;
      }
}

/* Returns the range as it was before. */
static Range
extend_sampled_range (WickTimedSamples *self, guint32 thread, Range more)
{
  Range before;

  while (self->sampled->len <= thread)
    g_array_append_vals (self->sampled, &(Range){ G_MAXINT64, G_MININT64 }, 1);
  before = g_array_index (self->sampled, Range, thread);
  g_array_index (self->sampled, Range, thread) =
      (Range){ MIN (before.first_ns, more.first_ns), MAX (before.last_ns, more.last_ns) };
  return before;
}

void
wick_timed_samples_add (WickTimedSamples *self, guint32 thread, GArray *samples, gint64 lone_ns)
{
  const WickTimedSample *rows = (const WickTimedSample *) samples->data;
  guint n = samples->len;
  gint64 last_ns;
  Range covered;

  if (n == 0 || self->reader->error != NULL)
    return;
  sort_samples (samples);
  covered = extend_sampled_range (self, thread, (Range){ rows[0].time_ns, rows[n - 1].time_ns });
  last_ns = n > 1 ? (rows[n - 1].time_ns - rows[0].time_ns) / (n - 1) : lone_ns;
  last_ns = last_ns > 0 ? MIN (last_ns, WICK_MAX_NS - 1) : WICK_NOMINAL_PERIOD_NS;
  wick_profile_builder_add_time_range (self->reader->builder, rows[0].time_ns, 0, 0);
  for (guint i = 0; i < n && wick_json_proceed (self->reader, NULL); i++)
    {
      WickSample sample = {
        .time_ns = i + 1 < n ? rows[i + 1].time_ns : wick_add_times (rows[i].time_ns, last_ns),
        .stack = rows[i].stack,
        .thread = thread,
        .off_cpu = rows[i].is_idle,
        .is_span = TRUE,
      };

      if (rows[i].time_ns < covered.first_ns || rows[i].time_ns > covered.last_ns)
        add_sample (self, &sample, 1, rows[i].extra_count, sample.time_ns - rows[i].time_ns);
    }
}

void
wick_timed_samples_add_sum (WickTimedSamples *self, guint32 thread, const WickTimedSample *sample,
                            guint64 count, guint64 period_ns)
{
  add_sample (self,
              &(WickSample){ .stack = sample->stack, .thread = thread, .off_cpu = sample->is_idle },
              count, 0, multiply (count, period_ns));
}

void
wick_timed_samples_end (WickTimedSamples *self)
{
  WickAmount total = self->total;

  g_clear_pointer (&self->sampled, g_array_unref);
  wick_profile_builder_set_clock (
      self->reader->builder, WICK_CLOCK_WALL,
      total.n_taken > 0 ? (total.weight + total.n_taken / 2) / total.n_taken : 0);
}
