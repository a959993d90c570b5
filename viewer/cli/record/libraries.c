#include "cli/record/libraries.h"

#include "channel/protocol.h"
#include "core/util/error.h"
#include "format/file.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static gboolean
is_path_open_to_all_users (const char *path)
{
  g_autofree char *part = g_strdup (path);
  mode_t needed = S_IROTH;
  struct stat status;

  for (char *end; part != NULL && (end = strrchr (part, '/')) != NULL;
       *end = '\0', needed = S_IXOTH)
    if (stat (part, &status) < 0 || !(status.st_mode & needed))
      return FALSE;
  return TRUE;
}

static gboolean
is_readable_by_all_users (const char *path)
{
  g_autofree char *real = realpath (path, NULL);

  return is_path_open_to_all_users (path) && is_path_open_to_all_users (real);
}

/* Returns NULL if there can be no folder in /tmp from which every user can load a library. */
static char *
make_temporary_folder (void)
{
  g_autofree char *folder = g_strdup ("/tmp/wick-XXXXXX");
  struct statvfs file_system;

  if (statvfs ("/tmp", &file_system) < 0 || file_system.f_flag & ST_NOEXEC
      || g_mkdtemp (folder) == NULL)
    return NULL;
  chmod (folder, 0755);
  return g_steal_pointer (&folder);
}

/* A program that changes its user, as sudo and setpriv do, must still be able to load the library.
 * Returns the path of a copy, or NULL if none can be made. */
static char *
copy_for_all_users (WickLibraries *libraries, const char *path)
{
  g_autoptr (GMappedFile) library = g_mapped_file_new (path, FALSE, NULL);
  g_autofree char *name = g_path_get_basename (path), *copy = NULL;

  if (libraries->temporary_folder == NULL)
    libraries->temporary_folder = make_temporary_folder ();
  if (library == NULL || libraries->temporary_folder == NULL)
    return NULL;
  copy = g_build_filename (libraries->temporary_folder, name, NULL);
  if (!g_file_set_contents_full (copy, g_mapped_file_get_contents (library),
                                 (gssize) g_mapped_file_get_length (library),
                                 G_FILE_SET_CONTENTS_NONE, 0600, NULL)
      || chmod (copy, 0644) < 0)
    return NULL;
  return g_steal_pointer (&copy);
}

/* LD_PRELOAD splits at spaces and colons and has no quoting, so such a path gets a link. */
static char *
link_without_separators (const char *path, GError **error)
{
  g_autofree char *folder =
      g_strdup_printf ("%s/wick/%08x", g_get_user_cache_dir (), g_str_hash (path));
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *link = g_build_filename (folder, name, NULL);

  if (strpbrk (link, " :") != NULL)
    {
      g_set_error (
          error, WICK_ERROR, WICK_ERROR_FAILED,
          _ ("%s cannot be preloaded. Set XDG_CACHE_HOME to a path with no space or colon."), path);
      return NULL;
    }
  if (g_mkdir_with_parents (folder, 0755) == 0 && (symlink (path, link) == 0 || errno == EEXIST))
    return g_steal_pointer (&link);
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("%s cannot be written: %s."), link,
               g_strerror (errno));
  return NULL;
}

static char *
find_library (WickLibraries *libraries, WickLocation location, GError **error)
{
  g_autofree char *real = wick_locate (location), *path = NULL;
  char *copy = NULL;

  if (access (real, R_OK) < 0)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("The runtime %s cannot be read: %s."),
                   real, g_strerror (errno));
      return NULL;
    }
  path = strpbrk (real, " :") == NULL ? g_strdup (real) : link_without_separators (real, error);
  if (path != NULL && geteuid () == 0 && !is_readable_by_all_users (path))
    copy = copy_for_all_users (libraries, path);
  return copy != NULL ? copy : g_steal_pointer (&path);
}

gboolean
wick_libraries_find (WickLibraries *libraries, const WickLocation *locations, guint n_locations,
                     GError **error)
{
  g_autoptr (GString) preload = g_string_new (NULL);

  *libraries = (WickLibraries){ 0 };
  for (guint i = 0; i < n_locations; i++)
    {
      g_autofree char *path = find_library (libraries, locations[i], error);

      if (path == NULL)
        {
          wick_libraries_remove_copies (libraries);
          return FALSE;
        }
      g_string_append_printf (preload, i > 0 ? ":%s" : "%s", path);
    }
  libraries->preload = g_strdup (preload->str);
  return TRUE;
}

void
wick_libraries_clear (WickLibraries *libraries)
{
  g_free (libraries->preload);
  g_free (libraries->temporary_folder);
}

void
wick_libraries_remove_copies (const WickLibraries *libraries)
{
  if (libraries->temporary_folder != NULL)
    wick_remove_folder (libraries->temporary_folder);
}

static char **
prepend (char **environment, const char *name, const char *value)
{
  const char *before = g_environ_getenv (environment, name);
  g_autofree char *joined = g_strjoin (":", value, before, NULL);

  return g_environ_setenv (environment, name, joined, TRUE);
}

char **
wick_libraries_make_environment (const WickLibraries *libraries, const char *collector_address)
{
  char **environment = prepend (g_get_environ (), "LD_PRELOAD", libraries->preload);

  environment = prepend (environment, "ASAN_OPTIONS", WICK_ASAN_OPTION);
  return g_environ_setenv (environment, WICK_VARIABLE_COLLECTOR, collector_address, TRUE);
}
