/* Starts and stops the timers of all threads. The caller holds the recording lock. */
#pragma once

#include <stdbool.h>

/* Starts or stops the ticks as needed. They run while there is a recording or a callback, unless
 * exec or a sandbox forbids them. Set `lists_threads` if there may be threads that the runtime has
 * not seen start. */
void wick_ticks_update (bool lists_threads);
/* Stops the ticks, and waits until no other thread is in the handler. wick_ticks_update starts them
 * again. */
void wick_ticks_stop (void);
