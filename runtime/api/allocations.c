/* A lost free would show as a leak. So when the collector falls behind, the thread waits for it,
 * and an event is dropped, and counted, only if the collector has stopped.
 *
 * The constructors of the program's libraries run before the runtime's. What they allocate waits in
 * a list until there is a channel.
 *
 * A recording of `wick record` never unmaps its channel, so this file needs no lock to use it. */
#include "api/allocations.h"

#include "api/event-block.h"
#include "preload/hooks.h"
#include "signal/capture.h"
#include "signal/pool.h"
#include "signal/threads.h"

#include <sys/mman.h>

#define ROOM_TIMEOUT_NS (2 * WICK_SECOND)
#define PAUSE_NS 100000
#define MAX_EARLY_EVENTS 65536

/* libwick-memory.so defines it, and is loaded only with --memory. */
#pragma weak wick_memory_get_setup

static _Atomic enum { NOT_STARTED, SAMPLING, NOT_SAMPLING } state;
static _Atomic bool last_wait_failed;
static WickHeapEvent *_Atomic early_events;
static _Atomic uint64_t n_early_events;

static bool
is_sampling (void)
{
  return state == SAMPLING && wick_is_recording ();
}

/* Ticks cannot wait, so most of the pool is left to them. */
static bool
has_room (void)
{
  return wick_pool_count_free () > wick_process.n_blocks / 8 * 5;
}

/* After a wait has failed, no thread waits again until there has been room. */
static bool
wait_for_room (void)
{
  bool is_there_room = has_room ();

  if (!is_there_room && !last_wait_failed)
    for (uint64_t end_ns = wick_now () + ROOM_TIMEOUT_NS;
         !is_there_room && wick_is_recording () && wick_collector_is_alive (wick_process.wake_page)
         && wick_now () < end_ns;
         is_there_room = has_room ())
      {
        wick_wake_collector ();
        wick_sleep (PAUSE_NS);
      }
  if (last_wait_failed == is_there_room)
    last_wait_failed = !is_there_room;
  return is_there_room;
}

static bool
send_without_stack (const WickHeapEvent *event)
{
  const WickBlock *slot = wick_local.thread != NULL ? wick_local.thread->slot : NULL;
  WickBlock *block = NULL;

  /* The pool can be empty although it seems to have room, while the collector reads a backlog. */
  for (uint64_t n_pauses = 0; wait_for_room () && (block = wick_pool_take ()) == NULL
                              && n_pauses < ROOM_TIMEOUT_NS / PAUSE_NS;
       n_pauses++)
    wick_sleep (PAUSE_NS);
  if (block == NULL)
    {
      wick_process.channel->lost_heap_events++;
      return false;
    }
  memcpy (block->words, event, sizeof *event);
  wick_pool_queue (block, WICK_BLOCK_HEAP_EVENT, slot != NULL ? slot : block);
  return true;
}

static bool
send_with_stack (WickThread *thread, WickRegisters caller, const WickHeapEvent *event)
{
  WickSignalMask mask;
  bool is_sent;

  if (thread == NULL || thread->slot == NULL
      || !wick_syscall_is_allowed (SYS_rt_sigprocmask, SIG_BLOCK) || !wait_for_room ())
    return false;
  /* A tick would use the same scratch arrays. */
  mask = wick_block_signals ();
  is_sent = wick_capture_allocation (thread, caller, event);
  wick_change_mask (SIG_SETMASK, mask);
  return is_sent;
}

static bool
keep_early (WickHeapEvent event)
{
  uint64_t index = n_early_events++;
  WickHeapEvent *events = early_events, *none = NULL;

  if (events == NULL && (events = wick_map_pages (MAX_EARLY_EVENTS * sizeof *events)) != NULL
      && !atomic_compare_exchange_strong (&early_events, &none, events))
    {
      wick_syscall (SYS_munmap, events, MAX_EARLY_EVENTS * sizeof *events);
      events = none;
    }
  if (events == NULL || index >= MAX_EARLY_EVENTS)
    return false;
  events[index] = event;
  return true;
}

WICK_EXPORT bool
wick_hook_add_allocation (const WickCaller *caller, uint64_t serial, size_t size)
{
  WickHeapEvent event = { .serial = serial, .size = size, .kind = WICK_HEAP_ALLOCATION };
  WickThread *thread = wick_local.thread;

  if (state == NOT_STARTED)
    return keep_early ((WickHeapEvent){ 0, serial, size, WICK_HEAP_EARLY_ALLOCATION });
  if (!is_sampling ())
    return false;
  if (thread == NULL)
    thread = wick_threads_bind_caller ();
  if (thread != NULL && thread->is_opted_out)
    return false;
  event.time_ns = wick_now ();
  return send_with_stack (
             thread, wick_caller_registers (caller->return_address, caller->sp, caller->fp), &event)
         || send_without_stack (&event);
}

WICK_EXPORT void
wick_hook_add_free (uint64_t serial)
{
  if (state == NOT_STARTED)
    keep_early ((WickHeapEvent){ 0, serial, 0, WICK_HEAP_FREE });
  else if (is_sampling ())
    send_without_stack (&(WickHeapEvent){ wick_now (), serial, 0, WICK_HEAP_FREE });
}

WICK_EXPORT void *
wick_hook_map_pages (size_t size)
{
  return wick_map_pages (size);
}

WickHeapSetup
wick_allocations_prepare (bool is_under_wick_record)
{
  WickHeapSetup setup = { 0 };

  if (is_under_wick_record && wick_memory_get_setup != NULL)
    setup = wick_memory_get_setup ();
  setup.runtime_pc = (uintptr_t) is_sampling;
  if (setup.interval == 0 || state != NOT_STARTED)
    state = setup.interval > 0 ? SAMPLING : NOT_SAMPLING;
  return setup;
}

void
wick_allocations_send_early (void)
{
  WickHeapEvent *events;
  uint64_t n_events, n_kept, time_ns = 0;

  if (state != NOT_STARTED)
    return;
  state = wick_is_recording () ? SAMPLING : NOT_SAMPLING;
  events = early_events;
  n_events = n_early_events;
  n_kept = events != NULL ? WICK_MIN (n_events, MAX_EARLY_EVENTS) : 0;
  if (state == NOT_SAMPLING)
    return;
  wick_process.channel->lost_heap_events += n_events - n_kept;
  /* Their real times are not known, but their order decides what was alive at the peak. */
  for (uint64_t i = 0; i < n_kept; i++)
    {
      events[i].time_ns = time_ns = WICK_MAX (wick_now (), time_ns + 1);
      send_without_stack (&events[i]);
    }
  /* Another thread may still be writing an event there, so the pages stay mapped. */
  if (events != NULL)
    wick_syscall (SYS_madvise, events, MAX_EARLY_EVENTS * sizeof *events, MADV_DONTNEED);
}
