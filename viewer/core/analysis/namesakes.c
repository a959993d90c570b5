#include "core/analysis/namesakes.h"

#include "core/util/columns.h"
#include "core/util/interner.h"
#include "core/util/paths.h"

/* Orders paths by their ends, so that the one most like a path lies next to it. */
static int
compare_from_end (gconstpointer a, gconstpointer b)
{
  const char *first = *(const char *const *) a, *second = *(const char *const *) b;
  gsize i = strlen (first), j = strlen (second);

  for (; i > 0 && j > 0; i--, j--)
    if (first[i - 1] != second[j - 1])
      return WICK_COMPARE (first[i - 1], second[j - 1]);
  return WICK_COMPARE (i, j);
}

/* Replaces the value of each path in the set by its shortest tail that no other path has. */
static void
shorten_paths (GHashTable *set)
{
  guint n_paths;
  g_autofree gpointer *paths = g_hash_table_get_keys_as_array (set, &n_paths);

  qsort (paths, n_paths, sizeof *paths, compare_from_end);
  for (guint i = 0; i < n_paths; i++)
    {
      guint n_shared =
          MAX (i > 0 ? wick_paths_count_shared_parts (paths[i], paths[i - 1]) : 0,
               i + 1 < n_paths ? wick_paths_count_shared_parts (paths[i], paths[i + 1]) : 0);

      g_hash_table_insert (set, paths[i], (gpointer) wick_path_get_tail (paths[i], n_shared + 1));
    }
}

static void
place_group (const WickProfile *profile, guint32 first, const guint32 *next, GPtrArray *places)
{
  g_autoptr (GHashTable) files = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) modules = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint32 i = first; i != WICK_NONE; i = next[i])
    {
      const WickFunction *function = &profile->functions[i];

      if (function->file != NULL)
        g_hash_table_add (files, (gpointer) function->file);
      if (function->module != WICK_NONE)
        g_hash_table_add (modules, (gpointer) profile->modules[function->module].path);
    }
  shorten_paths (files);
  shorten_paths (modules);

  for (guint32 i = first; i != WICK_NONE; i = next[i])
    {
      const WickFunction *function = &profile->functions[i];
      g_autoptr (GString) place = g_string_new (NULL);

      if (g_hash_table_size (modules) > 1)
        g_string_append (place,
                         g_hash_table_lookup (modules, profile->modules[function->module].path));
      if (function->file != NULL)
        g_string_append_printf (place, "%s%s", place->len > 0 ? ", " : "",
                                (const char *) g_hash_table_lookup (files, function->file));
      if (function->file != NULL && function->line > 0)
        g_string_append_printf (place, ":%u", function->line);
      if (place->len > 0)
        places->pdata[i] = g_utf8_make_valid (place->str, -1);
    }
}

GPtrArray *
wick_place_namesakes (const WickProfile *profile)
{
  g_auto (WickInterner) names = WICK_INTERNER_INIT (2);
  g_autofree guint32 *first = wick_column_new_unset (profile->n_functions);
  g_autofree guint32 *next = wick_column_new_unset (profile->n_functions);
  GPtrArray *places = g_ptr_array_new_full (profile->n_functions, g_free);

  g_ptr_array_set_size (places, (int) profile->n_functions);
  for (guint32 i = 0; i < profile->n_functions; i++)
    {
      const WickFunction *function = &profile->functions[i];
      guint32 name = wick_interner_add (
          &names,
          (const guint64[]){ (guintptr) function->name,
                             (guintptr) wick_function_get_module_name (profile, function) });

      next[i] = first[name];
      first[name] = i;
    }
  for (guint32 name = 0; name < names.n_keys; name++)
    if (next[first[name]] != WICK_NONE)
      place_group (profile, first[name], next, places);
  return places;
}

char *
wick_format_placed_name (const char *name, const char *place)
{
  return place != NULL ? g_strdup_printf ("%s (%s)", name, place) : g_strdup (name);
}
