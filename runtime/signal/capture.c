/* The handler cannot read unwind tables, so it walks the stack only as far as the rule cache has
 * rules. It writes those frames, the thread's labels and its Python frames into a chain of blocks.
 * If the walk did not reach the root, it appends the registers and a copy of the remaining stack,
 * on which the collector finishes the walk and learns the missing rules. channel/messages.h has the
 * layout. */
#include "signal/capture.h"

#include "signal/held-locks.h"
#include "signal/pool.h"
#include "signal/python-capture.h"

#define WORD sizeof (uint64_t)
/* A copy of up to SMALL_COPY_BYTES is always allowed. Larger copies are limited to an average of
 * one byte per COPY_INTERVAL_NS_PER_BYTE, in bursts of up to MAX_BURST_BYTES, so that they take no
 * more than a twentieth of a thread's time. */
#define SMALL_COPY_BYTES (64 * 1024)
#define COPY_INTERVAL_NS_PER_BYTE 4
#define MAX_BURST_BYTES (6 * 1024 * 1024)
/* The frames already walked are copied too if together they are smaller than this, because
 * libunwind may need the registers that they saved. */
#define RECOPY_BYTES (16 * 1024)
/* How much to copy of a stack whose extent is unknown, until the collector asks for more. */
#define FIRST_FOREIGN_COPY_BYTES (16 * 1024)
/* How much of a goroutine's stack to copy below its frame pointer. See unwind/go-frames.c. */
#define GOROUTINE_FRAME_BYTES 4096
/* Allocations wake the collector once in this time on average, and this often in a row. */
#define WAKE_INTERVAL_NS 5000000
#define MAX_WAKES_IN_BURST 64

typedef struct
{
  WickBlock *first;
  WickBlock *last; /* NULL once the pool has run out */
  size_t n_used;   /* words in `last` */
  size_t n_full_blocks;
} Chain;

/* Returns how many words fit into the last block, after adding one if it is full. */
WICK_SIGNAL_SAFE static size_t
make_room (Chain *chain)
{
  if (chain->last != NULL && chain->n_used == WICK_BLOCK_WORDS)
    {
      WickBlock *next = wick_pool_take ();

      if (next != NULL)
        atomic_store_explicit (&chain->last->next_part, next->number, memory_order_relaxed);
      chain->last = next;
      chain->n_used = 0;
      chain->n_full_blocks++;
    }
  return chain->last != NULL ? WICK_BLOCK_WORDS - chain->n_used : 0;
}

WICK_SIGNAL_SAFE static void
append (Chain *chain, const void *data, size_t size, bool is_stack)
{
  for (size_t room; size > 0 && (room = make_room (chain)) > 0;)
    {
      size_t part = WICK_MIN (size, room * WORD);

      if (is_stack)
        wick_arch_copy_words (chain->last->words + chain->n_used, data, part / WORD);
      else
        memcpy (chain->last->words + chain->n_used, data, part);
      chain->n_used += WICK_WORDS_FOR (part);
      data = (const char *) data + part;
      size -= part;
    }
}

/* Appends a word that the caller writes later. Returns NULL if the pool has run out. */
WICK_SIGNAL_SAFE static uint64_t *
reserve_word (Chain *chain)
{
  return make_room (chain) > 0 ? &chain->last->words[chain->n_used++] : NULL;
}

/* Copies a stack of unknown extent with process_vm_readv, which stops at unmapped memory and does
 * not fault. If `start` is unmapped, it is changed to `sp`. Returns the number of bytes copied. */
WICK_SIGNAL_SAFE static size_t
append_foreign_stack (Chain *chain, WickThread *thread, uint64_t *start, uintptr_t sp)
{
  struct iovec *parts = thread->copy_parts;
  struct iovec stack = { (void *) *start, 0 };
  size_t asked = wick_thread_get_slot (thread)->foreign_copy_bytes;
  size_t wanted = WICK_MIN (WICK_MAX (asked, FIRST_FOREIGN_COPY_BYTES), WICK_MAX_COPY_BYTES);
  size_t n_parts = 0;
  long n_copied;

  for (size_t room; stack.iov_len < wanted && (room = make_room (chain)) > 0;)
    {
      parts[n_parts++] = (struct iovec){ chain->last->words + chain->n_used, room * WORD };
      stack.iov_len += room * WORD;
      chain->n_used += room;
    }
  n_copied = wick_syscall (SYS_process_vm_readv, thread->tid, parts, n_parts, &stack, 1, 0);
  if (n_copied < 0)
    {
      *start = sp;
      stack.iov_base = (void *) sp;
      n_copied = wick_syscall (SYS_process_vm_readv, thread->tid, parts, n_parts, &stack, 1, 0);
    }
  return n_copied > 0 ? n_copied : 0;
}

