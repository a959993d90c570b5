#include "format/file.h"

#include "format/memory.h"

#include <errno.h>
#include <fcntl.h>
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

/* These locks are apart from those of flock, which order appending and sealing. */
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

typedef struct
{
  int fd;
  int result;
} LineTarget;

static void
write_line (const char *line, size_t size, void *data)
{
  LineTarget *target = data;

  target->result = wick_write_all (target->fd, line, size);
}

int
wick_file_write_record (int fd, const WickFileRecord *record)
{
  WickChunkWriter *writer = wick_pages_new (sizeof *writer);
  LineTarget target = { fd, 0 };
  uint8_t body[3 * WICK_UINT_MAX_BYTES];
  uint8_t *at = body;

  if (writer == NULL)
    return -ENOMEM;
  at = wick_encode_uint (at, record->run_id);
  at = wick_encode_uint (at, record->sealed);
  at = wick_encode_uint (at, record->n_chunks);
  wick_chunk_writer_init (writer, 0, write_line, &target);
  wick_chunk_writer_add (writer, WICK_TAG_FILE, body, at - body);
  wick_chunk_writer_flush (writer);
  wick_pages_free (writer, sizeof *writer);
  return target.result;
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

/* Reads ahead unless `wanted` bytes are at hand. */
static void
fill (WickFileReader *reader, size_t wanted, size_t read_ahead)
{
  size_t kept = reader->text.size;
  ssize_t n_read;

  if (kept >= wanted)
    return;
  memmove (reader->buffer, reader->text.data, kept);
  n_read = pread (reader->fd, reader->buffer + kept, read_ahead - kept, reader->offset);
  if (n_read < 0)
    {
      reader->error = -errno;
      n_read = 0;
    }
  reader->offset += n_read;
  reader->text = (WickBytes){ reader->buffer, kept + n_read };
}

static void
seek (WickFileReader *reader, off_t offset)
{
  reader->offset = offset;
  reader->text = (WickBytes){ reader->buffer, 0 };
}

#define OPENING_READ_BYTES 4096

static bool
take_slots (WickFileReader *reader, uint64_t *slots, size_t n_slots)
{
  size_t size = n_slots * sizeof *slots;

  fill (reader, size, OPENING_READ_BYTES);
  if (reader->text.size < size)
    return false;
  memcpy (slots, reader->text.data, size);
  reader->text.data += size;
  reader->text.size -= size;
  return true;
}

static bool
read_opening (WickFileReader *reader)
{
  uint64_t slots[256];
  WickDecoder body;
  unsigned tag;

  if (!take_slots (reader, slots, WICK_HEADER_SLOTS) || slots[0] != 0 || slots[1] != 3)
    return false;
  reader->period_us = slots[3];
  do
    if (!take_slots (reader, slots, 2) || slots[1] > 254
        || !take_slots (reader, slots + 2, slots[1]))
      return false;
  while (slots[0] != 0);

  fill (reader, OPENING_READ_BYTES / 2, OPENING_READ_BYTES);
  if (reader->text.size == 0 || wick_chunk_read (&reader->text, &reader->chunk) != WICK_LINE_CHUNK)
    return false;
  reader->first_offset = reader->offset - (off_t) reader->text.size;
  return wick_chunk_next_record (&reader->chunk, &tag, &body) && tag == WICK_TAG_FILE
         && wick_decode_file (&body, &reader->record);
}

WickFileReader *
wick_file_reader_new (int fd, int *error)
{
  WickFileReader *reader = wick_pages_new (sizeof *reader);

  *error = -ENOMEM;
  if (reader == NULL)
    return NULL;
  reader->fd = fd;
  seek (reader, 0);
  if (read_opening (reader))
    {
      *error = 0;
      return reader;
    }
  *error = reader->error != 0 ? reader->error : -EBADMSG;
  wick_file_reader_free (reader);
  return NULL;
}

void
wick_file_reader_free (WickFileReader *reader)
{
  wick_pages_free (reader, sizeof *reader);
}

void
wick_file_reader_rewind (WickFileReader *reader)
{
  seek (reader, reader->first_offset);
}

bool
wick_file_reader_next (WickFileReader *reader, WickLineKind *kind)
{
  if (memchr (reader->text.data, '\n', reader->text.size) == NULL)
    fill (reader, WICK_CHUNK_MAX_LINE, sizeof reader->buffer);
  if (reader->text.size == 0 || reader->error != 0)
    return false;
  *kind = wick_chunk_read (&reader->text, &reader->chunk);
  return true;
}
