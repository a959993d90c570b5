#include "core/formats/wick/recording-events.h"

/* The begin or the end of a span, kept until the other one is read. */
typedef struct
{
  guint64 number;
  gboolean is_begin;
  WickMarker marker;
  char text[];
} SpanHalf;

WickStreamThread *
wick_stream_get_thread (WickRecording *recording, WickStream *stream, guint32 serial)
{
  WickStreamThread **recent = &recording->recent_threads[serial % WICK_RECENT_THREADS];
  WickStreamThread *thread = *recent;

  if (thread != NULL && thread->serial == serial && thread->row.process == stream->process)
    return thread;
  thread = g_hash_table_lookup (stream->threads, GUINT_TO_POINTER (serial));
  if (thread == NULL)
    {
      thread = g_new0 (WickStreamThread, 1);
      thread->serial = serial;
      thread->row = (WickThread){ .process = stream->process, .name = stream->row.name };
      thread->index = wick_profile_builder_add_thread (recording->builder, &thread->row);
      g_hash_table_insert (stream->threads, GUINT_TO_POINTER (serial), thread);
    }
  return *recent = thread;
}

static inline guint64
multiply_saturated (guint64 a, guint64 b)
{
  guint64 product;

  return __builtin_mul_overflow (a, b, &product) ? G_MAXUINT64 : product;
}

static inline WickNodeTraits
get_traits (const WickRecording *recording, guint32 node)
{
  if (node < recording->node_traits->len)
    return g_array_index (recording->node_traits, guint8, node);
  return node == WICK_NONE ? WICK_NODE_NO_STACK : 0;
}

/* Only a sample with a stack shows whether a running thread was in the kernel. The state of a
 * waiting thread is known even without a stack, unless the sample's node is lost. */
static inline WickSampleState
get_state (const WickSample *sample, WickNodeTraits traits)
{
  if (sample->stack == WICK_NONE || traits & WICK_NODE_UNSAMPLED)
    return WICK_SAMPLE_STATE_UNKNOWN;
  if (sample->off_cpu)
    return traits & WICK_NODE_QUEUED ? WICK_SAMPLE_STATE_QUEUED : WICK_SAMPLE_STATE_BLOCKED;
  if (traits & WICK_NODE_NO_STACK)
    return WICK_SAMPLE_STATE_UNKNOWN;
  return traits & WICK_NODE_IN_KERNEL ? WICK_SAMPLE_STATE_KERNEL : WICK_SAMPLE_STATE_USER;
}

gboolean
wick_stream_read_samples (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  WickWireSample wire = { 0 };
  WickSample sample = { 0 };
  WickStreamThread *thread = NULL;

  while (wick_decode_next_sample (body, &wire))
    {
      WickNodeTraits traits;

      if (thread == NULL || wire.thread != thread->serial)
        thread = wick_stream_get_thread (recording, stream, wire.thread);
      sample.thread = thread->index;
      sample.time_ns = wick_stream_extend_to (
          stream, wick_wire_sample_find_end_ns (&wire, stream->period_ns, &thread->latest_wait));
      sample.stack = wick_id_table_find (&stream->nodes, wire.node);
      sample.amount.weight = multiply_saturated (wire.weight, stream->period_ns);
      sample.off_cpu = wire.off_cpu;
      traits = get_traits (recording, sample.stack);
      sample.amount.n_taken = !(traits & WICK_NODE_UNSAMPLED);
      sample.state = get_state (&sample, traits);
      sample.wait =
          sample.state == WICK_SAMPLE_STATE_BLOCKED && sample.stack < recording->node_waits->len
              ? g_array_index (recording->node_waits, guint32, sample.stack)
              : 0;
      recording->n_cpu_stacks += !wire.off_cpu && sample.state != WICK_SAMPLE_STATE_UNKNOWN;
      wick_profile_builder_add_sample (recording->builder, &sample);
    }
  return !body->failed;
}

static SpanHalf *
copy_half (const WickWireEvent *event, const WickMarker *marker)
{
  SpanHalf *half = g_malloc (sizeof *half + event->text.size + 1);

  half->number = event->span;
  half->is_begin = event->kind != WICK_EVENT_SPAN_END;
  half->marker = *marker;
  half->marker.text = half->text;
  if (event->text.size > 0)
    memcpy (half->text, event->text.data, event->text.size);
  half->text[event->text.size] = '\0';
  return half;
}