WICK_SIGNAL_SAFE static size_t
limit_copy_size (WickThread *thread, size_t wanted, uint64_t now_ns)
{
  uint64_t limited_ns =
      thread->copy_limited_until_ns > now_ns ? thread->copy_limited_until_ns - now_ns : 0;
  size_t burst_bytes = limited_ns / COPY_INTERVAL_NS_PER_BYTE;
  /* While the collector is behind, truncated stacks are better than lost samples. */
  size_t size = WICK_MIN (wanted, (size_t) wick_pool_count_free () * WICK_BLOCK_BYTES / 2);

  if (size <= SMALL_COPY_BYTES)
    return size;
  /* Wake the collector: once it has learned this stack's rules, no more copies are needed. */
  wick_wake_collector ();
  size = WICK_MIN (size, WICK_MAX_COPY_BYTES);
  if (burst_bytes + size > MAX_BURST_BYTES)
    return SMALL_COPY_BYTES;
  thread->copy_limited_until_ns = now_ns + limited_ns + size * COPY_INTERVAL_NS_PER_BYTE;
  return size;
}

/* The collector can read a process's mappings only while it lives, and an allocation is often the
 * last thing that a process does before it is killed for lack of memory. */
WICK_SIGNAL_SAFE static void
hurry_collector (uint64_t now_ns)
{
  static _Atomic uint64_t limited_until_ns;
  uint64_t until_ns = WICK_MAX (limited_until_ns, now_ns) + WAKE_INTERVAL_NS;

  if (until_ns - now_ns > (uint64_t) MAX_WAKES_IN_BURST * WAKE_INTERVAL_NS)
    return;
  limited_until_ns = until_ns;
  wick_wake_collector ();
}

/* The live stack from `sp` up, or an empty view if its extent is unknown. */
WICK_SIGNAL_SAFE static WickStackView
find_stack (const WickThread *thread, const ucontext_t *context, uintptr_t sp)
{
  uintptr_t low = (sp - WICK_RED_ZONE_BYTES) & -WORD;
  const WickThreadSlot *slot = wick_thread_get_slot (thread);
  uintptr_t found_high;

  if (sp < thread->stack_high && low >= thread->stack_low)
    return (WickStackView){ low, thread->stack_high, 0 };
  if (sp < wick_settings.main_stack_high && low >= wick_settings.main_stack_low)
    return (WickStackView){ low, wick_settings.main_stack_high, 0 };
  found_high = slot->stack_high;
  if (sp < found_high && found_high == thread->thread_pointer && low >= slot->stack_low)
    return (WickStackView){ low, found_high, 0 };
  if (context != NULL && low - (uintptr_t) context->uc_stack.ss_sp < context->uc_stack.ss_size)
    return (WickStackView){ low, (uintptr_t) context->uc_stack.ss_sp + context->uc_stack.ss_size,
                            0 };
  return (WickStackView){ 0 };
}

WICK_SIGNAL_SAFE static void
append_labels (Chain *chain, size_t n_labels)
{
  for (size_t i = 0; i < n_labels; i++)
    {
      const WickLabel_ *label = &wick_local.labels->labels[i];
      WickCapturedLabel captured = { (uintptr_t) label->cfa, (uintptr_t) label->return_address,
                                     (uintptr_t) label->pc,
                                     wick_text_size (label->text, WICK_MAX_LABEL_BYTES) };

      append (chain, &captured, sizeof captured, false);
      append (chain, label->text, captured.n_text_bytes, false);
    }
}

WICK_SIGNAL_SAFE static void
append_python (Chain *chain, const WickPythonStack *python)
{
  append (chain, &python->header, sizeof python->header, false);
  append (chain, python->frames, python->header.n_frames * sizeof *python->frames, false);
  append (chain, python->functions, python->header.n_functions * sizeof *python->functions, false);
  append (chain, python->text, python->header.n_text_bytes, false);
}

