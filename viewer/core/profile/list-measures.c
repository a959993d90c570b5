/* Settles which measures a finished profile has, and the amount of each kind of sample in each.
 *
 * A reader either names the measures and gives each sample an amount for all of them, or names none
 * and gives one amount. In the second case the measures follow from the clock: `samples` without
 * one, `cpu` for the CPU clock, and `wall`, `cpu` and `wait` for the wall clock. Each sample of
 * `wall` goes whole to one of the other two, so that they add up exactly. If the holders of locks
 * were recorded, `blocking` follows, with samples of its own. So do the four measures of the heap,
 * if allocations were sampled. */
#include "core/profile/builder-state.h"

#include <math.h>

/* Ticks are not independent draws. The perf clock's period is spread over a factor of two on a
 * logarithmic scale. For a loop whose length is within that range, this makes the variance of a
 * share up to 1 / ln 2 times the binomial one. */
#define PERF_CLOCK_EXTRA_VARIANCE (1 / M_LN2 - 1)

typedef enum
{
  ALL_SAMPLES,
  ONLY_ON_CPU,
  ONLY_OFF_CPU,
  ALL_BUT_BLOCKING,
  ONLY_BLOCKING,
  BYTES_OF_BLOCKS, /* this one and the rest count only allocations, and the others none */
  NUMBER_OF_BLOCKS,
  BYTES_IN_PEAK,
  BYTES_IN_LIVE,
} Samples;

/* Where the amounts of one measure come from. */
typedef struct
{
  guint32 index; /* among the amounts that the reader gave */
  Samples samples;
} Source;

static void
add_own_measure (GArray *measures, Source *sources, const char *name, WickUnit unit,
                 Samples samples)
{
  WickMeasure measure = { .name = name, .unit = unit, .noise = WICK_NOISE_STACKS };

  sources[measures->len] = (Source){ 0, samples };
  g_array_append_val (measures, measure);
}

static void
add_clock_measures (const WickProfile *profile, GArray *measures, Source *sources)
{
  if (!profile->has_period)
    add_own_measure (measures, sources, WICK_MEASURE_SAMPLES, WICK_UNIT_COUNT, ALL_BUT_BLOCKING);
  else if (profile->clock == WICK_CLOCK_CPU)
    add_own_measure (measures, sources, WICK_MEASURE_CPU, WICK_UNIT_NS, ALL_BUT_BLOCKING);
  else
    {
      add_own_measure (measures, sources, WICK_MEASURE_WALL, WICK_UNIT_NS, ALL_BUT_BLOCKING);
      add_own_measure (measures, sources, WICK_MEASURE_CPU, WICK_UNIT_NS, ONLY_ON_CPU);
      add_own_measure (measures, sources, WICK_MEASURE_WAIT, WICK_UNIT_NS, ONLY_OFF_CPU);
      if (profile->status.flags & WICK_STATUS_HAS_HOLDS)
        add_own_measure (measures, sources, WICK_MEASURE_BLOCKING, WICK_UNIT_NS, ONLY_BLOCKING);
    }
  for (guint i = 0; i < measures->len && profile->status.flags & WICK_STATUS_PERF_USED; i++)
    g_array_index (measures, WickMeasure, i).extra_variance = PERF_CLOCK_EXTRA_VARIANCE;
}

/* The most blocks that one sample stands for. */
static double
find_step_of_blocks (const WickProfileBuilder *builder)
{
  const GArray *kinds = builder->rows->sample_kinds;
  guint64 step = 1;

  for (guint32 kind = 0; kind < kinds->len; kind++)
    if (g_array_index (kinds, WickSampleKind, kind).block_measures & WICK_BLOCK_IN_ALLOCATED)
      step = MAX (step, wick_interner_get (&builder->sample_kinds, kind)[2]);
  return (double) step;
}

static void
add_heap_measures (const WickProfileBuilder *builder, GArray *measures, Source *sources)
{
  double interval = builder->profile->status.heap_interval;
  const WickMeasure rows[] = {
    { WICK_MEASURE_ALLOCATED, WICK_UNIT_BYTES, WICK_NOISE_STEPS, .noise_step = interval },
    { WICK_MEASURE_ALLOCATIONS, WICK_UNIT_COUNT, WICK_NOISE_STEPS,
      .noise_step = find_step_of_blocks (builder) },
    { WICK_MEASURE_PEAK, WICK_UNIT_BYTES, WICK_NOISE_STEPS, .noise_step = interval,
      .bias = builder->profile->status.peak_bias },
    { WICK_MEASURE_LIVE, WICK_UNIT_BYTES, WICK_NOISE_STEPS, .noise_step = interval },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows) && interval > 0; i++)
    {
      sources[measures->len] = (Source){ 0, BYTES_OF_BLOCKS + i };
      g_array_append_val (measures, rows[i]);
    }
}

