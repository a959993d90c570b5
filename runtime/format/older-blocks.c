/* Ids last only for a generation, so stacks are held as rows that count their references. The
 * tables of ids hold one reference, and each block holds one. When a generation ends, only the rows
 * that a block needs are left. */
#include "format/older-blocks.h"

#include "format/cursor.h"
#include "format/python-records.h"
#include "format/stream-writer.h"

typedef struct
{
  WickWireFrame wire;
  GBytes *module; /* the body of its MODULE record; this and the next two may be NULL */
  GBytes *text;
  GBytes *python_file;
  WickPythonFrameRecord python;
} Frame;

typedef struct Node
{
  struct Node *parent;
  Frame *frame;
} Node;

typedef struct
{
  GBytes *record; /* the body of its latest THREAD record */
  guint n_blocks;
} Thread;

typedef struct
{
  WickWireHeapEvent event;
  Node *node; /* these two are NULL if the free has come first */
  Thread *thread;
} Block;

struct WickOlderBlocks
{
  uint64_t stream;
  WickStreamPosition position;
  WickHeapRecord heap;
  GHashTable *modules, *strings, *python_frames, *frames, *nodes; /* by id */
  GHashTable *threads;                                            /* by serial */
  GTree *blocks;                                                  /* by serial */
};

#define ID(number) GUINT_TO_POINTER (number)

static void
clear_frame (gpointer data)
{
  Frame *frame = data;

  g_clear_pointer (&frame->module, g_bytes_unref);
  g_clear_pointer (&frame->text, g_bytes_unref);
  g_clear_pointer (&frame->python_file, g_bytes_unref);
}

static void
release_frame (gpointer frame)
{
  g_rc_box_release_full (frame, clear_frame);
}

static void release_node (gpointer node);

static void
clear_node (gpointer data)
{
  Node *node = data;

  g_clear_pointer (&node->parent, release_node);
  release_frame (node->frame);
}

static void
release_node (gpointer node)
{
  g_rc_box_release_full (node, clear_node);
}

static void
free_thread (gpointer thread)
{
  g_clear_pointer (&((Thread *) thread)->record, g_bytes_unref);
  g_free (thread);
}

static void
free_block (gpointer data)
{
  Block *block = data;

  if (block->node != NULL)
    {
      release_node (block->node);
      block->thread->n_blocks--;
    }
  g_free (block);
}

static int
compare_serials (gconstpointer a, gconstpointer b, gpointer data)
{
  return (*(const uint64_t *) a > *(const uint64_t *) b)
         - (*(const uint64_t *) a < *(const uint64_t *) b);
}

WickOlderBlocks *
wick_older_blocks_new (void)
{
  WickOlderBlocks *self = g_new0 (WickOlderBlocks, 1);

  self->modules = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_bytes_unref);
  self->strings = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_bytes_unref);
  self->python_frames = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->frames = g_hash_table_new_full (NULL, NULL, NULL, release_frame);
  self->nodes = g_hash_table_new_full (NULL, NULL, NULL, release_node);
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, free_thread);
  self->blocks = g_tree_new_full (compare_serials, NULL, NULL, free_block);
  return self;
}

void
wick_older_blocks_free (WickOlderBlocks *self)
{
  g_tree_unref (self->blocks);
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->nodes);
  g_hash_table_unref (self->frames);
  g_hash_table_unref (self->python_frames);
  g_hash_table_unref (self->strings);
  g_hash_table_unref (self->modules);
  g_free (self);
}

static gboolean
has_no_blocks (gpointer serial, gpointer thread, gpointer data)
{
  return ((const Thread *) thread)->n_blocks == 0;
}

static void
forget_ids (WickOlderBlocks *self)
{
  g_hash_table_remove_all (self->modules);
  g_hash_table_remove_all (self->strings);
  g_hash_table_remove_all (self->python_frames);
  g_hash_table_remove_all (self->frames);
  g_hash_table_remove_all (self->nodes);
  g_hash_table_foreach_remove (self->threads, has_no_blocks, NULL);
}

static GBytes *
find_bytes (GHashTable *table, uint32_t id)
{
  GBytes *bytes = g_hash_table_lookup (table, ID (id));

  return bytes != NULL ? g_bytes_ref (bytes) : NULL;
}

