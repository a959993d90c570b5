#include "config.h"

#include "ui/compare/comparison-side.h"

#include <glib/gi18n.h>

#include "core/analysis/translate.h"
#include "core/util/text.h"
#include "ui/model/filter-parts.h"

void
wick_comparison_side_clear (WickComparisonSide *side)
{
  g_clear_pointer (&side->runs, g_ptr_array_unref);
  g_clear_pointer (&side->names, g_ptr_array_unref);
}

/* Takes ownership of `name`. */
static void
append (WickComparisonSide *side, WickAnalysis *run, char *name)
{
  if (side->runs == NULL)
    {
      side->runs = g_ptr_array_new_with_free_func (g_object_unref);
      side->names = g_ptr_array_new_with_free_func (g_free);
    }
  g_ptr_array_add (side->runs, g_object_ref (run));
  g_ptr_array_add (side->names, name);
}

void
wick_comparison_side_add (WickComparisonSide *side, WickAnalysis *run, const char *file)
{
  const WickFilter *filter = wick_analysis_get_filter (run);
  g_autoptr (GString) name = g_string_new (file);

  for (guint32 part = 0; part < wick_filter_count_parts (filter); part++)
    {
      g_autofree char *description =
          wick_filter_describe_part (filter, wick_analysis_get_profile (run), part);

      if (description != NULL)
        g_string_append_printf (name, " › %s", description);
    }
  append (side, run, wick_escape_controls (name->str));
}

void
wick_comparison_side_add_all (WickComparisonSide *side, const WickComparisonSide *more)
{
  for (guint i = 0; i < more->runs->len; i++)
    append (side, more->runs->pdata[i], g_strdup (more->names->pdata[i]));
}

static WickProfile *
match_measure (WickProfile *profile, const char *run_name, const WickProfile *reference,
               GError **error)
{
  const char *name = reference->measure->name;
  WickProfile *matched;

  if (wick_profile_find_measure (profile, name) == WICK_NONE
      && wick_profile_get_measure_index (reference) == reference->default_measure)
    return wick_profile_with_measure (profile, profile->default_measure);
  matched = wick_profile_with_named_measure (profile, name, error);
  if (matched == NULL)
    g_prefix_error (error, "%s: ", run_name);
  return matched;
}

gboolean
wick_comparison_side_add_in_measure (WickComparisonSide *side, const WickComparisonSide *more,
                                     const WickProfile *reference, GError **error)
{
  for (guint i = 0; i < more->runs->len; i++)
    {
      WickAnalysis *run = more->runs->pdata[i];
      const char *name = more->names->pdata[i];
      g_autoptr (WickProfile) profile =
          match_measure (wick_analysis_get_profile (run), name, reference, error);

      if (profile == NULL)
        return FALSE;

      g_autoptr (WickAnalysis) matched =
          wick_analysis_new (profile, wick_analysis_get_filter (run), run);
      append (side, matched, g_strdup (name));
    }
  return TRUE;
}

gboolean
wick_comparison_side_load (WickComparisonSide *side, const char *const *paths,
                           WickAnalysis *reference, const WickLoadOptions *options, GError **error)
{
  for (; *paths != NULL; paths++)
    {
      g_autofree char *file = g_filename_display_basename (*paths);
      g_autoptr (WickProfile) loaded =
          wick_load ((const char *[]){ *paths, NULL }, options, NULL, error);
      g_autoptr (WickProfile) profile =
          loaded != NULL
              ? match_measure (loaded, file, wick_analysis_get_profile (reference), error)
              : NULL;

      if (profile == NULL)
        return FALSE;

      g_autoptr (WickFilter) filter = wick_filter_translate (
          wick_analysis_get_filter (reference), wick_analysis_get_profile (reference), profile);
      g_autoptr (WickAnalysis) run = wick_analysis_new (profile, filter, NULL);
      wick_comparison_side_add (side, run, file);
    }
  return TRUE;
}

char *
wick_comparison_side_describe (const WickComparisonSide *side)
{
  const char *first = side->names->pdata[0];
  guint n_more = side->names->len - 1;

  if (n_more == 0)
    return g_strdup (first);
  return g_strdup_printf (ngettext ("%s and %u more", "%s and %u more", n_more), first, n_more);
}

const char *
wick_comparison_side_get_notice (const WickComparisonSide *side)
{
  for (guint i = 0; i < side->runs->len; i++)
    {
      const WickProfile *profile = wick_analysis_get_profile (side->runs->pdata[i]);

      if (profile->n_notices > 0)
        return profile->notices[0].message;
    }
  return NULL;
}
