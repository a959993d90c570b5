#include "core/symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <time.h>

#include "core/symbols/debuginfod.h"

#define DEBUG_ROOT "/usr/lib/debug"

typedef struct
{
  const WickSymbolModule *module;
  const WickSymbolOptions *options;
  GCancellable *cancellable;
  WickModuleFiles *found;
} Search;

static gboolean
has_build_id (const WickElfFile *file, WickBytes build_id)
{
  return build_id.size > 0 && file->build_id.size == build_id.size
         && memcmp (file->build_id.data, build_id.data, build_id.size) == 0;
}

static gboolean
is_complete (const Search *search)
{
  const WickModuleFiles *found = search->found;

  return found->image != NULL && found->debug->detail == WICK_DETAIL_LINES
         && !found->debug->damaged;
}

static void
accept_file (Search *search, WickElfFile *file)
{
  WickModuleFiles *found = search->found;

  g_ptr_array_add (found->files, file);
  if (file->has_code && (found->image == NULL || found->image->damaged))
    found->image = file;
  if (found->debug == NULL || file->detail > found->debug->detail
      || (file->detail == found->debug->detail && found->debug->damaged))
    found->debug = file;
}

/* Folders laid out like /usr/lib/debug. */
static GStrv
list_debug_roots (const WickSymbolOptions *options)
{
  g_autoptr (GStrvBuilder) roots = g_strv_builder_new ();

  if (options->symbol_paths != NULL)
    g_strv_builder_addv (roots, (const char **) options->symbol_paths);
  if (options->sysroot != NULL)
    {
      g_autofree char *root = g_build_filename (options->sysroot, DEBUG_ROOT, NULL);

      g_strv_builder_add (roots, root);
    }
  g_strv_builder_add (roots, DEBUG_ROOT);
  return g_strv_builder_end (roots);
}

static void
add_build_id_paths (GPtrArray *paths, const WickSymbolOptions *options, WickBytes build_id)
{
  g_auto (GStrv) roots = list_debug_roots (options);
  g_autoptr (GString) name = g_string_new (NULL);

  for (size_t i = 0; i < build_id.size; i++)
    g_string_append_printf (name, i == 0 ? "%02x/" : "%02x", (uint8_t) build_id.data[i]);
  for (char **root = roots; *root != NULL; root++)
    {
      g_ptr_array_add (paths, g_strconcat (*root, "/.build-id/", name->str, ".debug", NULL));
      g_ptr_array_add (paths, g_strconcat (*root, "/.build-id/", name->str, NULL));
      /* As perf lays out ~/.debug and its archives. */
      g_ptr_array_add (paths, g_strconcat (*root, "/.build-id/", name->str, "/elf", NULL));
      g_ptr_array_add (paths, g_strconcat (*root, "/.build-id/", name->str, "/vdso", NULL));
    }
}

/* The places that the user's options give for a recorded path. */
static void
add_moved_paths (GPtrArray *paths, const WickSymbolOptions *options, const char *path)
{
  g_autofree char *name = g_path_get_basename (path);

  for (char **folder = options->symbol_paths; folder != NULL && *folder != NULL; folder++)
    {
      g_ptr_array_add (paths, g_build_filename (*folder, path, NULL));
      g_ptr_array_add (paths, g_build_filename (*folder, name, NULL));
    }
  if (options->sysroot != NULL)
    g_ptr_array_add (paths, g_build_filename (options->sysroot, path, NULL));
}

static gboolean
is_at_path (const WickElfFile *file, const char *path)
{
  struct stat info;

  return stat (path, &info) == 0 && info.st_dev == file->info.st_dev
         && info.st_ino == file->info.st_ino;
}

static gboolean
is_recorded_build (const WickSymbolModule *module, const WickElfFile *file, gboolean was_moved)
{
  uint64_t mtime_ns = wick_mtime_ns (&file->info);

  if (module->build_id.size > 0)
    return has_build_id (file, module->build_id);
  if (!file->has_code)
    return FALSE;
  /* Copying loses the time, so a copy that the user points to is judged by its size. */
  if (module->file_size > 0)
    return module->file_size == (uint64_t) file->info.st_size
           && (module->mtime_ns == mtime_ns || !is_at_path (file, module->path));
  return was_moved || module->profile_mtime_ns == 0 || mtime_ns <= module->profile_mtime_ns;
}

