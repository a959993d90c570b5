/* The half of an analysis that depends on the threads, range and marker. Private to this folder. */
#pragma once

#include "core/analysis/wait-parts.h"

typedef struct
{
  guint8 *threads;     /* nonzero for each chosen thread */
  guint32 first, end;  /* the samples in the range */
  guint64 *passes;     /* a bit for each of those, from `first`; NULL if all pass */
  GArray *wait_parts;  /* of WickWaitPart; these count instead of their samples */
  WickAmount *amounts; /* for each tip */
} WickSelection;

/* Shared with g_atomic_rc_box_acquire(). `previous` is of the same profile, or NULL. */
WickSelection *wick_selection_new (WickProfile *profile, const WickFilter *filter,
                                   const WickSelection *previous);
void wick_selection_unref (WickSelection *selection);

/* Nonzero for each thread that the filter, which may be NULL, lets through. */
guint8 *wick_choose_threads (const WickProfile *profile, const WickFilter *filter);
/* Nonzero for each process that the filter's threads and processes let through. */
guint8 *wick_choose_processes (const WickProfile *profile, const WickFilter *filter);

/* For each kind of sample, the sum of those whose tip is nonzero in `tips`. */
WickAmount *wick_selection_sum_kinds (const WickSelection *selection, const WickProfile *profile,
                                      const guint8 *tips);

/* Whether the sample's time passes. That decides, unless it has wait parts. */
static inline gboolean
wick_selection_has_time_of (const WickSelection *selection, guint32 sample)
{
  guint32 bit = sample - selection->first;

  return sample >= selection->first && sample < selection->end
         && (selection->passes == NULL || selection->passes[bit / 64] >> bit % 64 & 1);
}
