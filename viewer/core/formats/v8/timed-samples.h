/* Samples that have a time but no weight.
 *
 * V8 samples by the wall clock, but at uneven times: its sampler is often late, and it takes extra
 * samples at some events. So each sample stands for the time until the next one, as in Chrome's
 * developer tools, and the last for the mean of the others. The profile's period is that mean too,
 * so that its total in periods is the number of samples. */
#pragma once

#include "core/formats/common/json-reader.h"

/* The measures that wick_timed_samples_begin() adds. A reader may add one more. */
enum
{
  WICK_TIMED_WALL,
  WICK_TIMED_SAMPLES,
  WICK_TIMED_OTHER,
  WICK_TIMED_MAX_MEASURES,
};

typedef struct
{
  gint64 time_ns;
  guint32 stack;
  gboolean is_idle;
  guint64 extra_count; /* it counts as this many more than 1 in the measure `samples` */
} WickTimedSample;

typedef struct
{
  WickJsonReader *reader;
  WickAmount total; /* of all threads */
  GArray *sampled;  /* for each thread, from when to when it has samples */
} WickTimedSamples;

WickTimedSamples wick_timed_samples_begin (WickJsonReader *reader);
/* Sorts an array of WickTimedSample and adds them. A lone sample stands for `lone_ns`.
 *
 * Several profilers can sample a thread at once, such as the developer tools and a page's own. So
 * samples are left out at the times that earlier calls have covered for the thread. */
void wick_timed_samples_add (WickTimedSamples *self, guint32 thread, GArray *samples,
                             gint64 lone_ns);
/* Adds `count` samples that have no times, each standing for `period_ns`. */
void wick_timed_samples_add_sum (WickTimedSamples *self, guint32 thread,
                                 const WickTimedSample *sample, guint64 count, guint64 period_ns);
/* Sets the period, and frees what `self` holds. */
void wick_timed_samples_end (WickTimedSamples *self);
