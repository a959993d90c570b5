#include "format/seal.h"

#include "format/file.h"
#include "format/summation.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_BYTES (128 * 1024)
/* A process that appends holds its lock for microseconds, unless it was stopped with SIGSTOP. */
#define LOCK_ATTEMPTS 3000
#define LOCK_PAUSE_US 1000

/* Writes the header, the summed records, the FILE chunk and the memory map. */
static int
write_front (WickCursor *cursor, int out_fd)
{
  WickFileRecord record = { .run_id = cursor->file.run_id, .sealed = true };
  WickRecordTable table = { 0 };
  int result = wick_record_table_start (&table, out_fd, cursor->header.period_us);
  WickSummation *summation;
  WickAddressSpace *space;

  if (result < 0)
    return result;
  space = wick_address_space_new ();
  summation = wick_summation_new (&table, space);
  for (; wick_cursor_next_chunk (cursor); record.n_chunks++)
    wick_summation_add_chunk (summation, cursor);
  wick_summation_finish (summation);

  result = wick_record_table_stop (&table);
  if (result == 0)
    result = cursor->error;
  if (result == 0)
    result = wick_file_write_record (out_fd, &record);
  if (result == 0)
    result = wick_address_space_write (space, out_fd);
  wick_address_space_free (space);
  return result;
}

/* Copies the lines that the cursor has read, except the memory map of an earlier sealing. */
static int
copy_chunks (WickCursor *cursor, int fd, int out_fd)
{
  char *buffer = g_malloc (COPY_BYTES);
  off_t offset = cursor->after_file_record, end = wick_cursor_get_offset (cursor);
  int result = 0;

  wick_cursor_rewind (cursor);
  while (wick_cursor_next_line (cursor) && cursor->chunk.line.data[0] != '#')
    offset = wick_cursor_get_offset (cursor);

  while (offset < end && result == 0)
    {
      ssize_t n_read = pread (fd, buffer, MIN (end - offset, COPY_BYTES), offset);

      if (n_read <= 0)
        result = n_read < 0 ? -errno : -EIO;
      else
        result = wick_write_all (out_fd, buffer, n_read);
      offset += n_read;
    }
  g_free (buffer);
  return result;
}

int
wick_seal_into (int fd, int out_fd)
{
  int result;
  g_autoptr (WickCursor) cursor = wick_cursor_open (fd, &result);

  if (result == 0)
    result = write_front (cursor, out_fd);
  if (result == 0)
    result = copy_chunks (cursor, fd, out_fd);
  return result;
}

static int
lock_exclusively (int fd)
{
  for (int attempt = 0; flock (fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; attempt++)
    {
      if (attempt == LOCK_ATTEMPTS)
        return -EBUSY;
      usleep (LOCK_PAUSE_US);
    }
  return 0;
}

/* Every call here goes through the folder's descriptor, because a process with fewer rights may be
 * able to make the folder's path lead elsewhere. */
static int
replace_in_folder (int fd, int folder_fd, const char *name)
{
  struct stat opened, named;
  char temporary[32];
  int out_fd, result;

  if (fstat (fd, &opened) < 0)
    return -errno;
  if (!S_ISREG (opened.st_mode) || fstatat (folder_fd, name, &named, AT_SYMLINK_NOFOLLOW) < 0
      || named.st_ino != opened.st_ino || named.st_dev != opened.st_dev)
    return -ESTALE;

  snprintf (temporary, sizeof temporary, ".wick-sealing-%lx", opened.st_ino);
  unlinkat (folder_fd, temporary, 0);
  out_fd = openat (folder_fd, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (out_fd < 0)
    return -errno;

  result = wick_seal_into (fd, out_fd);
  /* Not every file system has owners and modes, and only root may give a file away. */
  (void) !fchown (out_fd, opened.st_uid, opened.st_gid);
  fchmod (out_fd, opened.st_mode & 0777);
  if (close (out_fd) < 0 && result == 0)
    result = -errno;
  if (result == 0 && renameat (folder_fd, temporary, folder_fd, name) < 0)
    result = -errno;
  if (result < 0)
    unlinkat (folder_fd, temporary, 0);
  return result;
}

static int
replace_with_sealed (int fd)
{
  char path[PATH_MAX], *name;
  int folder_fd, result = wick_file_get_path (fd, path);

  if (result < 0 || (name = strrchr (path, '/')) == NULL)
    return result < 0 ? result : -ESTALE;
  *name++ = '\0';
  folder_fd = open (path[0] != '\0' ? path : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder_fd < 0)
    return errno == ENOENT ? -ESTALE : -errno;
  result = replace_in_folder (fd, folder_fd, name);
  close (folder_fd);
  return result;
}

int
wick_seal (int fd)
{
  int result = lock_exclusively (fd);

  if (result == 0)
    result = replace_with_sealed (fd);
  flock (fd, LOCK_UN);
  return result;
}
