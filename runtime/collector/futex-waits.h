/* Tells whether a thread that sleeps on a futex waits for a lock, a condition or another thread. */
#pragma once

#include "collector/wait-object.h"

/* `arguments` are those of the futex call, and `stack` is that of the sleeping thread. */
WickWaitObject wick_futex_wait_describe (WickClient *client, const uint64_t *arguments,
                                         const WickStack *stack);
