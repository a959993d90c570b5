/* A thread's `weightType` says what its samples weigh: intervals of the wall clock, milliseconds or
 * bytes. A sample can also give the CPU time that its thread used since the one before. So a
 * profile has the measures `wall`, `cpu` and `bytes`, or some of them.
 *
 * Firefox's sampler is often slower than the interval in the file, which is only what was asked of
 * it. So for its files the interval is measured.
 *
 * In Wick's own export, the CPU time of a sample is either all of its weight or none. That gives
 * back the measures of the recording. Any other measure is described by `wickMeasure`. */
#include "core/formats/firefox/samples.h"

#include "core/formats/firefox/rows.h"

#include <glib/gi18n.h>
#include <math.h>

/* A longer gap between two samples is a pause in the recording. */
#define MAX_GAP_INTERVALS 50

enum
{
  STACK,
  TIME,
  TIME_DELTA,
  WEIGHT,
  CPU_DELTA,
};

static const char *const keys[] = {
  "stack", "time", "timeDeltas", "weight", "threadCPUDelta", NULL
};

typedef enum
{
  WEIGHT_INTERVALS,
  WEIGHT_MS,
  WEIGHT_BYTES,
} WeightType;

enum
{
  MEASURE_TIME, /* or a count of samples, if the profile has no interval */
  MEASURE_CPU,
  MEASURE_BYTES,
  N_MEASURES,
};

typedef struct
{
  WickJsonReader *json;
  gint64 interval_ns;
  int cpu_exponent; /* turns CPU time into nanoseconds; -1 if it is in cycles, or absent */
  gboolean has_times;
  gboolean counts_events;       /* a weight is a number of things, and not of samples */
  double block_interval;        /* of a measure that samples heap blocks, or 0 */
  gboolean covers_samples;      /* FALSE if the file gives the exact range of the profile */
  guint32 measures[N_MEASURES]; /* in the builder, or WICK_NONE */
  gint64 end_ns;
} Reader;

static const WickJson *
get_samples (const GArray *threads, guint index)
{
  return wick_json_get (g_array_index (threads, WickFirefoxThread, index).json, "samples");
}

static WeightType
get_weight_type (Reader *self, const WickJson *samples)
{
  const char *name = wick_json_get_string (samples, "weightType");
  g_autofree char *valid = NULL;

  if (name == NULL || g_str_equal (name, "samples"))
    return WEIGHT_INTERVALS;
  if (g_str_equal (name, "tracing-ms"))
    return WEIGHT_MS;
  if (g_str_equal (name, "bytes"))
    return WEIGHT_BYTES;
  valid = g_utf8_make_valid (name, strnlen (name, 40));
  wick_json_fail (self->json, WICK_ERROR_CORRUPT, _ ("The unit “%s” is unknown."), valid);
  return WEIGHT_INTERVALS;
}

static int
get_cpu_exponent (const WickJson *units)
{
  const char *name = wick_json_get_string (units, "threadCPUDelta");

  if (g_strcmp0 (name, "ns") == 0)
    return 0;
  return g_strcmp0 (name, "µs") == 0 || g_strcmp0 (name, "us") == 0 ? WICK_JSON_US : -1;
}

/* Whether a sample gives its CPU time, and that is either zero or not, as asked. */
static gboolean
has_cpu_time (Reader *self, const GArray *threads, gboolean is_zero)
{
  static const char *const key[] = { "threadCPUDelta", NULL };

  for (guint i = 0; i < threads->len && self->cpu_exponent >= 0; i++)
    {
      WickRows rows = wick_rows_of (self->json, get_samples (threads, i), key);
      gint64 delta;

      while (wick_rows_has_column (&rows, 0) && wick_rows_next (&rows))
        if (wick_json_to_scaled (rows.cells[0], 0, &delta) && (delta == 0) == is_zero)
          return TRUE;
    }
  return FALSE;
}

static void
add_measure (Reader *self, guint which, const char *name, WickUnit unit, WickNoise noise)
{
  self->measures[which] = wick_profile_builder_add_measure (
      self->json->builder, &(WickMeasure){ .name = name, .unit = unit, .noise = noise });
}

