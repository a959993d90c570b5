/* Starts and stops the timers of all threads. The caller holds the recording lock. */
#pragma once

#include <stdbool.h>

/* Ticks run while there is a recording or a callback, unless exec or a sandbox forbids them.
 * `lists_threads`: there may be threads that the runtime has not seen start. */
void wick_ticks_update (bool lists_threads);
/* Afterwards no handler runs but the caller's. Call wick_ticks_update to go on. */
void wick_ticks_stop (void);
