#include "core/analysis/noise.h"

#include <math.h>

/* A block that is a few intervals large is sometimes missed whole, which the normal distribution
 * underrates. Counting this many more blocks than were sampled makes up for it. */
#define UNSEEN_BLOCKS 2

void
wick_moments_add (WickMoments *moments, double value)
{
  double step = value - moments->mean;

  moments->n++;
  moments->mean += step / moments->n;
  moments->squared_deviations += step * (value - moments->mean);
}

void
wick_moments_merge (WickMoments *moments, const WickMoments *more)
{
  double step = more->mean - moments->mean, n = moments->n + more->n;

  if (more->n == 0)
    return;
  moments->squared_deviations += more->squared_deviations + step * step * moments->n * more->n / n;
  moments->mean += step * (more->n / n);
  moments->n = n;
}

static double
deviance (double seen, double expected)
{
  return seen > 0 && expected > 0 ? 2 * seen * log (seen / expected) : 0;
}

/* Moving one stack toward the expected count makes the normal tail of the root of the deviance an
 * upper bound of the exact binomial tail, however few the stacks are. */
static double
discounted_excess (double seen, double expected)
{
  return copysign (fmax (fabs (seen - expected) - 1, 0), seen - expected);
}

static double
split_deviance (double n, double after_share, double after_excess)
{
  double after = n * after_share;

  return deviance (after + after_excess, after) + deviance (n - after - after_excess, n - after);
}

/* The weight that one stack of the part stands for, or would have. */
static double
get_weight_per_stack (WickObservation side)
{
  WickAmount known = side.part.weight > 0 ? side.part : side.whole;

  return (double) known.weight / (double) MAX (known.n_taken, 1);
}

static double
get_variance_of_blocks (WickObservation side)
{
  return pow (side.block_interval, 2) * (double) (side.n_blocks + UNSEEN_BLOCKS);
}

double
wick_observation_get_variance (WickObservation observation)
{
  double variance = (double) observation.part.weight * get_weight_per_stack (observation);

  return observation.block_interval > 0 ? fmin (variance, get_variance_of_blocks (observation))
                                        : variance;
}

/* The score that follows from wick_measure_samples_blocks(). It is the higher one if
 * most bytes are in large blocks. */
static double
score_blocks (WickObservation before, double n_before, WickObservation after, double n_after)
{
  double growth = (double) after.part.weight / n_after - (double) before.part.weight / n_before;
  double one_step = fmax (before.block_interval / n_before, after.block_interval / n_after);

  if (before.block_interval == 0 || after.block_interval == 0)
    return 0;
  return copysign (fmax (fabs (growth) - one_step, 0), growth)
         / sqrt (get_variance_of_blocks (before) / pow (n_before, 2)
                 + get_variance_of_blocks (after) / pow (n_after, 2));
}

double
wick_noise_score_time (WickObservation before, double n_before, WickObservation after,
                       double n_after)
{
  if (before.whole.weight == 0 || after.whole.weight == 0)
    return 0;

  double before_exposure = n_before / get_weight_per_stack (before);
  double after_exposure = n_after / get_weight_per_stack (after);
  double after_share = after_exposure / (before_exposure + after_exposure);
  double n = (double) before.part.n_taken + (double) after.part.n_taken;
  double excess = discounted_excess ((double) after.part.n_taken, n * after_share);
  double by_stacks = copysign (sqrt (fmax (split_deviance (n, after_share, excess), 0)), excess);
  double by_blocks = score_blocks (before, n_before, after, n_after);

  return fabs (by_blocks) > fabs (by_stacks) ? by_blocks : by_stacks;
}

double
wick_noise_score_share (WickObservation before, WickObservation after)
{
  if (before.whole.weight == 0 || after.whole.weight == 0)
    return 0;

  double before_all = (double) before.whole.weight / get_weight_per_stack (before);
  double after_all = (double) after.whole.weight / get_weight_per_stack (after);
  double after_share = after_all / (before_all + after_all);
  double n = (double) before.part.n_taken + (double) after.part.n_taken;
  double excess = discounted_excess ((double) after.part.n_taken, n * after_share);
  double inside = split_deviance (n, after_share, excess);
  double outside = split_deviance (before_all + after_all - n, after_share, -excess);

  return copysign (sqrt (fmax (inside + outside, 0)), excess);
}

double
wick_noise_score_means (const WickMoments *before, const WickMoments *after)
{
  /* A side with one value borrows the other's spread. */
  const WickMoments *before_spread = before->n > 1 ? before : after;
  const WickMoments *after_spread = after->n > 1 ? after : before;
  /* The fewer degrees of freedom: Welch's estimate is too kind to a handful of values. */
  double freedom = fmin (before_spread->n, after_spread->n) - 1;

  g_return_val_if_fail (freedom >= 1 && before->n > 0 && after->n > 0, 0);

  double variance = before_spread->squared_deviations / (before_spread->n - 1) / before->n
                    + after_spread->squared_deviations / (after_spread->n - 1) / after->n;

  return wick_noise_score_t ((after->mean - before->mean) / sqrt (fmax (variance, 1)), freedom);
}

/* Wallace's conversion. */
double
wick_noise_score_t (double t, double freedom)
{
  return copysign (sqrt (freedom * log1p (t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3),
                   t);
}

double
wick_noise_threshold (gsize n_tests)
{
  double tail = WICK_NOISE_LEVEL / (double) MAX (n_tests, 1);
  double low = 0;
  double high = 40;

  while (high - low > 1e-6)
    {
      double middle = (low + high) / 2;

      if (erfc (middle / M_SQRT2) > tail)
        low = middle;
      else
        high = middle;
    }
  return high;
}