/* Adds the measure that Wick's export describes, unless it follows from the CPU times. */
static gboolean
add_described_measure (Reader *self, const WickJson *description, gboolean has_intervals)
{
  const char *unit = wick_json_get_string (description, "unit");
  WickMeasure measure = {
    .name = wick_json_get_string (description, "name"),
    .unit = WICK_UNIT_NS,
    .noise = MIN (wick_json_to_id (wick_json_get (description, "noise")), WICK_NOISE_UNKNOWN),
  };

  if (measure.name == NULL || *measure.name == '\0'
      || (self->cpu_exponent >= 0
          && (g_str_equal (measure.name, WICK_MEASURE_CPU)
              || g_str_equal (measure.name, WICK_MEASURE_WALL))))
    return FALSE;
  while (measure.unit < WICK_UNIT_COUNT && g_strcmp0 (unit, wick_unit_get_name (measure.unit)) != 0)
    measure.unit++;
  wick_json_to_double (wick_json_get (description, "step"), &measure.noise_step);
  measure.noise_step = fmin (fmax (measure.noise_step, 0), (double) WICK_MAX_NS);
  self->block_interval = wick_measure_samples_blocks (&measure) ? measure.noise_step : 0;
  self->counts_events = measure.unit == WICK_UNIT_COUNT && !wick_measure_is_sample_count (&measure);
  if (!wick_measure_is_time (&measure) || !has_intervals)
    self->interval_ns = 0;
  wick_profile_builder_set_clock (self->json->builder,
                                  g_str_equal (measure.name, WICK_MEASURE_CPU) ? WICK_CLOCK_CPU
                                                                               : WICK_CLOCK_WALL,
                                  self->interval_ns);
  self->measures[MEASURE_TIME] = self->measures[MEASURE_BYTES] =
      wick_profile_builder_add_measure (self->json->builder, &measure);
  return TRUE;
}

static void
add_measures (Reader *self, const WickJson *meta, const GArray *threads, gboolean is_from_wick)
{
  WickProfileBuilder *builder = self->json->builder;
  gboolean has[WEIGHT_BYTES + 1] = { FALSE };

  for (guint i = 0; i < threads->len; i++)
    has[get_weight_type (self, get_samples (threads, i))] = TRUE;
  if (is_from_wick
      && add_described_measure (self, wick_json_get (meta, "wickMeasure"), has[WEIGHT_INTERVALS]))
    return;
  /* The format needs an interval, so Wick's export makes one up if it has none. */
  if (is_from_wick && wick_json_get (meta, "sampleUnits") == NULL)
    self->interval_ns = 0;
  if (has[WEIGHT_INTERVALS] && has[WEIGHT_MS] && self->interval_ns == 0)
    wick_json_fail_type (self->json, "interval");

  if (is_from_wick && !has[WEIGHT_MS] && !has[WEIGHT_BYTES])
    {
      wick_profile_builder_set_clock (
          builder, has_cpu_time (self, threads, TRUE) ? WICK_CLOCK_WALL : WICK_CLOCK_CPU,
          self->interval_ns);
      self->measures[MEASURE_TIME] = 0;
      return;
    }
  if (has[WEIGHT_INTERVALS] && self->interval_ns == 0)
    add_measure (self, MEASURE_TIME, WICK_MEASURE_SAMPLES, WICK_UNIT_COUNT, WICK_NOISE_STACKS);
  else if (has[WEIGHT_INTERVALS] || has[WEIGHT_MS])
    {
      WickNoise noise = has[WEIGHT_MS] ? WICK_NOISE_UNKNOWN : WICK_NOISE_STACKS;

      wick_profile_builder_set_clock (builder, WICK_CLOCK_WALL,
                                      has[WEIGHT_INTERVALS] ? self->interval_ns : 0);
      add_measure (self, MEASURE_TIME, WICK_MEASURE_WALL, WICK_UNIT_NS, noise);
      if (has_cpu_time (self, threads, FALSE))
        add_measure (self, MEASURE_CPU, WICK_MEASURE_CPU, WICK_UNIT_NS, noise);
    }
  if (has[WEIGHT_BYTES])
    add_measure (self, MEASURE_BYTES, "bytes", WICK_UNIT_BYTES, WICK_NOISE_UNKNOWN);
}

static WickAmount
read_amount (Reader *self, WeightType type, const WickJson *weight)
{
  gint64 unit_ns = self->interval_ns > 0 ? self->interval_ns : WICK_NOMINAL_PERIOD_NS;
  double count = 1;

  if (type != WEIGHT_INTERVALS || self->counts_events)
    return (WickAmount){
      wick_json_need_amount (self->json, weight, "weight", type == WEIGHT_MS ? WICK_JSON_MS : 0), 1
    };
  if (weight != NULL && wick_json_need_amount (self->json, weight, "weight", 6) >= 0)
    wick_json_to_double (weight, &count);
  /* Without times a row is the sum of many samples. With them it is one stack. */
  return (WickAmount){ (guint64) CLAMP (round (count * (double) unit_ns), 0, (double) WICK_MAX_NS),
                       self->has_times ? 1 : (guint64) CLAMP (round (count), 1, 1e15) };
}

static gint64
read_time (Reader *self, const WickFirefoxThread *thread, const WickRows *rows, gint64 previous_ns)
{
  return rows->cells[TIME_DELTA] != NULL
             ? wick_firefox_need_time (self->json, previous_ns, rows->cells[TIME_DELTA],
                                       "timeDeltas")
             : wick_firefox_need_time (self->json, thread->origin_ns, rows->cells[TIME], "time");
}

/* Returns the mean time from one sample of a thread to its next. Only Firefox itself samples every
 * thread in each round, so for the files of other tools that would include time without samples. */
