/* The channel: the memory that one process shares with the collector.
 *
 * The collector creates it as a sealed memfd, and no other process maps it. It holds a header, the
 * rule cache and a pool of blocks. Threads take blocks from the pool, fill them and put them on one
 * queue. The collector empties the queue and gives the blocks back.
 *
 * The program can overwrite any of it at any time. So there are no pointers here, and no bools, and
 * the collector copies each value before it checks and uses it. */
#pragma once

#include "channel/frame-tables.h"
#include "channel/rules.h"

#include <linux/futex.h>

#define WICK_BLOCK_BYTES 2048
#define WICK_BLOCK_WORDS ((WICK_BLOCK_BYTES - 32) / sizeof (uint64_t))
/* A process maps this many blocks at first, and more once it has several threads. */
#define WICK_FIRST_BLOCKS 1024
#define WICK_MAX_THREADS 32768
#define WICK_MAX_BLOCKS (4 * WICK_MAX_THREADS + 8192)

/* Blocks are numbered from 1, and 0 means none. */
typedef uint32_t WickBlockNumber;

/* channel/messages.h has the content of each. */
typedef enum
{
  WICK_BLOCK_THREAD_START = 1,
  WICK_BLOCK_THREAD_END,
  WICK_BLOCK_SAMPLE,
  WICK_BLOCK_EVENTS,
} WickBlockKind;

typedef struct
{
  WickBlockNumber number;
  _Atomic WickBlockNumber next_queued;
  _Atomic WickBlockNumber next_part; /* of a sample that fills several */
  _Atomic WickBlockNumber next_free;
  _Atomic uint32_t kind;
  _Atomic WickBlockNumber thread; /* the block that holds its thread's WickThreadSlot */
  _Atomic uint32_t n_bytes; /* written so far; in a sample's first block, those of all parts */
  uint64_t words[WICK_BLOCK_WORDS];
} WickBlock;

_Static_assert(sizeof (WickBlock) == WICK_BLOCK_BYTES, "blocks are packed");

/* Each is answered once all that was queued before it has been read. */
typedef enum
{
  WICK_REQUEST_SYNC,   /* also looks for unloaded libraries, and obeys `wants_ticks` */
  WICK_REQUEST_FLUSH,  /* also writes and seals */
  WICK_REQUEST_END,    /* also ends the stream with `end_reason`, and seals */
  WICK_REQUEST_RESUME, /* goes on after an end, because exec has failed */
} WickRequestKind;

typedef enum
{
  WICK_STILL_RUNNING,
  WICK_ENDED_BY_STOP,
  WICK_ENDED_BY_EXIT,
  WICK_ENDED_BY_EXEC,
  WICK_ENDED_BY_SANDBOX, /* it runs on, under a seccomp filter that forbids sampling */
} WickChannelEnd;

#define WICK_N_FOUND_THREADS 16

/* Every tick of a perf clock names this descriptor, whatever number the clock really has. */
#define WICK_PERF_TICK_FD 0

typedef struct
{
  /* The pool. */
  _Alignas(64) _Atomic uint64_t free_top; /* a change count, then a block's number */
  _Atomic uint32_t n_ever_used;
  _Atomic uint32_t n_recently_taken; /* since the collector last emptied the queue */
  _Atomic WickBlockNumber queue;     /* newest first */
  _Atomic uint32_t n_blocks;         /* that the process has mapped */
  _Atomic uint32_t n_event_blocks;   /* in use */
  _Atomic uint32_t wake_state;       /* set by the process, cleared by the collector */

  /* Written by the process. */
  _Alignas(64) _Atomic uint32_t has_started; /* the next two are set */
  _Atomic int64_t clock_offset_ns; /* add it to the process's times, for a time namespace */
  _Atomic uint64_t start_cpu_ns;   /* of the process, when sampling began */
  _Atomic uint32_t wants_ticks;    /* while it is 0 the collector opens no perf clock */
  _Atomic uint32_t wants_perf;     /* some slot asks for a perf clock */
  _Atomic uint32_t has_spawned;    /* it is starting a child; cleared by the collector */
  _Atomic uint32_t request;        /* WickRequestKind */
  _Atomic uint32_t n_requests;
  _Atomic uint32_t end_reason; /* WickChannelEnd, set after the next two */
  _Atomic uint64_t end_ns;
  _Atomic uint64_t end_cpu_ns;
  _Atomic uint64_t lost_samples; /* these three are cleared by the collector */
  _Atomic uint64_t lost_weight;
  _Atomic uint64_t lost_events;

  /* Written by the collector. */
  _Alignas(64) _Atomic uint32_t n_answers; /* a futex, set to `n_requests` */
  _Atomic int32_t write_error;             /* the first errno, or 0 */
  _Atomic int32_t seal_error;
  _Atomic uint32_t is_reading; /* samples have left the queue but are not named yet */
  /* Set before `wants_ticks` is checked, so that one of the two sides sees the other. */
  _Atomic uint32_t may_have_perf;
  _Atomic uint32_t gives_perf_early; /* so each new thread asks for it at once */
  /* Threads that the collector found in /proc. Any tick of the process gives them their timers. */
  _Atomic uint32_t has_found_threads;
  _Atomic int32_t found_tids[WICK_N_FOUND_THREADS];

  _Alignas(4096) WickRules rules;
  WickUsedFrameTables used_frame_tables;
  WickBlock blocks[];
} WickChannel;

WICK_SIGNAL_SAFE static inline size_t
wick_channel_size (uint32_t n_blocks)
{
  return sizeof (WickChannel) + (size_t) n_blocks * sizeof (WickBlock);
}

/* Either side may be preempted between reading the top of the free list and swapping it. */
#define WICK_MAX_POOL_ATTEMPTS 1000

WICK_SIGNAL_SAFE static inline uint64_t
wick_next_free_top (uint64_t top, WickBlockNumber number)
{
  return ((top >> 32) + 1) << 32 | number;
}

/* Puts blocks on the free list, which `next_free` already links from `first` to `last`. */
WICK_SIGNAL_SAFE static inline void
wick_channel_free_blocks (WickChannel *channel, WickBlockNumber first, WickBlock *last)
{
  uint64_t top = atomic_load_explicit (&channel->free_top, memory_order_relaxed);

  for (int attempt = 0; attempt < WICK_MAX_POOL_ATTEMPTS; attempt++)
    {
      atomic_store_explicit (&last->next_free, (uint32_t) top, memory_order_relaxed);
      if (atomic_compare_exchange_strong (&channel->free_top, &top,
                                          wick_next_free_top (top, first)))
        return;
    }
}

/* The bell: one page that all processes of a recording map, and that none can write. */
typedef struct
{
  _Atomic uint32_t
      wake_futex; /* always 0. FUTEX_WAKE on it makes the collector look at the channels. */
  _Atomic uint32_t liveness_futex; /* a robust futex: the kernel marks it when the collector ends */
} WickWakePage;

WICK_SIGNAL_SAFE static inline bool
wick_collector_is_alive (const WickWakePage *wake_page)
{
  return !(wake_page->liveness_futex & FUTEX_OWNER_DIED);
}
