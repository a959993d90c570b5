#include "core/analysis/groups.h"

#include "core/util/columns.h"

WickAmount *
wick_sum_threads (WickAnalysis *analysis)
{
  const WickProfile *profile = analysis->profile;
  g_autofree WickAmount *kinds = wick_analysis_sum_kinds (analysis, WICK_NONE);
  WickAmount *sums = wick_column_new0 (WickAmount, profile->n_threads);

  for (guint32 i = 0; i < profile->n_sample_kinds; i++)
    wick_amount_add (&sums[profile->sample_kinds[i].thread], kinds[i]);
  return sums;
}

WickAmount *
wick_sum_processes (WickAnalysis *analysis)
{
  const WickProfile *profile = analysis->profile;
  g_autofree WickAmount *threads = wick_sum_threads (analysis);
  WickAmount *sums = wick_column_new0 (WickAmount, profile->n_processes);

  for (guint32 i = 0; i < profile->n_threads; i++)
    wick_amount_add (&sums[profile->threads[i].process], threads[i]);
  return sums;
}

WickAmount *
wick_sum_modules_self (WickAnalysis *analysis)
{
  const WickProfile *profile = analysis->profile;
  WickAmount *sums = wick_column_new0 (WickAmount, profile->n_modules + 1);

  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    {
      guint32 leaf = wick_analysis_get_tip_leaf (analysis, tip), function;

      if (leaf == WICK_NONE)
        continue;
      function = profile->stack_function[wick_analysis_skip_labels (analysis, leaf)];
      wick_amount_add (&sums[MIN (profile->functions[function].module, profile->n_modules)],
                       analysis->selection->amounts[tip]);
    }
  return sums;
}

WickAmount *
wick_sum_process_cpu (WickAnalysis *analysis)
{
  guint32 measure = wick_profile_find_measure (analysis->profile, "cpu");
  g_autoptr (WickAnalysis) on_cpu = NULL;

  if (measure == WICK_NONE || !wick_measure_is_time (&analysis->profile->measures[measure]))
    return NULL;
  on_cpu = wick_analysis_with_measure (analysis, measure);
  return wick_sum_processes (on_cpu);
}
