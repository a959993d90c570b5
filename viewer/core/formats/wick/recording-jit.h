/* Names the frames in generated code from the JIT_CODE records. */
#pragma once

#include "core/formats/wick/recording-state.h"

gboolean wick_stream_read_jit_code (WickRecording *recording, WickStream *stream,
                                    WickDecoder *body);
/* Adds a row to the recording's frames for code at an address outside any file, and returns it. */
guint32 wick_stream_add_jit_frame (WickRecording *recording, WickStream *stream, guint64 address);
/* The number in `addresses` of the stream's code outside any file. */
guint32 wick_stream_get_jit_module (WickRecording *recording, const WickStream *stream);

/* Call this after the last sample is added, and before the addresses are resolved. Frames that no
 * record names are added to those addresses. */
void wick_recording_name_jit_frames (WickRecording *recording);
void wick_recording_clear_jit (WickRecording *recording);
