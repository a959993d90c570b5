/* The runtime's half of <wick.h>. */
#include "api/environment.h"
#include "api/event-block.h"
#include "api/own-thread.h"
#include "format/records.h"
#include "signal/capture.h"
#include "signal/threads.h"

#define SPANS_PER_THREAD 256

static _Atomic uint64_t n_span_ranges;

static WickLabelStack_ *
make_labels (void)
{
  if (!wick_local.has_ended)
    {
      wick_own_thread_hook_exit ();
      if (wick_is_recording ())
        wick_own_thread_attach ();
      wick_local.labels = wick_map_pages (sizeof (WickLabelStack_));
    }
  return wick_local.labels;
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

/* Returns the calling thread, or NULL if it may not write now. */
static inline WickThread *
begin_writing (void)
{
  WickThread *thread = wick_local.thread != NULL ? wick_local.thread : wick_own_thread_attach ();

  return wick_events_begin_writing (thread) ? thread : NULL;
}

static inline __attribute__ ((always_inline)) void
add_event (WickEventHeader event, const char *name, const char *text)
{
  WickThread *thread = begin_writing ();

  if (thread == NULL)
    {
      count_lost_event ();
      return;
    }
  event.n_name_bytes = wick_text_size (name, WICK_MAX_NAME_BYTES);
  event.n_text_bytes = wick_text_size (text, WICK_MAX_TEXT_BYTES);
  wick_events_append (thread, event, name, text, true);
  wick_events_end_writing (thread);
}

static void
marker (const char *name, const char *text)
{
  if (wick_is_recording ())
    add_event ((WickEventHeader){ .kind = WICK_EVENT_INSTANT }, name, text);
}

static void
marker_with_stack (const char *name, const char *text)
{
  WickRegisters caller = wick_caller_registers ((uintptr_t) __builtin_return_address (0),
                                                (uintptr_t) __builtin_dwarf_cfa (),
                                                *(uintptr_t *) __builtin_frame_address (0));
  WickThread *thread = wick_is_recording () ? begin_writing () : NULL;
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
    wick_events_end_writing (thread);
  if (!is_taken)
    marker (name, text);
}

static WickSpan
span_begin (const char *name, const char *text)
{
  WickSpan span;

  if (!wick_is_recording ())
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
  if (span != 0 && wick_is_recording ())
    add_event ((WickEventHeader){ .kind = WICK_EVENT_SPAN_END, .span = span }, NULL, NULL);
}

static void
counter (const char *name, double value)
{
  if (wick_is_recording ())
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
