#include "core/profile/attachments.h"

void
wick_profile_builder_mark_as_cpuprofile (WickProfileBuilder *builder)
{
  builder->profile->is_one_cpuprofile = TRUE;
}

static void
free_source (gpointer data)
{
  WickStoredSource *source = data;

  g_free (source->file);
  g_bytes_unref (source->text);
  g_free (source);
}

void
wick_profile_builder_add_source (WickProfileBuilder *builder, const WickStoredSource *source)
{
  WickStoredSource *copy = g_new (WickStoredSource, 1);
  const WickStoredSource *earlier;

  *copy = (WickStoredSource){ g_utf8_make_valid (source->file, -1), g_bytes_ref (source->text),
                              source->mtime_ns };
  if (builder->rows->sources == NULL)
    builder->rows->sources = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_source);
  earlier = g_hash_table_lookup (builder->rows->sources, copy->file);
  /* A text that is newer than a build gets a warning when it is shown. An older one would not. */
  if (earlier == NULL
      || (earlier->mtime_ns < copy->mtime_ns && !g_bytes_equal (earlier->text, copy->text)))
    g_hash_table_replace (builder->rows->sources, copy->file, copy);
  else
    free_source (copy);
}

void
wick_profile_builder_set_view (WickProfileBuilder *builder, GBytes *view)
{
  g_clear_pointer (&builder->rows->view, g_bytes_unref);
  builder->rows->view = g_bytes_ref (view);
}

const WickStoredSource *
wick_profile_find_source (const WickProfile *profile, const char *file)
{
  return profile->storage->sources != NULL ? g_hash_table_lookup (profile->storage->sources, file)
                                           : NULL;
}

static int
compare_sources (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(WickStoredSource *const *) a)->file, (*(WickStoredSource *const *) b)->file);
}

GPtrArray *
wick_profile_list_sources (const WickProfile *profile)
{
  GPtrArray *sources = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer source;

  if (profile->storage->sources == NULL)
    return sources;
  g_hash_table_iter_init (&iter, profile->storage->sources);
  while (g_hash_table_iter_next (&iter, NULL, &source))
    g_ptr_array_add (sources, source);
  g_ptr_array_sort (sources, compare_sources);
  return sources;
}

GBytes *
wick_profile_get_view (const WickProfile *profile)
{
  return profile->storage->view;
}
