/* The process may have written anything into a sample, so the sample is first copied out of the
 * channel and then parsed with bounds checks. Outer frames that the handler left out are added from
 * the thread's last stack. If the handler could not finish its walk, the unwinder finishes it on
 * the copied stack. channel/messages.h has the layout. */
#include "collector/samples.h"

#include "collector/heap.h"
#include "collector/lock-holders.h"
#include "collector/python.h"
#include "collector/queue.h"
#include "collector/totals.h"

/* Language runtimes put guard pages at the low end of a stack, so the handler never reads that end
 * directly. */
#define STACK_MARGIN_BYTES (32 * 1024)
#define MAX_THREAD_STACK_BYTES (256 * 1024 * 1024)

/* The unread part of the collector's copy of a sample. */
typedef struct
{
  const uint64_t *at;
  size_t n_words;
  bool has_failed;
} Reader;

/* Returns the next `size` bytes. If too few are left, sets `has_failed`, and the result must not be
 * used. */
static const void *
take (Reader *reader, size_t size)
{
  const void *start = reader->at;

  reader->has_failed |= size > reader->n_words * sizeof (uint64_t);
  if (!reader->has_failed)
    {
      reader->at += WICK_WORDS_FOR (size);
      reader->n_words -= WICK_WORDS_FOR (size);
    }
  return start;
}

/* Finds the bounds of a stack that the runtime does not know, and stores them in the slot. glibc
 * puts a thread's control block at the top of its stack, and a guard mapping right below the
 * stack. */
static void
seek_stack (WickClient *client, WickClientThread *thread, WickThreadSlot *slot)
{
  uintptr_t top = slot->thread_pointer;
  const WickMapping *stack, *guard;

  if (thread->sought_stack || top == 0 || thread->ids.own == client->ids.own)
    return;
  thread->sought_stack = true;
  stack = wick_target_find_mapping (client->target, top);
  guard = stack != NULL ? wick_target_find_mapping (client->target, stack->start - 1) : NULL;
  if (guard != NULL && !guard->is_readable && stack->inode == 0
      && top - stack->start > STACK_MARGIN_BYTES && top - stack->start < MAX_THREAD_STACK_BYTES)
    {
      slot->stack_low = stack->start + STACK_MARGIN_BYTES;
      slot->stack_high = top;
    }
}

/* Takes a copy of `size` bytes of the stack at `start`. The view is empty if that is impossible. */
static WickStackView
take_view (Reader *reader, uint64_t start, uint64_t size)
{
  const void *copy = take (reader, size);

  if (start + size < start || start % sizeof (uintptr_t) != 0)
    return (WickStackView){ 0 };
  return (WickStackView){ start, start + size, (uintptr_t) copy - start };
}

/* Returns NULL if the sample is too short. Sets the views of `source`. */
static const WickUnfinishedWalk *
read_unfinished (Reader *reader, const WickSampleHeader *header, WickStackSource *source)
{
  const WickUnfinishedWalk *rest = take (reader, sizeof *rest);
  const uint64_t *start_and_size;

  if (reader->has_failed)
    return NULL;
  source->view = take_view (reader, rest->copy_start, header->n_copied_bytes);
  if (!rest->has_goroutine_stack)
    return rest;
  start_and_size = take (reader, 2 * sizeof *start_and_size);
  if (!reader->has_failed)
    source->other_view = take_view (reader, start_and_size[0], start_and_size[1]);
  return rest;
}

/* Continues the handler's walk on the copied stack. If the copy of a stack of unknown extent was
 * too short, asks the thread to copy more next time. */
