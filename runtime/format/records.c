#include "format/records.h"

static bool
require (WickDecoder *body, bool condition)
{
  if (!condition)
    wick_decoder_fail (body);
  return !body->failed;
}

static bool
is_id (uint64_t id)
{
  return id > 0 && id <= WICK_MAX_ID;
}

/* Decodes a field that older files lack, and returns 0 for those. */
static uint64_t
decode_optional (WickDecoder *body)
{
  return wick_decoder_has_more (body) ? wick_decode_uint (body) : 0;
}

bool
wick_decode_file (WickDecoder *body, WickFileRecord *record)
{
  record->run_id = wick_decode_uint (body);
  record->sealed = wick_decode_uint (body) & 1;
  record->n_chunks = wick_decode_uint (body);
  return !body->failed;
}

bool
wick_decode_process (WickDecoder *body, WickProcessRecord *record)
{
  record->pid = wick_decode_uint32 (body);
  record->parent_pid = wick_decode_uint32 (body);
  record->period_ns = wick_decode_uint (body);
  record->clock = wick_decode_uint32 (body);
  record->start_ns = wick_decode_uint (body);
  record->start_unix_ns = wick_decode_uint (body);
  record->generation_start_ns = wick_decode_uint (body);
  record->name = wick_decode_bytes (body);
  record->command = wick_decode_bytes (body);
  record->directory = wick_decode_bytes (body);
  return require (body, record->period_ns > 0 && record->clock <= WICK_CLOCK_WALL);
}

bool
wick_decode_title (WickDecoder *body, WickTitleRecord *record)
{
  record->name = wick_decode_bytes (body);
  record->command = wick_decode_bytes (body);
  return !body->failed;
}

bool
wick_decode_thread (WickDecoder *body, WickThreadRecord *record)
{
  record->serial = wick_decode_uint32 (body);
  record->tid = wick_decode_uint32 (body);
  record->start_ns = wick_decode_uint (body);
  record->end_ns = wick_decode_uint (body);
  record->name = wick_decode_bytes (body);
  return require (body, record->serial > 0);
}

bool
wick_decode_module (WickDecoder *body, WickModuleRecord *record)
{
  record->id = wick_decode_uint32 (body);
  record->is_program = wick_decode_uint (body) & 1;
  record->bias = wick_decode_uint (body);
  record->start = wick_decode_uint (body);
  record->end = record->start + wick_decode_uint (body);
  record->file_offset = wick_decode_uint (body);
  record->file_size = wick_decode_uint (body);
  record->mtime_ns = wick_decode_uint (body);
  record->build_id = wick_decode_bytes (body);
  record->path = wick_decode_bytes (body);
  return require (body, is_id (record->id) && record->end >= record->start);
}

bool
wick_decode_string (WickDecoder *body, WickStringRecord *record)
{
  record->id = wick_decode_uint32 (body);
  record->text = wick_decode_bytes (body);
  return require (body, is_id (record->id));
}

bool
wick_decode_status (WickDecoder *body, WickStatusRecord *record)
{
  record->time_ns = wick_decode_uint (body);
  record->cpu_ns = wick_decode_uint (body);
  record->lost_samples = wick_decode_uint (body);
  record->lost_weight = wick_decode_uint (body);
  record->lost_events = wick_decode_uint (body);
  record->flags = wick_decode_uint32 (body);
  record->not_recorded_ns = decode_optional (body);
  record->start_up_ns = decode_optional (body);
  return !body->failed;
}

bool
wick_decode_end (WickDecoder *body, WickEndRecord *record)
{
  record->time_ns = wick_decode_uint (body);
  record->reason = wick_decode_uint32 (body);
  return !body->failed;
}

bool
wick_decode_exit (WickDecoder *body, WickExitStatus *status)
{
  uint32_t kind = wick_decode_uint32 (body), value = wick_decode_uint32 (body);

  *status = kind <= WICK_EXIT_STATUS_SIGNAL ? (WickExitStatus){ kind, value }
                                            : (WickExitStatus){ WICK_EXIT_STATUS_UNKNOWN, 0 };
  return require (body, status->value <= UINT8_MAX);
}

bool
wick_decode_lineage (WickDecoder *body, uint64_t *first_stream)
{
  *first_stream = wick_decode_uint (body);
  return !body->failed;
}

