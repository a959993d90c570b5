/* Tells which of the locks that the collector watches the calling thread holds. */
#pragma once

#include "signal/state.h"

/* Returns a bit for each entry of the channel's `locks.watched`. The channel must be mapped. */
WICK_SIGNAL_SAFE uint16_t wick_find_held_locks (const WickThread *thread);
