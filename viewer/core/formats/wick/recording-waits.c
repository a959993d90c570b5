#include "core/formats/wick/recording-waits.h"

#include "core/formats/wick/recording-events.h"
#include "core/profile/blocking.h"
#include "core/symbols/demangle.h"

static guint32
find_thread (WickRecording *recording, WickStream *stream, guint32 serial)
{
  return serial != 0 ? wick_stream_get_thread (recording, stream, serial)->index : WICK_NONE;
}

static char *
name_object (const WickRecording *recording, const WickStream *stream, const WickWireWait *wire)
{
  guint32 string = wick_id_table_find (&stream->strings, wire->text);
  g_autofree char *name = NULL;
  const char *text;

  if (string == WICK_NONE)
    return NULL;
  text = g_array_index (recording->strings, WickStreamString, string).text;
  name = wire->is_symbol ? wick_demangle (text) : g_strdup (text);
  if (wire->offset == 0)
    return g_steal_pointer (&name);
  return g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", name, wire->offset);
}

gboolean
wick_stream_read_waits (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  WickWireWait wire = { 0 };

  while (wick_decode_next_wait (body, &wire))
    {
      guint32 node = wick_id_table_find (&stream->nodes, wire.node);
      g_autofree char *object = name_object (recording, stream, &wire);
      WickWait wait = { .kind = wire.kind,
                        .object = object,
                        .lock = wire.lock,
                        .thread = find_thread (recording, stream, wire.thread) };

      if (node == WICK_NONE)
        continue;
      if (node >= recording->node_waits->len)
        g_array_set_size (recording->node_waits, node + 1);
      g_array_index (recording->node_waits, guint32, node) =
          wick_profile_builder_add_wait (recording->builder, &wait);
    }
  return !body->failed;
}

static gint64
convert_time (guint64 time_us)
{
  return (gint64) MIN (time_us, (guint64) WICK_MAX_NS / 4000) * 1000;
}

gboolean
wick_stream_read_holds (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  WickWireHold wire = { 0 };

  while (wick_decode_next_hold (body, &wire))
    {
      WickHold hold = { .process = stream->process,
                        .kind = wire.kind,
                        .lock = wire.lock,
                        .thread = find_thread (recording, stream, wire.thread),
                        .stack = wick_id_table_find (&stream->nodes, wire.node),
                        .start_ns = convert_time (wire.start_us),
                        .end_ns = convert_time (wire.start_us) + convert_time (wire.length_us) };

      if (recording->holds->len < WICK_MAX_EVENTS)
        g_array_append_val (recording->holds, hold);
    }
  return !body->failed;
}
