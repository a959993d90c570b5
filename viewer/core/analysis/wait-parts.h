/* The parts of waits that a range or a marker's spans cut. Private to this folder. */
#pragma once

#include "core/analysis/filter.h"

typedef struct
{
  guint32 sample;
  gint64 end_ns;
  WickAmount amount; /* the first part of a sample has its stacks taken */
} WickWaitPart;

/* Lists WickWaitPart by sample, for each wait on the `threads` (nonzero for each) that the filter
 * would get wrong by its time alone. A wait of which nothing is left has one empty part. */
GArray *wick_cut_waits (WickProfile *profile, const WickFilter *filter, const guint8 *threads);

/* The parts of one sample in that list; none if it is not cut. */
const WickWaitPart *wick_find_wait_parts (const GArray *parts, guint32 sample, guint *n_parts);
