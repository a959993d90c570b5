/* Writes and reads chunks, the lines of the form `#wick1 <base64>` that carry Wick's records.
 *
 * pprof skips lines that it does not know, so a file with chunks is still a valid cpuprofile. Each
 * chunk has a checksum and a sequence number, so that a reader notices one that is damaged or
 * missing and can still use the others. */
#pragma once

#include "format/wire.h"

#define WICK_CHUNK_PREFIX "#wick1 "
/* Go's pprof fails on a line of 64 KiB or more. */
#define WICK_CHUNK_MAX_BYTES 48000
#define WICK_CHUNK_MAX_LINE (sizeof WICK_CHUNK_PREFIX + WICK_CHUNK_MAX_BYTES / 3 * 4)
#define WICK_RECORD_MAX_BYTES 47000

typedef struct
{
  uint64_t stream;
  uint32_t generation;
  uint32_t sequence;
} WickChunkId;

/* Receives one whole line, newline included. */
typedef void (*WickLineSink) (const char *line, size_t size, void *data);
/* A WickLineSink whose data is a GString. */
void wick_append_line (const char *line, size_t size, void *lines);

typedef struct
{
  WickChunkId id;
  WickLineSink sink;
  void *sink_data;
  size_t size;
  uint8_t bytes[WICK_CHUNK_MAX_BYTES];
  char line[WICK_CHUNK_MAX_LINE];
} WickChunkWriter;

void wick_chunk_writer_init (WickChunkWriter *writer, uint64_t stream, WickLineSink sink,
                             void *sink_data);
/* Adds a record of at most WICK_RECORD_MAX_BYTES, ending the chunk first if it would not fit. */
void wick_chunk_writer_add (WickChunkWriter *writer, unsigned tag, const uint8_t *body,
                            size_t size);
void wick_chunk_writer_flush (WickChunkWriter *writer);

typedef enum
{
  WICK_LINE_CHUNK,   /* a whole chunk */
  WICK_LINE_OTHER,   /* a line without the prefix, as in the memory map or a later format */
  WICK_LINE_DAMAGED, /* a chunk with a wrong checksum or encoding */
  WICK_LINE_CUT,     /* a chunk in which the text ends */
} WickLineKind;

typedef struct
{
  WickBytes line; /* without the newline; set for every kind */
  WickChunkId id;
  WickDecoder records;
  uint8_t bytes[WICK_CHUNK_MAX_BYTES];
} WickChunk;

/* Consumes the next line of `text`, which must not be empty. Readers call it through a WickCursor.
 */
WickLineKind wick_chunk_read (WickBytes *text, WickChunk *chunk);

/* How far a reader has come in one stream. Start with a zeroed struct. */
typedef struct
{
  uint32_t generation;
  uint32_t next_sequence;
} WickStreamPosition;

typedef struct
{
  bool is_repeated;       /* the reader has passed this chunk already, and must skip it */
  bool starts_generation; /* the ids of earlier chunks are no longer valid */
  bool follows_gap;       /* chunks of this generation before it are missing */
} WickChunkOrder;

/* Moves the position past the chunk `id`, and tells how that chunk relates to the earlier ones. */
WickChunkOrder wick_stream_position_advance (WickStreamPosition *position, const WickChunkId *id);
