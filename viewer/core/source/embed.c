#include "core/source/embed.h"

#include "core/source/listing.h"
#include "core/symbols/elf-file.h"

#include <glib/gi18n.h>

static const char *const source_extensions[] = {
  "c",    "h",    "cc",  "cpp",   "cxx", "c++", "cppm", "ixx", "hh",  "hpp", "hxx", "h++",  "inc",
  "inl",  "ipp",  "tcc", "tpp",   "def", "cu",  "cuh",  "m",   "mm",  "s",   "asm", "y",    "yy",
  "l",    "ll",   "rs",  "go",    "zig", "d",   "nim",  "cr",  "f",   "f77", "f90", "f95",  "f03",
  "f08",  "for",  "adb", "ads",   "pas", "pp",  "vala", "hs",  "ml",  "jl",  "py",  "pyw",  "pyx",
  "pxd",  "pxi",  "js",  "mjs",   "cjs", "jsx", "ts",   "mts", "tsx", "lua", "rb",  "java", "kt",
  "dart", "odin", "cs",  "swift", "php", "erl", "ex",   "sx",  NULL,
};

/* Scripts and the headers of the C++ library have no extension. */
static gboolean
looks_like_source (const char *path, const char *text, gsize size)
{
  const char *name = strrchr (path, '/') + 1, *dot = strrchr (name, '.');
  g_autofree char *extension = dot != NULL ? g_ascii_strdown (dot + 1, -1) : NULL;

  if (*name == '.' || memchr (text, '\0', size) != NULL)
    return FALSE;
  if (extension != NULL)
    return g_strv_contains (source_extensions, extension);
  return g_str_has_prefix (text, "#!") || strstr (path, "/include/c++/") != NULL;
}

/* `room` is the number of bytes that may still be stored. */
static WickSourceState
read_candidate (WickSourceCandidate *candidate, const WickLoadOptions *options, gsize *room)
{
  g_autofree char *found = wick_find_source_file (candidate->source.file, options);
  g_autofree char *text = NULL;
  struct stat info;
  gsize size;

  candidate->path = found != NULL ? realpath (found, NULL) : NULL;
  /* Files in /proc claim to be empty, and reading some of them never ends. */
  if (candidate->path == NULL || stat (candidate->path, &info) != 0 || info.st_size == 0)
    return WICK_SOURCE_MISSING;
  if ((gsize) info.st_size > *room)
    return WICK_SOURCE_TOO_LARGE;
  if (!g_file_get_contents (candidate->path, &text, &size, NULL) || size == 0 || size > *room)
    return WICK_SOURCE_MISSING;
  if (!looks_like_source (candidate->path, text, size))
    return WICK_SOURCE_NOT_SOURCE;
  *room -= size;
  candidate->source.text = g_bytes_new_take (g_steal_pointer (&text), size);
  candidate->source.mtime_ns = wick_mtime_ns (&info);
  return WICK_SOURCE_FOUND;
}

static void
free_candidate (gpointer data)
{
  WickSourceCandidate *candidate = data;

  g_free (candidate->source.file);
  g_clear_pointer (&candidate->source.text, g_bytes_unref);
  g_free (candidate->path);
  g_free (candidate);
}

static WickSourceCandidate *
add_candidate (GPtrArray *candidates, const char *file)
{
  WickSourceCandidate *candidate = g_new0 (WickSourceCandidate, 1);

  candidate->source.file = g_strdup (file);
  g_ptr_array_add (candidates, candidate);
  return candidate;
}

/* Where Wick was built from source, its own files are on the machine too. */
static gboolean
is_in_wick (const WickProfile *profile, const WickFunction *function)
{
  const char *module = wick_function_get_module_name (profile, function);

  return module != NULL
         && (g_str_has_prefix (module, "libwick.so") || g_str_has_prefix (module, "libwick-"));
}

/* The user's own code comes first, so that libraries do not use up the room. */
static GPtrArray *
list_sampled_files (const WickProfile *profile)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  GPtrArray *files = g_ptr_array_new ();

  for (int wants_own = TRUE; wants_own >= FALSE; wants_own--)
    for (guint32 i = 0; i < profile->n_frames; i++)
      {
        const WickFrame *frame = &profile->frames[i];
        const WickFunction *function = &profile->functions[frame->function];
        /* A JIT compiler gives the position of a function, but no lines for its instructions. */
        const char *file = frame->line > 0      ? frame->file
                           : function->line > 0 ? function->file
                                                : NULL;

        if (file != NULL && (function->category == WICK_CATEGORY_OWN) == wants_own
            && !is_in_wick (profile, function) && g_hash_table_add (seen, (gpointer) file))
          g_ptr_array_add (files, (gpointer) file);
      }
  return files;
}

static int
compare_candidates (gconstpointer a, gconstpointer b)
{
  const WickSourceCandidate *x = *(WickSourceCandidate *const *) a;
  const WickSourceCandidate *y = *(WickSourceCandidate *const *) b;

  return x->state != y->state ? WICK_COMPARE (x->state, y->state) : strcmp (x->path, y->path);
}

GPtrArray *
wick_find_source_candidates (const WickProfile *profile, const WickLoadOptions *options)
{
  g_autoptr (GPtrArray) stored = wick_profile_list_sources (profile);
  g_autoptr (GPtrArray) files = list_sampled_files (profile);
  GPtrArray *candidates = g_ptr_array_new_with_free_func (free_candidate);
  gsize room = WICK_MAX_EMBEDDED_BYTES;

  for (guint i = 0; i < stored->len; i++)
    {
      const WickStoredSource *source = stored->pdata[i];
      WickSourceCandidate *candidate = add_candidate (candidates, source->file);

      candidate->source.text = g_bytes_ref (source->text);
      candidate->source.mtime_ns = source->mtime_ns;
      candidate->path = g_strdup (source->file);
      candidate->state = WICK_SOURCE_STORED;
      room -= MIN (room, g_bytes_get_size (source->text));
    }
  for (guint i = 0; i < files->len; i++)
    if (wick_profile_find_source (profile, files->pdata[i]) == NULL)
      {
        WickSourceCandidate *candidate = add_candidate (candidates, files->pdata[i]);

        candidate->state = read_candidate (candidate, options, &room);
        if (candidate->path == NULL)
          candidate->path = g_strdup (candidate->source.file);
      }
  g_ptr_array_sort (candidates, compare_candidates);
  return candidates;
}

const char *
wick_source_state_get_obstacle (WickSourceState state)
{
  if (state == WICK_SOURCE_NOT_SOURCE)
    return _ ("not a source file");
  if (state == WICK_SOURCE_TOO_LARGE)
    return _ ("too large");
  return state == WICK_SOURCE_MISSING ? _ ("not on this machine") : NULL;
}
