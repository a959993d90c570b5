/* The set of sampled blocks that are alive, with the serial of each. Every `free` asks it, so the
 * usual answer, "not sampled", takes one load. No function takes a lock or changes errno. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* How many blocks of the set have each hash. A count that has reached its maximum stays there. */
extern _Atomic uint8_t wick_sampled_counts[1 << 16];

/* Neighbouring blocks have neighbouring counts, so freeing many of them touches few cache lines. */
static inline _Atomic uint8_t *
wick_get_sampled_count (const void *block)
{
  return &wick_sampled_counts[(uint16_t) ((uintptr_t) block >> 4 ^ (uintptr_t) block >> 20)];
}

static inline bool
wick_may_be_sampled (const void *block)
{
  return __builtin_expect (
      atomic_load_explicit (wick_get_sampled_count (block), memory_order_relaxed) != 0, 0);
}

/* Only the owner of a block may pass it to these two. Adding fails if there is no memory left. */
bool wick_sampled_blocks_add (const void *block, uint64_t serial);
/* Returns the block's serial, or 0 if it is not in the set. */
uint64_t wick_sampled_blocks_remove (const void *block);

#pragma GCC visibility pop
