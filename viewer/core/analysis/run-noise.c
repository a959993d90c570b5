/* Two runs of one build differ by more than sampling explains, because the machine's speed varies.
 *
 * What varies from run to run is measured: the sampling score is divided by how much more the runs
 * of each side spread than sampling predicts. What holds for a whole side cannot be measured, so
 * the change is tested against an allowance instead of against zero.
 *
 * A slow machine slows all functions together. With several runs there is therefore a second test,
 * of a part against the whole program. It has a smaller spread and a smaller allowance. */
#include "core/analysis/run-noise.h"

#include <math.h>

/* Student's t with the two degrees of freedom of four runs would miss what a single pair finds. The
 * allowance, which is large for few runs, covers a spread that is underestimated by chance. */
#define EXTRA_FREEDOM 6
/* A part that grew against the whole must also have grown by itself, by this score. Else a gain
 * elsewhere would make it look slower. */
#define MIN_OWN_SCORE 2
/* The score of a difference that no noise can explain. It is above every threshold. */
#define CERTAIN_SCORE 100

typedef struct
{
  WickObservation sums[2];
  double freedom;
  /* The variance between runs as a multiple of that from sampling: of times, and of shares. */
  double time_dispersion, share_dispersion;
} Summary;

static double
square (double value)
{
  return value * value;
}

static double
get_freedom (const guint *n_runs)
{
  return n_runs[0] + n_runs[1] - 2;
}

static void
add_side (Summary *summary, int side, const WickObservation *runs, guint n_runs)
{
  WickObservation *sum = &summary->sums[side];

  for (guint i = 0; i < n_runs; i++)
    {
      wick_amount_add (&sum->part, runs[i].part);
      wick_amount_add (&sum->whole, runs[i].whole);
      sum->block_interval = fmax (sum->block_interval, runs[i].block_interval);
      sum->n_blocks += runs[i].n_blocks;
    }
  if (sum->part.weight == 0 || n_runs == 1)
    return;

  double weight_per_stack = (double) sum->part.weight / (double) MAX (sum->part.n_taken, 1);
  double mean = (double) sum->part.weight / n_runs;
  double variance = wick_observation_get_variance (*sum) / n_runs;
  for (guint i = 0; i < n_runs; i++)
    {
      double weight = (double) runs[i].part.weight;
      double by_share = wick_amount_share (sum->part, sum->whole) * (double) runs[i].whole.weight;

      summary->time_dispersion += square (weight - mean) / variance / summary->freedom;
      if (by_share > 0)
        summary->share_dispersion +=
            square (weight - by_share) / (by_share * weight_per_stack) / summary->freedom;
    }
}

static Summary
summarize (const WickRunObservations *sides)
{
  Summary summary = { .freedom = get_freedom (sides->n_runs) };

  for (int side = 0; side < 2; side++)
    add_side (&summary, side, sides->runs[side], sides->n_runs[side]);
  return summary;
}

/* Only the variance beyond sampling is estimated, so only it costs degrees of freedom
 * (Satterthwaite). */
static double
allow_for_spread (double score, double dispersion, double freedom)
{
  if (dispersion <= 1)
    return score;
  return wick_noise_score_t (score / sqrt (dispersion),
                             (freedom + EXTRA_FREEDOM) * square (dispersion / (dispersion - 1)));
}

/* 0 unless the score has the sign of `growth`. */
static double
keep_direction (double score, double growth)
{
  return score * growth > 0 ? score : 0;
}

/* The factor by which a part may change against the whole. */
static double
get_part_allowance (const guint *n_runs, double run_noise)
{
  return 1 + run_noise / MIN (n_runs[0], n_runs[1]);
}

/* The same, on top of the whole's change if that went the same way. */
static double
get_relative_allowance (const guint *n_runs, double run_noise, double total_ratio, double growth)
{
  return get_part_allowance (n_runs, run_noise)
         * fmax (growth > 0 ? total_ratio : 1 / total_ratio, 1);
}

static double
score_time_beyond (const Summary *summary, const guint *n_runs, double factor, double growth)
{
  return keep_direction (
      wick_noise_score_time (summary->sums[0], n_runs[0] * (growth < 0 ? factor : 1),
                             summary->sums[1], n_runs[1] * (growth > 0 ? factor : 1)),
      growth);
}

static double
get_mean (WickAmount sum, guint n_runs)
{
  return (double) sum.weight / n_runs;
}

/* The factor by which the machine alone may change a part. If the whole has used up the allowance,
 * a part can still be hit harder than the rest, the more so the smaller it is. */
static double
get_time_allowance (const Summary *summary, double run_noise, double total_ratio, double growth)
{
  double whole = fmin (growth > 0 ? total_ratio : 1 / total_ratio, 1 + run_noise);
  const WickObservation *larger = &summary->sums[growth > 0];
  double rest = 1 - wick_amount_share (larger->part, larger->whole);

  return fmax (1 + run_noise, whole * (1 + rest * run_noise / 2));
}

double
wick_score_run_times (const WickRunObservations *sides, double run_noise)
{
  const guint *n_runs = sides->n_runs;
  Summary summary = summarize (sides);
  const WickObservation *sums = summary.sums;
  double growth = get_mean (sums[1].part, n_runs[1]) - get_mean (sums[0].part, n_runs[0]);
  double total_ratio = get_mean (sums[1].whole, n_runs[1]) / get_mean (sums[0].whole, n_runs[0]);
  double factor = get_time_allowance (&summary, run_noise, total_ratio, growth);
  double by_itself = allow_for_spread (score_time_beyond (&summary, n_runs, factor, growth),
                                       summary.time_dispersion, summary.freedom);

  if (summary.freedom == 0)
    return by_itself;

  double at_all = allow_for_spread (score_time_beyond (&summary, n_runs, 1, growth),
                                    summary.time_dispersion, summary.freedom);
  if (fabs (at_all) < MIN_OWN_SCORE)
    return by_itself;

  /* The spread of the shares is measured against the variance of stacks. */
  summary.sums[0].block_interval = summary.sums[1].block_interval = 0;
  factor = get_relative_allowance (n_runs, run_noise, total_ratio, growth);
  double against_whole = allow_for_spread (score_time_beyond (&summary, n_runs, factor, growth),
                                           summary.share_dispersion, summary.freedom);
  return fabs (against_whole) > fabs (by_itself) ? against_whole : by_itself;
}

