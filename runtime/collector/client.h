/* A client: one program of one process that has the runtime in it, and the collector's record of
 * its threads. The files that include this each do one part of the work on it.
 *
 * Nothing in its channel can be trusted. The functions here turn its numbers into checked ones. */
#pragma once

#include "channel/channel.h"
#include "collector/stream.h"

/* What a thread did while it was off the CPU. See waits.c. */
typedef struct
{
  uint64_t polled_ns; /* 0 before the first poll */
  WickSchedule schedule;
  uint64_t charged_ns;          /* all time off the CPU that has been given to a stack */
  uint64_t charged_queued_ns;   /* the reading of `schedule.queued_ns` up to which that is so */
  uint64_t charged_n_runs;      /* likewise */
  uint64_t may_have_blocked_ns; /* time since it was last seen blocked in which it may have been */

  bool is_blocked;
  uint32_t blocked_node; /* where it was last seen blocked, or 0 */
  uint32_t blocked_generation;
  uint64_t blocked_since_ns;
  uint64_t blocked_until_ns;

  /* Charged, and not written yet. */
  uint32_t pending_node;
  uint32_t pending_generation;
  uint64_t pending_ns;
  uint64_t pending_end_ns;
  uint64_t remainder_ns;

  int schedstat_fd; /* these two are -1 unless they are kept open */
  int syscall_fd;
} WickWaits;

typedef struct
{
  WickStreamThread record;
  WickTaskIds ids; /* `in_proc` and `in_collector` are 0 if it was gone before they were read */
  WickBlockNumber slot; /* 0 while it has only been found in /proc */
  guint index;          /* in the client's array */
  uint64_t named_ns;
  int perf_fd; /* or -1 */
  uint64_t perf_period_ns;
  uint64_t perf_changed_cpu_ns; /* when its period was last changed */
  bool sought_stack;
  bool is_gone; /* from /proc, without having reported its end */

  uint64_t start_cpu_ns;
  uint64_t cpu_ns;            /* the last reading of its clock */
  uint64_t unseen_written_ns; /* how much of the slot's `unseen_ns` is in the file */
  uint64_t dropped_ns;        /* accounted by its ticks, but left out of the file */
  uint32_t cpu_node;          /* of its last sample on the CPU */
  uint32_t cpu_generation;

  WickBlockNumber events; /* the block that it is filling, or 0 */
  uint32_t n_read_event_bytes;
  /* Our copy of the frames that its samples refer back to, filled from the end; or NULL. */
  uintptr_t *last_pcs, *last_cfas;
  uint32_t n_last_frames;

  WickWaits waits;
} WickClientThread;

typedef struct
{
  WickRun *run;
  WickTaskIds ids;
  WickCredentials credentials;
  WickHello hello;
  WickStream *stream;
  WickTarget *target;
  int memory_fd; /* -1 until it is needed, and -2 if it cannot be opened */
  bool owns_output;

  WickChannel *channel;
  uint32_t n_blocks; /* that we have mapped */
  uint32_t max_blocks;
  int64_t clock_offset_ns;
  GArray *backlog; /* block numbers that have left the queue, newest first */
  bool is_in_round;
  bool has_stacks;     /* so there may be modules and rules to forget */
  uint32_t n_requests; /* when the round began */
  uint32_t n_answers;
  uint64_t round_ns;
  uint64_t maps_due_ns;

  GPtrArray *threads;
  GHashTable *threads_by_slot;
  GHashTable *threads_by_tid; /* by the ids that the process knows them by */
  GHashTable *ids_by_tid;     /* likewise, and only in a PID namespace: WickTaskIds */
  GHashTable *ended_tids;     /* in /proc: they have reported their end, but may still be listed */
  uint64_t listed_ns;
  guint next_checked; /* for being busy */

  bool has_started;
  bool has_ended;
  bool was_seen_gone; /* its address space, though the process has not exited */
  WickChannelEnd end_reason;
  bool leaves_time_out; /* a filter or a thread has opted out, so totals need not agree */
  uint64_t connected_ns;
  uint64_t connected_cpu_ns;
  uint64_t start_cpu_ns; /* of the process, when sampling began */
  uint64_t cpu_ns;       /* the reading up to which STATUS records account for it */
  uint64_t start_up_ns;  /* not written yet */
  uint64_t start_up_weight;
  uint64_t titled_ns;
  bool title_may_differ;
  /* Until these times the collector visits the client more often than it flushes. */
  uint64_t scans_threads_until_ns; /* where one thread had to be found, more tend to follow */
  uint64_t changes_periods_until_ns;

  /* For threads that have ended. See totals.c. */
  int64_t shortfall_ns;
  uint64_t brief_ns;
  bool ticks_are_biased;
  WickStreamThread other_threads;
} WickClient;

/* NULL if there is no such block. */
static inline WickBlock *
wick_client_get_block (const WickClient *client, WickBlockNumber number)
{
  return number - 1 < client->n_blocks ? &client->channel->blocks[number - 1] : NULL;
}

/* NULL if it has none. Valid until the next round begins. */
static inline WickThreadSlot *
wick_client_get_slot (const WickClient *client, const WickClientThread *thread)
{
  return thread->slot != 0 ? (WickThreadSlot *) client->channel->blocks[thread->slot - 1].words
                           : NULL;
}

/* Turns a time of the process into one of the collector's, between its start and now. */
static inline uint64_t
wick_client_check_time (WickClient *client, uint64_t time_ns)
{
  time_ns += (uint64_t) client->clock_offset_ns;
  if (time_ns > client->round_ns)
    client->round_ns = wick_monotonic_ns ();
  return CLAMP (time_ns, client->stream->start_ns, client->round_ns);
}

/* The most that the process's CPU clock, or that of one of its threads, can read by now. */
static inline uint64_t
wick_client_get_max_cpu (const WickClient *client)
{
  return client->connected_cpu_ns
         + (client->round_ns - client->connected_ns + 4 * client->run->kernel_tick_ns)
               * client->run->n_cpus;
}

/* Limits a weight, so that the stream's total stays near what is possible. A larger one would make
 * readers refuse the whole file. */
static inline uint64_t
wick_client_check_weight (const WickClient *client, uint64_t weight)
{
  uint64_t limit = 2 * wick_client_get_max_cpu (client) / client->run->period_ns + 4;

  return MIN (weight, wick_excess (limit, client->stream->cpu_weight));
}

static inline bool
wick_client_is_sampled (const WickClient *client, const WickClientThread *thread)
{
  const WickThreadSlot *slot = wick_client_get_slot (client, thread);

  /* A filter has to run on the thread, at the moment that it uses the time. */
  return !client->hello.has_filter && (slot == NULL || !slot->is_opted_out);
}