static void
remove_dropped_measures (WickProfileBuilder *builder, GArray *measures, Source *sources)
{
  guint32 n_kept = 0, default_measure = builder->profile->default_measure;

  for (guint32 i = 0; i < measures->len; i++)
    {
      if (i == default_measure)
        builder->profile->default_measure = n_kept;
      else if (builder->is_dropped[i])
        continue;
      sources[n_kept] = (Source){ i, ALL_SAMPLES };
      g_array_index (measures, WickMeasure, n_kept++) = g_array_index (measures, WickMeasure, i);
    }
  g_array_set_size (measures, n_kept);
}

static guint64
get_weight_per_count (const WickProfile *profile, const WickMeasure *measure)
{
  if (wick_measure_is_sample_count (measure))
    return WICK_NOMINAL_PERIOD_NS;
  return wick_measure_is_sampled_time (measure) && profile->has_period ? profile->period_ns : 1;
}

static gboolean
counts_in (Samples samples, const WickProfileStorage *rows, guint32 kind)
{
  const WickSampleKind *row = &g_array_index (rows->sample_kinds, WickSampleKind, kind);

  if (samples == BYTES_IN_PEAK || samples == BYTES_IN_LIVE)
    return row->block_measures
           & (samples == BYTES_IN_PEAK ? WICK_BLOCK_IN_PEAK : WICK_BLOCK_IN_LIVE);
  if (samples >= BYTES_OF_BLOCKS)
    return row->block_measures & WICK_BLOCK_IN_ALLOCATED;
  if (row->is_allocation)
    return samples == ALL_SAMPLES;
  if (g_array_index (rows->waits, WickWait, row->wait).is_blocking)
    return samples == ALL_SAMPLES || samples == ONLY_BLOCKING;
  return samples != ONLY_BLOCKING && samples != (row->off_cpu ? ONLY_ON_CPU : ONLY_OFF_CPU);
}

/* In a process that has states, a sample on the CPU lacks one only if it has no stack. */
static gboolean
was_missed_by_ticks (const WickProfileStorage *rows, guint32 kind)
{
  const WickSampleKind *row = &g_array_index (rows->sample_kinds, WickSampleKind, kind);
  guint32 process = g_array_index (rows->threads, WickThread, row->thread).process;

  return !row->off_cpu && !row->is_allocation && row->state == WICK_SAMPLE_STATE_UNKNOWN
         && !g_array_index (rows->waits, WickWait, row->wait).is_blocking
         && g_array_index (rows->processes, WickProcess, process).has_states;
}

void
wick_list_measures (WickProfileBuilder *builder)
{
  WickProfileStorage *rows = builder->rows;
  Source sources[WICK_MAX_MEASURES] = { 0 };
  WickMeasure *measures;
  guint32 n_measures;

  if (rows->measures->len == 0)
    {
      add_clock_measures (builder->profile, rows->measures, sources);
      add_heap_measures (builder, rows->measures, sources);
    }
  else
    remove_dropped_measures (builder, rows->measures, sources);
  measures = &g_array_index (rows->measures, WickMeasure, 0);
  n_measures = rows->measures->len;

  rows->kind_uses = wick_column_new0 (guint32, rows->sample_kinds->len);
  for (guint32 i = 0; i < builder->profile->n_samples; i++)
    rows->kind_uses[rows->sample_kind[i]]++;

  for (guint32 m = 0; m < n_measures; m++)
    {
      measures[m].weight_per_count = get_weight_per_count (builder->profile, &measures[m]);
      measures[m].total = (WickAmount){ 0 };
      measures[m].missed = 0;
    }
  for (guint32 kind = 0; kind < rows->sample_kinds->len; kind++)
    {
      const guint64 *given = wick_interner_get (&builder->sample_kinds, kind) + 1;

      for (guint32 m = 0; m < n_measures; m++)
        {
          WickAmount amount = { given[2 * sources[m].index], given[2 * sources[m].index + 1] };

          if (sources[m].samples >= BYTES_OF_BLOCKS)
            amount = (WickAmount){ sources[m].samples == NUMBER_OF_BLOCKS ? amount.n_taken
                                                                          : amount.weight,
                                   1 };
          if (!counts_in (sources[m].samples, rows, kind))
            amount = (WickAmount){ 0 };
          g_array_append_val (rows->kind_amounts, amount);
          wick_amount_add (&measures[m].total,
                           wick_amount_multiply (amount, rows->kind_uses[kind]));
          if (amount.n_taken > 0 && was_missed_by_ticks (rows, kind))
            measures[m].missed += amount.weight * rows->kind_uses[kind];
        }
    }
}