static gint64
measure_interval (Reader *self, const GArray *threads)
{
  double sum_ns = 0, n_gaps = 0;

  for (guint i = 0; i < threads->len; i++)
    {
      const WickFirefoxThread *thread = &g_array_index (threads, WickFirefoxThread, i);
      WickRows rows = wick_rows_of (self->json, get_samples (threads, i), keys);
      gint64 time_ns = thread->origin_ns;

      for (gboolean is_first = TRUE; wick_rows_next (&rows); is_first = FALSE)
        {
          gint64 previous_ns = time_ns;
          double gap_ns;

          time_ns = read_time (self, thread, &rows, previous_ns);
          gap_ns = (double) time_ns - (double) previous_ns;
          if (is_first || gap_ns <= 0 || gap_ns > MAX_GAP_INTERVALS * (double) self->interval_ns)
            continue;
          sum_ns += gap_ns;
          n_gaps++;
        }
    }
  return n_gaps > 0 ? (gint64) fmin (round (sum_ns / n_gaps), (double) WICK_MAX_NS)
                    : self->interval_ns;
}

static void
read_thread (Reader *self, const WickFirefoxThread *thread)
{
  WickJsonReader *json = self->json;
  const WickJson *table = wick_json_need (json, thread->json, "samples", WICK_JSON_OBJECT);
  WeightType type = get_weight_type (self, table);
  guint32 measure = self->measures[type == WEIGHT_BYTES ? MEASURE_BYTES : MEASURE_TIME];
  WickRows rows = wick_rows_of (json, table, keys);
  WickSample sample = { .time_ns = thread->origin_ns,
                        .thread = thread->index,
                        .is_span = type == WEIGHT_MS };

  for (gboolean is_first = TRUE; wick_rows_next (&rows); is_first = FALSE)
    {
      WickAmount amounts[N_MEASURES] = { 0 }, amount = read_amount (self, type, rows.cells[WEIGHT]);
      gint64 cpu_ns = -1;

      if (!wick_rows_has_column (&rows, STACK) || (!rows.is_by_row && rows.cells[STACK] == NULL))
        wick_json_fail_type (json, "stack");
      sample.stack = wick_stack_tables_get_stack (thread->tables, rows.cells[STACK]);
      sample.time_ns = read_time (self, thread, &rows, sample.time_ns);
      if (self->cpu_exponent >= 0 && type != WEIGHT_BYTES)
        cpu_ns = wick_json_scale_or (rows.cells[CPU_DELTA], self->cpu_exponent, -1);
      sample.off_cpu = cpu_ns == 0;

      /* A row may be the sum of many blocks, and the file does not say of how many. */
      if (self->block_interval >= 1)
        amount.n_taken = (guint64) ceil ((double) amount.weight / self->block_interval);
      amounts[measure] = amount;
      /* The first sample's CPU time can reach back to before the profile. */
      if (cpu_ns > 0 && self->measures[MEASURE_CPU] != WICK_NONE)
        amounts[self->measures[MEASURE_CPU]] =
            (WickAmount){ is_first ? MIN ((guint64) cpu_ns, amount.weight) : (guint64) cpu_ns, 1 };
      wick_profile_builder_add_measured_sample (json->builder, &sample, amounts);
      self->end_ns = MAX (self->end_ns, sample.time_ns);
      /* All of a sample that lasts must lie within the profile. */
      if (self->has_times && (sample.off_cpu || sample.is_span) && self->covers_samples)
        wick_profile_builder_add_time_range (
            json->builder, wick_add_times (sample.time_ns, -(gint64) amount.weight), 0, 0);
    }
}

gint64
wick_firefox_read_samples (WickJsonReader *json, const WickJson *meta, const GArray *threads,
                           gboolean is_from_wick)
{
  const WickJson *units = wick_json_get (meta, "sampleUnits");
  Reader self = {
    .json = json,
    .interval_ns = MAX (wick_json_scale_or (wick_json_get (meta, "interval"), WICK_JSON_MS, 0), 0),
    .cpu_exponent = get_cpu_exponent (units),
    .has_times = g_strcmp0 (wick_json_get_string (units, "time"), "bytes") != 0,
    .covers_samples = !is_from_wick,
    .measures = { WICK_NONE, WICK_NONE, WICK_NONE },
    .end_ns = G_MININT64,
  };

  /* The format needs times, so Wick's export makes them up if it has none. */
  if (is_from_wick && wick_json_get (meta, "profilingStartTime") == NULL)
    self.has_times = FALSE;
  if (self.has_times && wick_json_get_string (meta, "toolkit") != NULL)
    self.interval_ns = measure_interval (&self, threads);
  if (self.has_times)
    wick_profile_builder_add_time_range (json->builder, G_MAXINT64, 0, 0);

  add_measures (&self, meta, threads, is_from_wick);
  for (guint i = 0; i < threads->len && wick_json_proceed (json, NULL); i++)
    read_thread (&self, &g_array_index (threads, WickFirefoxThread, i));
  return self.end_ns;
}
