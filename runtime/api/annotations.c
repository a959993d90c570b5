/* The runtime's half of <wick.h>. */
#include "api/environment.h"
#include "api/own-thread.h"
#include "format/records.h"
#include "signal/capture.h"
#include "signal/pool.h"
#include "signal/threads.h"

#define SPANS_PER_THREAD 256
/* When the collector falls behind, a thread waits this long for a block before it drops events.
 * After a wait has failed, no thread waits again until a block has been free. */
#define BLOCK_TIMEOUT_NS (200 * WICK_MILLISECOND)

static _Atomic uint64_t n_span_ranges;
static _Atomic bool last_wait_failed;

static bool
is_recording (void)
{
  return atomic_load_explicit (&wick_process.is_recording, memory_order_relaxed);
}

static WickLabelStack_ *
make_labels (void)
{
  if (!wick_local.has_ended)
    {
      wick_own_thread_hook_exit ();
      if (is_recording ())
        wick_own_thread_attach ();
      wick_local.labels = wick_map_pages (sizeof (WickLabelStack_));
    }
  return wick_local.labels;
}

/* Events get at most half of the pool, so that a flood of them costs no samples. */
static WickBlock *
take_event_block (void)
{
  WickBlock *block = NULL;

  if (wick_process.channel->n_event_blocks < wick_process.n_blocks / 2)
    block = wick_pool_take ();
  if (block != NULL)
    wick_process.channel->n_event_blocks++;
  else
    wick_wake_collector ();
  return block;
}

static WickBlock *
wait_for_block (void)
{
  WickBlock *block = take_event_block ();

  if (block == NULL && !last_wait_failed)
    for (uint64_t end_ns = wick_now () + BLOCK_TIMEOUT_NS;
         block == NULL && is_recording () && wick_collector_is_alive (wick_process.wake_page)
         && wick_now () < end_ns;)
      {
        wick_sleep (100000);
        block = take_event_block ();
      }
  if (last_wait_failed != (block == NULL))
    last_wait_failed = block == NULL;
  return block;
}

__attribute__ ((noinline)) static WickBlock *
next_block (WickThread *thread)
{
  WickBlock *slot = thread->slot, *block;

  block = thread->events = slot != NULL ? wait_for_block () : NULL;
  if (block != NULL)
    {
      atomic_store_explicit (&block->n_bytes, 0, memory_order_relaxed);
      wick_pool_queue (block, WICK_BLOCK_EVENTS, slot);
    }
  return block;
}

__attribute__ ((noinline)) static void
count_lost_event (void)
{
  /* The lock keeps the channel mapped. */
  wick_lock (&wick_process.threads_lock);
  if (wick_process.is_recording)
    wick_process.channel->lost_events++;
  wick_unlock (&wick_process.threads_lock);
}

/* Returns the calling thread, which may then use the channel until it calls `end_writing`. Returns
 * NULL if the thread may not write now. */
static inline WickThread *
begin_writing (void)
{
  WickThread *thread = wick_local.thread != NULL ? wick_local.thread : wick_own_thread_attach ();

  /* The flag is already set if a signal handler has interrupted this thread while it wrote an
   * event. */
  if (thread == NULL || atomic_exchange (&thread->is_writing_event, true))
    return NULL;
  if (wick_process.is_recording)
    return thread;
  thread->is_writing_event = false;
  return NULL;
}

static inline void
end_writing (WickThread *thread)
{
  atomic_store_explicit (&thread->is_writing_event, false, memory_order_release);
}

