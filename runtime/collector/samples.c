#include "collector/samples.h"

#include "collector/recording.h"
#include "collector/threads.h"

/* The copy, with room for the most frames and labels beside it. */
#define MAX_SAMPLE_BYTES (WICK_MAX_COPY_BYTES + 512 * 1024)

static uintptr_t pcs[WICK_MAX_FRAMES];
static uintptr_t cfas[WICK_MAX_FRAMES];
static WickStackLabel labels[WICK_MAX_LABELS];

/* The blocks that were given back last are taken first, so they make up most of the next queue.
 * Following that queue would fetch them from the other cores one by one. */
static struct
{
  const WickBlock *blocks[128];
  size_t count;
} released;

WickWalk
wick_samples_new_walk (WickRegisters registers)
{
  return (WickWalk){ .registers = registers, .pcs = pcs, .cfas = cfas };
}

static const uint64_t *
join_parts (const WickBlock *block)
{
  static uint64_t whole[MAX_SAMPLE_BYTES / sizeof (uint64_t)];
  uint64_t *end = whole;

  if (block->next_part == NULL)
    return block->words;
  for (; block != NULL; block = block->next_part)
    end = mempcpy (end, block->words, sizeof block->words);
  return whole;
}

static const void *
take (const uint64_t **at, size_t size)
{
  const void *start = *at;

  *at += WICK_WORDS_FOR (size);
  return start;
}

static void
finish_stack (WickStack *stack, const WickSample *sample, const uint64_t *at)
{
  const WickUnfinished *rest = take (&at, sizeof *rest);
  WickWalk walk = wick_samples_new_walk (rest->registers);
  WickStackSource source = {
    .view = { rest->copy_start, rest->copy_start + sample->n_copied_bytes,
              (uintptr_t) at - rest->copy_start },
    .leaf_registers = rest->has_all_registers ? rest->all_registers : NULL,
  };
  WickThread *thread = sample->thread;

  walk.n_frames = stack->n_frames;
  walk.followed_fp = rest->followed_fp;
  memcpy (pcs, stack->pcs, stack->n_frames * sizeof *pcs);
  if (stack->n_labels > 0)
    memcpy (cfas, stack->cfas, stack->n_frames * sizeof *cfas);
  stack->is_complete = wick_unwind (&walk, &source);
  stack->n_frames = walk.n_frames;
  stack->pcs = pcs;
  stack->cfas = cfas;

  if (!rest->is_foreign_stack)
    return;
  wick_threads_seek_stack (thread);
  if (source.was_too_short && sample->n_copied_bytes >= thread->foreign_copy_bytes
      && walk.unreadable - rest->copy_start < WICK_MAX_FOREIGN_COPY_BYTES)
    thread->foreign_copy_bytes =
        WICK_MIN (thread->foreign_copy_bytes * 2, WICK_MAX_FOREIGN_COPY_BYTES);
}

static void
add_kept_frames (WickStack *stack, const WickSample *sample)
{
  WickThreadMemory *memory = sample->thread->memory;
  size_t size = sample->n_frames * sizeof *pcs;

  stack->n_frames += sample->n_kept_frames;
  stack->pcs = memcpy (memory->collected_pcs + WICK_MAX_FRAMES - stack->n_frames, stack->pcs, size);
  stack->cfas =
      memcpy (memory->collected_cfas + WICK_MAX_FRAMES - stack->n_frames, stack->cfas, size);
}

static void
add_sample (const uint64_t *at)
{
  const WickSample *sample = take (&at, sizeof *sample);
  WickStack stack = { .sp = sample->sp,
                      .n_frames = sample->n_frames,
                      .is_complete = sample->is_complete,
                      .labels = labels,
                      .n_labels = sample->n_labels };
  WickBytes name = { NULL, sample->n_name_bytes }, text = { NULL, sample->n_text_bytes };
  uint32_t node;

  stack.pcs = take (&at, stack.n_frames * sizeof *pcs);
  if (sample->is_trail || stack.n_labels > 0)
    stack.cfas = take (&at, stack.n_frames * sizeof *cfas);
  if (sample->is_trail)
    add_kept_frames (&stack, sample);
  if (!wick_recording.is_active || sample->time_ns < wick_recording.start_ns)
    return;
  for (uint32_t i = 0; i < stack.n_labels; i++)
    {
      labels[i].place = *(const WickCapturedLabel *) take (&at, sizeof labels[i].place);
      labels[i].text = take (&at, labels[i].place.n_text_bytes);
    }
  name.data = take (&at, name.size);
  text.data = take (&at, text.size);
  if (!stack.is_complete)
    finish_stack (&stack, sample, at);

  wick_recording_prepare ();
  node = wick_stacks_intern (&stack);
  if (sample->weight == 0)
    {
      WickWireEvent event = { WICK_EVENT_INSTANT, .time_ns = sample->time_ns,
                              .name = wick_stacks_intern_string (name), .text = text,
                              .node = node };

      wick_recording_add_event (sample->thread, &event);
      return;
    }
  wick_recording_add_sample (sample->thread, node, sample->weight, sample->time_ns, false);
  sample->thread->cpu_node = node;
  sample->thread->cpu_generation = wick_generation;
}

WickBlock *
wick_samples_collect (void)
{
  for (size_t i = 0; i < WICK_MIN (released.count, WICK_COUNT (released.blocks)); i++)
    __builtin_prefetch (released.blocks[i]);
  released.count = 0;
  return wick_pool_collect (&wick_sample_pool);
}

void
wick_samples_drain (WickBlock *queue)
{
  while (queue != NULL)
    {
      WickBlock *block = queue;

      queue = block->next_queued;
      for (size_t offset = 0; queue != NULL && offset < 192; offset += 64)
        __builtin_prefetch ((const char *) queue + offset);
      add_sample (join_parts (block));
      wick_pool_release (&wick_sample_pool, block);
      released.blocks[released.count++ % WICK_COUNT (released.blocks)] = block;
    }
}
