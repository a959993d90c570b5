#include "format/stream-writer.h"

#define MAX_ITEM_BYTES (8 * WICK_UINT_MAX_BYTES + WICK_MAX_STRING_BYTES)

static void
put_scratch (WickStreamWriter *writer, WickTag tag, const uint8_t *end)
{
  wick_chunk_writer_add (&writer->chunks, tag, writer->scratch, end - writer->scratch);
}

static void
clear_list (WickPendingList *list)
{
  list->size = 0;
  list->thread = 0;
  list->time = 0;
}

static void
put_list (WickStreamWriter *writer, WickTag tag, WickPendingList *list)
{
  if (list->size > 0)
    wick_chunk_writer_add (&writer->chunks, tag, list->bytes, list->size);
  clear_list (list);
}

/* The lists are always written together and in this order, so that whatever an item refers to comes
 * before it in the file. */
static void
put_lists (WickStreamWriter *writer)
{
  put_list (writer, WICK_TAG_FRAMES, &writer->frames);
  put_list (writer, WICK_TAG_NODES, &writer->nodes);
  put_list (writer, WICK_TAG_STATES, &writer->states);
  put_list (writer, WICK_TAG_WAITS, &writer->waits);
  put_list (writer, WICK_TAG_SAMPLES, &writer->samples);
  put_list (writer, WICK_TAG_EVENTS, &writer->events);
  put_list (writer, WICK_TAG_HOLDS, &writer->holds);
  put_list (writer, WICK_TAG_HEAP_EVENTS, &writer->heap_events);
}

static uint8_t *
make_room (WickStreamWriter *writer, WickPendingList *list)
{
  if (list->size + MAX_ITEM_BYTES > sizeof list->bytes)
    put_lists (writer);
  return list->bytes + list->size;
}

void
wick_stream_writer_init (WickStreamWriter *writer, uint64_t stream, WickLineSink sink,
                         void *sink_data)
{
  wick_chunk_writer_init (&writer->chunks, stream, sink, sink_data);
  clear_list (&writer->frames);
  clear_list (&writer->nodes);
  clear_list (&writer->states);
  clear_list (&writer->samples);
  clear_list (&writer->events);
  clear_list (&writer->waits);
  clear_list (&writer->holds);
  clear_list (&writer->heap_events);
}

void
wick_stream_writer_begin (WickStreamWriter *writer, const WickProcessRecord *process)
{
  uint8_t *at = writer->scratch;

  wick_stream_writer_flush (writer);
  writer->chunks.id.generation++;
  writer->chunks.id.sequence = 0;
  writer->n_modules = writer->n_strings = writer->n_frames = writer->n_nodes = 0;

  at = wick_encode_uint (at, process->pid);
  at = wick_encode_uint (at, process->parent_pid);
  at = wick_encode_uint (at, process->period_ns);
  at = wick_encode_uint (at, process->clock);
  at = wick_encode_uint (at, process->start_ns);
  at = wick_encode_uint (at, process->start_unix_ns);
  at = wick_encode_uint (at, process->generation_start_ns);
  at = wick_encode_bytes (at, process->name, WICK_MAX_STRING_BYTES);
  at = wick_encode_bytes (at, process->command, WICK_MAX_COMMAND_BYTES);
  at = wick_encode_bytes (at, process->directory, WICK_MAX_STRING_BYTES);
  put_scratch (writer, WICK_TAG_PROCESS, at);
}

void
wick_stream_writer_flush (WickStreamWriter *writer)
{
  put_lists (writer);
  wick_chunk_writer_flush (&writer->chunks);
}

uint32_t
wick_stream_writer_add_module (WickStreamWriter *writer, const WickModuleRecord *module)
{
  uint8_t *at = wick_encode_uint (writer->scratch, ++writer->n_modules);

  at = wick_encode_uint (at, module->is_program);
  at = wick_encode_uint (at, module->bias);
  at = wick_encode_uint (at, module->start);
  at = wick_encode_uint (at, module->end - module->start);
  at = wick_encode_uint (at, module->file_offset);
  at = wick_encode_uint (at, module->file_size);
  at = wick_encode_uint (at, module->mtime_ns);
  at = wick_encode_bytes (at, module->build_id, WICK_MAX_STRING_BYTES);
  at = wick_encode_bytes (at, module->path, WICK_MAX_STRING_BYTES);
  put_scratch (writer, WICK_TAG_MODULE, at);
  return writer->n_modules;
}

