/* Modules match by their build, then by their path, then by their path without the version after
 * `.so`. If one program is then left on each side, it was renamed. */
#include "core/analysis/module-ids.h"

#include "core/util/columns.h"
#include "core/util/paths.h"

typedef struct
{
  WickPathMatcher *paths, *stems; /* they hand out the same ids */
  GStringChunk *texts;
  GHashTable *builds;   /* the id of each */
  GHashTable *programs; /* a set of ids */
} Matcher;

char *
wick_describe_build (const WickModule *module)
{
  if (module->build_id != NULL || module->file_size == 0)
    return g_strdup (module->build_id);
  return g_strdup_printf ("%s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, module->path,
                          module->file_size, module->mtime_ns);
}

static const char *
cut_version (Matcher *matcher, const char *path)
{
  const char *version = strstr (wick_path_get_tail (path, 1), ".so");

  return version != NULL ? g_string_chunk_insert_len (matcher->texts, path, version - path) : path;
}

static void
match_builds (Matcher *matcher, const WickProfile *profile, guint32 *ids)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);

  for (guint32 i = 0; i < profile->n_modules; i++)
    {
      g_autofree char *build = wick_describe_build (&profile->modules[i]);
      gpointer id;

      if (build != NULL && g_hash_table_lookup_extended (matcher->builds, build, NULL, &id)
          && GPOINTER_TO_UINT (id) != WICK_NONE && g_hash_table_add (taken, id))
        ids[i] = GPOINTER_TO_UINT (id);
    }
}

static void
match_renamed_program (Matcher *matcher, const WickProfile *profile, guint32 *ids)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  guint n_known = 0, n_new = 0;
  guint32 known = 0, new = 0;
  GHashTableIter iter;
  gpointer id;

  for (guint32 i = 0; i < profile->n_modules; i++)
    if (ids[i] != WICK_NONE)
      g_hash_table_add (taken, GUINT_TO_POINTER (ids[i]));
    else if (profile->modules[i].is_program)
      {
        new = i;
        n_new++;
      }
  g_hash_table_iter_init (&iter, matcher->programs);
  while (g_hash_table_iter_next (&iter, &id, NULL))
    if (!g_hash_table_contains (taken, id))
      {
        known = GPOINTER_TO_UINT (id);
        n_known++;
      }
  if (n_known == 1 && n_new == 1)
    ids[new] = known;
}

static void
remember (Matcher *matcher, const WickModule *module, guint32 id)
{
  char *build = wick_describe_build (module);
  gpointer known;

  if (module->is_program)
    g_hash_table_add (matcher->programs, GUINT_TO_POINTER (id));
  if (build == NULL)
    return;
  /* A build that is loaded from several places does not tell which one is meant. */
  if (g_hash_table_lookup_extended (matcher->builds, build, NULL, &known)
      && GPOINTER_TO_UINT (known) != id)
    id = WICK_NONE;
  g_hash_table_insert (matcher->builds, build, GUINT_TO_POINTER (id));
}

static guint32 *
identify (Matcher *matcher, const WickProfile *profile)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  g_autoptr (GPtrArray) stems = g_ptr_array_new ();
  guint32 *ids = wick_column_new_unset (profile->n_modules);

  for (guint32 i = 0; i < profile->n_modules; i++)
    {
      g_ptr_array_add (paths, (gpointer) profile->modules[i].path);
      g_ptr_array_add (stems, (gpointer) cut_version (matcher, profile->modules[i].path));
    }
  match_builds (matcher, profile, ids);
  wick_path_matcher_match (matcher->paths, paths, ids);
  wick_path_matcher_match (matcher->stems, stems, ids);
  match_renamed_program (matcher, profile, ids);

  g_autofree guint32 *same_ids = g_memdup2 (ids, profile->n_modules * sizeof *ids);
  wick_path_matcher_add (matcher->stems, stems, same_ids);
  wick_path_matcher_add (matcher->paths, paths, ids);
  for (guint32 i = 0; i < profile->n_modules; i++)
    remember (matcher, &profile->modules[i], ids[i]);
  return ids;
}

GPtrArray *
wick_identify_modules (GPtrArray *profiles)
{
  g_autoptr (WickPathMatcher) paths = wick_path_matcher_new ();
  g_autoptr (WickPathMatcher) stems = wick_path_matcher_new ();
  g_autoptr (GStringChunk) texts = g_string_chunk_new (1 << 12);
  g_autoptr (GHashTable) builds = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) programs = g_hash_table_new (NULL, NULL);
  Matcher matcher = { paths, stems, texts, builds, programs };
  GPtrArray *ids = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < profiles->len; i++)
    g_ptr_array_add (ids, identify (&matcher, profiles->pdata[i]));
  return ids;
}
