/* Appends events to the calling thread's block in the channel. The usual path is inline, since a
 * marker has only some tens of nanoseconds to spend. All of it is signal-safe and keeps errno. */
#pragma once

#include "signal/state.h"

static inline bool
wick_is_recording (void)
{
  return atomic_load_explicit (&wick_process.is_recording, memory_order_relaxed);
}

/* After this has returned true, the calling thread may use the channel until it calls
 * wick_events_end_writing. `thread` is the caller's own, and may be NULL. */
static inline bool
wick_events_begin_writing (WickThread *thread)
{
  /* The flag is already set if a signal handler has interrupted this thread while it wrote an
   * event. */
  if (thread == NULL || atomic_exchange (&thread->is_writing_event, true))
    return false;
  if (wick_process.is_recording)
    return true;
  thread->is_writing_event = false;
  return false;
}

static inline void
wick_events_end_writing (WickThread *thread)
{
  atomic_store_explicit (&thread->is_writing_event, false, memory_order_release);
}

/* Gives the thread a new, empty block. Returns NULL if there is none free. With `may_wait` it first
 * waits some time for the collector to free one. */
WickBlock *wick_events_change_own_block (WickThread *thread, bool may_wait);

/* Sets the event's time, and appends it with its name and text. Those may be NULL if their sizes in
 * the header are 0. Returns false if there was no room; the event is then counted as lost. */
static inline __attribute__ ((always_inline)) bool
wick_events_append (WickThread *thread, WickEventHeader event, const char *name, const void *text,
                    bool may_wait)
{
  size_t size =
      sizeof event + WICK_WORDS_FOR (event.n_name_bytes + event.n_text_bytes) * sizeof (uint64_t);
  WickBlock *block = thread->events;
  size_t at = block != NULL ? atomic_load_explicit (&block->n_bytes, memory_order_relaxed) : 0;
  char *start;

  event.time_ns = wick_now ();
  if (block == NULL || at + size > sizeof block->words)
    {
      block = wick_events_change_own_block (thread, may_wait);
      at = 0;
    }
  if (block == NULL)
    {
      wick_process.channel->lost_events++;
      return false;
    }
  start = (char *) block->words + at;
  wick_arch_prefetch_for_writing (start + 192);
  memcpy (start, &event, sizeof event);
  if (name != NULL)
    memcpy (start + sizeof event, name, event.n_name_bytes);
  if (text != NULL)
    memcpy (start + sizeof event + event.n_name_bytes, text, event.n_text_bytes);
  atomic_store_explicit (&block->n_bytes, at + size, memory_order_release);
  return true;
}
