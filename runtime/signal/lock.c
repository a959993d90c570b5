#include "signal/lock.h"

enum
{
  UNLOCKED,
  LOCKED,
  CONTENDED,
};

_Atomic WickSignalMask wick_passed_signals;

WICK_SIGNAL_SAFE static bool
take_if_free (WickLock *lock)
{
  return atomic_compare_exchange_strong (&lock->state, &(uint32_t){ UNLOCKED }, LOCKED);
}

WICK_SIGNAL_SAFE void
wick_lock (WickLock *lock)
{
  WickSignalMask mask = wick_hold_signals ();

  if (!take_if_free (lock))
    while (atomic_exchange (&lock->state, CONTENDED) != UNLOCKED)
      wick_syscall (SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED);
  lock->mask_before = mask;
}

WICK_SIGNAL_SAFE bool
wick_try_lock (WickLock *lock)
{
  WickSignalMask mask = wick_hold_signals ();
  bool is_taken = take_if_free (lock);

  if (is_taken)
    lock->mask_before = mask;
  else
    wick_change_mask (SIG_SETMASK, mask);
  return is_taken;
}

WICK_SIGNAL_SAFE void
wick_unlock (WickLock *lock)
{
  WickSignalMask mask = lock->mask_before;

  if (atomic_exchange (&lock->state, UNLOCKED) == CONTENDED)
    wick_syscall (SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
  wick_change_mask (SIG_SETMASK, mask);
}
