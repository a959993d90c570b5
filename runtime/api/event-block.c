#include "api/event-block.h"

#include "signal/pool.h"

/* When the collector falls behind, a thread waits this long for a block before it drops events.
 * After a wait has failed, no thread waits again until a block has been free. */
#define BLOCK_TIMEOUT_NS (200 * WICK_MILLISECOND)

static _Atomic bool last_wait_failed;

/* Events get at most half of the pool, so that a flood of them costs no samples. */
static WickBlock *
take_event_block (void)
{
  WickBlock *block = NULL;

  if (wick_process.channel->n_event_blocks < wick_process.n_blocks / 2)
    block = wick_pool_take ();
  if (block != NULL)
    wick_process.channel->n_event_blocks++;
  else
    wick_wake_collector ();
  return block;
}

static WickBlock *
wait_for_block (void)
{
  WickBlock *block = take_event_block ();

  if (block == NULL && !last_wait_failed)
    for (uint64_t end_ns = wick_now () + BLOCK_TIMEOUT_NS;
         block == NULL && wick_is_recording () && wick_collector_is_alive (wick_process.wake_page)
         && wick_now () < end_ns;)
      {
        wick_sleep (100000);
        block = take_event_block ();
      }
  if (last_wait_failed != (block == NULL))
    last_wait_failed = block == NULL;
  return block;
}

WickBlock *
wick_events_change_own_block (WickThread *thread, bool may_wait)
{
  WickBlock *slot = thread->slot, *block = NULL;

  if (slot != NULL)
    block = may_wait ? wait_for_block () : take_event_block ();
  thread->events = block;
  if (block != NULL)
    {
      atomic_store_explicit (&block->n_bytes, 0, memory_order_relaxed);
      wick_pool_queue (block, WICK_BLOCK_EVENTS, slot);
    }
  return block;
}
