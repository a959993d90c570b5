/* The program's side of the channel's pool of blocks. The channel must be mapped. */
#pragma once

#include "signal/state.h"

/* Wakes the collector, unless it has already been woken for this channel. */
WICK_SIGNAL_SAFE void wick_wake_collector (void);

/* Returns a free block, or NULL if none is left. Wakes the collector well before the pool is
 * empty. */
WICK_SIGNAL_SAFE WickBlock *wick_pool_take (void);
/* Frees the block and those that `next_part` links to it. */
WICK_SIGNAL_SAFE void wick_pool_release (WickBlock *block);
/* Queues the block for the collector. `slot` is the slot of the thread that the block belongs
 * to. */
WICK_SIGNAL_SAFE void wick_pool_queue (WickBlock *block, WickBlockKind kind, const WickBlock *slot);
/* A guess at how many blocks are free. */
WICK_SIGNAL_SAFE uint32_t wick_pool_count_free (void);

/* Maps more of the channel if `n_threads` threads need more blocks. The caller holds
 * `threads_lock`. */
WICK_SIGNAL_SAFE void wick_pool_grow (uint32_t n_threads);
