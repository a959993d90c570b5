#include "cli/record/destination.h"

#include "core/symbols/symbolizer.h"
#include "format/file.h"
#include "format/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

gboolean
wick_check_write (int result, const char *name, GError **error)
{
  if (result < 0)
    g_set_error (error, G_IO_ERROR, g_io_error_from_errno (-result), _ ("cannot write %s: %s"),
                 name, g_strerror (-result));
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

static int
open_regular (WickDestination *destination, gboolean keeps_old)
{
  /* Creating it first resolves a link whose target does not exist yet. */
  int flags = O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC;

  destination->fd = open (destination->name, flags, 0666);
  if (destination->fd < 0 || (destination->path = realpath (destination->name, NULL)) == NULL)
    return -errno;
  if (!keeps_old)
    return 0;

  destination->old_path = g_strconcat (destination->path, ".old", NULL);
  if (rename (destination->path, destination->old_path) < 0)
    return -errno;
  close (destination->fd);
  destination->fd = open (destination->path, flags, 0666);
  return destination->fd < 0 ? -errno : 0;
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
  else
    result = open_regular (destination, status.st_size > 0);

  if (result == 0
      && (result = wick_file_begin (destination->fd, period_us, destination->run_id)) < 0)
    wick_destination_withdraw (destination);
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
wick_destination_withdraw (WickDestination *destination)
{
  if (destination->path != NULL
      && (destination->old_path == NULL || rename (destination->old_path, destination->path) < 0))
    unlink (destination->path);
}

gboolean
wick_destination_seal (WickDestination *destination, GError **error)
{
  int result = wick_seal (destination->fd);

  if (result == -ESTALE)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 _ ("%s was removed while the program ran"), destination->path);
  else if (result < 0)
    g_set_error (error, G_IO_ERROR, g_io_error_from_errno (-result),
                 _ ("cannot finish %s: %s; Wick can open it, but its end may be missing"),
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
wick_destination_deliver (WickDestination *destination, GError **error)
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
