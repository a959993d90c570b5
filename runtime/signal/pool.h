/* The program's side of the channel's pool of blocks. The channel must be mapped. */
#pragma once

#include "signal/state.h"

/* Wakes the collector, unless that is already under way. */
WICK_SIGNAL_SAFE void wick_wake_collector (void);

/* NULL if there is none left. Rings the collector well before that. */
WICK_SIGNAL_SAFE WickBlock *wick_pool_take (void);
/* Gives back the block and its further parts. */
WICK_SIGNAL_SAFE void wick_pool_release (WickBlock *block);
/* Hands the block to the collector. `slot` says whose it is. */
WICK_SIGNAL_SAFE void wick_pool_queue (WickBlock *block, WickBlockKind kind, const WickBlock *slot);
/* A guess at how many blocks are free. */
WICK_SIGNAL_SAFE uint32_t wick_pool_count_free (void);

/* With the threads' lock. Maps more of the channel if so many threads need it. */
WICK_SIGNAL_SAFE void wick_pool_grow (uint32_t n_threads);
