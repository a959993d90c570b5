#include "core/formats/common/file-bytes.h"

#include "core/formats/common/foreign.h"
#include "core/symbols/elf-file.h"
#include "core/util/columns.h"
#include "core/util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_READ_BYTES (64 << 10)
#define READ_BYTES (8 << 20)
#define MAPPED_BYTES (128 << 20)
/* Gzip data that unpacks to at most this size is unpacked in one pass. For larger data a first pass
 * only finds the size, so that a gzip bomb is refused before it has taken any memory. */
#define ONE_PASS_BYTES (32 << 20)
/* Gzip makes profiles 3 to 100 times smaller, and gzip bombs 1000 times. */
#define MAX_GZIP_RATIO 250

typedef struct
{
  char *data;
  gsize size;
  gsize capacity;
} Buffer;

static gboolean
fail_with_errno (GError **error)
{
  int code = errno;

  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (code), g_strerror (code));
  return FALSE;
}

static gboolean
check_size (guint64 size, GError **error)
{
  g_autofree char *limit = NULL;

  if (size <= WICK_MAX_FILE_BYTES)
    return TRUE;
  limit = g_format_size_full (WICK_MAX_FILE_BYTES, G_FORMAT_SIZE_IEC_UNITS);
  g_set_error (error, WICK_ERROR, WICK_ERROR_LIMIT, _ ("The content is past the limit of %s."),
               limit);
  return FALSE;
}

static gboolean
reserve (Buffer *buffer, gsize capacity, GError **error)
{
  char *data = wick_column_try_resize (buffer->data, capacity);

  if (data == NULL)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_LIMIT,
                           _ ("The profile needs more memory than there is."));
      return FALSE;
    }
  buffer->data = data;
  buffer->capacity = capacity;
  return TRUE;
}

static GBytes *
finish_buffer (Buffer *buffer, gboolean is_good)
{
  if (is_good)
    return g_bytes_new_take (g_realloc (buffer->data, buffer->size), buffer->size);
  g_free (buffer->data);
  return NULL;
}

/* Its copies of the stack make such a file large, and little of it has to be in memory. */
static gboolean
is_perf_data (int fd)
{
  char magic[8];

  return pread (fd, magic, sizeof magic, 0) == sizeof magic
         && memcmp (magic, "PERFILE2", sizeof magic) == 0;
}

/* Only a file that would be slow to copy is mapped, because the process is killed if a mapped file
 * is truncated during the load. */
static GBytes *
map_if_large (int fd, gsize size)
{
  g_autoptr (GMappedFile) file = NULL;

  if (size >= MAPPED_BYTES && (size <= WICK_MAX_FILE_BYTES || is_perf_data (fd)))
    file = g_mapped_file_new_from_fd (fd, FALSE, NULL);
  return file != NULL ? g_mapped_file_get_bytes (file) : NULL;
}

static gboolean
read_all (int fd, gsize expected_size, Buffer *buffer, GCancellable *cancellable, GError **error)
{
  gssize n_read;

  if (!reserve (buffer, FIRST_READ_BYTES, error))
    return FALSE;

  do
    {
      /* Checking the start of the file avoids reading gigabytes of something that is not a
       * profile. */
      if (buffer->size == buffer->capacity
          && !(wick_check_foreign ((WickBytes){ buffer->data, FIRST_READ_BYTES }, error)
               && check_size (MAX (buffer->size, expected_size), error)
               && reserve (buffer,
                           MIN (MAX (2 * buffer->size, expected_size + 1), WICK_MAX_FILE_BYTES + 1),
                           error)))
        return FALSE;
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;

      n_read = TEMP_FAILURE_RETRY (read (fd, buffer->data + buffer->size,
                                         MIN (buffer->capacity - buffer->size, READ_BYTES)));
      if (n_read < 0)
        return fail_with_errno (error);
      buffer->size += n_read;
    }
  while (n_read > 0);
  return TRUE;
}

GBytes *
wick_read_file (const char *path, GCancellable *cancellable, GError **error)
{
  gboolean is_stdin = g_str_equal (path, "-");
  int fd = is_stdin ? STDIN_FILENO : open (path, O_RDONLY | O_CLOEXEC);
  Buffer buffer = { 0 };
  GBytes *bytes = NULL;
  struct stat status;

  if (fd < 0 || fstat (fd, &status) != 0)
    fail_with_errno (error);
  else if ((bytes = map_if_large (fd, status.st_size)) == NULL)
    bytes = finish_buffer (&buffer, read_all (fd, status.st_size, &buffer, cancellable, error));
  if (fd >= 0 && !is_stdin)
    close (fd);
  return bytes;
}

static gboolean
starts_gzip (const guint8 *data, gsize size)
{
  return size >= 2 && data[0] == 0x1f && data[1] == 0x8b;
}

guint64
wick_read_mtime_ns (const char *path)
{
  struct stat status;

  return stat (path, &status) == 0 ? wick_mtime_ns (&status) : 0;
}

gboolean
wick_is_gzip (GBytes *bytes)
{
  return starts_gzip (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

static gboolean
check_ratio (gsize n_packed, gsize n_unpacked, GError **error)
{
  if (n_unpacked <= ONE_PASS_BYTES || n_unpacked / MAX_GZIP_RATIO <= n_packed)
    return TRUE;
  g_set_error (error, WICK_ERROR, WICK_ERROR_LIMIT,
               _ ("The gzip data unpacks to more than the limit of %d times its size."),
               MAX_GZIP_RATIO);
  return FALSE;
}

/* Sets `buffer->size` to the whole unpacked size. If that exceeds the capacity, later bytes
 * overwrite earlier ones, and the caller must unpack again into a larger buffer. */
static gboolean
unpack (GBytes *packed, Buffer *buffer, gboolean *is_cut, GCancellable *cancellable, GError **error)
{
  g_autoptr (GConverter) gunzip =
      G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP));
  gsize size, offset = 0;
  const guint8 *data = g_bytes_get_data (packed, &size);

  for (buffer->size = 0;;)
    {
      g_autoptr (GError) failure = NULL;
      gsize at = buffer->size % buffer->capacity, n_read = 0, n_written = 0;
      GConverterResult result = g_converter_convert (
          gunzip, data + offset, size - offset, buffer->data + at,
          MIN (buffer->capacity - at, READ_BYTES), 0, &n_read, &n_written, &failure);

      *is_cut = g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT);
      if (*is_cut)
        return TRUE;
      if (failure != NULL)
        {
          g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                               _ ("The gzip data is damaged."));
          return FALSE;
        }
      offset += n_read;
      buffer->size += n_written;
      if (!check_ratio (offset, buffer->size, error) || !check_size (buffer->size, error)
          || g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;

      /* Files joined with cat are one gzip file. */
      if (result == G_CONVERTER_FINISHED && !starts_gzip (data + offset, size - offset))
        return TRUE;
      if (result == G_CONVERTER_FINISHED)
        g_converter_reset (gunzip);
    }
}

GBytes *
wick_gunzip (GBytes *packed, gboolean *is_cut, GCancellable *cancellable, GError **error)
{
  Buffer buffer = { 0 };
  gboolean is_good =
      reserve (&buffer, MIN (ONE_PASS_BYTES, g_bytes_get_size (packed) * 1100), error)
      && unpack (packed, &buffer, is_cut, cancellable, error);

  if (is_good && buffer.size > buffer.capacity)
    is_good = reserve (&buffer, buffer.size + 1, error)
              && unpack (packed, &buffer, is_cut, cancellable, error);
  return finish_buffer (&buffer, is_good);
}