uint32_t
wick_stream_writer_add_string (WickStreamWriter *writer, WickBytes text)
{
  uint8_t *at = wick_encode_uint (writer->scratch, ++writer->n_strings);

  put_scratch (writer, WICK_TAG_STRING, wick_encode_bytes (at, text, WICK_MAX_STRING_BYTES));
  return writer->n_strings;
}

uint32_t
wick_stream_writer_add_frame (WickStreamWriter *writer, const WickWireFrame *frame)
{
  WickPendingList *list = &writer->frames;
  uint8_t *at = make_room (writer, list);

  writer->n_frames++;
  if (list->size == 0)
    at = wick_encode_uint (at, writer->n_frames);
  at = wick_encode_uint (at, frame->kind);
  at = wick_encode_uint (at, frame->module);
  at = wick_encode_uint (at, frame->address);
  if (frame->kind == WICK_WIRE_FRAME_LABEL)
    at = wick_encode_uint (at, frame->text);
  list->size = at - list->bytes;
  return writer->n_frames;
}

uint32_t
wick_stream_writer_add_node (WickStreamWriter *writer, uint32_t parent, uint32_t frame)
{
  WickPendingList *list = &writer->nodes;
  uint8_t *at = make_room (writer, list);

  writer->n_nodes++;
  if (list->size == 0)
    at = wick_encode_uint (at, writer->n_nodes);
  at = wick_encode_uint (at, writer->n_nodes - parent);
  at = wick_encode_uint (at, frame);
  list->size = at - list->bytes;
  return writer->n_nodes;
}

void
wick_stream_writer_add_state (WickStreamWriter *writer, uint32_t node, WickWireState state)
{
  WickPendingList *list = &writer->states;
  uint8_t *at = wick_encode_uint (make_room (writer, list), node);

  list->size = wick_encode_uint (at, state) - list->bytes;
}

void
wick_stream_writer_add_wait (WickStreamWriter *writer, const WickWireWait *wait)
{
  WickPendingList *list = &writer->waits;

  list->size = wick_encode_wait (make_room (writer, list), wait) - list->bytes;
}

void
wick_stream_writer_add_hold (WickStreamWriter *writer, const WickWireHold *hold)
{
  WickPendingList *list = &writer->holds;
  uint8_t *at = make_room (writer, list);

  if (list->size == 0)
    writer->last_hold = (WickWireHold){ 0 };
  list->size = wick_encode_hold (at, hold, &writer->last_hold) - list->bytes;
  writer->last_hold = *hold;
}

void
wick_stream_writer_add_heap (WickStreamWriter *writer, const WickHeapRecord *heap)
{
  put_scratch (writer, WICK_TAG_HEAP, wick_encode_heap (writer->scratch, heap));
}

void
wick_stream_writer_add_heap_event (WickStreamWriter *writer, const WickWireHeapEvent *event)
{
  WickPendingList *list = &writer->heap_events;
  uint8_t *at = make_room (writer, list);

  if (list->size == 0)
    writer->last_heap_event = (WickWireHeapEvent){ 0 };
  list->size = wick_encode_heap_event (at, event, &writer->last_heap_event) - list->bytes;
  writer->last_heap_event = *event;
}

void
wick_stream_writer_add_older_block (WickStreamWriter *writer, const WickWireHeapEvent *allocation)
{
  put_scratch (writer, WICK_TAG_OLDER_BLOCK,
               wick_encode_heap_event (writer->scratch, allocation, &(WickWireHeapEvent){ 0 }));
}

void
wick_stream_writer_add_title (WickStreamWriter *writer, const WickTitleRecord *title)
{
  uint8_t *at = wick_encode_bytes (writer->scratch, title->name, WICK_MAX_STRING_BYTES);

  put_scratch (writer, WICK_TAG_TITLE,
               wick_encode_bytes (at, title->command, WICK_MAX_COMMAND_BYTES));
}

void
wick_stream_writer_add_thread (WickStreamWriter *writer, const WickThreadRecord *thread)
{
  uint8_t *at = wick_encode_uint (writer->scratch, thread->serial);

  at = wick_encode_uint (at, thread->tid);
  at = wick_encode_uint (at, thread->start_ns);
  at = wick_encode_uint (at, thread->end_ns);
  at = wick_encode_bytes (at, thread->name, WICK_MAX_STRING_BYTES);
  put_scratch (writer, WICK_TAG_THREAD, at);
}