static void
try_binary (Search *search, const char *path, gboolean was_moved)
{
  g_autoptr (WickElfFile) file = NULL;
  gboolean exists;

  /* Without a build ID nothing shows that a second file belongs with the first. */
  if (is_complete (search) || (search->found->image != NULL && search->module->build_id.size == 0))
    return;

  file = wick_elf_file_open (path, &exists);
  if (file != NULL && is_recorded_build (search->module, file, was_moved))
    accept_file (search, g_steal_pointer (&file));
  else if (exists)
    search->found->status =
        file == NULL || file->damaged ? WICK_SYMBOLS_DAMAGED : WICK_SYMBOLS_CHANGED;
}

static void
find_binary (Search *search)
{
  const WickSymbolModule *module = search->module;
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  add_moved_paths (paths, search->options, module->path);
  for (guint i = 0; i < paths->len; i++)
    try_binary (search, paths->pdata[i], TRUE);
  /* A sysroot says that this machine's files are other ones, unless they can prove otherwise. */
  if (search->options->sysroot == NULL || module->build_id.size > 0)
    try_binary (search, module->path, FALSE);
}

static gboolean
is_since_boot (uint64_t unix_ns)
{
  struct timespec uptime;

  clock_gettime (CLOCK_BOOTTIME, &uptime);
  return (int64_t) (unix_ns / 1000000000) >= time (NULL) - uptime.tv_sec;
}

static void
find_vdso (Search *search)
{
  const WickSymbolModule *module = search->module;
  g_autoptr (WickElfFile) file = wick_elf_file_open_vdso ();

  if (file == NULL)
    return;
  if (module->build_id.size > 0
          ? has_build_id (file, module->build_id)
          : module->file_size == 0
                && (module->profile_mtime_ns == 0 || is_since_boot (module->profile_mtime_ns)))
    accept_file (search, g_steal_pointer (&file));
  else
    search->found->status = WICK_SYMBOLS_CHANGED;
}

/* Returns NULL unless the file at `path`, which may be NULL, has that build ID. */
static WickElfFile *
open_build (const char *path, WickBytes build_id)
{
  gboolean exists;
  g_autoptr (WickElfFile) file = path != NULL ? wick_elf_file_open (path, &exists) : NULL;

  return file != NULL && has_build_id (file, build_id) ? g_steal_pointer (&file) : NULL;
}

static void
try_build (Search *search, const char *path, WickBytes build_id)
{
  WickElfFile *file = is_complete (search) ? NULL : open_build (path, build_id);

  if (file != NULL)
    accept_file (search, file);
}

static void
find_by_build_id (Search *search, WickBytes build_id)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *debug_path = g_strconcat (search->module->path, ".debug", NULL);
  char **folders = search->options->symbol_paths;

  add_build_id_paths (paths, search->options, build_id);
  add_moved_paths (paths, search->options, debug_path);
  g_ptr_array_add (paths, g_steal_pointer (&debug_path));
  /* A symbol path may also be the file itself, under any name. */
  for (char **path = folders; path != NULL && *path != NULL; path++)
    g_ptr_array_add (paths, g_strdup (*path));
  for (guint i = 0; i < paths->len; i++)
    try_build (search, paths->pdata[i], build_id);
}

static char *
get_real_folder (const char *path)
{
  g_autofree char *real = realpath (path, NULL);

  return g_path_get_dirname (real != NULL ? real : path);
}

static void
follow_debuglink (Search *search, WickElfFile *image)
{
  GElf_Word crc;
  const char *name = dwelf_elf_gnu_debuglink (image->elf, &crc);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *recorded_folder = g_path_get_dirname (search->module->path);
  g_autofree char *folder = get_real_folder (image->path);
  g_auto (GStrv) roots = list_debug_roots (search->options);

  if (name == NULL)
    return;
  g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  g_ptr_array_add (paths, g_build_filename (folder, ".debug", name, NULL));
  for (char **root = roots; *root != NULL; root++)
    {
      g_ptr_array_add (paths, g_build_filename (*root, recorded_folder, name, NULL));
      g_ptr_array_add (paths, g_build_filename (*root, folder, name, NULL));
      g_ptr_array_add (paths, g_build_filename (*root, name, NULL));
    }

  for (guint i = 0; i < paths->len && !is_complete (search); i++)
    {
      gboolean exists;
      g_autoptr (WickElfFile) file = wick_elf_file_open (paths->pdata[i], &exists);

      if (file != NULL
          && (image->build_id.size > 0
                  ? has_build_id (file, image->build_id)
                  : libdeflate_crc32 (0, file->contents.data, file->contents.size) == crc))
        accept_file (search, g_steal_pointer (&file));
    }
}

