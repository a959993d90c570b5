/* What the weights of a profile mean: CPU time, allocated bytes, and so on. This is the only code
 * that knows how to write a weight with its unit, and how far a weight can be trusted. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The weight of one sample in a file that names no unit of time, such as folded stacks. It leaves
 * room for fractions of a sample, and counts as 1 ms when the file is merged with a timed one. */
#define WICK_NOMINAL_PERIOD_NS 1000000

/* Not translated: users type them, and they end up in exported files. */
#define WICK_MEASURE_CPU "cpu"
#define WICK_MEASURE_WALL "wall"
#define WICK_MEASURE_WAIT "wait"
#define WICK_MEASURE_BLOCKING "blocking"
#define WICK_MEASURE_ALLOCATED "allocated"
#define WICK_MEASURE_ALLOCATIONS "allocations"
#define WICK_MEASURE_PEAK "peak"
#define WICK_MEASURE_LIVE "live"
#define WICK_MEASURE_SAMPLES "samples"
/* The two sides of a file that holds a comparison. */
#define WICK_MEASURE_BEFORE "before"
#define WICK_MEASURE_AFTER "after"

/* A sum of samples. The weight is in the terms of the profile's measure; for time it is in
 * nanoseconds, so that profiles of different rates add up exactly. One stack can stand for many
 * periods, and `[start-up]` and `[not recorded]` have weight although no stack was taken. */
typedef struct
{
  guint64 weight;
  guint64 n_taken; /* stacks */
} WickAmount;

typedef enum
{
  WICK_UNIT_NS,
  WICK_UNIT_BYTES,
  WICK_UNIT_COUNT,
} WickUnit;

/* How a weight differs from the true amount by chance. */
typedef enum
{
  WICK_NOISE_STACKS,  /* a clock took the stacks, so the error follows from `n_taken` */
  WICK_NOISE_STEPS,   /* events were picked at random, each weighing `noise_step` at most */
  WICK_NOISE_NONE,    /* every event was counted */
  WICK_NOISE_UNKNOWN, /* the file does not say, so no margin of error is shown */
} WickNoise;

typedef struct
{
  const char *name;
  WickUnit unit;
  WickNoise noise;
  double noise_step;     /* for WICK_NOISE_STEPS */
  double extra_variance; /* beyond that of independent draws, as a part of it */
  double bias;           /* the weight by which `total` is likely to be too high */
  /* The builder works out the rest. */
  guint64 weight_per_count; /* the weight that folded stacks and JSON write as 1; never 0 */
  WickAmount total;
  guint64 missed; /* the weight in `total` that is CPU time which no tick saw */
} WickMeasure;

static inline void
wick_amount_add (WickAmount *sum, WickAmount amount)
{
  sum->weight += amount.weight;
  sum->n_taken += amount.n_taken;
}

static inline WickAmount
wick_amount_subtract (WickAmount a, WickAmount b)
{
  return (WickAmount){ a.weight - b.weight, a.n_taken - b.n_taken };
}

static inline WickAmount
wick_amount_multiply (WickAmount amount, guint32 times)
{
  return (WickAmount){ amount.weight * times, amount.n_taken * times };
}

/* From 0 to 1; 0 if `whole` is empty. */
static inline double
wick_amount_share (WickAmount part, WickAmount whole)
{
  return whole.weight > 0 ? (double) part.weight / (double) whole.weight : 0;
}

static inline gboolean
wick_measure_is_time (const WickMeasure *measure)
{
  return measure->unit == WICK_UNIT_NS;
}

/* FALSE for the exact times of a trace's events. */
static inline gboolean
wick_measure_is_sampled_time (const WickMeasure *measure)
{
  return wick_measure_is_time (measure) && measure->noise != WICK_NOISE_NONE;
}

/* A plain count of samples. Each weighs WICK_NOMINAL_PERIOD_NS. */
static inline gboolean
wick_measure_is_sample_count (const WickMeasure *measure)
{
  return measure->unit == WICK_UNIT_COUNT && measure->noise == WICK_NOISE_STACKS;
}

/* Bytes of heap blocks, of which `n_taken` were picked. A large block is picked almost surely, so
 * however much a block weighs, it adds no more to the variance than the square of one step. */
static inline gboolean
wick_measure_samples_blocks (const WickMeasure *measure)
{
  return measure->unit == WICK_UNIT_BYTES && measure->noise == WICK_NOISE_STEPS;
}

/* Whether more of it means that the program is slower. */
static inline gboolean
wick_measure_grows_with_time (const WickMeasure *measure)
{
  return wick_measure_is_time (measure) || wick_measure_is_sample_count (measure);
}

/* How long a timeline draws a sample of that weight. */
static inline gint64
wick_measure_to_duration_ns (const WickMeasure *measure, guint64 weight)
{
  if (wick_measure_is_time (measure) || weight == 0)
    return (gint64) weight;
  return WICK_NOMINAL_PERIOD_NS;
}

/* Whether it is one of the four measures that `wick record --memory` adds. */
gboolean wick_is_name_of_heap_measure (const char *name);
gboolean wick_measure_is_of_heap (const WickMeasure *measure);
/* Whether weights of the two can be added and compared as they are. */
gboolean wick_measure_equal (const WickMeasure *a, const WickMeasure *b);

/* `ns`, `bytes` or `count`; not translated. */
const char *wick_unit_get_name (WickUnit unit);
/* In nanoseconds, bytes or whole counts. */
guint64 wick_measure_to_unit (const WickMeasure *measure, guint64 weight);
/* In periods if the measure is time that was sampled, else in its unit; rounded to the nearest. */
guint64 wick_measure_to_count (const WickMeasure *measure, guint64 weight);

/* For people, in their language: `1.66 s`, `12.5 MiB`, `1,647`. */
char *wick_measure_format (const WickMeasure *measure, guint64 weight);
/* The same, saying what is measured: `1.66 s of CPU time`, `12.5 MiB of alloc_space`. */
char *wick_measure_describe (const WickMeasure *measure, guint64 weight);
/* For files, the same in every locale: `1660.0 ms`, `13107200 bytes`, `1647 samples`. */
char *wick_measure_format_plain (const WickMeasure *measure, guint64 weight);

/* FALSE if the weights are exact, or if nothing is known of their error. */
gboolean wick_measure_has_margins (const WickMeasure *measure);
/* Half the width of the 95% confidence interval of wick_amount_share (part, whole). It is 0 for
 * WICK_NOISE_NONE and NAN for WICK_NOISE_UNKNOWN. */
double wick_measure_get_margin (const WickMeasure *measure, WickAmount part, WickAmount whole);
/* The same for a weight itself, in its own terms. It is NAN for WICK_NOISE_STACKS too. */
double wick_measure_get_margin_of_amount (const WickMeasure *measure, WickAmount amount);

G_END_DECLS
