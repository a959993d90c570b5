#include "core/formats/wick/recording.h"

#include "core/formats/wick/recording-events.h"
#include "core/formats/wick/recording-heap.h"
#include "core/formats/wick/recording-jit.h"
#include "core/formats/wick/recording-python.h"
#include "core/formats/wick/recording-waits.h"
#include "core/profile/blocking.h"

static void
forget_ids (WickStream *stream)
{
  wick_id_table_clear (&stream->modules);
  wick_id_table_clear (&stream->strings);
  wick_id_table_clear (&stream->frames);
  wick_id_table_clear (&stream->nodes);
  g_clear_pointer (&stream->python_frames, g_hash_table_unref);
}

static void
free_stream (gpointer data)
{
  WickStream *stream = data;

  forget_ids (stream);
  g_hash_table_unref (stream->threads);
  g_hash_table_unref (stream->spans);
  g_clear_pointer (&stream->heap, wick_stream_heap_free);
  g_free (stream->last_half);
  g_free ((gpointer) stream->row.argv);
  g_free (stream);
}

WickRecording *
wick_recording_new (WickInput *input, WickAddresses *addresses, guint64 period_ns)
{
  WickRecording *self = g_new0 (WickRecording, 1);

  self->input = input;
  self->builder = input->builder;
  self->addresses = addresses;
  self->period_ns = period_ns;
  self->streams = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_stream);
  self->processes = g_ptr_array_new ();
  self->texts = g_string_chunk_new (1 << 16);
  self->strings = g_array_new (FALSE, FALSE, sizeof (WickStreamString));
  self->frames = g_array_new (FALSE, FALSE, sizeof (WickNodeFrame));
  self->nodes = g_array_new (FALSE, FALSE, sizeof (WickNode));
  self->node_traits = g_array_new (FALSE, TRUE, sizeof (guint8));
  self->node_waits = g_array_new (FALSE, TRUE, sizeof (guint32));
  self->holds = g_array_new (FALSE, FALSE, sizeof (WickHold));
  self->truncated_node = WICK_NONE;
  return self;
}

void
wick_recording_free (WickRecording *self)
{
  g_hash_table_unref (self->streams);
  g_ptr_array_unref (self->processes);
  g_string_chunk_free (self->texts);
  g_array_unref (self->strings);
  g_array_unref (self->frames);
  g_array_unref (self->nodes);
  g_array_unref (self->node_traits);
  g_array_unref (self->node_waits);
  g_array_unref (self->holds);
  wick_recording_clear_jit (self);
  g_free (self);
}

gboolean
wick_recording_is_empty (const WickRecording *self)
{
  return self->processes->len == 0;
}

static const char *
keep_text (WickRecording *self, WickBytes bytes)
{
  return g_string_chunk_insert_len (self->texts, bytes.data, bytes.size);
}

static guint32
append_row (GArray *table, gconstpointer row)
{
  return g_array_append_vals (table, row, 1)->len - 1;
}

static void
add_process (WickRecording *self, WickStream *stream)
{
  if (stream->process != WICK_NONE)
    return;
  stream->process = wick_profile_builder_add_process (self->builder, &stream->row);
  g_ptr_array_add (self->processes, stream);
}

static const char *const *
split_command (WickRecording *self, WickBytes command)
{
  const char *text = keep_text (self, command);
  GPtrArray *argv = g_ptr_array_new ();

  for (const char *at = text; at < text + command.size; at += strlen (at) + 1)
    g_ptr_array_add (argv, (gpointer) at);
  g_ptr_array_add (argv, NULL);
  return (const char *const *) g_ptr_array_free (argv, command.size == 0);
}

