/* A lock that blocks signals while it is held: a handler that calls _exit, fork or exec must not
 * find its own thread inside the runtime. Unlocked when zeroed. */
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

/* Returns the mask before. */
WICK_SIGNAL_SAFE static inline WickSignalMask
wick_block_signals (void)
{
  return wick_change_mask (SIG_BLOCK, WICK_MOST_SIGNALS & ~wick_unblocked_signals);
}
