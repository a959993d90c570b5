/* Reads the records of `wick record --memory`. */
#pragma once

#include "core/formats/wick/recording-state.h"

gboolean wick_stream_read_heap (WickRecording *recording, WickStream *stream, WickDecoder *body);
gboolean wick_stream_read_heap_events (WickRecording *recording, WickStream *stream,
                                       WickDecoder *body);
gboolean wick_stream_read_older_block (WickRecording *recording, WickStream *stream,
                                       WickDecoder *body);
gboolean wick_stream_read_kept_blocks (WickRecording *recording, WickStream *stream,
                                       WickDecoder *body);
/* Gives the stream's blocks to the builder. */
void wick_stream_finish_heap (WickRecording *recording, WickStream *stream);
/* Makes the stacks of blocks end at the caller of `new`. The addresses must be resolved. */
void wick_recording_hide_operator_new (WickRecording *recording);
void wick_stream_heap_free (WickStreamHeap *heap);
