/* Writes JSON as it goes, for documents too large to build in memory first. */
#pragma once

#include <gio/gio.h>

typedef struct _WickJsonStream WickJsonStream;

WickJsonStream *wick_json_stream_new (GOutputStream *stream, GCancellable *cancellable);
/* Puts each value on a line of its own. */
void wick_json_stream_set_indented (WickJsonStream *json);
/* Frees it, and tells the first failure to write. */
gboolean wick_json_stream_finish (WickJsonStream *json, GError **error);

/* `key` is NULL in an array and for the outermost value. `bracket` is one of `{[` and `]}`. */
void wick_json_stream_open (WickJsonStream *json, const char *key, char bracket);
void wick_json_stream_close (WickJsonStream *json, char bracket);
/* `text` is JSON already. */
void wick_json_stream_raw (WickJsonStream *json, const char *key, const char *text);
/* NULL is null. Bytes that are not UTF-8 are replaced. */
void wick_json_stream_string (WickJsonStream *json, const char *key, const char *text);
void wick_json_stream_boolean (WickJsonStream *json, const char *key, gboolean value);
void wick_json_stream_int (WickJsonStream *json, const char *key, gint64 value);
/* A value that is not finite becomes null. */
void wick_json_stream_double (WickJsonStream *json, const char *key, double value);
/* value / 10⁶ exactly, as for nanoseconds in milliseconds. */
void wick_json_stream_millionths (WickJsonStream *json, const char *key, guint64 value);