static void
move_last_half_to_table (WickStream *stream)
{
  if (stream->last_half != NULL)
    g_hash_table_add (stream->spans, g_steal_pointer (&stream->last_half));
}

/* Most spans end before another begins. The latest half is therefore kept outside the hash table,
 * and those spans never enter it. */
static void
add_span_half (WickRecording *recording, WickStream *stream, SpanHalf *half)
{
  SpanHalf *last = stream->last_half;
  SpanHalf *other = last != NULL && last->number == half->number
                        ? last
                        : g_hash_table_lookup (stream->spans, &half->number);
  SpanHalf *begin = half->is_begin ? half : other, *end = half->is_begin ? other : half;

  if (other == NULL)
    {
      move_last_half_to_table (stream);
      stream->last_half = half;
      return;
    }
  if (other->is_begin != half->is_begin)
    {
      begin->marker.kind = WICK_MARKER_SPAN;
      begin->marker.end_ns = end->marker.start_ns;
      wick_profile_builder_add_marker (recording->builder, &begin->marker);
      if (other == last)
        g_clear_pointer (&stream->last_half, g_free);
      else
        g_hash_table_remove (stream->spans, &half->number);
    }
  g_free (half);
}

static guint32
get_marker_name (WickRecording *recording, WickStreamString *name)
{
  if (name->marker_name == WICK_NONE)
    name->marker_name = wick_profile_builder_add_marker_name (recording->builder, name->text);
  return name->marker_name;
}

static void
add_event (WickRecording *recording, WickStream *stream, const WickWireEvent *event)
{
  WickMarker marker = { .start_ns = wick_stream_extend_to (stream, event->time_ns) };
  guint32 string = wick_id_table_find (&stream->strings, event->name);
  WickStreamString *name;
  SpanHalf *half;

  if (event->kind == WICK_EVENT_SPAN_END)
    {
      add_span_half (recording, stream, copy_half (event, &marker));
      return;
    }
  if (string == WICK_NONE)
    return;
  name = &g_array_index (recording->strings, WickStreamString, string);
  if (event->kind == WICK_EVENT_COUNTER)
    {
      wick_profile_builder_add_counter_point (
          recording->builder,
          wick_profile_builder_add_counter (recording->builder, stream->process, name->text),
          marker.start_ns, event->value);
      return;
    }

  marker.name = get_marker_name (recording, name);
  marker.thread = wick_stream_get_thread (recording, stream, event->thread)->index;
  marker.stack = wick_id_table_find (&stream->nodes, event->node);
  half = copy_half (event, &marker);
  if (event->kind == WICK_EVENT_SPAN_BEGIN)
    add_span_half (recording, stream, half);
  else
    {
      wick_profile_builder_add_marker (recording->builder, &half->marker);
      g_free (half);
    }
}

gboolean
wick_stream_read_events (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  WickWireEvent event = { 0 };

  while (wick_decode_next_event (body, &event))
    add_event (recording, stream, &event);
  return !body->failed;
}

gboolean
wick_stream_read_span_sums (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  WickSpanSumsRecord record;
  WickSummedSpans spans;
  guint32 string;

  if (!wick_decode_span_sums (body, &record))
    return FALSE;
  if ((string = wick_id_table_find (&stream->strings, record.name)) == WICK_NONE)
    return TRUE;
  spans = (WickSummedSpans){
    .start_ns = wick_stream_extend_to (stream, record.start_ns),
    .end_ns = wick_stream_extend_to (stream, record.end_ns),
    .name =
        get_marker_name (recording, &g_array_index (recording->strings, WickStreamString, string)),
    .thread = wick_stream_get_thread (recording, stream, record.thread)->index,
  };
  for (WickSpanBin bin; wick_decode_next_span_bin (body, &bin);)
    {
      spans.count = bin.count;
      spans.total_ns = (gint64) bin.total_ns;
      wick_profile_builder_add_summed_spans (recording->builder, &spans);
    }
  return !body->failed;
}

void
wick_stream_close_spans (WickRecording *recording, WickStream *stream)
{
  GHashTableIter iter;
  SpanHalf *half;

  move_last_half_to_table (stream);
  g_hash_table_iter_init (&iter, stream->spans);
  while (g_hash_table_iter_next (&iter, (gpointer *) &half, NULL))
    if (half->is_begin)
      {
        half->marker.kind = WICK_MARKER_OPEN_SPAN;
        half->marker.end_ns = stream->row.end_ns;
        wick_profile_builder_add_marker (recording->builder, &half->marker);
      }
}