static void
add_frame (WickOlderBlocks *self, const WickWireFrame *wire)
{
  const WickPythonFrameRecord *python = g_hash_table_lookup (self->python_frames, ID (wire->id));
  Frame *frame = g_rc_box_new0 (Frame);

  frame->wire = *wire;
  frame->module = find_bytes (self->modules, wire->module);
  if (wire->kind == WICK_WIRE_FRAME_LABEL)
    frame->text = find_bytes (self->strings, wire->text);
  if (python != NULL)
    {
      frame->python = *python;
      frame->python_file = find_bytes (self->strings, python->file);
    }
  /* Other generated code may have this address by now, and would lend the frame its name. */
  if (wire->kind == WICK_WIRE_FRAME_CODE && frame->module == NULL)
    frame->wire = (WickWireFrame){ .kind = WICK_WIRE_FRAME_TRUNCATED };
  g_hash_table_insert (self->frames, ID (wire->id), frame);
}

static void
add_node (WickOlderBlocks *self, const WickWireNode *wire)
{
  Frame *frame = g_hash_table_lookup (self->frames, ID (wire->frame));
  Node *parent = g_hash_table_lookup (self->nodes, ID (wire->parent)), *node;

  if (frame == NULL || (parent == NULL && wire->parent != 0))
    return;
  node = g_rc_box_new0 (Node);
  node->frame = g_rc_box_acquire (frame);
  if (parent != NULL && frame->wire.kind != WICK_WIRE_FRAME_TRUNCATED)
    node->parent = g_rc_box_acquire (parent);
  g_hash_table_insert (self->nodes, ID (wire->id), node);
}

static void
set_thread (WickOlderBlocks *self, uint32_t serial, GBytes *record)
{
  Thread *thread = g_hash_table_lookup (self->threads, ID (serial));

  if (thread == NULL)
    g_hash_table_insert (self->threads, ID (serial), thread = g_new0 (Thread, 1));
  g_clear_pointer (&thread->record, g_bytes_unref);
  thread->record = record;
}

/* The two events of a block cancel each other, in whichever order they come. A free whose
 * allocation never comes is of a block that was inherited by fork, so those are few. */
static void
add_event (WickOlderBlocks *self, const WickWireHeapEvent *event)
{
  Thread *thread = g_hash_table_lookup (self->threads, ID (event->thread));
  Node *node = g_hash_table_lookup (self->nodes, ID (event->node));
  Block *block;

  if (g_tree_remove (self->blocks, &event->serial))
    return;
  if (!event->is_free && (node == NULL || thread == NULL))
    {
      self->heap.n_lost++;
      return;
    }
  block = g_new0 (Block, 1);
  block->event = *event;
  if (!event->is_free)
    {
      block->node = g_rc_box_acquire (node);
      block->thread = thread;
      thread->n_blocks++;
    }
  g_tree_insert (self->blocks, &block->event.serial, block);
}

static void
read_record (WickOlderBlocks *self, unsigned tag, WickDecoder *body)
{
  const uint8_t *bytes = body->at;
  size_t size = body->end - body->at;
  WickModuleRecord module;
  WickStringRecord string;
  WickPythonFrameRecord python;
  WickThreadRecord thread;
  WickHeapRecord heap;

  if (tag == WICK_TAG_MODULE && wick_decode_module (body, &module))
    g_hash_table_insert (self->modules, ID (module.id), g_bytes_new (bytes, size));
  else if (tag == WICK_TAG_STRING && wick_decode_string (body, &string))
    g_hash_table_insert (self->strings, ID (string.id),
                         g_bytes_new (string.text.data, string.text.size));
  else if (tag == WICK_TAG_PYTHON_FRAME && wick_decode_python_frame (body, &python))
    g_hash_table_insert (self->python_frames, ID (python.frame),
                         g_memdup2 (&python, sizeof python));
  else if (tag == WICK_TAG_THREAD && wick_decode_thread (body, &thread))
    set_thread (self, thread.serial, g_bytes_new (bytes, size));
  else if (tag == WICK_TAG_HEAP && wick_decode_heap (body, &heap))
    self->heap = (WickHeapRecord){ heap.interval, heap.allocator, self->heap.n_lost + heap.n_lost };
  else if (tag == WICK_TAG_FRAMES)
    for (WickWireFrame wire = { 0 }; wick_decode_next_frame (body, &wire);)
      add_frame (self, &wire);
  else if (tag == WICK_TAG_NODES)
    for (WickWireNode wire = { 0 }; wick_decode_next_node (body, &wire);)
      add_node (self, &wire);
  else if (tag == WICK_TAG_HEAP_EVENTS || tag == WICK_TAG_OLDER_BLOCK)
    for (WickWireHeapEvent wire = { 0 }; wick_decode_next_heap_event (body, &wire);)
      add_event (self, &wire);
}

