/* Tells a change from the noise between runs, which comes on top of sampling noise. Scores are as
 * in noise.h. docs/comparing.md states the tests. */
#pragma once

#include "core/analysis/noise.h"

/* Index 0 is the side before, and 1 the side after. */
typedef struct
{
  const WickObservation *runs[2];
  guint n_runs[2];
} WickRunObservations;

/* `run_noise` is the share by which the machine alone may make one side slower than the other. */
double wick_score_run_times (const WickRunObservations *sides, double run_noise);
double wick_score_run_shares (const WickRunObservations *sides, double run_noise);
/* The same two for amounts that are taken as they are, with no noise of sampling. */
double wick_score_exact_amounts (const WickRunObservations *sides, double run_noise);
double wick_score_exact_shares (const WickRunObservations *sides, double run_noise);

/* The durations of a marker's spans in each run that has some. */
typedef struct
{
  const WickMoments *runs[2];
  guint n_runs[2];
  guint64 period_ns[2];
  double total_ratio; /* of the whole time after to that before */
} WickRunSpans;

double wick_score_run_spans (const WickRunSpans *sides, double run_noise);
