/* A profile on disk: creating it, appending to it and reading its chunks in bounded memory.
 * Functions that return an int give 0 or -errno. */
#pragma once

#include "format/chunk.h"
#include "format/records.h"

#include <limits.h>
#include <sys/types.h>

#define WICK_HEADER_SLOTS 5
#define WICK_TRAILER_SLOTS 3

int wick_write_all (int fd, const void *data, size_t size);
/* The name that the open file has now, or last had. */
int wick_file_get_path (int fd, char path[PATH_MAX]);

/* Marks the file as being recorded to, until this open file is closed. */
void wick_file_claim (int fd);
/* Whether another open file has that mark. */
bool wick_file_is_claimed (int fd);

int wick_file_write_header (int fd, uint64_t period_us);
int wick_file_write_trailer (int fd);
int wick_file_write_record (int fd, const WickFileRecord *record);
/* Writes all three: a valid profile with no samples, ready for chunks. */
int wick_file_begin (int fd, uint64_t period_us, uint64_t run_id);

typedef struct
{
  int fd;
  int error;
  uint64_t period_us;
  WickFileRecord record;
  off_t first_offset; /* of the line after the FILE chunk */
  off_t offset;       /* of the byte after `text` */
  WickBytes text;
  WickChunk chunk;
  char buffer[4 * WICK_CHUNK_MAX_LINE];
} WickFileReader;

/* Reads up to and including the FILE chunk. NULL with `*error` set to -EBADMSG if this is not a
 * file that Wick wrote on this machine. The descriptor stays the caller's. */
WickFileReader *wick_file_reader_new (int fd, int *error);
void wick_file_reader_free (WickFileReader *reader);
/* Goes back to the line after the FILE chunk. */
void wick_file_reader_rewind (WickFileReader *reader);
/* Reads a line into `reader->chunk`. False at the end, or with `reader->error` set. */
bool wick_file_reader_next (WickFileReader *reader, WickLineKind *kind);
