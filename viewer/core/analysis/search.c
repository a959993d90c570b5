#include "core/analysis/search.h"

#include "core/analysis/matcher.h"
#include "core/util/columns.h"

/* Files and modules are few, and interned, so each is tried once. */
static gboolean
matches_shared_name (const WickMatcher *matcher, GHashTable *known, const char *path)
{
  const char *slash;
  gpointer matches;

  if (path == NULL)
    return FALSE;
  if (!g_hash_table_lookup_extended (known, path, NULL, &matches))
    {
      slash = strrchr (path, '/');
      matches = GINT_TO_POINTER (wick_matcher_matches (matcher, slash ? slash + 1 : path));
      g_hash_table_insert (known, (gpointer) path, matches);
    }
  return GPOINTER_TO_INT (matches);
}

WickSearch *
wick_search_new (WickAnalysis *analysis, const char *text)
{
  const WickProfile *profile = analysis->profile;
  g_autoptr (WickMatcher) matcher = wick_matcher_new (text);
  g_autoptr (GHashTable) known = g_hash_table_new (NULL, NULL);
  WickSearch *search = g_new0 (WickSearch, 1);

  search->matches = wick_column_new0 (guint8, profile->n_functions);
  for (guint32 i = 0; i < profile->n_functions; i++)
    {
      const WickFunction *function = &profile->functions[i];

      search->matches[i] = wick_matcher_matches (matcher, function->name)
                           || (function->short_name != function->name
                               && wick_matcher_matches (matcher, function->short_name))
                           || matches_shared_name (matcher, known, function->file)
                           || matches_shared_name (
                               matcher, known, wick_function_get_module_name (profile, function));
      search->n_matches += search->matches[i] && function->kind != WICK_FUNCTION_NOT_MINE;
    }

  search->total = wick_analysis_sum_with (analysis, search->matches);
  return search;
}

void
wick_search_free (WickSearch *search)
{
  g_free (search->matches);
  g_free (search);
}
