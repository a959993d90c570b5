#include "cli/record/preload.h"

#include "core/util/error.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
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