static gboolean
read_process (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickProcessRecord record;
  guint64 start_ns;

  if (!wick_decode_process (body, &record))
    return FALSE;
  stream->row.ended = FALSE; /* a PROCESS record after END means that exec failed */
  stream->row.called_exec = FALSE;
  stream->period_ns = record.period_ns;
  wick_profile_builder_set_clock (self->builder, record.clock, record.period_ns);
  if (stream->row.name != NULL)
    return TRUE;

  /* If the flight recorder has dropped earlier generations, the process starts with this one. */
  start_ns = MAX (record.start_ns, record.generation_start_ns);
  stream->start_unix_ns = record.start_unix_ns;
  stream->row.pid = record.pid;
  stream->row.parent_pid = record.parent_pid;
  stream->row.name = keep_text (self, record.name);
  stream->row.argv = split_command (self, record.command);
  stream->row.directory = record.directory.size > 0 ? keep_text (self, record.directory) : NULL;
  stream->row.start_ns = wick_stream_extend_to (stream, start_ns);
  wick_profile_builder_add_time_range (
      self->builder, stream->row.start_ns, 0,
      record.start_unix_ns != 0 ? record.start_unix_ns + (start_ns - record.start_ns) : 0);
  return TRUE;
}

static gboolean
read_title (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickTitleRecord record;

  if (!wick_decode_title (body, &record))
    return FALSE;
  /* Without its PROCESS record, a stream has no name. */
  if (stream->row.name == NULL)
    return TRUE;
  g_free ((gpointer) stream->row.argv);
  stream->row.name = keep_text (self, record.name);
  stream->row.argv = split_command (self, record.command);
  return TRUE;
}

static gboolean
read_thread (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickThreadRecord record;
  WickThread *row;

  if (!wick_decode_thread (body, &record))
    return FALSE;
  row = &wick_stream_get_thread (self, stream, record.serial)->row;
  row->tid = record.tid;
  row->start_ns = MIN (record.start_ns, (guint64) WICK_MAX_NS);
  row->end_ns = wick_stream_extend_to (stream, record.end_ns);
  if (record.name.size > 0)
    row->name = keep_text (self, record.name);
  return TRUE;
}

static gboolean
read_module (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  g_autofree char *path = NULL;
  WickModuleRecord record;
  WickSymbolModule module;

  if (!wick_decode_module (body, &record))
    return FALSE;
  path = g_strndup (record.path.data, record.path.size);
  module = (WickSymbolModule){
    .address_kind = WICK_ADDRESS_ELF,
    .path = path,
    .build_id = record.build_id,
    .file_size = record.file_size,
    .mtime_ns = record.mtime_ns,
  };
  return wick_id_table_define (
      &stream->modules, record.id,
      wick_addresses_add_module (self->addresses, &module, record.is_program));
}

static gboolean
read_string (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickStringRecord record;

  return wick_decode_string (body, &record)
         && wick_id_table_define (
             &stream->strings, record.id,
             append_row (self->strings,
                         &(WickStreamString){ keep_text (self, record.text), WICK_NONE }));
}

static guint32
add_special_frame (WickRecording *self, WickFunctionKind kind, const char *name)
{
  WickNodeFrame frame = { .frame =
                              wick_profile_builder_add_named_frame (self->builder, kind, name) };

  if (kind == WICK_FUNCTION_NO_STACK)
    frame.traits = WICK_NODE_NO_STACK;
  else if (kind == WICK_FUNCTION_UNSAMPLED)
    frame.traits = WICK_NODE_UNSAMPLED;
  return append_row (self->frames, &frame);
}

static guint32
add_missing_stack (WickRecording *self, guint64 reason)
{
  if (reason == WICK_NO_STACK_NOT_RECORDED)
    return add_special_frame (self, WICK_FUNCTION_UNSAMPLED, WICK_NOT_RECORDED_NAME);
  if (reason == WICK_NO_STACK_START_UP)
    return add_special_frame (self, WICK_FUNCTION_UNSAMPLED, WICK_START_UP_NAME);
  return add_special_frame (self, WICK_FUNCTION_NO_STACK, NULL);
}

static guint32
add_kernel_frame (WickRecording *self, const char *name)
{
  WickFunction function = {
    .name = name,
    .module =
        wick_profile_builder_add_module (self->builder, &(WickModule){ .path = WICK_KERNEL_NAME }),
  };
  WickFrame frame = { .function = wick_profile_builder_add_function (self->builder, &function) };

  return append_row (self->frames, &(WickNodeFrame){ .frame = wick_profile_builder_add_frame (
                                                         self->builder, &frame) });
}