void
wick_stream_writer_add_sample (WickStreamWriter *writer, const WickWireSample *sample)
{
  WickPendingList *list = &writer->samples;
  uint8_t *at = make_room (writer, list);
  bool has_thread = sample->thread != list->thread;
  bool has_weight = sample->weight != 1 || sample->off_cpu;

  at = wick_encode_uint (at, sample->node << 2 | (has_thread ? WICK_SAMPLE_HAS_THREAD : 0)
                                 | (has_weight ? WICK_SAMPLE_HAS_WEIGHT : 0));
  at = wick_encode_int (at, (int64_t) (sample->time_us - list->time));
  if (has_thread)
    at = wick_encode_uint (at, sample->thread);
  if (has_weight)
    at = wick_encode_uint (at, (uint64_t) sample->weight << 1 | sample->off_cpu);
  list->thread = sample->thread;
  list->time = sample->time_us;
  list->size = at - list->bytes;
}

void
wick_stream_writer_add_event (WickStreamWriter *writer, const WickWireEvent *event)
{
  WickPendingList *list = &writer->events;
  uint8_t *at = make_room (writer, list);
  bool has_thread = event->thread != list->thread;

  at = wick_encode_uint (at,
                         event->name << 3 | (has_thread ? WICK_EVENT_HAS_THREAD : 0) | event->kind);
  at = wick_encode_int (at, (int64_t) (event->time_ns - list->time));
  if (has_thread)
    at = wick_encode_uint (at, event->thread);

  switch (event->kind)
    {
    case WICK_EVENT_INSTANT:
      at = wick_encode_uint (at, event->node);
      at = wick_encode_bytes (at, event->text, WICK_MAX_STRING_BYTES);
      break;
    case WICK_EVENT_SPAN_BEGIN:
      at = wick_encode_uint (at, event->span);
      at = wick_encode_bytes (at, event->text, WICK_MAX_STRING_BYTES);
      break;
    case WICK_EVENT_SPAN_END:
      at = wick_encode_uint (at, event->span);
      break;
    case WICK_EVENT_COUNTER:
      at = wick_encode_double (at, event->value);
      break;
    }
  list->thread = event->thread;
  list->time = event->time_ns;
  list->size = at - list->bytes;
}

void
wick_stream_writer_add_span_sums (WickStreamWriter *writer, const WickSpanSumsRecord *sums,
                                  const WickSpanBin *bins, size_t n_bins)
{
  uint8_t *at = wick_encode_uint (writer->scratch, sums->thread);

  at = wick_encode_uint (at, sums->name);
  at = wick_encode_uint (at, sums->start_ns);
  at = wick_encode_uint (at, sums->end_ns - sums->start_ns);
  for (size_t i = 0; i < n_bins; i++)
    if (bins[i].count > 0)
      at = wick_encode_uint (wick_encode_uint (at, bins[i].count), bins[i].total_ns);
  put_scratch (writer, WICK_TAG_SPAN_SUMS, at);
}

void
wick_stream_writer_add_status (WickStreamWriter *writer, const WickStatusRecord *status)
{
  uint8_t *at = wick_encode_uint (writer->scratch, status->time_ns);

  at = wick_encode_uint (at, status->cpu_ns);
  at = wick_encode_uint (at, status->lost_samples);
  at = wick_encode_uint (at, status->lost_weight);
  at = wick_encode_uint (at, status->lost_events);
  at = wick_encode_uint (at, status->flags);
  at = wick_encode_uint (at, status->not_recorded_ns);
  at = wick_encode_uint (at, status->start_up_ns);
  put_scratch (writer, WICK_TAG_STATUS, at);
}

void
wick_stream_writer_add_end (WickStreamWriter *writer, const WickEndRecord *end)
{
  uint8_t *at = wick_encode_uint (writer->scratch, end->time_ns);

  put_lists (writer);
  put_scratch (writer, WICK_TAG_END, wick_encode_uint (at, end->reason));
}

void
wick_stream_writer_add_exit (WickStreamWriter *writer, WickExitStatus status)
{
  uint8_t *at = wick_encode_uint (writer->scratch, status.kind);

  put_scratch (writer, WICK_TAG_EXIT, wick_encode_uint (at, status.value));
}

void
wick_stream_writer_add_lineage (WickStreamWriter *writer, uint64_t first_stream)
{
  put_scratch (writer, WICK_TAG_LINEAGE, wick_encode_uint (writer->scratch, first_stream));
}
