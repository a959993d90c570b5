/* Reads the chunks of a recording into a profile builder. docs/file-format.md describes them.
 *
 * The chunks of many processes are mixed in the file, and each generation of each process has its
 * own ids. For every stream the reader keeps tables that map those ids to rows in arrays that all
 * streams share. A record that refers to something in a lost chunk keeps its weight where it can:
 * its stack is shown as `[truncated]` or `[no stack]`. */
#pragma once

#include "core/formats/wick/recording-state.h"

/* `period_ns` is used for a process whose PROCESS record is lost. */
WickRecording *wick_recording_new (WickInput *input, WickAddresses *addresses, guint64 period_ns);
void wick_recording_free (WickRecording *recording);

typedef enum
{
  WICK_CHUNK_READ,
  WICK_CHUNK_AFTER_GAP, /* read, but chunks before it are missing */
  WICK_CHUNK_DAMAGED,   /* read as far as it made sense */
} WickChunkResult;

/* Reads the records of the cursor's current chunk, which must not be the FILE chunk. */
WickChunkResult wick_recording_add_chunk (WickRecording *recording, WickCursor *cursor);
/* Whether no chunk so far came from a process. */
gboolean wick_recording_is_empty (const WickRecording *recording);
/* Names the addresses and hands the stacks to the builder. */
gboolean wick_recording_finish (WickRecording *recording, GError **error);

/* The part of a file's progress that its chunks take. */
#define WICK_CHUNKS_PROGRESS 0.5

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickRecording, wick_recording_free)
