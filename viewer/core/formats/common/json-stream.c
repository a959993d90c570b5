#include "core/formats/common/json-stream.h"

#include <math.h>

#define BUFFER_BYTES (1 << 16)

struct _WickJsonStream
{
  GOutputStream *stream;
  GCancellable *cancellable;
  GError *error;
  GString *buffer;
  gboolean needs_comma;
  gboolean is_indented;
  guint depth;
};

WickJsonStream *
wick_json_stream_new (GOutputStream *stream, GCancellable *cancellable)
{
  WickJsonStream json = { g_object_ref (stream), cancellable, .buffer = g_string_new (NULL) };

  return g_memdup2 (&json, sizeof json);
}

void
wick_json_stream_set_indented (WickJsonStream *json)
{
  json->is_indented = TRUE;
}

static void
break_line (WickJsonStream *json)
{
  if (!json->is_indented)
    return;
  g_string_append_c (json->buffer, '\n');
  for (guint i = 0; i < json->depth; i++)
    g_string_append (json->buffer, "  ");
}

static void
flush (WickJsonStream *json)
{
  if (json->error == NULL)
    g_output_stream_write_all (json->stream, json->buffer->str, json->buffer->len, NULL,
                               json->cancellable, &json->error);
  g_string_truncate (json->buffer, 0);
}

gboolean
wick_json_stream_finish (WickJsonStream *json, GError **error)
{
  g_string_append_c (json->buffer, '\n');
  flush (json);

  gboolean is_written = json->error == NULL;
  if (!is_written)
    g_propagate_error (error, json->error);
  g_string_free (json->buffer, TRUE);
  g_object_unref (json->stream);
  g_free (json);
  return is_written;
}

void
wick_json_stream_raw (WickJsonStream *json, const char *key, const char *text)
{
  if (json->buffer->len >= BUFFER_BYTES)
    flush (json);
  if (json->needs_comma)
    g_string_append_c (json->buffer, ',');
  if (json->depth > 0)
    break_line (json);
  if (key != NULL)
    {
      g_string_append_c (json->buffer, '"');
      g_string_append (json->buffer, key);
      g_string_append (json->buffer, json->is_indented ? "\": " : "\":");
    }
  g_string_append (json->buffer, text);
  json->needs_comma = TRUE;
}

void
wick_json_stream_open (WickJsonStream *json, const char *key, char bracket)
{
  wick_json_stream_raw (json, key, (char[]){ bracket, '\0' });
  json->needs_comma = FALSE;
  json->depth++;
}

void
wick_json_stream_close (WickJsonStream *json, char bracket)
{
  json->depth--;
  if (json->needs_comma)
    break_line (json);
  g_string_append_c (json->buffer, bracket);
  json->needs_comma = TRUE;
}

void
wick_json_stream_string (WickJsonStream *json, const char *key, const char *text)
{
  g_autofree char *valid = NULL;

  wick_json_stream_raw (json, key, text != NULL ? "\"" : "null");
  if (text == NULL)
    return;
  valid = g_utf8_make_valid (text, -1);
  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      if (c == '"' || c == '\\')
        g_string_append_c (json->buffer, '\\');
      if (g_unichar_iscntrl (c))
        g_string_append_printf (json->buffer, "\\u%04x", c);
      else
        g_string_append_unichar (json->buffer, c);
    }
  g_string_append_c (json->buffer, '"');
}

void
wick_json_stream_boolean (WickJsonStream *json, const char *key, gboolean value)
{
  wick_json_stream_raw (json, key, value ? "true" : "false");
}

void
wick_json_stream_int (WickJsonStream *json, const char *key, gint64 value)
{
  char text[24];

  g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT, value);
  wick_json_stream_raw (json, key, text);
}

void
wick_json_stream_double (WickJsonStream *json, const char *key, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  wick_json_stream_raw (json, key,
                        isfinite (value) ? g_ascii_dtostr (text, sizeof text, value) : "null");
}

void
wick_json_stream_millionths (WickJsonStream *json, const char *key, guint64 value)
{
  char text[32];
  int size = g_snprintf (text, sizeof text, "%" G_GUINT64_FORMAT ".%06u", value / 1000000,
                         (guint) (value % 1000000));

  while (text[size - 1] == '0')
    size--;
  text[size - (text[size - 1] == '.')] = '\0';
  wick_json_stream_raw (json, key, text);
}
