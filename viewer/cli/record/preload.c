#include "cli/record/preload.h"

#include "channel/protocol.h"
#include "core/util/error.h"
#include "core/util/locations.h"
#include "format/file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The dynamic loader can be run as a program. Like a static program it has no PT_INTERP, but
 * unlike one it has a DT_SONAME. */
static gboolean
has_soname (int fd, const Elf64_Phdr *segment)
{
  Elf64_Dyn entry;

  for (size_t at = 0; segment->p_type == PT_DYNAMIC && at < segment->p_filesz
                      && pread (fd, &entry, sizeof entry, segment->p_offset + at) == sizeof entry;
       at += sizeof entry)
    if (entry.d_tag == DT_SONAME)
      return TRUE;
  return FALSE;
}

/* Returns NULL if the file is not ELF, or if the runtime can be preloaded into it. */
static char *
explain_elf_preload_failure (const char *name, int fd)
{
  Elf64_Ehdr header;
  Elf64_Phdr segment;

  if (pread (fd, &header, sizeof header, 0) != sizeof header
      || memcmp (header.e_ident, ELFMAG, SELFMAG) != 0)
    return NULL;
  if (header.e_ident[EI_CLASS] != ELFCLASS64)
    return g_strdup_printf (
        _ ("%s is a 32-bit program, so the runtime cannot be preloaded into it."), name);
  for (guint i = 0; i < header.e_phnum; i++)
    if (pread (fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) > 0
        && (segment.p_type == PT_INTERP || has_soname (fd, &segment)))
      return NULL;
  return g_strdup_printf (_ ("%s is statically linked, so the runtime cannot be preloaded into it. "
                             "Link it dynamically."),
                          name);
}

static char *
explain_preload_failure (const char *name, const char *path)
{
  struct stat status;
  char *warning;
  int fd;

  if (stat (path, &status) == 0
      && ((status.st_mode & S_ISUID && status.st_uid != getuid ())
          || (status.st_mode & S_ISGID && status.st_gid != getgid ())
          || (getuid () != 0 && getxattr (path, "security.capability", NULL, 0) > 0)))
    return g_strdup_printf (_ ("%s is setuid or otherwise privileged, so the runtime cannot be "
                               "preloaded into it. Record a copy without the privilege."),
                            name);
  fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return NULL;
  warning = explain_elf_preload_failure (name, fd);
  close (fd);
  return warning;
}

void
wick_preload_set_run_error (GError **error, const char *name, const char *cause)
{
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("%s cannot be run: %s."), name, cause);
}

gboolean
wick_preload_check (const char *name, char **warning, GError **error)
{
  g_autofree char *path = g_find_program_in_path (name);

  if (path != NULL)
    *warning = explain_preload_failure (name, path);
  else if (strchr (name, '/') == NULL)
    wick_preload_set_run_error (
        error, name,
        g_file_test (name, G_FILE_TEST_IS_EXECUTABLE)
            ? _ ("Command not found. Put ./ before a program in this folder")
            : _ ("Command not found"));
  else
    wick_preload_set_run_error (error, name, g_strerror (access (name, X_OK) < 0 ? errno : EISDIR));
  return path != NULL;
}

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

/* A program that changes its user, as sudo and setpriv do, must still be able to load the runtime.
 * Returns the path of a copy in /tmp, or NULL if none can be made. */
static char *
make_world_readable_copy (const char *path)
{
  g_autofree char *copy = g_strdup ("/tmp/wick-XXXXXX-libwick.so.0");
  g_autoptr (GMappedFile) library = g_mapped_file_new (path, FALSE, NULL);
  struct statvfs file_system;
  gboolean is_whole;
  int fd;

  if (library == NULL || statvfs ("/tmp", &file_system) < 0 || file_system.f_flag & ST_NOEXEC
      || (fd = g_mkstemp_full (copy, O_WRONLY | O_CLOEXEC, 0600)) < 0)
    return NULL;
  is_whole =
      wick_write_all (fd, g_mapped_file_get_contents (library), g_mapped_file_get_length (library))
          == 0
      && fchmod (fd, 0644) == 0;
  close (fd);
  if (!is_whole)
    unlink (copy);
  return is_whole ? g_steal_pointer (&copy) : NULL;
}

static char *
find_runtime (GError **error)
{
  g_autofree char *path = wick_locate (WICK_LOCATION_RUNTIME);
  g_autofree char *folder = NULL, *link = NULL;

  if (access (path, R_OK) < 0)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("The runtime %s cannot be read: %s."),
                   path, g_strerror (errno));
      return NULL;
    }
  /* LD_PRELOAD splits at spaces and colons and has no quoting, so such a path gets a link. */
  if (strpbrk (path, " :") == NULL)
    return g_steal_pointer (&path);

  folder = g_strdup_printf ("%s/wick/%08x", g_get_user_cache_dir (), g_str_hash (path));
  link = g_build_filename (folder, "libwick.so.0", NULL);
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

char *
wick_preload_find_runtime (gboolean *is_temporary, GError **error)
{
  g_autofree char *path = find_runtime (error);
  char *copy = path != NULL && geteuid () == 0 && !is_readable_by_all_users (path)
                   ? make_world_readable_copy (path)
                   : NULL;

  *is_temporary = copy != NULL;
  return copy != NULL ? copy : g_steal_pointer (&path);
}

static char **
prepend (char **environment, const char *name, const char *value)
{
  const char *before = g_environ_getenv (environment, name);
  g_autofree char *joined = g_strjoin (":", value, before, NULL);

  return g_environ_setenv (environment, name, joined, TRUE);
}

char **
wick_preload_make_environment (const char *runtime, const char *collector_address)
{
  char **environment = prepend (g_get_environ (), "LD_PRELOAD", runtime);

  environment = prepend (environment, "ASAN_OPTIONS", WICK_ASAN_OPTION);
  return g_environ_setenv (environment, WICK_VARIABLE_COLLECTOR, collector_address, TRUE);
}
