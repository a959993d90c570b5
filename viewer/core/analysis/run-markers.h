/* The durations of each marker's spans in the runs of a comparison. */
#pragma once

#include "core/analysis/analysis.h"

typedef struct
{
  const char *name;
  GArray *runs[2]; /* before and after: the WickMoments of each run that has such spans */
} WickRunMarker;

/* The WickRunMarker of each name that both sides have. The first `n_before` of the WickAnalysis are
 * the side before. */
GPtrArray *wick_list_run_markers (GPtrArray *analyses, guint n_before);