/* Returns WICK_NONE if the frame refers to a module or string whose record is lost. */
static guint32
add_frame (WickRecording *self, WickStream *stream, const WickWireFrame *wire)
{
  WickNodeFrame frame = { .is_code = wire->kind == WICK_WIRE_FRAME_CODE,
                          .is_label = wire->kind == WICK_WIRE_FRAME_LABEL };
  guint32 module = wick_id_table_find (&stream->modules, wire->module);
  guint32 text = wick_id_table_find (&stream->strings, wire->text);

  if (wire->kind == WICK_WIRE_FRAME_TRUNCATED)
    return add_special_frame (self, WICK_FUNCTION_TRUNCATED, NULL);
  if (wire->kind == WICK_WIRE_FRAME_NO_STACK)
    return add_missing_stack (self, wire->address);
  if (frame.is_label && wire->module == 0 && wire->address == WICK_KERNEL_FRAME_ADDRESS)
    return text != WICK_NONE
               ? add_kernel_frame (self, g_array_index (self->strings, WickStreamString, text).text)
               : WICK_NONE;
  if (wire->module == 0 && frame.is_code)
    return wick_stream_add_jit_frame (self, stream, wire->address);
  if (wire->module == 0)
    module = wick_stream_get_jit_module (self, stream);
  if (module == WICK_NONE || (frame.is_label && text == WICK_NONE))
    return WICK_NONE;

  frame.address = wick_addresses_add (self->addresses, module, wire->address);
  if (frame.is_label)
    {
      const char *name = g_array_index (self->strings, WickStreamString, text).text;

      if (!wick_stream_make_python_frame (self, stream, wire->id, name, &frame))
        frame.frame =
            wick_profile_builder_add_named_frame (self->builder, WICK_FUNCTION_LABEL, name);
    }
  return append_row (self->frames, &frame);
}

static gboolean
read_frames (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickWireFrame wire = { 0 };

  while (wick_decode_next_frame (body, &wire))
    if (!wick_id_table_define (&stream->frames, wire.id, add_frame (self, stream, &wire)))
      return FALSE;
  return !body->failed;
}

static guint32
get_truncated_node (WickRecording *self)
{
  if (self->truncated_node == WICK_NONE)
    self->truncated_node = append_row (
        self->nodes,
        &(WickNode){ WICK_NONE, add_special_frame (self, WICK_FUNCTION_TRUNCATED, NULL) });
  return self->truncated_node;
}

static void
add_traits (WickRecording *self, guint32 node, WickNodeTraits traits)
{
  if (node == WICK_NONE || traits == 0)
    return;
  if (node >= self->node_traits->len)
    g_array_set_size (self->node_traits, node + 1);
  g_array_index (self->node_traits, guint8, node) |= traits;
}

/* A node whose frame is lost is left undefined, and its children become children of
 * `[truncated]`. */
static gboolean
read_nodes (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickWireNode wire = { 0 };

  while (wick_decode_next_node (body, &wire))
    {
      WickNode node = { wick_id_table_find (&stream->nodes, wire.parent),
                        wick_id_table_find (&stream->frames, wire.frame) };

      if (node.parent == WICK_NONE && wire.parent != 0)
        node.parent = get_truncated_node (self);
      if (!wick_id_table_define (&stream->nodes, wire.id,
                                 node.frame != WICK_NONE ? append_row (self->nodes, &node)
                                                         : WICK_NONE))
        return FALSE;
      if (wire.parent == 0 && node.frame != WICK_NONE)
        add_traits (self, self->nodes->len - 1,
                    g_array_index (self->frames, WickNodeFrame, node.frame).traits);
    }
  return !body->failed;
}

static gboolean
read_states (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickWireNodeState wire = { 0 };

  stream->row.has_states = TRUE;
  while (wick_decode_next_state (body, &wire))
    add_traits (self, wick_id_table_find (&stream->nodes, wire.node),
                wire.state == WICK_WIRE_STATE_KERNEL   ? WICK_NODE_IN_KERNEL
                : wire.state == WICK_WIRE_STATE_QUEUED ? WICK_NODE_QUEUED
                                                       : 0);
  return !body->failed;
}

