/* A lock that blocks signals while it is held. Otherwise a signal handler that calls _exit, fork or
 * exec could wait for a lock that its own thread holds. A zeroed lock is unlocked. */
#pragma once

#include "signal/system.h"

typedef struct
{
  _Atomic uint32_t state;
} WickLock;

WICK_SIGNAL_SAFE void wick_lock (WickLock *lock);
WICK_SIGNAL_SAFE bool wick_try_lock (WickLock *lock);
WICK_SIGNAL_SAFE void wick_unlock (WickLock *lock);

/* Signals that stay unblocked inside the runtime, because the program ignores them. The kernel
 * drops an ignored signal only if its thread does not block it. Otherwise it wakes another thread,
 * whose system call may then fail with EINTR. */
extern _Atomic WickSignalMask wick_unblocked_signals;

/* Blocks the signals whose handlers must not interrupt the runtime. Returns the previous mask. */
WICK_SIGNAL_SAFE static inline WickSignalMask
wick_block_signals (void)
{
  return wick_change_mask (SIG_BLOCK, WICK_MOST_SIGNALS & ~wick_unblocked_signals);
}