/* Go's runtime runs its collector, C code and signal handlers on other stacks than the goroutine's,
 * and their frame pointers lead back to it. Returns the first that leaves the view, or 0. */
WICK_SIGNAL_SAFE static uintptr_t
find_goroutine_frame (const WickStackView *view, uintptr_t fp)
{
  if (!atomic_load_explicit (&wick_process.channel->has_go_code, memory_order_relaxed))
    return 0;
  for (uintptr_t inner_fp = 0; wick_stack_view_holds (view, fp, WORD);
       inner_fp = fp, fp = wick_stack_view_word (view, fp))
    if (fp <= inner_fp)
      return 0;
  return fp % WORD == 0 && fp > GOROUTINE_FRAME_BYTES ? fp : 0;
}

WICK_SIGNAL_SAFE static void
append_goroutine_stack (Chain *chain, WickThread *thread, uintptr_t fp)
{
  uint64_t *start = reserve_word (chain), *size = reserve_word (chain);

  if (size == NULL)
    return;
  *start = fp - GOROUTINE_FRAME_BYTES;
  *size = append_foreign_stack (chain, thread, start, fp);
}

WICK_SIGNAL_SAFE __attribute__ ((noinline)) static void
append_unfinished (Chain *chain, WickThread *thread, WickSampleHeader *sample, const WickWalk *walk,
                   WickStackView view, const ucontext_t *context)
{
  WickUnfinishedWalk rest = { .pc = walk->registers.pc,
                              .sp = walk->registers.sp,
                              .fp = walk->registers.fp,
                              .link = walk->registers.link,
                              .is_interrupted = walk->registers.interrupted,
                              .followed_fp = walk->followed_fp,
                              .is_foreign_stack = view.high == 0 };
  uintptr_t sp = walk->registers.sp;
  uint64_t *copy_start;

  if (context != NULL && sp - sample->sp < RECOPY_BYTES)
    {
      rest.has_all_registers = true;
      wick_arch_all_registers (context, rest.all_registers);
      sp = sample->sp;
    }
  /* The thread is in a handler on a signal stack, and the copy will lack the stack that the handler
   * interrupted. Only a walk by rules reaches that stack, so wake the collector to learn them. */
  if (context != NULL && sp - (uintptr_t) context->uc_stack.ss_sp < context->uc_stack.ss_size)
    wick_wake_collector ();
  sp &= -WORD;
  rest.copy_start = sp - WICK_RED_ZONE_BYTES;
  if (!rest.is_foreign_stack)
    {
      uintptr_t goroutine_fp = find_goroutine_frame (&view, walk->registers.fp);

      rest.has_goroutine_stack = goroutine_fp != 0;
      rest.copy_start = WICK_MIN (WICK_MAX (rest.copy_start, view.low), view.high);
      sample->n_copied_bytes =
          limit_copy_size (thread, (view.high - rest.copy_start) & -WORD, sample->time_ns);
      append (chain, &rest, sizeof rest, false);
      append (chain, (const void *) rest.copy_start, sample->n_copied_bytes, true);
      if (rest.has_goroutine_stack)
        append_goroutine_stack (chain, thread, goroutine_fp);
      return;
    }

  /* Where the copy starts is known only after it is made, so that word is written last. */
  append (chain, &rest, offsetof (WickUnfinishedWalk, copy_start), false);
  if ((copy_start = reserve_word (chain)) == NULL)
    return;
  *copy_start = rest.copy_start;
  sample->n_copied_bytes = append_foreign_stack (chain, thread, copy_start, sp);
}