static WickElfFile *
download (Search *search, WickFetchKind kind, WickBytes build_id)
{
  g_autofree char *path =
      wick_debuginfod_fetch (search->options, kind, build_id, NULL, search->cancellable);

  return open_build (path, build_id);
}

static void
ask_servers (Search *search, WickBytes build_id, gboolean need_code)
{
  WickModuleFiles *found = search->found;
  WickElfFile *file;

  if ((found->debug == NULL || found->debug->detail < WICK_DETAIL_LINES)
      && (file = download (search, WICK_FETCH_DEBUG_INFO, build_id)) != NULL)
    accept_file (search, file);
  if (found->image == NULL && (need_code || found->debug == NULL)
      && (file = download (search, WICK_FETCH_BINARY, build_id)) != NULL)
    accept_file (search, file);
}

/* The link is a path, a NUL and the build ID. */
static WickElfFile *
find_shared_dwarf (Search *search, WickElfFile *debug)
{
  WickBytes link = wick_elf_file_get_section (debug, ".gnu_debugaltlink");
  const char *end = link.size > 0 ? memchr (link.data, '\0', link.size) : NULL;
  g_autoptr (GPtrArray) paths = NULL;
  g_autofree char *folder = NULL;
  WickElfFile *file = NULL;
  WickBytes build_id;

  /* Debian's stripped libraries keep the link, but have no DWARF that would need it. */
  if (end == NULL || debug->path == NULL || debug->detail <= WICK_DETAIL_SYMBOLS)
    return NULL;
  build_id = (WickBytes){ end + 1, link.data + link.size - end - 1 };
  folder = get_real_folder (debug->path);

  paths = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (paths, g_canonicalize_filename (link.data, folder));
  add_moved_paths (paths, search->options, link.data);
  add_build_id_paths (paths, search->options, build_id);
  for (guint i = 0; i < paths->len && file == NULL; i++)
    file = open_build (paths->pdata[i], build_id);
  if (file == NULL)
    file = download (search, WICK_FETCH_DEBUG_INFO, build_id);
  debug->incomplete = file == NULL;
  return file;
}

WickModuleFiles *
wick_module_files_find (const WickSymbolModule *module, const WickSymbolOptions *options,
                        gboolean need_code, GCancellable *cancellable)
{
  static const WickSymbolOptions defaults;
  WickModuleFiles *found = g_new0 (WickModuleFiles, 1);
  Search search = { module, options != NULL ? options : &defaults, cancellable, found };
  WickBytes build_id = module->build_id;

  found->files = g_ptr_array_new_with_free_func ((GDestroyNotify) wick_elf_file_free);
  found->status = WICK_SYMBOLS_MISSING;
  if (module->path == NULL)
    return found;

  if (g_str_equal (module->path, "[vdso]"))
    find_vdso (&search);
  else
    find_binary (&search);

  if (found->image != NULL)
    build_id = found->image->build_id;
  /* File offsets mean nothing without the binary's own program headers. */
  else if (module->address_kind == WICK_ADDRESS_FILE_OFFSET)
    return found;

  if (build_id.size > 0 && !is_complete (&search))
    find_by_build_id (&search, build_id);
  if (found->image != NULL && found->image->path != NULL && !is_complete (&search))
    follow_debuglink (&search, found->image);
  ask_servers (&search, build_id, need_code);
  if (found->debug == NULL)
    return found;

  found->status = WICK_SYMBOLS_OK;
  for (guint i = 0; i < found->files->len && !is_complete (&search); i++)
    if (((WickElfFile *) found->files->pdata[i])->damaged)
      found->status = WICK_SYMBOLS_DAMAGED;
  found->shared = find_shared_dwarf (&search, found->debug);
  if (found->shared != NULL)
    g_ptr_array_add (found->files, found->shared);
  return found;
}

void
wick_module_files_free (WickModuleFiles *files)
{
  g_ptr_array_unref (files->files);
  g_free (files);
}
