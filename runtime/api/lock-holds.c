/* Finds out which thread held a futex lock, such as GLib's or Rust's, which does not name its
 * holder.
 *
 * libwick-locks.so reports each sleep on a futex and each wake. If a thread goes to sleep on a
 * lock, and another one is the next to wake that lock, the second thread held it for all the time
 * between. A thread that returns from its sleep, and is the next to wake, held the lock since its
 * return. Such a hold is recorded after the wake, and only if a tick or a poll of the collector
 * fell into it. The uncontended paths of these locks make no system call, so they never come here.
 */
#include "api/event-block.h"
#include "preload/hooks.h"

#define TABLE_BITS 9
/* The value with which the waiters of a futex mutex sleep. */
#define HELD_WITH_WAITERS 2

/* Futexes with the same hash take an entry from each other, which loses a hold. */
typedef struct
{
  _Atomic uintptr_t futex;
  _Atomic uint64_t sleep_ns; /* of the first sleep since the last wake, or 0 */
  _Atomic uint64_t wake_ns;
} Entry;

/* The calling thread's last return from a sleep. */
typedef struct
{
  uintptr_t futex;
  uint64_t time_ns;
  bool is_of_mutex;
} Return;

static Entry entries[1 << TABLE_BITS];
static __thread Return last_return __attribute__ ((tls_model ("initial-exec")));

static Entry *
get_entry (uintptr_t futex)
{
  return &entries[futex * WICK_PHASE_STEP >> (64 - TABLE_BITS)];
}

WICK_EXPORT uint64_t
wick_hook_begin_futex_sleep (uintptr_t futex)
{
  Entry *entry = get_entry (futex);
  uint64_t now_ns, none = 0;

  if (!wick_is_recording ())
    return 0;
  now_ns = wick_now ();
  if (entry->futex != futex)
    {
      entry->sleep_ns = 0;
      entry->futex = futex;
    }
  atomic_compare_exchange_strong (&entry->sleep_ns, &none, now_ns);
  return now_ns;
}

WICK_EXPORT void
wick_hook_end_futex_sleep (uintptr_t futex, uint32_t value, uint64_t start_ns)
{
  /* If no wake has taken the sleep's time, the sleep has failed or timed out. */
  atomic_compare_exchange_strong (&get_entry (futex)->sleep_ns, &start_ns, 0);
  if (wick_is_recording ())
    last_return = (Return){ futex, wick_now (), value == HELD_WITH_WAITERS };
}

WICK_EXPORT WickLockHold
wick_hook_begin_futex_wake (uintptr_t futex)
{
  Entry *entry = get_entry (futex);
  WickLockHold hold = { .futex = futex };
  uint64_t last_wake_ns;

  if (!wick_is_recording () || entry->futex != futex)
    return hold;
  hold.end_ns = wick_now ();
  hold.start_ns = atomic_exchange (&entry->sleep_ns, 0);
  last_wake_ns = atomic_exchange (&entry->wake_ns, hold.end_ns);
  if (entry->futex != futex)
    hold.start_ns = 0;
  else if (last_return.futex == futex && last_return.is_of_mutex
           && last_return.time_ns > last_wake_ns)
    hold.start_ns = last_return.time_ns;
  /* Readers and writers of Rust's RwLock sleep on neighbouring words. A thread did not hold the
   * lock while it slept on either. */
  else if (hold.start_ns != 0
           && last_return.futex - futex + sizeof (uint32_t) <= 2 * sizeof (uint32_t))
    hold.start_ns = WICK_MAX (hold.start_ns, last_return.time_ns);
  return hold;
}

WICK_EXPORT void
wick_hook_end_futex_wake (const WickLockHold *hold)
{
  WickThread *thread = wick_local.thread;
  uint64_t seen_ns;

  if (!wick_events_begin_writing (thread))
    return;
  seen_ns = wick_process.channel->locks.futex_seen_ns;
  if (seen_ns != 0 && !thread->is_opted_out
      && hold->start_ns <= WICK_MAX (seen_ns, thread->last_sample_ns))
    wick_events_append (
        thread, (WickEventHeader){ .kind = WICK_EVENT_LOCK_HOLD, .n_text_bytes = sizeof *hold },
        NULL, hold, false);
  wick_events_end_writing (thread);
}

WICK_EXPORT void
wick_hook_set_read_locks (const WickReadLocks *locks)
{
  wick_read_locks_offset = (const char *) locks - (char *) __builtin_thread_pointer ();
  /* The lock keeps the channel mapped. */
  if (!wick_is_recording ())
    return;
  wick_lock (&wick_process.threads_lock);
  if (wick_process.is_recording)
    wick_process.channel->locks.read_locks_offset = wick_read_locks_offset;
  wick_unlock (&wick_process.threads_lock);
}
