#include "format/file.h"

#include "format/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int
wick_write_all (int fd, const void *data, size_t size)
{
  for (const char *at = data; size > 0;)
    {
      ssize_t n_written = write (fd, at, size);

      if (n_written < 0 && errno != EINTR)
        return -errno;
      if (n_written > 0)
        {
          at += n_written;
          size -= n_written;
        }
    }
  return 0;
}

int
wick_file_get_path (int fd, char path[PATH_MAX])
{
  static const char deleted[] = " (deleted)";
  struct stat status;
  char link[64];
  ssize_t size;

  snprintf (link, sizeof link, "/proc/thread-self/fd/%d", fd);
  size = readlink (link, path, PATH_MAX - 1);
  if (size < 0 || fstat (fd, &status) < 0)
    return -errno;
  path[size] = '\0';
  if (status.st_nlink == 0 && size >= (ssize_t) sizeof deleted
      && strcmp (path + size - strlen (deleted), deleted) == 0)
    path[size - strlen (deleted)] = '\0';
  return 0;
}

/* The mark is an fcntl lock. It does not conflict with the flock locks that keep appending and
 * sealing apart. */
void
wick_file_claim (int fd)
{
  fcntl (fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK, .l_len = 1 });
}

bool
wick_file_is_claimed (int fd)
{
  struct flock lock = { .l_type = F_WRLCK, .l_len = 1 };

  return fcntl (fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int
wick_file_write_header (int fd, uint64_t period_us)
{
  const uint64_t slots[WICK_HEADER_SLOTS] = { 0, 3, 0, period_us, 0 };

  return wick_write_all (fd, slots, sizeof slots);
}

int
wick_file_write_trailer (int fd)
{
  const uint64_t slots[WICK_TRAILER_SLOTS] = { 0, 1, 0 };

  return wick_write_all (fd, slots, sizeof slots);
}

void
wick_file_append_record (GString *text, const WickFileRecord *record)
{
  g_autofree WickChunkWriter *writer = g_new (WickChunkWriter, 1);
  uint8_t body[3 * WICK_UINT_MAX_BYTES];
  uint8_t *at = body;

  at = wick_encode_uint (at, record->run_id);
  at = wick_encode_uint (at, record->sealed);
  at = wick_encode_uint (at, record->n_chunks);
  wick_chunk_writer_init (writer, 0, wick_append_line, text);
  wick_chunk_writer_add (writer, WICK_TAG_FILE, body, at - body);
  wick_chunk_writer_flush (writer);
}

int
wick_file_write_record (int fd, const WickFileRecord *record)
{
  g_autoptr (GString) line = g_string_new (NULL);

  wick_file_append_record (line, record);
  return wick_write_all (fd, line->str, line->len);
}

int
wick_file_begin (int fd, uint64_t period_us, uint64_t run_id)
{
  int result = wick_file_write_header (fd, period_us);

  if (result == 0)
    result = wick_file_write_trailer (fd);
  if (result == 0)
    result = wick_file_write_record (fd, &(WickFileRecord){ .run_id = run_id });
  return result;
}

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *position)
{
  remove (path);
  return 0;
}

void
wick_remove_folder (const char *path)
{
  nftw (path, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}
