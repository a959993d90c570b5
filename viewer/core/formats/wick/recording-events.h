/* Reads the records that have times: samples, markers and counters. */
#pragma once

#include "core/formats/wick/recording-state.h"

WickStreamThread *wick_stream_get_thread (WickRecording *recording, WickStream *stream,
                                          guint32 serial);

/* These two return FALSE if the record is damaged. */
gboolean wick_stream_read_samples (WickRecording *recording, WickStream *stream, WickDecoder *body);
gboolean wick_stream_read_events (WickRecording *recording, WickStream *stream, WickDecoder *body);
gboolean wick_stream_read_span_sums (WickRecording *recording, WickStream *stream,
                                     WickDecoder *body);
/* Adds the spans that never ended. */
void wick_stream_close_spans (WickRecording *recording, WickStream *stream);
