#include "core/analysis/states.h"

#include "core/util/text.h"

#include <glib/gi18n.h>

gboolean
wick_profile_tells_states (const WickProfile *profile)
{
  return profile->has_states && wick_measure_is_time (profile->measure)
         && !g_str_equal (profile->measure->name, WICK_MEASURE_BLOCKING);
}

WickStateTimes
wick_sum_states (WickAnalysis *analysis, guint32 function)
{
  const WickProfile *profile = analysis->profile;
  g_autofree WickAmount *by_kind = NULL;
  WickStateTimes times = { 0 };

  if (!wick_profile_tells_states (profile))
    return times;
  by_kind = wick_analysis_sum_kinds (analysis, function);
  for (guint32 i = 0; i < profile->n_sample_kinds; i++)
    wick_amount_add (&times.amounts[profile->sample_kinds[i].state], by_kind[i]);
  return times;
}

char *
wick_state_times_describe_cpu (const WickStateTimes *times)
{
  guint64 kernel_ns = times->amounts[WICK_SAMPLE_STATE_KERNEL].weight;
  guint64 user_ns = times->amounts[WICK_SAMPLE_STATE_USER].weight;
  g_autofree char *kernel = wick_format_duration (kernel_ns);
  g_autofree char *user = wick_format_duration (user_ns);

  if (kernel_ns + user_ns == 0)
    return NULL;
  return g_strdup_printf (_ ("%s in the kernel, %s in user code"), kernel, user);
}