static inline __attribute__ ((always_inline)) void
add_event (WickEventHeader event, const char *name, const char *text)
{
  WickThread *thread = begin_writing ();
  WickBlock *block;
  size_t size, at = 0;

  if (thread == NULL)
    {
      count_lost_event ();
      return;
    }
  event.time_ns = wick_now ();
  event.n_name_bytes = wick_text_size (name, WICK_MAX_NAME_BYTES);
  event.n_text_bytes = wick_text_size (text, WICK_MAX_TEXT_BYTES);
  size =
      sizeof event + WICK_WORDS_FOR (event.n_name_bytes + event.n_text_bytes) * sizeof (uint64_t);
  block = thread->events;
  if (block == NULL
      || (at = atomic_load_explicit (&block->n_bytes, memory_order_relaxed)) + size
             > sizeof block->words)
    {
      block = next_block (thread);
      at = 0;
    }

  if (block != NULL)
    {
      char *start = (char *) block->words + at;

      wick_arch_prefetch_for_writing (start + 192);
      memcpy (start, &event, sizeof event);
      if (name != NULL)
        memcpy (start + sizeof event, name, event.n_name_bytes);
      if (text != NULL)
        memcpy (start + sizeof event + event.n_name_bytes, text, event.n_text_bytes);
      atomic_store_explicit (&block->n_bytes, at + size, memory_order_release);
    }
  else
    wick_process.channel->lost_events++;
  end_writing (thread);
}

static void
marker (const char *name, const char *text)
{
  if (is_recording ())
    add_event ((WickEventHeader){ .kind = WICK_EVENT_INSTANT }, name, text);
}

static void
marker_with_stack (const char *name, const char *text)
{
  WickRegisters caller = wick_caller_registers ((uintptr_t) __builtin_return_address (0),
                                                (uintptr_t) __builtin_dwarf_cfa (),
                                                *(uintptr_t *) __builtin_frame_address (0));
  WickThread *thread = is_recording () ? begin_writing () : NULL;
  bool is_taken = false;

  /* A tick would use the same scratch arrays, so signals must be blocked. */
  if (thread != NULL && thread->slot != NULL
      && wick_syscall_is_allowed (SYS_rt_sigprocmask, SIG_BLOCK))
    {
      WickSignalMask mask = wick_block_signals ();

      is_taken = wick_capture_marker (thread, caller, name, text);
      wick_change_mask (SIG_SETMASK, mask);
    }
  if (thread != NULL)
    end_writing (thread);
  if (!is_taken)
    marker (name, text);
}

static WickSpan
span_begin (const char *name, const char *text)
{
  WickSpan span;

  if (!is_recording ())
    return 0;
  if (wick_local.next_span % SPANS_PER_THREAD == 0)
    wick_local.next_span = n_span_ranges++ * SPANS_PER_THREAD + 1;
  span = wick_local.next_span++;
  add_event ((WickEventHeader){ .kind = WICK_EVENT_SPAN_BEGIN, .span = span }, name, text);
  return span;
}

static void
span_end (WickSpan span)
{
  if (span != 0 && is_recording ())
    add_event ((WickEventHeader){ .kind = WICK_EVENT_SPAN_END, .span = span }, NULL, NULL);
}

static void
counter (const char *name, double value)
{
  if (is_recording ())
    add_event ((WickEventHeader){ .kind = WICK_EVENT_COUNTER, .value = value }, name, NULL);
}

static void
change_thread (const char *name, bool is_opted_out)
{
  WickThread *thread = wick_own_thread_attach ();
  size_t size = wick_text_size (name, WICK_THREAD_NAME_BYTES - 1);

  if (thread == NULL)
    return;
  wick_lock (&wick_process.threads_lock);
  if (name != NULL)
    {
      memcpy (thread->own_name, name, size);
      thread->own_name[size] = '\0';
    }
  thread->is_opted_out = is_opted_out;
  wick_threads_publish (thread);
  wick_unlock (&wick_process.threads_lock);
}

static void
thread_register (const char *name)
{
  wick_ensure_init ();
  change_thread (name, false);
}

static void
thread_unregister (void)
{
  wick_ensure_init ();
  change_thread (NULL, true);
}

/* A program may call this before the runtime's constructor has run. */
WICK_EXPORT const WickRuntime_ *
wick_runtime_v1 (void)
{
  static WickRuntime_ runtime = {
    0,        make_labels, marker,          marker_with_stack, span_begin,
    span_end, counter,     thread_register, thread_unregister
  };

  runtime.labels_offset = wick_get_labels_offset ();
  return &runtime;
}
