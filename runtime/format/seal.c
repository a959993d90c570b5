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
/* An appender holds its lock for microseconds, unless it has been stopped with SIGSTOP. */
#define LOCK_ATTEMPTS 3000
#define LOCK_PAUSE_US 1000

static int
write_front (WickFileReader *reader, int out_fd)
{
  WickFileRecord record = { .run_id = reader->record.run_id, .sealed = true };
  WickSummation summation = { 0 };
  WickLineKind kind;
  int result = wick_record_table_start (&summation.table, out_fd, reader->period_us);

  if (result < 0)
    return result;
  while (wick_file_reader_next (reader, &kind))
    if (kind == WICK_LINE_CHUNK)
      {
        wick_summation_add_chunk (&summation, &reader->chunk);
        record.n_chunks++;
      }
  wick_summation_finish (&summation);

  result = wick_record_table_stop (&summation.table);
  if (result == 0)
    result = summation.out_of_memory ? -ENOMEM : reader->error;
  if (result == 0)
    result = wick_file_write_record (out_fd, &record);
  if (result == 0)
    result = wick_address_space_write (&summation.space, out_fd);
  wick_address_space_clear (&summation.space);
  return result;
}

/* Copies from the first line that is not part of an earlier seal's memory map up to `end`. */
static int
copy_chunks (WickFileReader *reader, off_t end, int out_fd)
{
  off_t offset = reader->first_offset;
  WickLineKind kind;
  int result = 0;

  wick_file_reader_rewind (reader);
  while (wick_file_reader_next (reader, &kind) && reader->chunk.line.data[0] != '#')
    offset = reader->offset - (off_t) reader->text.size;

  while (offset < end && result == 0)
    {
      size_t wanted = end - offset < COPY_BYTES ? end - offset : COPY_BYTES;
      ssize_t n_read = pread (reader->fd, reader->buffer, wanted, offset);

      if (n_read <= 0)
        return n_read < 0 ? -errno : -EIO;
      result = wick_write_all (out_fd, reader->buffer, n_read);
      offset += n_read;
    }
  return result;
}

int
wick_seal_into (int fd, int out_fd)
{
  int result;
  WickFileReader *reader = wick_file_reader_new (fd, &result);

  _Static_assert(COPY_BYTES <= sizeof reader->buffer, "the reader's buffer serves the copy");
  if (reader == NULL)
    return result;
  result = write_front (reader, out_fd);
  if (result == 0)
    result = copy_chunks (reader, reader->offset, out_fd);
  wick_file_reader_free (reader);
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

/* All by the folder's descriptor: a process with fewer rights may be able to change its path. */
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
