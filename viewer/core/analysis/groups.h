/* The samples that pass a filter, summed by thread, process and module. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

/* Each returns an amount for each row of that table of the profile. */
WickAmount *wick_sum_threads (WickAnalysis *analysis);
WickAmount *wick_sum_processes (WickAnalysis *analysis);
/* Counts only the innermost code of each stack. One more amount follows those of the modules, for
 * the samples that end outside any module. */
WickAmount *wick_sum_modules_self (WickAnalysis *analysis);

/* The CPU time of each process under the same filter, whatever the measure of the analysis is. NULL
 * if the file has no measure of CPU time. */
WickAmount *wick_sum_process_cpu (WickAnalysis *analysis);

/* Whether any part of a life from `start_ns` to `end_ns` lies in the filter's range. */
static inline gboolean
wick_filter_overlaps (const WickFilter *filter, gint64 start_ns, gint64 end_ns)
{
  return start_ns < filter->to_ns && end_ns >= filter->from_ns;
}

G_END_DECLS