WICK_SIGNAL_SAFE static bool
capture (WickThread *thread, WickSampleHeader sample, WickRegisters registers,
         const ucontext_t *context, const char *name, const char *text)
{
  WickLastStack *last_stack = &thread->last_stack;
  WickWalk walk = { .rules = &wick_process.channel->rules,
                    .registers = registers,
                    .pcs = thread->pcs,
                    .cfas = thread->cfas };
  WickStackView view = find_stack (thread, context, registers.sp);
  Chain chain = { .first = wick_pool_take (), .n_used = sizeof sample / WORD };
  const WickPythonStack *python;
  WickWalkResult result;

  if (chain.first == NULL)
    return false;
  /* The block is in the cache of the collector's CPU. Start fetching it while the walk runs. */
  wick_arch_prefetch_for_writing ((char *) chain.first + 64);
  chain.last = chain.first;

  result = wick_last_stack_walk (last_stack, &walk, &view);
  python = wick_capture_python (thread, &walk, result == WICK_WALK_COMPLETE);
  if (result == WICK_WALK_COMPLETE)
    {
      sample.flags |= WICK_SAMPLE_REUSABLE;
      sample.n_kept_frames = thread->has_queued_last_stack ? last_stack->n_kept_frames : 0;
      walk.n_frames -= sample.n_kept_frames;
      thread->has_queued_last_stack = false;
    }
  /* The walk has left this stack, as it does from a signal handler of the program to the code that
   * the handler interrupted. Continue on the other stack. */
  if (result != WICK_WALK_COMPLETE && !wick_stack_view_holds (&view, walk.registers.sp, 1))
    {
      view = find_stack (thread, context, walk.registers.sp);
      result = wick_walk (&walk, &view);
    }

  sample.time_ns = wick_now ();
  atomic_store_explicit (&thread->last_sample_ns, sample.time_ns, memory_order_relaxed);
  sample.sp = registers.sp;
  sample.n_frames = walk.n_frames;
  sample.flags |= result == WICK_WALK_COMPLETE ? WICK_SAMPLE_COMPLETE : 0;
  sample.flags |= python != NULL ? WICK_SAMPLE_HAS_PYTHON : 0;
  if (wick_local.labels != NULL)
    sample.n_labels = WICK_MIN (wick_local.labels->depth, WICK_MAX_LABELS);

  append (&chain, walk.pcs, walk.n_frames * WORD, false);
  if (sample.flags & (WICK_SAMPLE_REUSABLE | WICK_SAMPLE_HAS_PYTHON) || sample.n_labels > 0)
    append (&chain, walk.cfas, walk.n_frames * WORD, false);
  append_labels (&chain, sample.n_labels);
  if (sample.weight == 0)
    {
      append (&chain, name, sample.n_name_bytes, false);
      append (&chain, text, sample.n_text_bytes, false);
    }
  if (python != NULL)
    append_python (&chain, python);
  if (result != WICK_WALK_COMPLETE)
    {
      if (result == WICK_WALK_TOO_DEEP)
        view.high = view.low;
      append_unfinished (&chain, thread, &sample, &walk, view, context);
    }

  if (chain.last == NULL)
    {
      wick_pool_release (chain.first);
      return false;
    }
  memcpy (chain.first->words, &sample, sizeof sample);
  atomic_store_explicit (&chain.first->n_bytes,
                         (chain.n_full_blocks * WICK_BLOCK_WORDS + chain.n_used) * WORD,
                         memory_order_relaxed);
  if (!atomic_load_explicit (&wick_process.has_queued_samples, memory_order_relaxed))
    wick_process.has_queued_samples = true;
  wick_pool_queue (chain.first, WICK_BLOCK_SAMPLE, thread->slot);
  thread->has_queued_last_stack |= (sample.flags & WICK_SAMPLE_REUSABLE) != 0;
  if (sample.flags & WICK_SAMPLE_ALLOCATION && result == WICK_WALK_NO_RULE)
    hurry_collector (sample.time_ns);
  return true;
}

WICK_SIGNAL_SAFE bool
wick_capture_sample (WickThread *thread, const ucontext_t *context, uint32_t weight,
                     WickSampleFlags flags)
{
  WickSampleHeader sample = { .weight = weight,
                              .flags = flags,
                              .held_locks = wick_find_held_locks (thread) };

  return capture (thread, sample, wick_arch_registers (context), context, NULL, NULL);
}

WICK_SIGNAL_SAFE bool
wick_capture_marker (WickThread *thread, WickRegisters caller, const char *name, const char *text)
{
  return capture (thread,
                  (WickSampleHeader){ .n_name_bytes = wick_text_size (name, WICK_MAX_NAME_BYTES),
                                      .n_text_bytes = wick_text_size (text, WICK_MAX_TEXT_BYTES) },
                  caller, NULL, name, text);
}

WICK_SIGNAL_SAFE bool
wick_capture_allocation (WickThread *thread, WickRegisters caller, const WickHeapEvent *event)
{
  WickSampleHeader sample = { .flags = WICK_SAMPLE_ALLOCATION, .n_text_bytes = sizeof *event };

  return capture (thread, sample, caller, NULL, NULL, (const char *) event);
}
