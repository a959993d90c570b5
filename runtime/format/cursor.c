#include "format/cursor.h"

#include "format/file.h"

#include <errno.h>
#include <unistd.h>

#define BUFFER_BYTES (4 * WICK_CHUNK_MAX_LINE)
/* Many callers need only the FILE record, so the start of a file is read in small pieces. */
#define OPENING_READ_BYTES 4096
/* Both are far more than any recorder writes, so a record that claims more is damaged. */
/* A header may be longer than those that are written today. */
#define MAX_HEADER_SLOTS 16
#define MAX_DEPTH 1000000
#define MAX_COUNT (UINT64_C (1) << 40)

void
wick_cursor_init (WickCursor *cursor, WickBytes bytes)
{
  memset (cursor, 0, offsetof (WickCursor, chunk.bytes));
  cursor->rest = bytes;
  cursor->end_offset = (off_t) bytes.size;
  cursor->fd = -1;
}

WickCursor *
wick_cursor_new (WickBytes bytes)
{
  WickCursor *cursor = g_new (WickCursor, 1);

  wick_cursor_init (cursor, bytes);
  return cursor;
}

void
wick_cursor_free (WickCursor *cursor)
{
  g_free (cursor->buffer);
  g_free (cursor);
}

off_t
wick_cursor_get_offset (const WickCursor *cursor)
{
  return cursor->end_offset - (off_t) cursor->rest.size;
}

void
wick_cursor_rewind (WickCursor *cursor)
{
  cursor->end_offset = cursor->after_file_record;
  cursor->rest.size = 0;
  cursor->chunk.records = (WickDecoder){ 0 };
}

/* Returns whether `rest` has `wanted` bytes. If it has fewer, it is first filled from the file, to
 * `read_ahead` bytes if that is more. */
static bool
fill (WickCursor *cursor, size_t wanted, size_t read_ahead)
{
  size_t kept = cursor->rest.size;
  ssize_t n_read;

  if (kept >= wanted || cursor->fd < 0 || wanted > BUFFER_BYTES)
    return kept >= wanted;
  memmove (cursor->buffer, cursor->rest.data, kept);
  n_read = pread (cursor->fd, cursor->buffer + kept, MAX (wanted, read_ahead) - kept,
                  cursor->end_offset);
  if (n_read < 0)
    {
      cursor->error = -errno;
      n_read = 0;
    }
  cursor->end_offset += n_read;
  cursor->rest = (WickBytes){ cursor->buffer, kept + n_read };
  return cursor->rest.size >= wanted;
}

static bool
has_slots (WickCursor *cursor, size_t n_slots)
{
  return fill (cursor, n_slots * cursor->header.slot_size, OPENING_READ_BYTES);
}

static uint64_t
peek_slot (const WickCursor *cursor, size_t index)
{
  return wick_read_slot (&cursor->header, cursor->rest.data, index);
}

static void
skip_slots (WickCursor *cursor, size_t n_slots)
{
  cursor->rest.data += n_slots * cursor->header.slot_size;
  cursor->rest.size -= n_slots * cursor->header.slot_size;
}

/* The first two slots are always 0 and 3, which shows the size and byte order of all slots. */
static bool
detect_slots (WickBytes bytes, WickFileHeader *header)
{
  for (unsigned i = 0; i < 4; i++)
    {
      *header = (WickFileHeader){ .slot_size = i < 2 ? 8 : 4, .is_big_endian = i % 2 };
      if (bytes.size / header->slot_size >= 2 && wick_read_slot (header, bytes.data, 0) == 0
          && wick_read_slot (header, bytes.data, 1) >= WICK_HEADER_SLOTS - 2
          && wick_read_slot (header, bytes.data, 1) <= MAX_HEADER_SLOTS - 2)
        return true;
    }
  return false;
}

bool
wick_starts_like_cpuprofile (WickBytes bytes)
{
  static const char start[16] = { [8] = 3 };
  WickFileHeader header;

  return detect_slots (bytes, &header)
         || (bytes.size > 0 && memcmp (bytes.data, start, MIN (bytes.size, sizeof start)) == 0);
}

bool
wick_cursor_read_header (WickCursor *cursor)
{
  fill (cursor, WICK_HEADER_SLOTS * sizeof (uint64_t), OPENING_READ_BYTES);
  if (!detect_slots (cursor->rest, &cursor->header)
      || !has_slots (cursor, 2 + peek_slot (cursor, 1)))
    return false;
  cursor->header.version = peek_slot (cursor, 2);
  cursor->header.period_us = peek_slot (cursor, 3);
  skip_slots (cursor, 2 + peek_slot (cursor, 1));
  return true;
}

static bool
is_at_impossible_record (WickCursor *cursor)
{
  return has_slots (cursor, 2)
         && (peek_slot (cursor, 0) > MAX_COUNT || peek_slot (cursor, 1) - 1 >= MAX_DEPTH);
}

static bool
is_at_trailer (WickCursor *cursor)
{
  return has_slots (cursor, WICK_TRAILER_SLOTS) && peek_slot (cursor, 0) == 0
         && peek_slot (cursor, 1) == 1 && peek_slot (cursor, 2) == 0;
}

