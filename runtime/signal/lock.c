#include "signal/lock.h"

enum
{
  UNLOCKED,
  LOCKED,
  CONTENDED,
};

_Atomic WickSignalMask wick_unblocked_signals;

/* Signals are blocked when a thread takes its first lock, and restored when it releases its
 * last. */
static __thread struct
{
  unsigned n_locks;
  WickSignalMask mask_before;
} held __attribute__ ((tls_model ("initial-exec")));

WICK_SIGNAL_SAFE static void
block_signals (void)
{
  WickSignalMask mask = held.n_locks == 0 ? wick_block_signals () : held.mask_before;

  held.mask_before = mask;
  held.n_locks++;
}

WICK_SIGNAL_SAFE static void
restore_signals (void)
{
  if (--held.n_locks == 0)
    wick_change_mask (SIG_SETMASK, held.mask_before);
}

WICK_SIGNAL_SAFE static bool
take_if_free (WickLock *lock)
{
  return atomic_compare_exchange_strong (&lock->state, &(uint32_t){ UNLOCKED }, LOCKED);
}

WICK_SIGNAL_SAFE void
wick_lock (WickLock *lock)
{
  block_signals ();
  if (!take_if_free (lock))
    while (atomic_exchange (&lock->state, CONTENDED) != UNLOCKED)
      wick_syscall (SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

WICK_SIGNAL_SAFE bool
wick_try_lock (WickLock *lock)
{
  block_signals ();
  if (take_if_free (lock))
    return true;
  restore_signals ();
  return false;
}

WICK_SIGNAL_SAFE void
wick_unlock (WickLock *lock)
{
  if (atomic_exchange (&lock->state, UNLOCKED) == CONTENDED)
    wick_syscall (SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
  restore_signals ();
}
