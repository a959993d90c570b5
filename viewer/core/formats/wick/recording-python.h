/* Reads the Python frames of a recording. */
#pragma once

#include "core/formats/wick/recording-state.h"

gboolean wick_stream_read_python_frame (WickRecording *self, WickStream *stream, WickDecoder *body);
gboolean wick_stream_read_no_python (WickRecording *self, WickStream *stream, WickDecoder *body);
/* Makes `frame` a Python frame of the function `name`, if a record has said that the label with
 * that id is one. Returns whether it has. */
gboolean wick_stream_make_python_frame (WickRecording *self, WickStream *stream, guint32 id,
                                        const char *name, WickNodeFrame *frame);
/* Takes the functions with which an interpreter evaluates and calls out of all stacks. The
 * addresses must be resolved already. */
void wick_recording_hide_interpreter_calls (WickRecording *self);