bool
wick_cursor_next_summed (WickCursor *cursor)
{
  WickSummedRecord *record = &cursor->summed;

  if (!has_slots (cursor, 2) || is_at_impossible_record (cursor))
    return false;
  record->count = peek_slot (cursor, 0);
  record->depth = peek_slot (cursor, 1);
  if (record->count == 0 || !has_slots (cursor, 2 + record->depth))
    return false;
  /* Each record's place depends on the one before, so the processor does not read ahead itself. */
  for (size_t line = 0; line < 6; line++)
    __builtin_prefetch (cursor->rest.data + 2048 + 64 * line);
  skip_slots (cursor, 2);
  record->pc_slots = cursor->rest.data;
  skip_slots (cursor, record->depth);
  return true;
}

/* Moves past the next trailer, or else to the file's first chunk. With neither, it moves to the end
 * and returns false. The whole file must be in memory. */
static bool
search_for_text (WickCursor *cursor)
{
  const char *end = cursor->rest.data + cursor->rest.size, *chunk;

  for (; has_slots (cursor, 1); skip_slots (cursor, 1))
    if (is_at_trailer (cursor))
      {
        skip_slots (cursor, WICK_TRAILER_SLOTS);
        return true;
      }
  /* A damaged depth may have led the cursor past some chunks, so this search covers the file. */
  chunk = memmem (end - cursor->end_offset, cursor->end_offset, WICK_CHUNK_PREFIX,
                  strlen (WICK_CHUNK_PREFIX));
  cursor->rest = chunk != NULL ? (WickBytes){ chunk, end - chunk } : (WickBytes){ end, 0 };
  return chunk != NULL;
}

WickSummedPart
wick_cursor_skip_summed (WickCursor *cursor)
{
  WickSummedPart part = { 0 };

  while (wick_cursor_next_summed (cursor))
    part.n_records++;
  part.end_offset = wick_cursor_get_offset (cursor);
  if (is_at_trailer (cursor))
    {
      skip_slots (cursor, WICK_TRAILER_SLOTS);
      return part;
    }
  part.is_damaged = is_at_impossible_record (cursor);
  if (cursor->fd < 0 && search_for_text (cursor))
    part.is_damaged = true;
  part.is_cut = !part.is_damaged;
  return part;
}

bool
wick_cursor_next_line (WickCursor *cursor)
{
  if (cursor->fd >= 0 && memchr (cursor->rest.data, '\n', cursor->rest.size) == NULL)
    fill (cursor, WICK_CHUNK_MAX_LINE, BUFFER_BYTES);
  if (cursor->rest.size == 0 || cursor->error != 0)
    return false;
  cursor->line_kind = wick_chunk_read (&cursor->rest, &cursor->chunk);
  if (cursor->line_kind != WICK_LINE_CHUNK)
    cursor->chunk.records = (WickDecoder){ 0 };
  return true;
}

bool
wick_cursor_next_chunk (WickCursor *cursor)
{
  while (wick_cursor_next_line (cursor))
    if (cursor->line_kind == WICK_LINE_CHUNK)
      return true;
  return false;
}

bool
wick_cursor_next_in_chunk (WickCursor *cursor)
{
  WickDecoder *records = &cursor->chunk.records;
  WickBytes body;

  if (!wick_decoder_has_more (records))
    return false;
  cursor->tag = wick_decode_uint32 (records);
  body = wick_decode_bytes (records);
  cursor->body =
      (WickDecoder){ (const uint8_t *) body.data, (const uint8_t *) body.data + body.size, false };
  return !records->failed;
}

bool
wick_cursor_next_record (WickCursor *cursor)
{
  while (!wick_cursor_next_in_chunk (cursor))
    if (!wick_cursor_next_chunk (cursor))
      return false;
  return true;
}

bool
wick_cursor_read_file_record (WickCursor *cursor, WickFileRecord *record)
{
  return wick_cursor_next_in_chunk (cursor) && cursor->tag == WICK_TAG_FILE
         && wick_decode_file (&cursor->body, record);
}

static bool
read_up_to_file_record (WickCursor *cursor)
{
  WickSummedPart summed;

  if (!wick_cursor_read_header (cursor))
    return false;
  summed = wick_cursor_skip_summed (cursor);
  return !summed.is_cut && !summed.is_damaged && wick_cursor_next_line (cursor)
         && wick_cursor_read_file_record (cursor, &cursor->file);
}

WickCursor *
wick_cursor_open (int fd, int *error)
{
  char *buffer = g_malloc (BUFFER_BYTES);
  WickCursor *cursor = wick_cursor_new ((WickBytes){ buffer, 0 });

  cursor->fd = fd;
  cursor->buffer = buffer;
  if (!read_up_to_file_record (cursor))
    {
      *error = cursor->error != 0 ? cursor->error : -EBADMSG;
      wick_cursor_free (cursor);
      return NULL;
    }
  *error = 0;
  cursor->after_file_record = wick_cursor_get_offset (cursor);
  return cursor;
}