static gboolean
read_status (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickStatusRecord record;

  if (!wick_decode_status (body, &record))
    return FALSE;
  wick_stream_extend_to (stream, record.time_ns);
  stream->row.has_states |= (record.flags & WICK_STATUS_HAS_STATES) != 0;
  self->has_status = TRUE;
  self->has_holds |= (record.flags & WICK_STATUS_HAS_HOLDS) != 0;
  self->has_perf_clock |= (record.flags & WICK_STATUS_PERF_USED) != 0;
  wick_profile_builder_add_status (self->builder,
                                   &(WickRecordingStatus){
                                       .cpu_ns = record.cpu_ns,
                                       .lost_samples = record.lost_samples,
                                       .lost_ns = record.lost_weight * stream->period_ns,
                                       .lost_events = record.lost_events,
                                       .flags = record.flags,
                                   });
  return TRUE;
}

static gboolean
read_end (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickEndRecord record;

  if (!wick_decode_end (body, &record))
    return FALSE;
  wick_stream_extend_to (stream, record.time_ns);
  stream->row.ended = TRUE;
  stream->row.called_exec = record.reason == WICK_END_EXEC;
  stream->row.was_running = record.reason == WICK_END_STOP;
  return TRUE;
}

static gboolean
read_exit (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  WickExitStatus status;

  if (!wick_decode_exit (body, &status))
    return FALSE;
  stream->row.exit_status = status;
  return TRUE;
}

static gboolean
read_lineage (WickRecording *self, WickStream *stream, WickDecoder *body)
{
  return wick_decode_lineage (body, &stream->row.lineage);
}

static gboolean
read_running (WickRecording *self, WickDecoder *body)
{
  WickRunningRecord record;
  WickStream *stream;

  if (!wick_decode_running (body, &record))
    return FALSE;
  stream = g_hash_table_lookup (self->streams, &record.stream);
  if (stream != NULL)
    stream->running_ns = MAX (stream->running_ns, record.time_ns);
  return TRUE;
}

static gboolean
read_record (WickRecording *self, WickStream *stream, const WickChunkId *id, unsigned tag,
             WickDecoder *body)
{
  static gboolean (*const handlers[]) (WickRecording *, WickStream *, WickDecoder *) = {
    [WICK_TAG_PROCESS] = read_process,
    [WICK_TAG_THREAD] = read_thread,
    [WICK_TAG_MODULE] = read_module,
    [WICK_TAG_STRING] = read_string,
    [WICK_TAG_FRAMES] = read_frames,
    [WICK_TAG_NODES] = read_nodes,
    [WICK_TAG_SAMPLES] = wick_stream_read_samples,
    [WICK_TAG_EVENTS] = wick_stream_read_events,
    [WICK_TAG_SPAN_SUMS] = wick_stream_read_span_sums,
    [WICK_TAG_STATUS] = read_status,
    [WICK_TAG_END] = read_end,
    [WICK_TAG_EXIT] = read_exit,
    [WICK_TAG_LINEAGE] = read_lineage,
    [WICK_TAG_PYTHON_FRAME] = wick_stream_read_python_frame,
    [WICK_TAG_NO_PYTHON] = wick_stream_read_no_python,
    [WICK_TAG_HEAP] = wick_stream_read_heap,
    [WICK_TAG_HEAP_EVENTS] = wick_stream_read_heap_events,
    [WICK_TAG_KEPT_BLOCKS] = wick_stream_read_kept_blocks,
    [WICK_TAG_OLDER_BLOCK] = wick_stream_read_older_block,
    [WICK_TAG_TITLE] = read_title,
    [WICK_TAG_STATES] = read_states,
    [WICK_TAG_WAITS] = wick_stream_read_waits,
    [WICK_TAG_HOLDS] = wick_stream_read_holds,
    [WICK_TAG_JIT_CODE] = wick_stream_read_jit_code,
  };

  if (tag >= WICK_TAG_FIRST_SYMBOLS && tag <= WICK_TAG_LAST_SYMBOLS)
    return wick_symbolizer_add_stored (wick_addresses_get_symbolizer (self->addresses), id, tag,
                                       body);
  if (tag == WICK_TAG_RUNNING)
    return read_running (self, body);
  if (tag >= G_N_ELEMENTS (handlers) || handlers[tag] == NULL)
    return TRUE;
  add_process (self, stream);
  return handlers[tag](self, stream, body);
}