static void
finish_stack (WickClient *client, WickClientThread *thread, WickStack *stack,
              const WickUnfinishedWalk *rest, WickStackSource *source)
{
  WickThreadSlot *slot = wick_client_get_slot (client, thread);
  WickRun *run = client->run;
  WickWalk walk = {
    .registers = { rest->pc, rest->sp, rest->fp, rest->link, rest->is_interrupted != 0 },
    .n_frames = stack->n_frames,
    .followed_fp = rest->followed_fp != 0,
    .pcs = run->pcs,
    .cfas = run->cfas,
  };
  WickStackView foreign = rest->is_foreign_stack ? source->view : source->other_view;
  size_t n_foreign_bytes = foreign.high - foreign.low;

  source->leaf_registers = rest->has_all_registers ? rest->all_registers : NULL;
  memcpy (walk.pcs, stack->pcs, stack->n_frames * sizeof *walk.pcs);
  if (stack->cfas != NULL)
    memcpy (walk.cfas, stack->cfas, stack->n_frames * sizeof *walk.cfas);
  stack->is_complete = wick_unwind (&walk, source);
  stack->n_frames = walk.n_frames;
  stack->pcs = walk.pcs;
  stack->cfas = walk.cfas;

  /* A C program may have loaded a library that is written in Go. */
  if (client->target->has_go_code && !client->channel->has_go_code)
    client->channel->has_go_code = true;
  if (rest->is_foreign_stack)
    seek_stack (client, thread, slot);
  if (source->was_too_short && n_foreign_bytes > 0 && n_foreign_bytes >= slot->foreign_copy_bytes
      && walk.unreadable - foreign.low < WICK_MAX_COPY_BYTES)
    slot->foreign_copy_bytes = MIN (n_foreign_bytes * 2, WICK_MAX_COPY_BYTES);
}

/* Completes `stack` with `n_kept_frames` outer frames of the thread's last stack, and keeps the
 * result as the new last stack. Returns false if the counts are impossible. */
static bool
add_kept_frames (WickClientThread *thread, WickStack *stack, uint32_t n_kept_frames)
{
  size_t size = stack->n_frames * sizeof *stack->pcs, first;

  if (n_kept_frames > thread->n_last_frames || stack->n_frames + n_kept_frames > WICK_MAX_FRAMES)
    return false;
  if (thread->last_pcs == NULL)
    {
      thread->last_pcs = g_new (uintptr_t, 2 * WICK_MAX_FRAMES);
      thread->last_cfas = thread->last_pcs + WICK_MAX_FRAMES;
    }
  thread->n_last_frames = stack->n_frames += n_kept_frames;
  first = WICK_MAX_FRAMES - stack->n_frames;
  stack->pcs = memcpy (thread->last_pcs + first, stack->pcs, size);
  stack->cfas = memcpy (thread->last_cfas + first, stack->cfas, size);
  return true;
}

static void
read_labels (Reader *reader, WickStackLabel *labels, uint32_t n_labels)
{
  for (uint32_t i = 0; i < n_labels; i++)
    {
      const WickCapturedLabel *place = take (reader, sizeof *place);

      if (reader->has_failed || place->n_text_bytes > WICK_MAX_LABEL_BYTES)
        {
          reader->has_failed = true;
          return;
        }
      labels[i] = (WickStackLabel){ *place, take (reader, place->n_text_bytes) };
    }
}

static void
read_python (Reader *reader, WickPythonStack *python)
{
  const WickPythonHeader *header = take (reader, sizeof *header);

  reader->has_failed = reader->has_failed || header->n_frames > WICK_MAX_PYTHON_FRAMES
                       || header->n_functions > WICK_MAX_PYTHON_FUNCTIONS;
  if (reader->has_failed)
    return;
  python->header = *header;
  python->frames = take (reader, header->n_frames * sizeof *python->frames);
  python->functions = take (reader, header->n_functions * sizeof *python->functions);
  python->text = take (reader, header->n_text_bytes);
}

