#include "collector/heap.h"

#include "format/program-file.h"

/* No allocator has more address space to give. */
#define MAX_BLOCK_BYTES (1ull << 48)

static bool
is_valid (const WickClient *client, const WickHeapEvent *event)
{
  return client->stream->heap.interval > 0 && !client->has_ended && event->serial != 0
         && event->size <= MAX_BLOCK_BYTES && event->kind <= WICK_HEAP_FREE;
}

static void
write_event (WickClient *client, WickStreamThread *thread, const WickHeapEvent *event,
             uint32_t node)
{
  WickWireHeapEvent wire = {
    .is_free = event->kind == WICK_HEAP_FREE,
    .serial = event->serial,
    .time_ns = wick_client_check_time (client, event->time_ns),
    .thread = thread != NULL ? wick_stream_announce_thread (client->stream, thread) : 0,
    .node = node,
    .size = event->size,
  };

  wick_stream_writer_add_heap_event (&client->stream->writer, &wire);
}

void
wick_heap_note_static_program (WickClient *client, const WickClient *parent)
{
  WickHeapRecord *heap = &client->stream->heap;

  heap->interval = client->run->options.heap_interval;
  if (heap->interval == 0)
    return;
  if (parent != NULL)
    heap->allocator = parent->stream->heap.allocator;
  else
    heap->allocator = wick_program_file_of_process (client->ids.in_proc).is_go
                          ? WICK_ALLOCATOR_GO
                          : WICK_ALLOCATOR_STATIC;
}

void
wick_heap_remove_runtime_frames (WickClient *client, WickStack *stack)
{
  const WickModule *runtime =
      wick_target_find_module (client->target, client->hello.heap.runtime_pc);
  WickRun *run = client->run;
  uint32_t n_kept = 0;

  if (runtime == NULL)
    return;
  /* The stack's own arrays may be the thread's last stack, which the next sample builds on. */
  for (uint32_t i = 0; i < stack->n_frames; i++)
    if (stack->pcs[i] - runtime->start >= runtime->end - runtime->start)
      {
        run->pcs[n_kept] = stack->pcs[i];
        run->cfas[n_kept++] = stack->cfas != NULL ? stack->cfas[i] : 0;
      }
  stack->pcs = run->pcs;
  stack->cfas = stack->cfas != NULL ? run->cfas : NULL;
  stack->n_frames = n_kept;
}

void
wick_heap_write_allocation (WickClient *client, WickClientThread *thread, uint32_t node,
                            WickBytes text)
{
  WickHeapEvent event;

  if (text.size == sizeof event && is_valid (client, memcpy (&event, text.data, sizeof event)))
    write_event (client, &thread->record, &event, node);
}

void
wick_heap_read_event (WickClient *client, WickClientThread *thread, const WickBlock *block)
{
  WickHeapEvent event;

  if (!is_valid (client, memcpy (&event, block->words, sizeof event)))
    return;
  wick_stream_prepare (client->stream);
  if (event.kind == WICK_HEAP_FREE)
    write_event (client, NULL, &event, 0);
  else
    write_event (
        client, thread != NULL ? &thread->record : wick_client_get_other_threads (client), &event,
        wick_stacks_intern_none (&client->stream->stacks, event.kind == WICK_HEAP_EARLY_ALLOCATION
                                                              ? WICK_NO_STACK_START_UP
                                                              : WICK_NO_STACK_UNSEEN));
}
