#include "collector/output.h"

#include "format/cursor.h"
#include "format/file.h"
#include "format/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static WickOutput *
new_output (uint64_t period_us, uint64_t run_id)
{
  WickOutput *output = g_new0 (WickOutput, 1);

  output->n_references = 1;
  output->fd = -1;
  output->period_us = period_us;
  output->run_id = run_id;
  output->owner = (WickCredentials){ .uid = geteuid (), .gid = getegid () };
  return output;
}

static void
adopt (WickOutput *output, int fd)
{
  struct stat status;

  if (output->fd >= 0)
    close (output->fd);
  output->fd = fd;
  output->is_regular = fstat (fd, &status) == 0 && S_ISREG (status.st_mode);
  if (output->is_regular)
    wick_file_claim (fd);
  else
    fcntl (fd, F_SETFL, 0);
}

static int
read_file_record (int fd, WickFileRecord *record)
{
  int result;
  g_autoptr (WickCursor) cursor = wick_cursor_open (fd, &result);

  if (cursor != NULL)
    *record = cursor->file;
  return result;
}

static bool
is_of_this_run (const WickOutput *output, int fd, bool *is_sealed)
{
  WickFileRecord record = { 0 };
  bool is_same = read_file_record (fd, &record) == 0 && record.run_id == output->run_id;

  *is_sealed = record.sealed;
  return is_same;
}

static int
begin (WickOutput *output, int fd, bool may_continue)
{
  bool is_sealed;

  adopt (output, fd);
  output->may_seal = output->is_dirty = true;
  if (output->is_regular && may_continue && is_of_this_run (output, fd, &is_sealed))
    return 0;
  if (output->is_regular && ftruncate (fd, 0) < 0)
    return -errno;
  /* Make the file private, because it will hold command lines and paths. A failure is ignored,
   * since not every file system has modes. */
  if (output->is_regular)
    fchmod (fd, 0600);
  return wick_file_begin (fd, output->period_us, output->run_id);
}

static WickOutput *
free_on_error (WickOutput *output, int result, int *error)
{
  *error = result;
  if (result < 0)
    g_clear_pointer (&output, wick_output_unref);
  return output;
}

WickOutput *
wick_output_join (int fd, int *error)
{
  WickFileRecord record = { 0 };
  int result = read_file_record (fd, &record);
  WickOutput *output = new_output (0, record.run_id);

  adopt (output, fd);
  output->is_dirty = true;
  return free_on_error (output, result, error);
}

WickOutput *
wick_output_begin (int fd, uint64_t period_us, uint64_t run_id, bool may_continue, int *error)
{
  WickOutput *output = new_output (period_us, run_id);

  return free_on_error (output, begin (output, fd, may_continue), error);
}

WickOutput *
wick_output_new_lazy (const char *path, uint64_t period_us, uint64_t run_id,
                      const WickCredentials *owner)
{
  g_autofree char *folder = g_path_get_dirname (path);
  WickOutput *output;
  bool may_write;

  if (!wick_credentials_assume (owner))
    return NULL;
  may_write = faccessat (AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) == 0;
  wick_credentials_drop (owner);
  if (!may_write)
    return NULL;
  output = new_output (period_us, run_id);
  output->lazy_path = g_strdup (path);
  wick_credentials_copy (&output->owner, owner);
  return output;
}

WickOutput *
wick_output_ref (WickOutput *output)
{
  output->n_references++;
  return output;
}

void
wick_output_unref (WickOutput *output)
{
  if (--output->n_references > 0)
    return;
  if (output->fd >= 0)
    close (output->fd);
  wick_credentials_clear (&output->owner);
  g_free (output->lazy_path);
  g_free (output);
}

bool
wick_output_exists (const WickOutput *output)
{
  return output->fd >= 0;
}

/* Returns the descriptor or -errno. It opens only a regular file, because opening or writing to
 * anything else could block the collector. */
static int
open_as_owner (const WickOutput *output, const char *path, int flags)
{
  struct stat status = { .st_mode = S_IFREG };
  int fd;

  if (!wick_credentials_assume (&output->owner))
    return -EACCES;
  lstat (path, &status);
  errno = EEXIST;
  fd = S_ISREG (status.st_mode)
           ? open (path, flags | O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0600)
           : -1;
  if (fd < 0)
    fd = -errno;
  wick_credentials_drop (&output->owner);
  if (fd < 0 || (fstat (fd, &status) == 0 && S_ISREG (status.st_mode)))
    return fd;
  close (fd);
  return -EEXIST;
}

/* Sealing replaces the file with a new one under the same name. Switches to the new file, and
 * returns false if there is none for this run. */
static bool
follow_replacement (WickOutput *output)
{
  char path[PATH_MAX];
  int fd = wick_file_get_path (output->fd, path) == 0 ? open_as_owner (output, path, 0) : -1;
  bool is_sealed;

  if (fd >= 0 && is_of_this_run (output, fd, &is_sealed))
    {
      adopt (output, fd);
      return true;
    }
  if (fd >= 0)
    close (fd);
  return false;
}

static void
lock_current_file (WickOutput *output)
{
  struct stat status;

  do
    flock (output->fd, LOCK_SH);
  while (fstat (output->fd, &status) == 0 && status.st_nlink == 0 && follow_replacement (output));
}

int
wick_output_append (WickOutput *output, const char *line, size_t size)
{
  int result = 0;

  if (output->fd < 0 && (result = open_as_owner (output, output->lazy_path, O_CREAT)) >= 0)
    result = begin (output, result, false);
  if (result < 0 || !output->is_regular)
    return result < 0 ? result : wick_write_all (output->fd, line, size);
  lock_current_file (output);
  result = wick_write_all (output->fd, line, size);
  flock (output->fd, LOCK_UN);
  output->is_dirty = true;
  return result;
}

int
wick_output_seal (WickOutput *output)
{
  bool is_sealed = false;
  int result;

  if (!output->is_regular || !output->may_seal)
    return 0;
  lock_current_file (output);
  flock (output->fd, LOCK_UN);
  if (!output->is_dirty && is_of_this_run (output, output->fd, &is_sealed) && is_sealed)
    return 0;
  if (!wick_credentials_assume (&output->owner))
    return -EACCES;
  result = wick_seal (output->fd);
  wick_credentials_drop (&output->owner);
  output->is_dirty = result < 0;
  if (result == 0)
    follow_replacement (output);
  return result;
}
