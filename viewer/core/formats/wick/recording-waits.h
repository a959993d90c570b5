/* Reads what the threads of a recording waited for, and who held the locks. */
#pragma once

#include "core/formats/wick/recording-state.h"

/* Each returns FALSE if the record is damaged. */
gboolean wick_stream_read_waits (WickRecording *recording, WickStream *stream, WickDecoder *body);
gboolean wick_stream_read_holds (WickRecording *recording, WickStream *stream, WickDecoder *body);
