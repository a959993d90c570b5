/* Finds and reads a function's source file, and tells whether it still fits the binary. */
#include <glib/gi18n.h>

#include "core/formats/common/span.h"
#include "core/formats/common/symbol-terms.h"
#include "core/profile/attachments.h"
#include "core/source/listing.h"
#include "core/symbols/debuginfod.h"
#include "core/symbols/elf-file.h"

#define MAX_SOURCE_BYTES (64 << 20)
#define BYTE_ORDER_MARK "\357\273\277"

static char *
find_in (const char *folder, const char *file)
{
  g_autofree char *path = g_build_filename (folder, file, NULL);

  return g_file_test (path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer (&path) : NULL;
}

char *
wick_find_source_file (const char *file, const WickLoadOptions *options)
{
  WickSymbolOptions places = wick_load_options_for_symbols (options);
  char *path = places.sysroot != NULL ? find_in (places.sysroot, file) : NULL;

  for (const char *ending = file; path == NULL && ending != NULL && *ending != '\0';
       ending = strchr (ending + 1, '/'))
    for (char **folder = places.symbol_paths; path == NULL && folder != NULL && *folder != NULL;
         folder++)
      path = find_in (*folder, ending);
  return path != NULL ? path : find_in ("", file);
}

/* The latest moment at which the compiler can have read the file, or 0. */
static guint64
get_build_time_ns (const WickProfile *profile, const WickModule *module)
{
  struct stat info;

  if (module != NULL && module->mtime_ns != 0)
    return module->mtime_ns;
  if (profile->start_unix_ns != 0)
    return profile->start_unix_ns;
  return module != NULL && stat (module->path, &info) == 0 ? wick_mtime_ns (&info) : 0;
}

static gboolean
lacks_sampled_lines (const WickListing *listing)
{
  const WickProfile *profile = listing->profile;

  for (guint32 i = 0; i < profile->n_frames; i++)
    if (profile->frames[i].file == listing->file && profile->frames[i].line > listing->rows->len)
      return TRUE;
  return FALSE;
}

static void
add_lines (WickListing *listing, WickBytes bytes)
{
  const char *text = bytes.size > 0 ? bytes.data : "", *end = text + bytes.size;

  if (bytes.size >= strlen (BYTE_ORDER_MARK)
      && memcmp (text, BYTE_ORDER_MARK, strlen (BYTE_ORDER_MARK)) == 0)
    text += strlen (BYTE_ORDER_MARK);
  while (text < end)
    {
      const char *newline = memchr (text, '\n', end - text);
      WickBytes line = { text, (newline != NULL ? newline : end) - text };

      wick_listing_add_row (listing, line, 0, 0);
      text += line.size + 1;
    }
}

/* Returns NULL, with an error, if the file is too large or cannot be read. */
static GBytes *
read_text (const WickListing *listing, guint64 *mtime_ns, GError **error)
{
  struct stat info = { 0 };
  char *text;
  gsize size;

  if (stat (listing->path, &info) == 0 && info.st_size > MAX_SOURCE_BYTES)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_LIMIT,
                   _ ("%s is not shown because it is larger than %d MiB."), listing->file,
                   MAX_SOURCE_BYTES >> 20);
      return NULL;
    }
  *mtime_ns = wick_mtime_ns (&info);
  /* Files in /proc claim to be empty, and reading some of them never ends. */
  if (info.st_size == 0)
    return g_bytes_new (NULL, 0);
  return g_file_get_contents (listing->path, &text, &size, error) ? g_bytes_new_take (text, size)
                                                                  : NULL;
}

/* The stored text is the one that the profile's lines belong to. The listing keeps the path of a
 * file on this machine only if that has the same text. */
static GBytes *
use_stored_text (WickListing *listing, const WickStoredSource *stored, guint64 *mtime_ns)
{
  g_autoptr (GBytes) local = listing->path != NULL ? read_text (listing, mtime_ns, NULL) : NULL;

  listing->is_stored = local == NULL || !g_bytes_equal (local, stored->text);
  if (listing->is_stored)
    {
      g_free (listing->path);
      listing->path = g_strdup (listing->file);
    }
  *mtime_ns = stored->mtime_ns;
  return g_bytes_ref (stored->text);
}

WickListing *
wick_listing_new_source (WickProfile *profile, guint32 function, const char *file,
                         const WickLoadOptions *options, GCancellable *cancellable, GError **error)
{
  guint32 module_index = profile->functions[function].module;
  const WickModule *module = module_index != WICK_NONE ? &profile->modules[module_index] : NULL;
  const WickStoredSource *stored = wick_profile_find_source (profile, file);
  g_autoptr (WickListing) listing = wick_listing_new (profile, function);
  guint64 built_ns = get_build_time_ns (profile, module), mtime_ns;
  g_autofree char *name = g_path_get_basename (file);
  g_autoptr (GBytes) text = NULL;

  listing->file = file;
  listing->path = wick_find_source_file (file, options);
  if (listing->path == NULL && stored == NULL && module != NULL)
    {
      WickSymbolOptions symbol_options = wick_load_options_for_symbols (options);
      g_autofree WickSymbolModule *recorded = wick_module_for_symbols (module);

      listing->path = wick_debuginfod_fetch (&symbol_options, WICK_FETCH_SOURCE, recorded->build_id,
                                             file, cancellable);
      built_ns = 0; /* it was asked for by build ID */
    }
  if (listing->path == NULL && stored == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _ ("The source file %s is not on this machine."), file);
      return NULL;
    }
  text = stored != NULL ? use_stored_text (listing, stored, &mtime_ns)
                        : read_text (listing, &mtime_ns, error);
  if (text == NULL)
    return NULL;
  add_lines (listing, wick_span_of_bytes (text));

  if ((built_ns != 0 && mtime_ns > built_ns) || lacks_sampled_lines (listing))
    listing->warning = g_strdup_printf (
        _ ("%s has changed since the program was built, so its lines may have moved."), name);
  return g_steal_pointer (&listing);
}
