#include "format/chunk.h"

#include <glib.h>
#include <libdeflate.h>

#define PREFIX_SIZE (sizeof WICK_CHUNK_PREFIX - 1)
#define CRC_SIZE 4
#define STREAM_SIZE 8

static uint32_t
compute_checksum (const uint8_t *chunk, size_t size)
{
  return GUINT32_TO_LE (libdeflate_crc32 (0, chunk + CRC_SIZE, size - CRC_SIZE));
}

/* Returns the end of the digits. It writes the `=` padding too, but after that end. */
static char *
encode_base64 (char *out, const uint8_t *in, size_t size)
{
  int state = 0, saved = 0;

  out += g_base64_encode_step (in, size, FALSE, out, &state, &saved);
  out += g_base64_encode_close (FALSE, out, &state, &saved);
  while (out[-1] == '=')
    out--;
  return out;
}

/* Decodes digits that lack their padding. Returns the size, or 0 if GLib skipped so many bytes that
 * are not base64 that the size is wrong. */
static size_t
decode_base64 (uint8_t *out, const char *digits, size_t n_digits)
{
  int state = 0;
  guint saved = 0;
  size_t size = g_base64_decode_step (digits, n_digits, out, &state, &saved);

  size += g_base64_decode_step ("===", -n_digits % 4, out + size, &state, &saved);
  return size == n_digits * 3 / 4 ? size : 0;
}

void
wick_append_line (const char *line, size_t size, void *lines)
{
  g_string_append_len (lines, line, size);
}

void
wick_chunk_writer_init (WickChunkWriter *writer, uint64_t stream, WickLineSink sink,
                        void *sink_data)
{
  writer->id = (WickChunkId){ .stream = stream };
  writer->sink = sink;
  writer->sink_data = sink_data;
  writer->size = 0;
}

void
wick_chunk_writer_add (WickChunkWriter *writer, unsigned tag, const uint8_t *body, size_t size)
{
  uint8_t *at;

  if (writer->size + 2 * WICK_UINT_MAX_BYTES + size > WICK_CHUNK_MAX_BYTES)
    wick_chunk_writer_flush (writer);

  at = writer->bytes + writer->size;
  if (writer->size == 0)
    {
      uint64_t stream = htole64 (writer->id.stream);

      at = mempcpy (at + CRC_SIZE, &stream, STREAM_SIZE);
      at = wick_encode_uint (at, writer->id.generation);
      at = wick_encode_uint (at, writer->id.sequence);
    }
  at = wick_encode_uint (at, tag);
  at = wick_encode_bytes (at, (WickBytes){ (const char *) body, size }, WICK_RECORD_MAX_BYTES);
  writer->size = at - writer->bytes;
}

void
wick_chunk_writer_flush (WickChunkWriter *writer)
{
  uint32_t crc;
  char *end;

  if (writer->size == 0)
    return;

  crc = compute_checksum (writer->bytes, writer->size);
  memcpy (writer->bytes, &crc, CRC_SIZE);
  end = mempcpy (writer->line, WICK_CHUNK_PREFIX, PREFIX_SIZE);
  end = encode_base64 (end, writer->bytes, writer->size);
  *end++ = '\n';
  writer->size = 0;
  writer->id.sequence++;
  writer->sink (writer->line, end - writer->line, writer->sink_data);
}

static bool
decode_chunk (WickChunk *chunk)
{
  size_t n_digits = chunk->line.size - PREFIX_SIZE;
  uint32_t crc;
  size_t size;

  if (n_digits > WICK_CHUNK_MAX_BYTES / 3 * 4)
    return false;
  size = decode_base64 (chunk->bytes, chunk->line.data + PREFIX_SIZE, n_digits);
  if (size < CRC_SIZE + STREAM_SIZE)
    return false;
  crc = compute_checksum (chunk->bytes, size);
  if (memcmp (chunk->bytes, &crc, CRC_SIZE) != 0)
    return false;

  memcpy (&chunk->id.stream, chunk->bytes + CRC_SIZE, STREAM_SIZE);
  chunk->id.stream = le64toh (chunk->id.stream);
  chunk->records =
      (WickDecoder){ chunk->bytes + CRC_SIZE + STREAM_SIZE, chunk->bytes + size, false };
  chunk->id.generation = wick_decode_uint32 (&chunk->records);
  chunk->id.sequence = wick_decode_uint32 (&chunk->records);
  return !chunk->records.failed;
}

WickLineKind
wick_chunk_read (WickBytes *text, WickChunk *chunk)
{
  const char *end = text->data + text->size;
  bool has_prefix =
      memcmp (text->data, WICK_CHUNK_PREFIX, text->size < PREFIX_SIZE ? text->size : PREFIX_SIZE)
      == 0;
  size_t max_size =
      has_prefix && text->size > WICK_CHUNK_MAX_LINE ? WICK_CHUNK_MAX_LINE : text->size;
  const char *stop = memchr (text->data, '\n', max_size);
  const char *next_chunk = NULL;

  /* A line that a full disk cut short has no newline, and the next chunk follows it directly. */
  if (has_prefix)
    next_chunk = memchr (text->data + 1, '#',
                         (stop != NULL ? stop : text->data + max_size) - text->data - 1);
  if (next_chunk != NULL)
    stop = next_chunk;
  else if (stop == NULL)
    stop = text->data + max_size;

  chunk->line = (WickBytes){ text->data, stop - text->data };
  text->data = stop < end && *stop == '\n' ? stop + 1 : stop;
  text->size = end - text->data;
  if (!has_prefix)
    return WICK_LINE_OTHER;

  if (chunk->line.size > PREFIX_SIZE && decode_chunk (chunk))
    return WICK_LINE_CHUNK;
  return stop == end ? WICK_LINE_CUT : WICK_LINE_DAMAGED;
}

WickChunkOrder
wick_stream_position_advance (WickStreamPosition *position, const WickChunkId *id)
{
  WickChunkOrder order = { .starts_generation = id->generation > position->generation };

  if (order.starts_generation)
    *position = (WickStreamPosition){ .generation = id->generation };
  order.is_repeated =
      id->generation < position->generation || id->sequence < position->next_sequence;
  if (order.is_repeated)
    return order;
  order.follows_gap = id->sequence > position->next_sequence;
  position->next_sequence = id->sequence + 1;
  return order;
}