bool
wick_decode_running (WickDecoder *body, WickRunningRecord *record)
{
  record->stream = wick_decode_uint (body);
  record->time_ns = wick_decode_uint (body);
  return !body->failed;
}

bool
wick_decode_next_frame (WickDecoder *body, WickWireFrame *frame)
{
  if (!wick_decoder_has_more (body))
    return false;
  frame->id = frame->id == 0 ? wick_decode_uint32 (body) : frame->id + 1;
  frame->kind = wick_decode_uint32 (body);
  frame->module = wick_decode_uint32 (body);
  frame->address = wick_decode_uint (body);
  frame->text = frame->kind == WICK_WIRE_FRAME_LABEL ? wick_decode_uint32 (body) : 0;
  return require (body, is_id (frame->id) && frame->kind <= WICK_WIRE_FRAME_NO_STACK);
}

bool
wick_decode_next_node (WickDecoder *body, WickWireNode *node)
{
  uint32_t distance;

  if (!wick_decoder_has_more (body))
    return false;
  node->id = node->id == 0 ? wick_decode_uint32 (body) : node->id + 1;
  distance = wick_decode_uint32 (body);
  node->parent = node->id - distance;
  node->frame = wick_decode_uint32 (body);
  return require (body, is_id (node->id) && distance > 0 && distance <= node->id);
}

bool
wick_decode_next_state (WickDecoder *body, WickWireNodeState *state)
{
  if (!wick_decoder_has_more (body))
    return false;
  state->node = wick_decode_uint32 (body);
  state->state = wick_decode_uint32 (body);
  return require (body, is_id (state->node));
}

bool
wick_decode_next_sample (WickDecoder *body, WickWireSample *sample)
{
  uint32_t head;
  uint64_t weight = 1 << 1;

  if (!wick_decoder_has_more (body))
    return false;
  head = wick_decode_uint32 (body);
  sample->node = head >> 2;
  sample->time_us += (uint64_t) wick_decode_int (body);
  if (head & WICK_SAMPLE_HAS_THREAD)
    sample->thread = wick_decode_uint32 (body);
  if (head & WICK_SAMPLE_HAS_WEIGHT)
    weight = wick_decode_uint (body);
  sample->off_cpu = weight & 1;
  sample->weight = (uint32_t) (weight >> 1);
  return require (body, weight >> 1 <= UINT32_MAX);
}

bool
wick_decode_next_event (WickDecoder *body, WickWireEvent *event)
{
  uint32_t head;

  if (!wick_decoder_has_more (body))
    return false;
  head = wick_decode_uint32 (body);
  *event = (WickWireEvent){
    .kind = head & WICK_EVENT_KIND_MASK,
    .name = head >> 3,
    .thread = event->thread,
    .time_ns = event->time_ns + (uint64_t) wick_decode_int (body),
  };
  if (head & WICK_EVENT_HAS_THREAD)
    event->thread = wick_decode_uint32 (body);

  switch (event->kind)
    {
    case WICK_EVENT_INSTANT:
      event->node = wick_decode_uint32 (body);
      event->text = wick_decode_bytes (body);
      break;
    case WICK_EVENT_SPAN_BEGIN:
      event->span = wick_decode_uint (body);
      event->text = wick_decode_bytes (body);
      break;
    case WICK_EVENT_SPAN_END:
      event->span = wick_decode_uint (body);
      break;
    case WICK_EVENT_COUNTER:
      event->value = wick_decode_double (body);
      break;
    }
  return !body->failed;
}

bool
wick_decode_span_sums (WickDecoder *body, WickSpanSumsRecord *record)
{
  record->thread = wick_decode_uint32 (body);
  record->name = wick_decode_uint32 (body);
  record->start_ns = wick_decode_uint (body);
  record->end_ns = record->start_ns + wick_decode_uint (body);
  return require (body, record->end_ns >= record->start_ns);
}

bool
wick_decode_next_span_bin (WickDecoder *body, WickSpanBin *bin)
{
  if (!wick_decoder_has_more (body))
    return false;
  bin->count = wick_decode_uint32 (body);
  bin->total_ns = wick_decode_uint (body);
  return require (body, bin->count > 0 && bin->total_ns <= INT64_MAX);
}