void
wick_older_blocks_read (WickOlderBlocks *self, WickBytes lines)
{
  g_autoptr (WickCursor) cursor = wick_cursor_new (lines);

  while (wick_cursor_next_chunk (cursor))
    {
      WickChunkOrder order = wick_stream_position_advance (&self->position, &cursor->chunk.id);

      self->stream = cursor->chunk.id.stream;
      if (order.starts_generation)
        forget_ids (self);
      while (!order.is_repeated && wick_cursor_next_in_chunk (cursor))
        read_record (self, cursor->tag, &cursor->body);
    }
}

typedef struct
{
  WickStreamWriter *writer;
  GHashTable *ids; /* of the rows that are written, by their address */
  uint64_t start_ns;
} Output;

static uint32_t
find_id (const Output *output, gconstpointer row)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (output->ids, row));
}

static uint32_t
remember_id (Output *output, gconstpointer row, uint32_t id)
{
  g_hash_table_insert (output->ids, (gpointer) row, ID (id));
  return id;
}

/* This function and the next three return the row's id, which is 0 for NULL. */
static uint32_t
write_string (Output *output, GBytes *string)
{
  WickBytes text = { "", 0 };

  if (string == NULL || find_id (output, string) != 0)
    return find_id (output, string);
  if (g_bytes_get_size (string) > 0)
    text.data = g_bytes_get_data (string, &text.size);
  return remember_id (output, string, wick_stream_writer_add_string (output->writer, text));
}

static uint32_t
write_module (Output *output, GBytes *module)
{
  WickModuleRecord record;
  WickDecoder body = { 0 };

  if (module == NULL || find_id (output, module) != 0)
    return find_id (output, module);
  body.at = g_bytes_get_data (module, NULL);
  body.end = body.at + g_bytes_get_size (module);
  wick_decode_module (&body, &record);
  return remember_id (output, module, wick_stream_writer_add_module (output->writer, &record));
}

static uint32_t
write_frame (Output *output, const Frame *frame)
{
  WickPythonFrameRecord python = frame->python;
  WickWireFrame wire = frame->wire;

  if (find_id (output, frame) != 0)
    return find_id (output, frame);
  wire.module = write_module (output, frame->module);
  wire.text = write_string (output, frame->text);
  python.file = write_string (output, frame->python_file);
  python.frame = output->writer->n_frames + 1;
  if (python.file != 0)
    wick_write_python_frame (&output->writer->chunks, &python);
  return remember_id (output, frame, wick_stream_writer_add_frame (output->writer, &wire));
}

static uint32_t
write_stack (Output *output, const Node *node)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();
  uint32_t id;

  for (; node != NULL && find_id (output, node) == 0; node = node->parent)
    g_ptr_array_add (path, (gpointer) node);
  id = find_id (output, node);
  for (guint i = path->len; i-- > 0;)
    {
      node = path->pdata[i];
      id = remember_id (
          output, node,
          wick_stream_writer_add_node (output->writer, id, write_frame (output, node->frame)));
    }
  return id;
}

static gboolean
define_block (gpointer serial, gpointer row, gpointer data)
{
  const Block *block = row;
  Output *output = data;

  write_stack (output, block->node);
  if (block->thread != NULL && g_hash_table_add (output->ids, block->thread))
    wick_chunk_writer_add (&output->writer->chunks, WICK_TAG_THREAD,
                           g_bytes_get_data (block->thread->record, NULL),
                           g_bytes_get_size (block->thread->record));
  return FALSE;
}

static gboolean
write_block (gpointer serial, gpointer row, gpointer data)
{
  const Block *block = row;
  Output *output = data;
  WickWireHeapEvent event = block->event;

  event.node = find_id (output, block->node);
  event.time_ns = output->start_ns;
  if (!event.is_free)
    wick_stream_writer_add_older_block (output->writer, &event);
  return FALSE;
}

void
wick_older_blocks_write (const WickOlderBlocks *self, const WickProcessRecord *process,
                         WickLineSink sink, void *sink_data)
{
  Output output = { .start_ns = MAX (process->start_ns, process->generation_start_ns) };
  WickStreamWriter *writer;

  if (g_tree_nnodes (self->blocks) == 0 && self->heap.n_lost == 0)
    return;
  output.writer = writer = g_new (WickStreamWriter, 1);
  output.ids = g_hash_table_new (NULL, NULL);
  wick_stream_writer_init (writer, self->stream, sink, sink_data);
  writer->chunks.id.generation = self->position.generation - 1;
  wick_stream_writer_begin (writer, process);
  wick_stream_writer_add_heap (writer, &self->heap);
  g_tree_foreach (self->blocks, define_block, &output);
  wick_stream_writer_flush (writer);
  g_tree_foreach (self->blocks, write_block, &output);
  wick_stream_writer_flush (writer);
  g_hash_table_unref (output.ids);
  g_free (writer);
}
