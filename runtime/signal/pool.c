#include "signal/pool.h"

#include <sys/mman.h>

/* Each thread keeps one block as its slot and one for events. Samples get the other half. */
#define BLOCKS_PER_THREAD 4

WICK_SIGNAL_SAFE void
wick_wake_collector (void)
{
  WickChannel *channel = wick_process.channel;

  /* State 1 asks the collector to read this channel. State 2 says that a wake-up has also reached
   * the collector, so that no further system call is needed. */
  if (channel->wake_state == 2 || !wick_collector_is_alive (wick_process.wake_page))
    return;
  channel->wake_state = 1;
  if (wick_syscall (SYS_futex, &wick_process.wake_page->wake_futex, FUTEX_WAKE, 1) > 0)
    atomic_compare_exchange_strong (&channel->wake_state, &(uint32_t){ 1 }, 2);
}

/* Returns NULL for 0, and for a number out of range, which a stray write of the program can
 * cause. */
WICK_SIGNAL_SAFE static WickBlock *
find_block (WickBlockNumber number)
{
  /* `n_blocks` is read before `channel`, because wick_pool_grow sets them in the other order. */
  return number - 1 < wick_process.n_blocks ? &wick_process.channel->blocks[number - 1] : NULL;
}

/* Prefers blocks that were used before, so that only as many become resident as were ever needed at
 * once. */
WICK_SIGNAL_SAFE static WickBlockNumber
take_number (WickChannel *channel)
{
  uint64_t top = atomic_load_explicit (&channel->free_top, memory_order_acquire);
  uint32_t n_used;
  WickBlock *block;

  for (int i = 0; i < WICK_MAX_POOL_ATTEMPTS && (block = find_block ((uint32_t) top)) != NULL; i++)
    if (atomic_compare_exchange_weak (
            &channel->free_top, &top,
            wick_next_free_top (top,
                                atomic_load_explicit (&block->next_free, memory_order_relaxed))))
      return (uint32_t) top;

  n_used = channel->n_ever_used;
  for (int i = 0; i < WICK_MAX_POOL_ATTEMPTS && n_used < wick_process.n_blocks; i++)
    if (atomic_compare_exchange_weak (&channel->n_ever_used, &n_used, n_used + 1))
      return n_used + 1;
  return 0;
}

WICK_SIGNAL_SAFE WickBlock *
wick_pool_take (void)
{
  WickChannel *channel = wick_process.channel;
  WickBlockNumber number = take_number (channel);
  WickBlock *block = find_block (number);
  /* The increment need not be atomic: a count lost to a race only delays the wake-up by one
   * block. */
  uint32_t n_taken = atomic_load_explicit (&channel->n_recently_taken, memory_order_relaxed) + 1;

  atomic_store_explicit (&channel->n_recently_taken, n_taken, memory_order_relaxed);
  if (block == NULL || n_taken >= wick_process.n_blocks / 4)
    wick_wake_collector ();
  if (block != NULL)
    {
      block->number = number;
      atomic_store_explicit (&block->next_part, 0, memory_order_relaxed);
    }
  return block;
}

WICK_SIGNAL_SAFE void
wick_pool_release (WickBlock *block)
{
  WickBlock *last = block, *next;

  if (block == NULL)
    return;
  for (uint32_t i = 0; i < WICK_MAX_BLOCKS && (next = find_block (last->next_part)) != NULL; i++)
    {
      last->next_free = last->next_part;
      last = next;
    }
  wick_channel_free_blocks (wick_process.channel, block->number, last);
}

WICK_SIGNAL_SAFE void
wick_pool_queue (WickBlock *block, WickBlockKind kind, const WickBlock *slot)
{
  WickChannel *channel = wick_process.channel;
  WickBlockNumber newest = atomic_load_explicit (&channel->queue, memory_order_relaxed);

  atomic_store_explicit (&block->kind, kind, memory_order_relaxed);
  atomic_store_explicit (&block->thread, slot->number, memory_order_relaxed);
  do
    atomic_store_explicit (&block->next_queued, newest, memory_order_relaxed);
  while (!atomic_compare_exchange_weak (&channel->queue, &newest, block->number));
}

WICK_SIGNAL_SAFE uint32_t
wick_pool_count_free (void)
{
  return wick_excess (wick_process.n_blocks, wick_process.channel->n_recently_taken);
}

WICK_SIGNAL_SAFE void
wick_pool_grow (uint32_t n_threads)
{
  static const uint32_t sizes[WICK_MAX_CHANNEL_VIEWS] = { WICK_FIRST_BLOCKS, 8192, 32768,
                                                          WICK_MAX_BLOCKS };
  size_t view = n_threads > 1;
  uint32_t n_blocks;
  WickChannel *channel;

  while (view + 1 < WICK_MAX_CHANNEL_VIEWS && sizes[view] < n_threads * BLOCKS_PER_THREAD)
    view++;
  n_blocks = WICK_MIN (sizes[view], wick_process.max_blocks);
  if (n_blocks <= wick_process.n_blocks)
    return;
  /* With an old size of 0 this maps the same file again, and needs no descriptor. */
  channel = wick_mapped_address (wick_syscall (SYS_mremap, wick_process.channel, 0,
                                               wick_channel_size (n_blocks), MREMAP_MAYMOVE));
  if (channel == NULL)
    return;
  wick_process.views[view].address = channel;
  wick_process.views[view].size = wick_channel_size (n_blocks);
  wick_process.channel = channel;
  channel->n_blocks = n_blocks;
  wick_process.n_blocks = n_blocks;
}
