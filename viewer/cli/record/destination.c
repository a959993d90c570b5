#include "cli/record/destination.h"

#include "core/symbols/append.h"
#include "format/file.h"
#include "format/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

gboolean
wick_check_write (int result, const char *name, GError **error)
{
  if (result < 0)
    g_set_error (error, G_IO_ERROR, g_io_error_from_errno (-result),
                 _ ("%s cannot be written: %s."), name, g_strerror (-result));
  return result >= 0;
}

static gboolean
is_scratch (const WickDestination *destination)
{
  return destination->name == NULL || destination->device_fd >= 0;
}

static int
open_scratch (WickDestination *destination)
{
  g_autofree char *folder = g_canonicalize_filename (g_get_tmp_dir (), NULL);

  destination->path = g_build_filename (folder, "wick-XXXXXX", NULL);
  destination->fd = g_mkstemp_full (destination->path, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
  return destination->fd < 0 ? -errno : 0;
}

/* Returns TRUE if the path does not exist, or is an empty file or a cpuprofile. */
static gboolean
is_replaceable (const char *path)
{
  static const guint32 starts[][4] = { { 0, 0, 3, 0 }, { 0, 3, 0 } }; /* of 64 and of 32 bits */
  int fd = open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  guint32 start[4];
  ssize_t size;

  if (fd < 0)
    return errno == ENOENT;
  size = read (fd, start, sizeof start);
  close (fd);
  return size == 0
         || (size == sizeof start
             && (memcmp (start, starts[0], sizeof start) == 0
                 || memcmp (start, starts[1], 3 * sizeof *start) == 0));
}

static gboolean
is_being_recorded (const char *path)
{
  int fd = open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  gboolean is_claimed = fd >= 0 && wick_file_is_claimed (fd);

  if (fd >= 0)
    close (fd);
  return is_claimed;
}

static gboolean
check_replaceable (const char *path, GError **error)
{
  if (is_replaceable (path))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
               _ ("%s exists and is not a profile, so it is left as it is. "
                  "Remove it, or choose another name."),
               path);
  return FALSE;
}

/* FILE.old, unless another recording is still writing to that. */
static char *
choose_old_path (const char *path)
{
  char *old_path = g_strconcat (path, ".old", NULL);

  for (guint number = 2; is_being_recorded (old_path); number++)
    {
      g_free (old_path);
      old_path = g_strdup_printf ("%s.old%u", path, number);
    }
  return old_path;
}

/* A profile holds command lines and paths, so only its owner may read it. */
static int
create (const char *path)
{
  return open (path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static gboolean
open_regular (WickDestination *destination, GError **error)
{
  struct stat status;

  /* Creating it first resolves a link whose target does not exist yet. */
  destination->fd = create (destination->name);
  if (destination->fd < 0 || (destination->path = realpath (destination->name, NULL)) == NULL)
    return wick_check_write (-errno, destination->name, error);
  if (!check_replaceable (destination->name, error))
    return FALSE;
  /* The lock keeps two recordings that start at once from using the same file. */
  while (flock (destination->fd, LOCK_EX) == 0 && fstat (destination->fd, &status) == 0
         && (status.st_size > 0 || wick_file_is_claimed (destination->fd)))
    {
      struct stat named;

      if (stat (destination->path, &named) == 0 && named.st_ino == status.st_ino)
        {
          g_free (destination->old_path);
          destination->old_path = choose_old_path (destination->path);
          if (!check_replaceable (destination->old_path, error))
            return FALSE;
          if (rename (destination->path, destination->old_path) < 0)
            return wick_check_write (-errno, destination->name, error);
        }
      close (destination->fd);
      if ((destination->fd = create (destination->path)) < 0)
        return wick_check_write (-errno, destination->name, error);
    }
  wick_file_claim (destination->fd);
  flock (destination->fd, LOCK_UN);
  fchmod (destination->fd, 0600);
  return TRUE;
}

WickDestination *
wick_destination_new (const char *name, guint64 period_us, GError **error)
{
  WickDestination *destination = g_new0 (WickDestination, 1);
  struct stat status = { .st_mode = S_IFREG };
  int result = 0;

  destination->name = g_strdup (name);
  destination->fd = destination->device_fd = -1;
  destination->run_id = (guint64) g_random_int () << 31 | g_random_int () | 1;
  if (name != NULL && stat (name, &status) == 0 && !S_ISREG (status.st_mode)
      && (destination->device_fd = open (name, O_WRONLY | O_CLOEXEC | O_NOCTTY)) < 0)
    result = -errno;
  else if (is_scratch (destination))
    {
      result = open_scratch (destination);
      name = g_get_tmp_dir ();
    }
  else if (!open_regular (destination, error))
    {
      wick_destination_free (destination);
      return NULL;
    }

  if (result == 0
      && (result = wick_file_begin (destination->fd, period_us, destination->run_id)) < 0)
    wick_destination_restore_previous (destination);
  if (!wick_check_write (result, name, error))
    g_clear_pointer (&destination, wick_destination_free);
  return destination;
}

void
wick_destination_free (WickDestination *destination)
{
  if (is_scratch (destination) && destination->fd >= 0)
    unlink (destination->path);
  if (destination->fd >= 0)
    close (destination->fd);
  if (destination->device_fd >= 0)
    close (destination->device_fd);
  g_free (destination->name);
  g_free (destination->path);
  g_free (destination->old_path);
  g_free (destination);
}

void
wick_destination_restore_previous (WickDestination *destination)
{
  if (destination->path != NULL
      && (destination->old_path == NULL || rename (destination->old_path, destination->path) < 0))
    unlink (destination->path);
}

/* Updates the name if a second recording to the same path has renamed our file to FILE.old. */
static void
follow_rename (WickDestination *destination)
{
  char path[PATH_MAX];

  if (is_scratch (destination) || wick_file_get_path (destination->fd, path) < 0
      || g_str_equal (path, destination->path))
    return;
  g_free (destination->name);
  g_free (destination->path);
  destination->name = g_strdup (path);
  destination->path = g_strdup (path);
}

gboolean
wick_destination_seal (WickDestination *destination, GError **error)
{
  int result = wick_seal (destination->fd);

  follow_rename (destination);
  if (result == -ESTALE)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 _ ("%s was removed while the program ran."), destination->path);
  else if (result < 0)
    g_set_error (error, G_IO_ERROR, g_io_error_from_errno (-result),
                 _ ("%s cannot be finished: %s. Wick can open it, but its end may be missing."),
                 destination->path, g_strerror (-result));
  return result == 0;
}

gboolean
wick_destination_add_symbols (WickDestination *destination, GError **error)
{
  return wick_symbols_append_to_file (destination->path, &(WickSymbolOptions){ .offline = TRUE },
                                      NULL, error);
}

gboolean
wick_destination_copy_to_device (WickDestination *destination, GError **error)
{
  g_autoptr (GMappedFile) file = NULL;

  if (destination->device_fd < 0)
    return TRUE;
  file = g_mapped_file_new (destination->path, FALSE, error);
  return file != NULL
         && wick_check_write (wick_write_all (destination->device_fd,
                                              g_mapped_file_get_contents (file),
                                              g_mapped_file_get_length (file)),
                              destination->name, error);
}
