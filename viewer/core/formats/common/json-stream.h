/* Writes JSON to a stream value by value, without building the document in memory. json-glib cannot
 * do that: it takes 4 times as long and 80 bytes for each number, so that exporting ten million
 * samples would need several gigabytes. */
#pragma once

#include <gio/gio.h>

typedef struct _WickJsonStream WickJsonStream;

WickJsonStream *wick_json_stream_new (GOutputStream *stream, GCancellable *cancellable);
/* Puts each value on a line of its own. */
void wick_json_stream_set_indented (WickJsonStream *json);
/* Frees the writer. Returns FALSE, with the first error, if any write has failed. */
gboolean wick_json_stream_finish (WickJsonStream *json, GError **error);

/* `key` is NULL in an array and for the outermost value. `bracket` is one of `{[` and `]}`. */
void wick_json_stream_open (WickJsonStream *json, const char *key, char bracket);
void wick_json_stream_close (WickJsonStream *json, char bracket);
/* `text` is JSON already. */
void wick_json_stream_raw (WickJsonStream *json, const char *key, const char *text);
/* NULL is written as null. Bytes that are not UTF-8 are replaced. */
void wick_json_stream_string (WickJsonStream *json, const char *key, const char *text);
void wick_json_stream_boolean (WickJsonStream *json, const char *key, gboolean value);
void wick_json_stream_int (WickJsonStream *json, const char *key, gint64 value);
/* A value that is not finite becomes null. */
void wick_json_stream_double (WickJsonStream *json, const char *key, double value);
/* Writes value / 10⁶ exactly, for example to give nanoseconds in milliseconds. */
void wick_json_stream_millionths (WickJsonStream *json, const char *key, guint64 value);
