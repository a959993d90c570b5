#include "core/analysis/search.h"

#include "core/analysis/analysis-private.h"
#include "core/util/columns.h"

GRegex *
wick_search_compile (const char *text)
{
  GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_OPTIMIZE;
  g_autofree char *literal = g_regex_escape_string (text, -1);
  g_autofree char *either = g_strdup_printf ("%s|(?:%s)", literal, text);
  g_autoptr (GRegex) alone = g_regex_new (text, G_REGEX_CASELESS, 0, NULL);
  /* An expression that matches the empty text, like `operator||`, would find everything. */
  gboolean is_useful = alone != NULL && !g_regex_match (alone, "", 0, NULL);
  GRegex *regex = is_useful ? g_regex_new (either, flags, 0, NULL) : NULL;

  if (regex == NULL)
    regex = g_regex_new (literal, flags, 0, NULL);
  /* Text too long to compile is in no name. */
  return regex != NULL ? regex : g_regex_new ("(?!)", flags, 0, NULL);
}

/* Files and modules are few, and interned, so each is tried once. */
static gboolean
matches_shared_name (GRegex *regex, GHashTable *known, const char *path)
{
  const char *slash;
  gpointer matches;

  if (path == NULL)
    return FALSE;
  if (!g_hash_table_lookup_extended (known, path, NULL, &matches))
    {
      slash = strrchr (path, '/');
      matches = GINT_TO_POINTER (g_regex_match (regex, slash ? slash + 1 : path, 0, NULL));
      g_hash_table_insert (known, (gpointer) path, matches);
    }
  return GPOINTER_TO_INT (matches);
}

WickSearch *
wick_search_new (WickAnalysis *analysis, const char *text)
{
  const WickProfile *profile = analysis->profile;
  g_autoptr (GRegex) regex = wick_search_compile (text);
  g_autoptr (GHashTable) known = g_hash_table_new (NULL, NULL);
  WickSearch *search = g_new0 (WickSearch, 1);

  search->matches = wick_column_new0 (guint8, profile->n_functions);
  for (guint32 i = 0; i < profile->n_functions; i++)
    {
      const WickFunction *function = &profile->functions[i];

      search->matches[i] =
          g_regex_match (regex, function->name, 0, NULL)
          || (function->short_name != function->name
              && g_regex_match (regex, function->short_name, 0, NULL))
          || matches_shared_name (regex, known, function->file)
          || matches_shared_name (regex, known, wick_function_get_module_name (profile, function));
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