/* Returns false if the sample is malformed. */
static bool
read_stack (WickClient *client, WickClientThread *thread, const WickSampleHeader *header,
            Reader *reader, WickStack *stack, WickBytes texts[2], WickPythonStack *python)
{
  bool is_reusable = header->flags & WICK_SAMPLE_REUSABLE;
  bool has_python = header->flags & WICK_SAMPLE_HAS_PYTHON;
  const WickUnfinishedWalk *rest = NULL;
  WickStackSource source = { .target = client->target };

  if (header->n_frames > WICK_MAX_FRAMES || header->n_labels > WICK_MAX_LABELS)
    return false;
  *stack = (WickStack){ .sp = header->sp,
                        .n_frames = header->n_frames,
                        .is_complete = header->flags & WICK_SAMPLE_COMPLETE,
                        .labels = client->run->labels,
                        .n_labels = header->n_labels };
  stack->pcs = take (reader, stack->n_frames * sizeof *stack->pcs);
  if (is_reusable || has_python || stack->n_labels > 0)
    stack->cfas = take (reader, stack->n_frames * sizeof *stack->cfas);
  read_labels (reader, client->run->labels, stack->n_labels);
  texts[0] = (WickBytes){ take (reader, header->n_name_bytes), header->n_name_bytes };
  texts[1] = (WickBytes){ take (reader, header->n_text_bytes), header->n_text_bytes };
  if (has_python)
    read_python (reader, python);
  if (!stack->is_complete)
    rest = read_unfinished (reader, header, &source);
  if (reader->has_failed
      || (is_reusable && !add_kept_frames (thread, stack, header->n_kept_frames)))
    return false;
  if (rest != NULL && !client->has_ended)
    finish_stack (client, thread, stack, rest, &source);
  return true;
}

static void
write_sample (WickClient *client, WickClientThread *thread, const WickSampleHeader *header,
              WickStack *stack, const WickBytes texts[2], const WickPythonStack *python)
{
  WickStream *stream = client->stream;
  uint64_t time_ns = wick_client_check_time (client, header->time_ns);
  uint32_t weight = wick_client_check_weight (client, header->weight), node;

  if (header->flags & WICK_SAMPLE_FIRST_TICK && wick_totals_have_surplus (client))
    {
      thread->dropped_ns += weight * client->run->period_ns;
      return;
    }
  wick_stream_prepare (stream);
  if (header->flags & WICK_SAMPLE_ALLOCATION)
    wick_heap_remove_runtime_frames (client, stack);
  wick_python_add_taken_frames (client, thread, stack, python);
  node = wick_stacks_intern (&stream->stacks, client->target, stack);
  if (header->flags & WICK_SAMPLE_ALLOCATION)
    wick_heap_write_allocation (client, thread, node, texts[1]);
  else if (header->weight == 0)
    wick_stream_add_event (
        stream, &thread->record,
        &(WickWireEvent){ WICK_EVENT_INSTANT, .time_ns = time_ns,
                          .name = wick_stacks_intern_string (&stream->stacks, texts[0]),
                          .text = texts[1], .node = node });
  else if (weight > 0)
    {
      WickWireState state =
          header->flags & WICK_SAMPLE_IN_KERNEL ? WICK_WIRE_STATE_KERNEL : WICK_WIRE_STATE_PLAIN;

      wick_stream_add_sample (stream, &thread->record,
                              wick_stacks_intern_state (&stream->stacks, node, state), weight,
                              time_ns, false);
      wick_lock_holders_add_tick (client, thread, header->held_locks, time_ns);
      wick_lock_holders_add_gil_tick (client, thread, stack, time_ns);
      thread->cpu_node = node;
      thread->cpu_generation = stream->stacks.generation;
    }
}

void
wick_samples_read (WickClient *client, WickClientThread *thread, WickBlockNumber first)
{
  WickRun *run = client->run;
  size_t size = wick_queue_take_sample (client, first, run->sample, sizeof run->sample);
  Reader reader = { run->sample, size / sizeof (uint64_t), false };
  const WickSampleHeader *header = take (&reader, sizeof *header);
  WickPythonStack python = { 0 };
  WickBytes texts[2];
  WickStack stack;

  if (thread != NULL && !reader.has_failed
      && read_stack (client, thread, header, &reader, &stack, texts, &python) && !client->has_ended)
    write_sample (client, thread, header, &stack, texts, &python);
}
