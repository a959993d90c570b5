/* A free can come before its allocation in the file, so the two are matched by their serial once
 * all is read. A free that matches nothing is of a block that the process inherited by fork. */
#include "core/formats/wick/recording-heap.h"

#include "core/formats/wick/recording-events.h"
#include "core/profile/heap.h"

/* As in `new[] (nothrow)`, which calls `new[]`, which calls `new`. */
#define MAX_NESTED_OPERATORS 3

typedef struct
{
  guint64 serial;
  gint64 time_ns;
} Free;

struct _WickStreamHeap
{
  guint32 interval; /* 0 until a HEAP record is read */
  GArray *blocks;   /* of WickHeapBlock, with a node as the stack */
  GArray *frees;
  GArray *kept_blocks; /* of WickWireKeptBlock */
};

static WickStreamHeap *
get_heap (WickStream *stream)
{
  if (stream->heap == NULL)
    {
      stream->heap = g_new0 (WickStreamHeap, 1);
      stream->heap->blocks = g_array_new (FALSE, FALSE, sizeof (WickHeapBlock));
      stream->heap->frees = g_array_new (FALSE, FALSE, sizeof (Free));
      stream->heap->kept_blocks = g_array_new (FALSE, FALSE, sizeof (WickWireKeptBlock));
    }
  return stream->heap;
}

void
wick_stream_heap_free (WickStreamHeap *heap)
{
  g_array_unref (heap->blocks);
  g_array_unref (heap->frees);
  g_array_unref (heap->kept_blocks);
  g_free (heap);
}

/* Past the limit the record counts as damaged, so the profile says that something is missing. */
static gboolean
append (GArray *table, gconstpointer row)
{
  return table->len < WICK_MAX_SAMPLES && g_array_append_vals (table, row, 1) != NULL;
}

gboolean
wick_stream_read_heap (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  WickHeapRecord record;

  if (!wick_decode_heap (body, &record))
    return FALSE;
  get_heap (stream)->interval = record.interval;
  stream->row.has_allocator = TRUE;
  stream->row.allocator =
      record.allocator < WICK_N_ALLOCATORS ? record.allocator : WICK_ALLOCATOR_BUILT_IN;
  wick_profile_builder_add_status (recording->builder,
                                   &(WickRecordingStatus){ .lost_heap_events = record.n_lost });
  return TRUE;
}

static gboolean
read_events (WickRecording *recording, WickStream *stream, WickDecoder *body,
             WickBlockMeasures measures)
{
  WickStreamHeap *heap = get_heap (stream);
  WickWireHeapEvent wire = { 0 };
  gboolean has_room = TRUE;

  while (has_room && wick_decode_next_heap_event (body, &wire))
    {
      gint64 time_ns = wick_stream_extend_to (stream, wire.time_ns);
      WickHeapBlock block = { wire.serial, wire.size, time_ns, .freed_ns = WICK_NEVER_FREED,
                              .measures = measures };

      if (wire.is_free)
        {
          has_room = append (heap->frees, &(Free){ wire.serial, time_ns });
          continue;
        }
      block.thread = wick_stream_get_thread (recording, stream, wire.thread)->index;
      block.stack = wick_id_table_find (&stream->nodes, wire.node);
      has_room = append (heap->blocks, &block);
    }
  return has_room && !body->failed;
}

gboolean
wick_stream_read_heap_events (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  return read_events (recording, stream, body, WICK_BLOCK_IN_ALLOCATED);
}

gboolean
wick_stream_read_older_block (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  return read_events (recording, stream, body, 0);
}

gboolean
wick_stream_read_kept_blocks (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  WickStreamHeap *heap = get_heap (stream);
  WickWireKeptBlock wire = { 0 };

  stream->row.heap_is_filtered = TRUE;
  while (wick_decode_next_kept_block (body, &wire))
    if (!append (heap->kept_blocks, &wire))
      return FALSE;
  return !body->failed;
}

static int
compare_serials (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const WickHeapBlock *) a)->serial, ((const WickHeapBlock *) b)->serial);
}

static WickHeapBlock *
find_block (GArray *blocks, guint64 serial)
{
  WickHeapBlock key = { .serial = serial };

  return blocks->len > 0 ? bsearch (&key, blocks->data, blocks->len, sizeof key, compare_serials)
                         : NULL;
}

/* Several profiles of one flight recorder can hold the same block. The sort keeps their order, so
 * the earliest copy stays. */
static void
sort_distinct_blocks (GArray *blocks)
{
  WickHeapBlock *rows = (WickHeapBlock *) blocks->data;
  guint n_kept = 0;

  g_array_sort (blocks, compare_serials);
  for (guint i = 0; i < blocks->len; i++)
    if (n_kept == 0 || rows[i].serial != rows[n_kept - 1].serial)
      rows[n_kept++] = rows[i];
  g_array_set_size (blocks, n_kept);
}

static void
match_serials (WickStreamHeap *heap)
{
  WickHeapBlock *block;

  sort_distinct_blocks (heap->blocks);
  for (guint i = 0; i < heap->frees->len; i++)
    {
      const Free *row = &g_array_index (heap->frees, Free, i);

      if ((block = find_block (heap->blocks, row->serial)) != NULL)
        block->freed_ns = MAX (row->time_ns, block->allocated_ns);
    }
  for (guint i = 0; i < heap->kept_blocks->len; i++)
    {
      const WickWireKeptBlock *row = &g_array_index (heap->kept_blocks, WickWireKeptBlock, i);

      if ((block = find_block (heap->blocks, row->serial)) != NULL)
        block->measures |= row->measures & (WICK_BLOCK_IN_PEAK | WICK_BLOCK_IN_LIVE);
    }
}

/* C++'s global `new` calls malloc, in whichever library or program it is. A stack ends at its
 * caller. */
static guint32
skip_operator_new (guint32 node, gpointer data)
{
  const WickRecording *recording = data;
  const WickChains *chains = wick_addresses_get_chains (recording->addresses);
  const GArray *functions = recording->builder->rows->functions;

  for (int i = 0; i < MAX_NESTED_OPERATORS; i++)
    {
      const WickNode *row = &g_array_index (recording->nodes, WickNode, node);
      const WickNodeFrame *frame = &g_array_index (recording->frames, WickNodeFrame, row->frame);
      guint32 function;

      if (!frame->is_code || row->parent == WICK_NONE)
        break;
      function =
          g_array_index (chains->links, WickChainLink, chains->chains[frame->address].first_link)
              .function;
      if (!g_str_has_prefix (g_array_index (functions, WickFunction, function).name,
                             "operator new"))
        break;
      node = row->parent;
    }
  return node;
}

void
wick_recording_hide_operator_new (WickRecording *recording)
{
  if (wick_profile_builder_check (recording->builder, NULL))
    wick_profile_builder_change_stacks_of_blocks (recording->builder, skip_operator_new, recording);
}

void
wick_stream_finish_heap (WickRecording *recording, WickStream *stream)
{
  WickStreamHeap *heap = stream->heap;
  WickAllocator allocator = stream->row.allocator;

  /* A Go program gets the measures only if its C code has allocated something. */
  if (heap == NULL || heap->interval == 0 || !wick_profile_builder_check (recording->builder, NULL)
      || (allocator != WICK_ALLOCATOR_WRAPPED && heap->blocks->len == 0))
    return;
  match_serials (heap);
  wick_profile_builder_add_heap (recording->builder, stream->process, heap->blocks, heap->interval,
                                 stream->row.heap_is_filtered);
  g_clear_pointer (&stream->heap, wick_stream_heap_free);
}
