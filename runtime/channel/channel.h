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
#include "channel/locks.h"
#include "channel/python.h"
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

/* channel/messages.h describes what each kind of block holds. */
typedef enum
{
  WICK_BLOCK_THREAD_START = 1,
  WICK_BLOCK_THREAD_END,
  WICK_BLOCK_SAMPLE,
  WICK_BLOCK_EVENTS,
  WICK_BLOCK_HEAP_EVENT, /* see channel/heap.h */
} WickBlockKind;

typedef struct
{
  WickBlockNumber number;
  _Atomic WickBlockNumber next_queued;
  _Atomic WickBlockNumber next_part; /* the next block of a sample that fills several */
  _Atomic WickBlockNumber next_free;
  _Atomic uint32_t kind;
  _Atomic WickBlockNumber thread; /* the block that holds its thread's WickThreadSlot */
  /* Bytes written so far; a sample's first block counts those of all its blocks. */
  _Atomic uint32_t n_bytes;
  uint64_t words[WICK_BLOCK_WORDS];
} WickBlock;

_Static_assert(sizeof (WickBlock) == WICK_BLOCK_BYTES, "blocks are packed");

/* What a process can ask of the collector. The collector first reads all blocks that were queued
 * before the request, then does what is described here, and then answers. */
typedef enum
{
  WICK_REQUEST_SYNC,   /* looks for unloaded libraries, and obeys `wants_ticks` */
  WICK_REQUEST_FLUSH,  /* writes all pending records, and seals the file */
  WICK_REQUEST_END,    /* ends the stream with `end_reason`, and seals the file */
  WICK_REQUEST_RESUME, /* reopens the ended stream, because exec or seccomp has failed */
} WickRequestKind;

typedef enum
{
  WICK_STILL_RUNNING,
  WICK_ENDED_BY_STOP,
  WICK_ENDED_BY_EXIT,
  WICK_ENDED_BY_EXEC,
  WICK_ENDED_BY_SANDBOX, /* the process runs on under a seccomp filter that forbids sampling */
} WickChannelEnd;

#define WICK_N_FOUND_THREADS 16

/* The si_fd of every perf clock's signal, whatever descriptor the clock really has. The handler
 * recognizes perf ticks by this value. */
#define WICK_PERF_TICK_FD 0

typedef struct
{
  /* The head of the free list: a change count in the high 32 bits, and a block number in the low
   * 32. */
  _Alignas(64) _Atomic uint64_t free_top;
  _Atomic uint32_t n_ever_used;
  _Atomic uint32_t n_recently_taken; /* blocks taken since the collector last emptied the queue */
  _Atomic WickBlockNumber queue;     /* the head of the queue, which is its newest block */
  _Atomic uint32_t n_blocks;         /* how many blocks the process has mapped */
  _Atomic uint32_t n_event_blocks;   /* how many blocks hold events now */
  /* The process sets this to 1 to ask the collector to read the channel, and to 2 once it has woken
   * the collector. The collector resets it to 0. */
  _Atomic uint32_t wake_state;

  /* Written by the process. */
  _Alignas(64) _Atomic uint32_t has_started; /* set after `clock_offset_ns` and `start_cpu_ns` */
  /* Added to the process's times, to undo the shift of a time namespace. */
  _Atomic int64_t clock_offset_ns;
  _Atomic uint64_t start_cpu_ns; /* the process's CPU clock when sampling began */
  _Atomic uint32_t wants_ticks;  /* while this is 0, the collector keeps no perf clock open */
  _Atomic uint32_t wants_perf;   /* some thread's slot has WICK_PERF_WANTED */
  _Atomic uint32_t has_spawned;  /* the process is starting a child; the collector clears this */
  _Atomic uint32_t request;      /* WickRequestKind */
  _Atomic uint32_t n_requests;
  _Atomic uint32_t end_reason; /* WickChannelEnd; set after `end_ns` and `end_cpu_ns` */
  _Atomic uint32_t exit_code;  /* set before `end_reason` becomes WICK_ENDED_BY_EXIT */
  _Atomic uint64_t end_ns;
  _Atomic uint64_t end_cpu_ns;
  _Atomic uint64_t lost_samples; /* the collector clears each `lost_` count when it reads it */
  _Atomic uint64_t lost_weight;
  _Atomic uint64_t lost_events;
  _Atomic uint64_t lost_heap_events;

  /* Written by the collector. */
  _Alignas(64) _Atomic uint32_t n_answers; /* a futex; set to `n_requests` to answer a request */
  _Atomic int32_t write_error;             /* the first errno, or 0 */
  _Atomic int32_t seal_error;
  /* The collector has taken samples off the queue, and has not yet resolved their addresses to
   * modules. */
  _Atomic uint32_t is_reading;
  /* The collector sets this before it reads `wants_ticks`, and an ending process clears
   * `wants_ticks` before it reads this. So either no perf clock starts, or the process knows that
   * it must wait for the collector to close the clocks. */
  _Atomic uint32_t may_have_perf;
  _Atomic uint32_t gives_perf_early; /* tells each new thread to ask for a perf clock at once */
  _Atomic uint32_t has_go_code;      /* tells the handler to look for a goroutine's stack */
  /* Threads that the collector found in /proc. The next timer tick on any thread of the process
   * creates their timers. */
  _Atomic uint32_t has_found_threads;
  _Atomic int32_t found_tids[WICK_N_FOUND_THREADS];

  _Alignas(64) WickChannelLocks locks;
  _Alignas(64) WickChannelPython python;

  _Alignas(4096) WickRules rules;
  WickUsedFrameTables used_frame_tables;
  WickBlock blocks[];
} WickChannel;

WICK_SIGNAL_SAFE static inline size_t
wick_channel_size (uint32_t n_blocks)
{
  return sizeof (WickChannel) + (size_t) n_blocks * sizeof (WickBlock);
}

/* Limits the compare-and-swap loops on the free list. A swap fails when another thread or the
 * collector has changed the list since it was read. */
#define WICK_MAX_POOL_ATTEMPTS 1000

WICK_SIGNAL_SAFE static inline uint64_t
wick_next_free_top (uint64_t top, WickBlockNumber number)
{
  return ((top >> 32) + 1) << 32 | number;
}

/* Puts a chain of blocks on the free list. `next_free` must already link `first` to `last`. */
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

/* The wake page: one page that all processes of a recording map read-only. They use it to wake the
 * collector, and to see whether the collector still runs. */
typedef struct
{
  /* Always 0. FUTEX_WAKE on it makes the collector read the channels. */
  _Atomic uint32_t wake_futex;
  /* A robust futex, which the kernel marks when the collector ends. */
  _Atomic uint32_t liveness_futex;
} WickWakePage;

WICK_SIGNAL_SAFE static inline bool
wick_collector_is_alive (const WickWakePage *wake_page)
{
  return !(wake_page->liveness_futex & FUTEX_OWNER_DIED);
}
