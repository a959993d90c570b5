/* Takes a thread's stack: walks it as far as the rules are known, and copies the rest. */
#pragma once

#include "channel/heap.h"
#include "signal/state.h"

/* These functions queue the stack of the calling thread, which must have a slot and have signals
 * blocked. They return false if the pool has too few free blocks. */
WICK_SIGNAL_SAFE bool wick_capture_sample (WickThread *thread, const ucontext_t *context,
                                           uint32_t weight, WickSampleFlags flags);
WICK_SIGNAL_SAFE bool wick_capture_marker (WickThread *thread, WickRegisters caller,
                                           const char *name, const char *text);
WICK_SIGNAL_SAFE bool wick_capture_allocation (WickThread *thread, WickRegisters caller,
                                               const WickHeapEvent *event);