static WickStream *
get_stream (WickRecording *self, const WickChunkId *id)
{
  WickStream *stream = g_hash_table_lookup (self->streams, &id->stream);

  if (stream != NULL)
    return stream;
  stream = g_new0 (WickStream, 1);
  stream->id = stream->row.lineage = id->stream;
  stream->process = WICK_NONE;
  stream->period_ns = self->period_ns;
  stream->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  stream->spans = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_hash_table_insert (self->streams, &stream->id, stream);
  return stream;
}

WickChunkResult
wick_recording_add_chunk (WickRecording *self, WickCursor *cursor)
{
  const WickChunk *chunk = &cursor->chunk;
  WickStream *stream = get_stream (self, &chunk->id);
  WickChunkOrder order = wick_stream_position_advance (&stream->position, &chunk->id);
  WickChunkResult result = order.follows_gap ? WICK_CHUNK_AFTER_GAP : WICK_CHUNK_READ;

  if (order.starts_generation)
    forget_ids (stream);
  while (!order.is_repeated && wick_cursor_next_in_chunk (cursor))
    if (!read_record (self, stream, &chunk->id, cursor->tag, &cursor->body))
      result = WICK_CHUNK_DAMAGED;
  return chunk->records.failed ? WICK_CHUNK_DAMAGED : result;
}

static void
finish_process (WickRecording *self, WickStream *stream)
{
  WickStreamThread *thread;
  GHashTableIter iter;

  if (stream->row.name == NULL)
    wick_profile_builder_set_clock (self->builder, WICK_CLOCK_CPU, stream->period_ns);
  wick_profile_builder_add_time_range (self->builder, G_MAXINT64, stream->row.end_ns, 0);
  /* A program that exits without libc, as Go's do, has no END record. */
  stream->row.ended |= stream->row.exit_status.kind == WICK_EXIT_STATUS_CODE;
  /* In a merged file, later records of the process make the RUNNING record out of date. */
  if (!stream->row.ended)
    stream->row.was_running = stream->running_ns > (guint64) stream->row.end_ns;
  wick_profile_builder_set_process (self->builder, stream->process, &stream->row);
  wick_stream_close_spans (self, stream);

  g_hash_table_iter_init (&iter, stream->threads);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &thread))
    {
      thread->row.start_ns = MAX (thread->row.start_ns, stream->row.start_ns);
      if (thread->row.end_ns == 0)
        thread->row.end_ns = stream->row.end_ns;
      wick_profile_builder_set_thread (self->builder, thread->index, &thread->row);
    }
}

static guint32
add_unsampled_node (WickRecording *self, const char *name)
{
  return append_row (
      self->nodes,
      &(WickNode){ WICK_NONE, add_special_frame (self, WICK_FUNCTION_UNSAMPLED, name) });
}

gboolean
wick_recording_finish (WickRecording *self, GError **error)
{
  for (guint i = 0; i < self->processes->len; i++)
    finish_process (self, self->processes->pdata[i]);
  if (self->has_status && !self->has_perf_clock)
    wick_profile_builder_add_status (
        self->builder, &(WickRecordingStatus){ .n_timer_stacks = self->n_cpu_stacks });
  if (self->has_holds)
    wick_profile_builder_add_blocking (self->builder, self->holds,
                                       add_unsampled_node (self, WICK_HOLDER_UNKNOWN_NAME),
                                       add_unsampled_node (self, WICK_HOLDER_NOT_SAMPLED_NAME));
  for (guint i = 0; i < self->processes->len; i++)
    wick_stream_finish_heap (self, self->processes->pdata[i]);
  wick_recording_name_jit_frames (self);
  if (!wick_addresses_resolve (self->addresses, WICK_CHUNKS_PROGRESS, 1, error))
    return FALSE;
  wick_recording_hide_interpreter_calls (self);
  wick_recording_hide_operator_new (self);
  wick_defer_nodes (self->nodes, self->frames, self->addresses, self->builder);
  return TRUE;
}