static void
shrink_part (WickObservation *observation, double factor)
{
  WickAmount excess = { (guint64) ((double) observation->part.weight * (1 - 1 / factor)),
                        (guint64) ((double) observation->part.n_taken * (1 - 1 / factor)) };

  observation->part.weight -= excess.weight;
  observation->part.n_taken -= excess.n_taken;
  observation->whole.weight -= excess.weight;
  observation->whole.n_taken -= MIN (excess.n_taken, observation->whole.n_taken);
}

double
wick_score_run_shares (const WickRunObservations *sides, double run_noise)
{
  Summary summary = summarize (sides);
  WickObservation *sums = summary.sums;
  double shares[] = { wick_amount_share (sums[0].part, sums[0].whole),
                      wick_amount_share (sums[1].part, sums[1].whole) };
  double growth = shares[1] - shares[0];
  /* A share varies less than a count, the nearer it is to 1. */
  double rest = fmax (1 - (shares[0] + shares[1]) / 2, 1e-9);

  shrink_part (&sums[growth > 0], get_part_allowance (sides->n_runs, run_noise));
  return allow_for_spread (keep_direction (wick_noise_score_share (sums[0], sums[1]), growth),
                           summary.share_dispersion / rest, summary.freedom);
}

/* Without sampling noise, the only noise is the spread between the runs of a side. */
static double
score_exact (const WickRunObservations *sides, double run_noise, gboolean as_shares)
{
  WickMoments runs[2] = { { 0 } };
  double freedom = get_freedom (sides->n_runs), growth, excess, variance;

  for (int side = 0; side < 2; side++)
    for (guint i = 0; i < sides->n_runs[side]; i++)
      {
        WickObservation run = sides->runs[side][i];

        wick_moments_add (&runs[side], as_shares ? wick_amount_share (run.part, run.whole)
                                                 : (double) run.part.weight);
      }
  growth = runs[1].mean - runs[0].mean;
  excess = copysign (fmax (fabs (growth) - run_noise * runs[growth < 0].mean, 0), growth);
  if (excess == 0)
    return 0;
  variance = (runs[0].squared_deviations + runs[1].squared_deviations) / fmax (freedom, 1)
             * (1 / runs[0].n + 1 / runs[1].n);
  if (variance == 0)
    return copysign (CERTAIN_SCORE, growth);
  return wick_noise_score_t (excess / sqrt (variance), freedom + EXTRA_FREEDOM);
}

double
wick_score_exact_amounts (const WickRunObservations *sides, double run_noise)
{
  return score_exact (sides, run_noise, FALSE);
}

double
wick_score_exact_shares (const WickRunObservations *sides, double run_noise)
{
  return score_exact (sides, run_noise, TRUE);
}

/* A lone span tells nothing of its spread, so it gets the noise of a function that long. */
static WickObservation
observe_lone_spans (const WickMoments *spans, guint64 period_ns)
{
  guint64 ns = (guint64) fmin (spans->mean * spans->n, (double) G_MAXINT64);
  WickAmount amount = { ns + 1, ns / period_ns + 1 };

  return (WickObservation){ .part = amount, .whole = amount };
}

static void
shrink_moments (WickMoments *moments, double factor)
{
  moments->mean /= factor;
  moments->squared_deviations /= square (factor);
}

/* The spans must differ when all of a side's are taken together, and so must the means of the runs.
 */
double
wick_score_run_spans (const WickRunSpans *sides, double run_noise)
{
  const guint *n_runs = sides->n_runs;
  WickMoments spans[2] = { { 0 } }, means[2] = { { 0 } };
  double freedom = get_freedom (n_runs), score;

  for (int side = 0; side < 2; side++)
    for (guint i = 0; i < n_runs[side]; i++)
      {
        wick_moments_merge (&spans[side], &sides->runs[side][i]);
        wick_moments_add (&means[side], sides->runs[side][i].mean);
      }

  double growth = spans[1].mean - spans[0].mean;
  double factor =
      fmin (1 + run_noise, get_relative_allowance (n_runs, run_noise, sides->total_ratio, growth));
  shrink_moments (&spans[growth > 0], factor);
  shrink_moments (&means[growth > 0], factor);

  if (spans[0].n > n_runs[0] || spans[1].n > n_runs[1])
    score = wick_noise_score_means (&spans[0], &spans[1]);
  else
    score = wick_noise_score_time (observe_lone_spans (&spans[0], sides->period_ns[0]), spans[0].n,
                                   observe_lone_spans (&spans[1], sides->period_ns[1]), spans[1].n);
  score = keep_direction (score, growth);
  if (freedom == 0)
    return score;

  double variance = (means[0].squared_deviations + means[1].squared_deviations) / freedom
                    * (1 / means[0].n + 1 / means[1].n);
  double t = (means[1].mean - means[0].mean) / sqrt (fmax (variance, 1));
  double between_runs = keep_direction (wick_noise_score_t (t, freedom + EXTRA_FREEDOM), growth);
  return fabs (between_runs) < fabs (score) ? between_runs : score;
}
