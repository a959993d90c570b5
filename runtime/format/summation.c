#include "format/summation.h"

#include "format/id-table.h"

/* The address that is written for a stack without any code. 0 would read as the trailer. */
#define NO_CODE_PC 1

typedef struct
{
  uint64_t weight;
  uint64_t pc;     /* 0 unless the node's frame is code */
  uint32_t parent; /* a row, or WICK_NO_ROW */
} Node;

typedef struct
{
  WickIdTable module_rows; /* into `addresses`, which holds the module's bias */
  WickIdTable frame_rows;  /* into `addresses`, which holds the frame's pc or 0 */
  WickIdTable node_rows;   /* into `nodes` */
  GArray *addresses;
  GArray *nodes;
  uint64_t weight_without_node;
} Generation;

typedef struct
{
  uint64_t id;
  WickStreamPosition position;
  Generation *generation; /* NULL between generations */
} Stream;

struct WickSummation
{
  WickRecordTable *table;
  WickAddressSpace *space;
  GHashTable *streams; /* by id */
};

WickSummation *
wick_summation_new (WickRecordTable *table, WickAddressSpace *space)
{
  WickSummation summation = { table, space,
                              g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free) };

  return g_memdup2 (&summation, sizeof summation);
}

static Generation *
get_generation (Stream *stream)
{
  if (stream->generation == NULL)
    {
      stream->generation = g_new0 (Generation, 1);
      stream->generation->addresses = g_array_new (FALSE, FALSE, sizeof (uint64_t));
      stream->generation->nodes = g_array_new (FALSE, FALSE, sizeof (Node));
    }
  return stream->generation;
}

static void
add_record (WickRecordTable *table, const Node *nodes, uint32_t leaf, uint64_t weight)
{
  uint64_t pcs[WICK_RECORD_MAX_FRAMES];
  size_t depth = 0;

  pcs[0] = NO_CODE_PC;
  /* pprof takes every address but the leaf for a return address, and subtracts one from it. */
  for (uint32_t at = leaf; at != WICK_NO_ROW && depth < WICK_RECORD_MAX_FRAMES;
       at = nodes[at].parent)
    if (nodes[at].pc != 0)
      {
        pcs[depth] = nodes[at].pc + (depth > 0);
        depth++;
      }
  wick_record_table_add (table, pcs, MAX (depth, 1), weight);
}

static void
finish_generation (WickSummation *summation, Stream *stream)
{
  g_autofree Generation *generation = g_steal_pointer (&stream->generation);
  const Node *nodes;

  if (generation == NULL)
    return;
  nodes = (const Node *) generation->nodes->data;
  add_record (summation->table, nodes, WICK_NO_ROW, generation->weight_without_node);
  for (uint32_t row = 0; row < generation->nodes->len; row++)
    if (nodes[row].weight > 0)
      add_record (summation->table, nodes, row, nodes[row].weight);

  wick_id_table_clear (&generation->module_rows);
  wick_id_table_clear (&generation->frame_rows);
  wick_id_table_clear (&generation->node_rows);
  g_array_unref (generation->addresses);
  g_array_unref (generation->nodes);
}

static void
define_address (Generation *generation, WickIdTable *rows, uint32_t id, uint64_t address)
{
  if (wick_id_table_define (rows, id, generation->addresses->len))
    g_array_append_val (generation->addresses, address);
}

/* Returns 0 for an id that is not defined. */
static uint64_t
find_address (const Generation *generation, const WickIdTable *rows, uint32_t id)
{
  uint32_t row = wick_id_table_find (rows, id);

  return row != WICK_NO_ROW ? g_array_index (generation->addresses, uint64_t, row) : 0;
}

static void
add_module (WickAddressSpace *space, Generation *generation, WickDecoder *body)
{
  WickModuleRecord module;

  if (wick_decode_module (body, &module))
    define_address (generation, &generation->module_rows, module.id,
                    wick_address_space_place (space, &module));
}

static void
add_frames (Generation *generation, WickDecoder *body)
{
  for (WickWireFrame frame = { 0 }; wick_decode_next_frame (body, &frame);)
    {
      uint64_t bias = find_address (generation, &generation->module_rows, frame.module);

      define_address (generation, &generation->frame_rows, frame.id,
                      frame.kind == WICK_WIRE_FRAME_CODE ? bias + frame.address : 0);
    }
}

static void
add_nodes (Generation *generation, WickDecoder *body)
{
  for (WickWireNode wire = { 0 }; wick_decode_next_node (body, &wire);)
    {
      Node node = { .pc = find_address (generation, &generation->frame_rows, wire.frame),
                    .parent = wick_id_table_find (&generation->node_rows, wire.parent) };

      if (wick_id_table_define (&generation->node_rows, wire.id, generation->nodes->len))
        g_array_append_val (generation->nodes, node);
    }
}

static void
add_samples (Generation *generation, WickDecoder *body)
{
  for (WickWireSample sample = { 0 }; wick_decode_next_sample (body, &sample);)
    {
      uint32_t row = wick_id_table_find (&generation->node_rows, sample.node);

      if (row != WICK_NO_ROW)
        g_array_index (generation->nodes, Node, row).weight += sample.weight;
      else
        generation->weight_without_node += sample.weight;
    }
}

static Stream *
get_stream (WickSummation *summation, uint64_t id)
{
  Stream *stream = g_hash_table_lookup (summation->streams, &id);

  if (stream == NULL)
    {
      stream = g_new0 (Stream, 1);
      stream->id = id;
      g_hash_table_insert (summation->streams, &stream->id, stream);
    }
  return stream;
}

void
wick_summation_add_chunk (WickSummation *summation, WickCursor *cursor)
{
  Stream *stream = get_stream (summation, cursor->chunk.id.stream);
  WickChunkOrder order = wick_stream_position_advance (&stream->position, &cursor->chunk.id);

  if (order.starts_generation)
    finish_generation (summation, stream);
  while (!order.is_repeated && wick_cursor_next_in_chunk (cursor))
    if (cursor->tag == WICK_TAG_MODULE)
      add_module (summation->space, get_generation (stream), &cursor->body);
    else if (cursor->tag == WICK_TAG_FRAMES)
      add_frames (get_generation (stream), &cursor->body);
    else if (cursor->tag == WICK_TAG_NODES)
      add_nodes (get_generation (stream), &cursor->body);
    else if (cursor->tag == WICK_TAG_SAMPLES)
      add_samples (get_generation (stream), &cursor->body);
    else if (cursor->tag == WICK_TAG_END)
      finish_generation (summation, stream);
}

void
wick_summation_finish (WickSummation *summation)
{
  GHashTableIter iter;
  Stream *stream;

  g_hash_table_iter_init (&iter, summation->streams);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &stream))
    finish_generation (summation, stream);
  g_hash_table_unref (summation->streams);
  g_free (summation);
}
