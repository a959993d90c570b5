/* The program may have unmapped a lock since the collector saw it, so the handler must not read the
 * lock directly. It lets the kernel compare the lock's words instead, with a futex call that wakes
 * and moves no thread. */
#include "signal/held-locks.h"

#include "signal/system.h"

/* The first word of a glibc mutex that is held, and that no thread waits for. */
#define HELD_WITHOUT_WAITERS 1

_Static_assert(WICK_N_WATCHED_LOCKS <= 16, "a sample has a bit for each");

WICK_SIGNAL_SAFE static bool
word_equals (uint64_t address, uint32_t value)
{
  return wick_syscall (SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, value) == 0;
}

WICK_SIGNAL_SAFE uint16_t
wick_find_held_locks (const WickThread *thread)
{
  WickChannelLocks *locks = &wick_process.channel->locks;
  const WickReadLocks *read_locks =
      (const WickReadLocks *) ((char *) __builtin_thread_pointer () + wick_read_locks_offset);
  uint16_t held = 0;

  for (unsigned i = 0; i < WICK_N_WATCHED_LOCKS; i++)
    {
      uint64_t address = locks->watched[i].address;

      /* The collector fills the entries in order, and clears them from the end. */
      if (address == 0)
        break;
      if ((wick_read_locks_offset != 0 && wick_read_locks_have (read_locks, address))
          || (word_equals (locks->watched[i].owner_address, thread->tid)
              && !word_equals (address, HELD_WITHOUT_WAITERS)))
        held |= 1 << i;
    }
  return held;
}
