/* Profiles can be added up in a measure if each of them has it, with the same name and unit.
 *
 * There is one exception, so that any profiles of time can be merged: their default measures are
 * added up even if one is CPU time, one wall-clock time and one a count of samples. The sum is
 * named after the most inclusive of them, and the merged profile gets a notice. */
#include "core/profile/common-measures.h"

static const WickMeasure *
get_default (const WickProfile *profile)
{
  return &profile->measures[profile->default_measure];
}

static int
rank_profile (const WickProfile *profile)
{
  if (!wick_measure_is_time (get_default (profile)))
    return 0;
  return profile->clock == WICK_CLOCK_WALL ? 2 : 1;
}

/* The index in `profile` of a measure of `lead`, or WICK_NONE. */
static guint32
find_source (const WickProfile *profile, const WickProfile *lead, guint32 measure)
{
  const WickMeasure *wanted = &lead->measures[measure];
  guint32 found = wick_profile_find_measure (profile, wanted->name);

  if (found != WICK_NONE && wick_measure_equal (&profile->measures[found], wanted))
    return found;
  if (measure == lead->default_measure && wanted->noise == WICK_NOISE_STACKS
      && get_default (profile)->noise == WICK_NOISE_STACKS)
    return profile->default_measure;
  return WICK_NONE;
}

static void
add_noise (WickMeasure *sum, const WickMeasure *other)
{
  if (sum->noise == WICK_NOISE_NONE && other->noise == WICK_NOISE_STEPS)
    sum->noise = WICK_NOISE_STEPS;
  else if (sum->noise != other->noise
           && !(sum->noise == WICK_NOISE_STEPS && other->noise == WICK_NOISE_NONE))
    sum->noise = WICK_NOISE_UNKNOWN;
  sum->noise_step = MAX (sum->noise_step, other->noise_step);
  sum->bias += other->bias;
}

static gboolean
is_common (WickProfile *const *profiles, guint n_profiles, const WickProfile *lead, guint32 measure)
{
  for (guint i = 0; i < n_profiles; i++)
    if (find_source (profiles[i], lead, measure) == WICK_NONE)
      return FALSE;
  return TRUE;
}

void
wick_common_measures_init (WickCommonMeasures *common, WickProfile *const *profiles,
                           guint n_profiles)
{
  const WickProfile *lead = profiles[0];
  guint32 in_lead[WICK_MAX_MEASURES], n_common = 0;

  for (guint i = 1; i < n_profiles; i++)
    if (rank_profile (profiles[i]) > rank_profile (lead))
      lead = profiles[i];

  *common = (WickCommonMeasures){ g_array_new (FALSE, FALSE, sizeof (WickMeasure)), 0, NULL };
  for (guint32 m = 0; m < lead->n_measures; m++)
    if (is_common (profiles, n_profiles, lead, m))
      {
        if (m == lead->default_measure)
          common->default_measure = n_common;
        in_lead[n_common++] = m;
        g_array_append_val (common->measures, lead->measures[m]);
        g_array_index (common->measures, WickMeasure, n_common - 1).bias = 0;
      }

  common->sources = wick_column_new (guint32, (gsize) n_profiles * n_common);
  for (gsize i = 0; i < n_profiles; i++)
    for (guint32 m = 0; m < n_common; m++)
      {
        guint32 source = find_source (profiles[i], lead, in_lead[m]);

        common->sources[i * n_common + m] = source;
        add_noise (&g_array_index (common->measures, WickMeasure, m),
                   &profiles[i]->measures[source]);
      }
}

void
wick_common_measures_clear (WickCommonMeasures *common)
{
  g_clear_pointer (&common->measures, g_array_unref);
  g_clear_pointer (&common->sources, g_free);
}
