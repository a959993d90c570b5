#include "core/profile/measure.h"

#include "core/util/text.h"

#include <glib/gi18n.h>
#include <math.h>

#define Z_95 1.96

gboolean
wick_measure_equal (const WickMeasure *a, const WickMeasure *b)
{
  return g_str_equal (a->name, b->name) && a->unit == b->unit
         && wick_measure_is_sample_count (a) == wick_measure_is_sample_count (b);
}

gboolean
wick_is_name_of_heap_measure (const char *name)
{
  static const char *const names[] = { WICK_MEASURE_ALLOCATED, WICK_MEASURE_ALLOCATIONS,
                                       WICK_MEASURE_PEAK, WICK_MEASURE_LIVE, NULL };

  return g_strv_contains (names, name);
}

gboolean
wick_measure_is_of_heap (const WickMeasure *measure)
{
  gboolean is_count = g_str_equal (measure->name, WICK_MEASURE_ALLOCATIONS);

  return wick_is_name_of_heap_measure (measure->name)
         && measure->unit == (is_count ? WICK_UNIT_COUNT : WICK_UNIT_BYTES);
}

const char *
wick_unit_get_name (WickUnit unit)
{
  static const char *const names[] = {
    [WICK_UNIT_NS] = "ns", [WICK_UNIT_BYTES] = "bytes", [WICK_UNIT_COUNT] = "count"
  };

  return names[unit];
}

guint64
wick_measure_to_unit (const WickMeasure *measure, guint64 weight)
{
  return wick_measure_is_time (measure) ? weight : wick_measure_to_count (measure, weight);
}

guint64
wick_measure_to_count (const WickMeasure *measure, guint64 weight)
{
  return (weight + measure->weight_per_count / 2) / measure->weight_per_count;
}

char *
wick_measure_format (const WickMeasure *measure, guint64 weight)
{
  if (measure->unit == WICK_UNIT_NS)
    return wick_format_duration ((double) weight);
  if (measure->unit == WICK_UNIT_BYTES)
    return wick_format_bytes (weight);
  return wick_format_count (wick_measure_to_count (measure, weight));
}

char *
wick_measure_describe (const WickMeasure *measure, guint64 weight)
{
  static const struct
  {
    const char *name;
    const char *format;
    gboolean is_of_heap; /* or else of time */
  } phrases[] = {
    { WICK_MEASURE_CPU, N_ ("%s of CPU time"), FALSE },
    /* It is the sum over all threads, so it can exceed the length of the run. */
    { WICK_MEASURE_WALL, N_ ("%s of thread time"), FALSE },
    { WICK_MEASURE_WAIT, N_ ("%s of waiting"), FALSE },
    { WICK_MEASURE_BLOCKING, N_ ("%s of keeping other threads waiting"), FALSE },
    { WICK_MEASURE_ALLOCATED, N_ ("%s allocated"), TRUE },
    { WICK_MEASURE_PEAK, N_ ("%s alive at the peak"), TRUE },
    { WICK_MEASURE_LIVE, N_ ("%s not freed"), TRUE },
  };
  gboolean is_of_heap = wick_measure_is_of_heap (measure);
  g_autofree char *amount = wick_measure_format (measure, weight);
  g_autofree char *name = wick_escape_controls (measure->name);

  if (is_of_heap && measure->unit == WICK_UNIT_COUNT)
    return g_strdup_printf (ngettext ("%s allocation", "%s allocations", weight), amount);
  for (guint i = 0; i < G_N_ELEMENTS (phrases); i++)
    if (g_str_equal (measure->name, phrases[i].name)
        && (phrases[i].is_of_heap ? is_of_heap : wick_measure_is_time (measure)))
      return g_strdup_printf (_ (phrases[i].format), amount);
  if (wick_measure_is_sample_count (measure))
    return g_strdup_printf (
        ngettext ("%s sample", "%s samples", wick_measure_to_count (measure, weight)), amount);
  if (measure->unit == WICK_UNIT_COUNT)
    return g_strdup_printf ("%s %s", amount, name);
  /* Translators: an amount and the name of its measure, as in “12.5 MiB of alloc_space”. */
  return g_strdup_printf (C_ ("measure", "%s of %s"), amount, name);
}

char *
wick_measure_format_plain (const WickMeasure *measure, guint64 weight)
{
  g_autofree char *name = wick_escape_controls (measure->name);
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (wick_measure_is_time (measure))
    return g_strconcat (g_ascii_formatd (digits, sizeof digits, "%.1f", (double) weight / 1e6),
                        " ms", NULL);
  return g_strdup_printf ("%" G_GUINT64_FORMAT " %s", wick_measure_to_count (measure, weight),
                          measure->unit == WICK_UNIT_BYTES ? "bytes" : name);
}

gboolean
wick_measure_has_margins (const WickMeasure *measure)
{
  return measure->noise == WICK_NOISE_STACKS || measure->noise == WICK_NOISE_STEPS;
}

/* The number of independent draws that an amount rests on. Taking every random event to be as heavy
 * as the heaviest gives too few draws, so that margin errs on the wide side. */
static double
count_draws (const WickMeasure *measure, WickAmount amount)
{
  return measure->noise == WICK_NOISE_STEPS ? (double) amount.weight / measure->noise_step
                                            : (double) amount.n_taken;
}

/* The time that no tick saw, for each unit of the rest. A function is likely to have had its share
 * of that time too, so the margin reaches that far. */
static double
get_missed_ratio (const WickMeasure *measure)
{
  return (double) measure->missed / (double) MAX (measure->total.weight - measure->missed, 1);
}

/* The variance of a weighted share, taking the draws of the part to weigh alike, and those of the
 * rest too. With equal weights it is the binomial p (1 - p) / n. */
double
wick_measure_get_margin (const WickMeasure *measure, WickAmount part, WickAmount whole)
{
  double share = wick_amount_share (part, whole), n_part, n_whole, variance;

  if (!wick_measure_has_margins (measure))
    return measure->noise == WICK_NOISE_NONE ? 0 : NAN;
  n_part = count_draws (measure, part);
  n_whole = count_draws (measure, whole);
  if (n_whole == 0)
    return 0;
  /* That formula gives no error to a share of 0 or 1. This is the "rule of three". */
  if (n_part == 0 || n_part >= n_whole)
    return MIN (1, 3 / n_whole);
  variance = (1 + measure->extra_variance) * (1 / n_part + 1 / (n_whole - n_part));
  return MIN (1, Z_95 * share * (1 - share) * sqrt (variance) + share * get_missed_ratio (measure));
}

/* Even a weight of 0 may stand for a few steps that were missed by chance. */
double
wick_measure_get_margin_of_amount (const WickMeasure *measure, WickAmount amount)
{
  double n_steps = count_draws (measure, amount);

  if (measure->noise != WICK_NOISE_STEPS)
    return measure->noise == WICK_NOISE_NONE ? 0 : NAN;
  if (wick_measure_samples_blocks (measure))
    n_steps = fmin (n_steps, (double) amount.n_taken);
  return measure->noise_step * (Z_95 * sqrt (n_steps + 1) + 1)
         + measure->bias * wick_amount_share (amount, measure->total);
}
