/* The cursor through which every reader goes over a cpuprofile file.
 *
 * A file has a header, then the summed records that pprof reads, then lines of text. Some of those
 * lines are chunks, and each chunk holds records (see docs/file-format.md). The cursor moves
 * through these parts in that order. Most readers need only one loop:
 *
 *   while (wick_cursor_next_record (cursor))
 *     if (cursor->tag == WICK_TAG_STATUS && wick_decode_status (&cursor->body, &status))
 *       ...
 *
 * A cursor reads either bytes in memory or an open file. It reads a file piece by piece, so its
 * memory does not grow with the file. */
#pragma once

#include "format/chunk.h"
#include "format/records.h"

#include <glib.h>
#include <sys/types.h>

/* The header and the summed records consist of numbers of one size, which are called slots. */
typedef struct
{
  unsigned slot_size; /* 4 or 8 bytes */
  bool is_big_endian;
  uint64_t version;
  uint64_t period_us;
} WickFileHeader;

/* A stack and the number of samples that had it. wick_cursor_get_pc() gives its addresses. */
typedef struct
{
  uint64_t count;
  uint64_t depth;
  const char *pc_slots;
} WickSummedRecord;

/* What wick_cursor_skip_summed() found. */
typedef struct
{
  size_t n_records; /* whole ones that it skipped */
  off_t end_offset; /* of the byte after the last of them */
  bool is_cut;      /* the file ends there, without a trailer */
  bool is_damaged;  /* what follows there is neither a record nor the trailer */
} WickSummedPart;

/* The struct is large, so do not put it on the stack. */
typedef struct
{
  WickFileHeader header;
  WickSummedRecord summed; /* the current summed record */
  WickLineKind line_kind;  /* of the current line */
  unsigned tag;            /* of the current record */
  WickDecoder body;        /* of the current record; records.h has the decoders */
  WickBytes rest;          /* the bytes after the cursor, as far as they are in memory */

  /* Only for a cursor from wick_cursor_open(). */
  WickFileRecord file;
  off_t after_file_record; /* the offset of the line after the FILE chunk */
  int error;               /* 0, or -errno once reading has failed */

  /* Private. */
  int fd;           /* -1 if all bytes are in memory */
  off_t end_offset; /* of the byte after `rest` */
  char *buffer;     /* holds `rest` if there is a descriptor */

  WickChunk chunk; /* the current line, and its content if it is a chunk */
} WickCursor;

/* These two put the cursor at the start of `bytes`, which must outlive it. The bytes are a whole
 * file, or only lines of its text. */
WickCursor *wick_cursor_new (WickBytes bytes);
void wick_cursor_init (WickCursor *cursor, WickBytes bytes);
/* Returns a cursor that has read the file up to and including the FILE chunk. On failure it returns
 * NULL and sets `*error` to -errno, which is -EBADMSG if Wick did not write the file. The caller
 * keeps `fd` open until the cursor is freed. */
WickCursor *wick_cursor_open (int fd, int *error);
void wick_cursor_free (WickCursor *cursor);

off_t wick_cursor_get_offset (const WickCursor *cursor);
/* Takes a cursor from wick_cursor_open() back to the line after the FILE chunk. */
void wick_cursor_rewind (WickCursor *cursor);

/* Whether the bytes begin as a cpuprofile does, even if they end inside its header. */
bool wick_starts_like_cpuprofile (WickBytes bytes);
/* Returns false, and does not move, unless a whole header is at the cursor. */
bool wick_cursor_read_header (WickCursor *cursor);
/* Returns false, and does not move, at the trailer and at a record that is cut off or damaged. */
bool wick_cursor_next_summed (WickCursor *cursor);
/* Moves past the remaining summed records to the first line of text. After damage, a cursor over
 * memory searches for the text. */
WickSummedPart wick_cursor_skip_summed (WickCursor *cursor);

/* These three return false at the end of the file, and after an error. */
bool wick_cursor_next_line (WickCursor *cursor);
/* Skips the lines that are not whole chunks. */
bool wick_cursor_next_chunk (WickCursor *cursor);
/* Goes on to the next chunk when the current one has no more records. */
bool wick_cursor_next_record (WickCursor *cursor);

/* Returns false at the end of the current chunk. If a record claims to be longer than the chunk, it
 * also sets `cursor->chunk.records.failed`. */
bool wick_cursor_next_in_chunk (WickCursor *cursor);
/* Returns false unless the next record of the current chunk is a whole FILE record. */
bool wick_cursor_read_file_record (WickCursor *cursor, WickFileRecord *record);

static inline uint64_t
wick_read_slot (const WickFileHeader *header, const char *slots, size_t index)
{
  const char *at = slots + index * header->slot_size;
  uint64_t wide;
  uint32_t narrow;

  if (header->slot_size == sizeof wide)
    {
      memcpy (&wide, at, sizeof wide);
      return header->is_big_endian ? GUINT64_FROM_BE (wide) : GUINT64_FROM_LE (wide);
    }
  memcpy (&narrow, at, sizeof narrow);
  return header->is_big_endian ? GUINT32_FROM_BE (narrow) : GUINT32_FROM_LE (narrow);
}

/* An address of the current summed record. Level 0 is the leaf; the others are return addresses. */
static inline uint64_t
wick_cursor_get_pc (const WickCursor *cursor, size_t level)
{
  return wick_read_slot (&cursor->header, cursor->summed.pc_slots, level);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickCursor, wick_cursor_free)
