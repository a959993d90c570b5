/* Tells a change from sampling noise. Every test yields a score in standard deviations, positive
 * for growth, and errs toward noise. docs/comparing.md states the tests. */
#pragma once

#include "core/profile/profile.h"

/* The chance that a comparison of two equal things shows any change at all. */
#define WICK_NOISE_LEVEL 0.01

/* A running mean and variance; start from zeros. */
typedef struct
{
  double n;
  double mean;
  double squared_deviations;
} WickMoments;

void wick_moments_add (WickMoments *moments, double value);
void wick_moments_merge (WickMoments *moments, const WickMoments *more);

typedef struct
{
  WickAmount part;
  WickAmount whole;
  /* For sampled heap blocks: the mean distance between samples, and how many the part has. */
  double block_interval;
  guint64 n_blocks;
} WickObservation;

/* The variance from sampling of the part's weight, or a bound above it. */
double wick_observation_get_variance (WickObservation observation);

/* Whether the part took more time for each of `n_before` and `n_after` runs. */
double wick_noise_score_time (WickObservation before, double n_before, WickObservation after,
                              double n_after);
/* Whether the part is a larger share of the whole. */
double wick_noise_score_share (WickObservation before, WickObservation after);
/* Two means, of which at least one has two values or more. */
double wick_noise_score_means (const WickMoments *before, const WickMoments *after);
/* The score that is as unlikely as Student's t with those degrees of freedom. */
double wick_noise_score_t (double t, double freedom);

/* The size of score that one of `n_tests` must exceed to keep WICK_NOISE_LEVEL over them all. */
double wick_noise_threshold (gsize n_tests);
