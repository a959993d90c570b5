/* What each thread did over time, in equal buckets, for the timeline. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

/* Shares of the bucket's length, so 1 is a thread that was busy throughout. Sampling noise can
 * take a sum past 1. */
typedef struct
{
  float on_cpu[WICK_N_CATEGORIES]; /* by the category of the innermost frame */
  float off_cpu;
  float waits[WICK_N_WAIT_KINDS]; /* the same by what was waited for */
  float highlighted; /* the part of all those that has the chosen function in its stack */
} WickActivityBucket;

typedef struct
{
  gint64 from_ns;
  gint64 to_ns;
  guint32 n_buckets;
  guint32 n_threads;
  WickActivityBucket *buckets; /* n_buckets for each thread asked for, in that order */
} WickActivity;

/* Follows the transforms of `analysis` but not its threads, range or marker, since the timeline
 * is where those are chosen. Only the weights of `live` depend on the range. A sample is spread
 * over the time that it stands for. `highlight` is a function or WICK_NONE. */
WickActivity *wick_activity_new (WickAnalysis *analysis, const guint32 *threads, guint32 n_threads,
                                 gint64 from_ns, gint64 to_ns, guint32 n_buckets,
                                 guint32 highlight);
void wick_activity_free (WickActivity *activity);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickActivity, wick_activity_free)

G_END_DECLS
