#include "format/chunk.h"

#include <endian.h>
#include <pthread.h>

#define PREFIX_SIZE (sizeof WICK_CHUNK_PREFIX - 1)
#define CRC_SIZE 4
#define STREAM_SIZE 8
#define NOT_BASE64 0x80

/* GLib has no CRC-32, and its base64 is padded and skips bytes that are not base64. */
static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static uint8_t digit_values[256];
static uint32_t crc_table[4][256];
static pthread_once_t tables_once = PTHREAD_ONCE_INIT;

static void
fill_tables (void)
{
  memset (digit_values, NOT_BASE64, sizeof digit_values);
  for (uint8_t i = 0; i < 64; i++)
    digit_values[(uint8_t) alphabet[i]] = i;

  for (uint32_t i = 0; i < 256; i++)
    {
      uint32_t crc = i;

      for (int bit = 0; bit < 8; bit++)
        crc = (crc >> 1) ^ (0xedb88320 & -(crc & 1));
      crc_table[0][i] = crc;
    }
  for (int slice = 1; slice < 4; slice++)
    for (int i = 0; i < 256; i++)
      {
        uint32_t crc = crc_table[slice - 1][i];

        crc_table[slice][i] = (crc >> 8) ^ crc_table[0][crc & 0xff];
      }
}

static uint32_t
load_le32 (const uint8_t *at)
{
  uint32_t value;

  memcpy (&value, at, sizeof value);
  return le32toh (value);
}

static uint32_t
crc32 (const uint8_t *at, size_t size)
{
  uint32_t crc = UINT32_MAX;

  for (; size >= 4; at += 4, size -= 4)
    {
      crc ^= load_le32 (at);
      crc = crc_table[3][crc & 0xff] ^ crc_table[2][(crc >> 8) & 0xff]
            ^ crc_table[1][(crc >> 16) & 0xff] ^ crc_table[0][crc >> 24];
    }
  for (; size > 0; at++, size--)
    crc = (crc >> 8) ^ crc_table[0][(crc ^ *at) & 0xff];
  return ~crc;
}

static char *
encode_base64 (char *out, const uint8_t *in, size_t size)
{
  for (size_t i = 0; i < size; i += 3)
    {
      size_t left = size - i;
      uint32_t group = in[i] << 16 | (left > 1 ? in[i + 1] << 8 : 0) | (left > 2 ? in[i + 2] : 0);

      *out++ = alphabet[group >> 18];
      *out++ = alphabet[(group >> 12) & 63];
      if (left > 1)
        *out++ = alphabet[(group >> 6) & 63];
      if (left > 2)
        *out++ = alphabet[group & 63];
    }
  return out;
}

/* Returns the decoded size, or 0 if this is not base64. */
static size_t
decode_base64 (uint8_t *out, const uint8_t *in, size_t size)
{
  uint8_t tail[4] = { 'A', 'A', 'A', 'A' };
  unsigned seen = 0;

  memcpy (tail, in + size / 4 * 4, size % 4);
  for (size_t i = 0; i < size; i += 4, out += 3)
    {
      const uint8_t *digits = size - i >= 4 ? in + i : tail;
      unsigned a = digit_values[digits[0]], b = digit_values[digits[1]];
      unsigned c = digit_values[digits[2]], d = digit_values[digits[3]];
      uint32_t group = a << 18 | b << 12 | c << 6 | d;

      seen |= a | b | c | d;
      out[0] = (uint8_t) (group >> 16);
      out[1] = (uint8_t) (group >> 8);
      out[2] = (uint8_t) group;
    }
  return seen & NOT_BASE64 ? 0 : size * 3 / 4;
}

void
wick_chunk_writer_init (WickChunkWriter *writer, uint64_t stream, WickLineSink sink,
                        void *sink_data)
{
  pthread_once (&tables_once, fill_tables);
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

  crc = htole32 (crc32 (writer->bytes + CRC_SIZE, writer->size - CRC_SIZE));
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
  size_t size;

  if (n_digits > WICK_CHUNK_MAX_BYTES / 3 * 4)
    return false;
  size = decode_base64 (chunk->bytes, (const uint8_t *) chunk->line.data + PREFIX_SIZE, n_digits);
  if (size < CRC_SIZE + STREAM_SIZE
      || load_le32 (chunk->bytes) != crc32 (chunk->bytes + CRC_SIZE, size - CRC_SIZE))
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
  /* A write cut short by a full disk has no newline, and the next chunk follows it directly. */
  const char *end = text->data + text->size;
  bool ours =
      memcmp (text->data, WICK_CHUNK_PREFIX, text->size < PREFIX_SIZE ? text->size : PREFIX_SIZE)
      == 0;
  size_t reach = ours && text->size > WICK_CHUNK_MAX_LINE ? WICK_CHUNK_MAX_LINE : text->size;
  const char *stop = memchr (text->data, '\n', reach);
  const char *glued = NULL;

  if (ours)
    glued =
        memchr (text->data + 1, '#', (stop != NULL ? stop : text->data + reach) - text->data - 1);
  if (glued != NULL)
    stop = glued;
  else if (stop == NULL)
    stop = text->data + reach;

  chunk->line = (WickBytes){ text->data, stop - text->data };
  text->data = stop < end && *stop == '\n' ? stop + 1 : stop;
  text->size = end - text->data;
  if (!ours)
    return WICK_LINE_OTHER;

  pthread_once (&tables_once, fill_tables);
  if (chunk->line.size > PREFIX_SIZE && decode_chunk (chunk))
    return WICK_LINE_CHUNK;
  return stop == end ? WICK_LINE_CUT : WICK_LINE_DAMAGED;
}

bool
wick_chunk_next_record (WickChunk *chunk, unsigned *tag, WickDecoder *body)
{
  WickBytes bytes;

  if (!wick_decoder_has_more (&chunk->records))
    return false;
  *tag = wick_decode_uint32 (&chunk->records);
  bytes = wick_decode_bytes (&chunk->records);
  body->at = (const uint8_t *) bytes.data;
  body->end = body->at + bytes.size;
  body->failed = false;
  return !chunk->records.failed;
}
