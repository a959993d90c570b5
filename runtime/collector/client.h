/* The collector's data about a client and its threads. A client is a process with the runtime in
 * it, from when it connects until it exits or calls exec. A process that is recorded from outside
 * is a client too, with a channel that only the collector maps.
 *
 * The process can overwrite its channel, so no value there can be trusted. The functions in this
 * header check block numbers, times and weights that come from the channel. */
#pragma once

#include "channel/channel.h"
#include "collector/resident-memory.h"
#include "signal/account.h"

/* How a lock tells who holds it. See lock-holders.c. */
typedef enum
{
  WICK_LOCK_MUTEX, /* this one and the next are glibc's */
  WICK_LOCK_RWLOCK,
  WICK_LOCK_FUTEX,
  WICK_LOCK_GIL, /* Python's */
} WickLockType;

typedef struct
{
  uint64_t address; /* 0 for no lock, or for one whose holder cannot be found */
  WickLockType type;
} WickAwaitedLock;

/* What a thread did while it was off the CPU. See waits.c. */
typedef struct
{
  uint64_t polled_ns; /* 0 before the first poll */
  WickSchedule schedule;
  uint64_t charged_ns;        /* all time off the CPU that has been given to a stack */
  uint64_t charged_queued_ns; /* `schedule.queued_ns` when the wait for a CPU was last charged */
  uint64_t charged_n_runs;    /* `schedule.n_runs` at that time */
  uint64_t charged_n_preemptions; /* the preemptions and stops whose wait for a CPU is charged */
  /* The total length of the poll intervals in which the thread may have blocked, since it was last
   * seen blocked. */
  uint64_t may_have_blocked_ns;
  uint64_t n_stops; /* how often the tracer has stopped it for a sample */
  /* The most runs, not counting those after such stops, that a poll has seen. */
  uint64_t n_own_runs;

  bool is_blocked;
  uint32_t blocked_node; /* the stack at which the thread was last seen blocked, or 0 */
  uint32_t blocked_generation;
  uint64_t blocked_since_ns;
  uint64_t blocked_until_ns;
  uint64_t describe_again_ns; /* when to look again at what the thread waits for, or 0 */
  WickAwaitedLock lock;       /* the one on which it slept at the last poll */
  GArray *blocked_places;     /* see lock-holders.c; NULL until it is needed */

  /* Time that has been charged to a stack, but not written yet. */
  uint32_t pending_node;
  uint32_t pending_generation;
  uint64_t pending_ns;
  uint64_t pending_end_ns;
  uint64_t remainder_ns;

  int schedstat_fd; /* this and `syscall_fd` are -1 unless the files are kept open */
  int syscall_fd;
} WickWaits;

typedef enum
{
  WICK_SOURCE_RUNTIME,
  WICK_SOURCE_PERF_RING,
  WICK_SOURCE_TRACER,
} WickSampleSource;

/* See outside-threads.c. */
typedef struct
{
  WickThreadSlot slot;
  WickAccount account;
  WickClockReadings clocks;

  /* The last reading of the thread's schedstat. */
  uint64_t read_ns;
  WickSchedule schedule;
  uint64_t idle_since_ns; /* the thread has not run between this time and that reading */
  uint64_t settled_ns;    /* the reading up to which time without samples is written */

  /* For a perf ring. */
  uint32_t event_group;       /* see outside/perf-rings.h */
  uint64_t n_switches;        /* how often it has been put on a CPU */
  uint64_t running_since_ns;  /* 0 while it is off the CPU */
  uint64_t run_since_read_ns; /* its finished turns on the CPU since the last reading */
} WickOutsideThread;

typedef struct
{
  WickSampleSource source;
  GHashTable *threads; /* keyed by the tid in the collector's namespace */
  uint64_t read_due_ns;
  uint64_t exec_ns;         /* when it called exec; 0 once the new program is known to run */
  uintptr_t pc_in_exec;     /* that of the first sample since then, or 0 */
  uint64_t end_ns;          /* when its last thread ended or it called exec; 0 before that */
  uint64_t finished_cpu_ns; /* the CPU time of the threads that are finished */
  /* The kernel's name for a program whose command line has not been read yet, or empty. */
  char unread_program[16];
  bool is_checked_for_python;
} WickOutsideClient;

typedef struct WickLoopTurns WickLoopTurns;
typedef struct WickLockHolders WickLockHolders;
typedef struct WickPython WickPython;

typedef struct
{
  WickStreamThread record;
  /* `in_proc` and `in_collector` are 0 if the thread ended before they were read. */
  WickTaskIds ids;
  WickBlockNumber slot; /* 0 for a thread that was found in /proc and has not announced itself */
  guint index;          /* in the client's `threads` */
  uint64_t named_ns;
  int perf_fd; /* or -1 */
  uint64_t perf_period_ns;
  uint64_t perf_changed_cpu_ns; /* the thread's CPU time when the period last changed */
  bool sought_stack;
  bool is_gone; /* the thread has left /proc without reporting its end */

  uint64_t start_cpu_ns;
  uint64_t cpu_ns;            /* the last reading of the thread's CPU clock */
  uint64_t unseen_written_ns; /* how much of the slot's `unseen_ns` is in the file */
  uint64_t dropped_ns;        /* time that ticks covered but that was left out; see totals.c */
  uint32_t cpu_node;          /* the stack of the thread's last sample on the CPU */
  uint32_t cpu_generation;

  WickBlockNumber events; /* the block that the thread is filling with events, or 0 */
  uint32_t n_read_event_bytes;
  /* The frames of the thread's last WICK_SAMPLE_REUSABLE sample, whose outer frames the next sample
   * may reuse. The arrays are filled from the end, and are NULL until the first such sample. */
  uintptr_t *last_pcs, *last_cfas;
  uint32_t n_last_frames;

  struct WickPythonThread *python; /* NULL until its Python frames are read from outside */
  bool has_python_name;

  WickWaits waits;
  WickOutsideThread *outside; /* NULL if the runtime samples the thread */
  WickLoopTurns *turns;       /* NULL until the thread first waits for events; see loop-turns.c */
} WickClientThread;

typedef struct
{
  WickRun *run;
  WickTaskIds ids;
  uint32_t n_searched_modules; /* the target's `n_found_modules` when Python was last looked for */
  WickCredentials credentials;
  WickHello hello;
  WickStream *stream;
  WickTarget *target;
  int memory_fd; /* /proc/PID/mem; -1 until it is needed, and -2 if it cannot be opened */
  bool owns_output;

  WickOutsideClient outside;

  WickChannel *channel;
  uint32_t n_blocks; /* how many blocks the collector has mapped */
  uint32_t max_blocks;
  int64_t clock_offset_ns;
  GArray *backlog; /* the numbers of blocks taken off the queue but not yet read, newest first */
  bool is_in_round;
  bool has_stacks;     /* a stack was read, so there may be modules and rules to forget */
  uint32_t n_requests; /* the channel's `n_requests` when the round began */
  uint32_t n_answers;
  uint64_t round_ns;
  uint64_t maps_due_ns;

  GPtrArray *threads;
  GHashTable *threads_by_slot;
  GHashTable *threads_by_tid; /* keyed by the tid in the process's PID namespace */
  GHashTable *ids_by_tid;     /* WickTaskIds with the same keys; filled only in a PID namespace */
  /* The /proc ids of threads that have reported their end but may still be listed. */
  GHashTable *ended_tids;
  uint64_t listed_ns;
  guint next_checked; /* the next thread that wick_perf_clocks_find_busy looks at */

  bool has_started;
  bool has_ended;
  bool was_seen_gone; /* the address space was gone at a flush, before the process had exited */
  WickChannelEnd end_reason;
  WickExitStatus exit_status; /* what the kernel says, once the process has ended */
  bool exit_status_is_from_wait;
  bool leaves_time_out; /* a filter or a thread has opted out, so totals need not agree */
  uint64_t connected_ns;
  uint64_t connected_cpu_ns;
  uint64_t start_cpu_ns; /* the process's CPU clock when sampling began */
  uint64_t cpu_ns;       /* the process's CPU clock, as far as STATUS records cover it */
  uint64_t start_up_ns;  /* CPU time from before sampling began that is not written yet */
  uint64_t start_up_weight;
  uint64_t titled_ns;
  bool title_may_differ;
  bool is_go; /* set only if it has the runtime */
  bool is_go_parent;
  WickResidentMemory resident_memory;
  uint64_t n_turn_spans;
  WickLockHolders *lock_holders; /* NULL until a thread first waits for a lock */
  WickPython *python;            /* NULL until an interpreter is found */
  /* Until these times the collector visits the client more often than it flushes. */
  uint64_t scans_threads_until_ns; /* set when a thread is found in /proc, as more tend to follow */
  uint64_t changes_periods_until_ns;

  /* Sums over the threads that have ended. See totals.c. */
  /* The CPU time that they used, minus the time written for them. Negative for a surplus. */
  int64_t shortfall_ns;
  /* Their CPU time, counting only the first few kernel ticks of each. */
  uint64_t brief_ns;
  /* Set once `shortfall_ns` is larger, in either direction, than chance explains. */
  bool ticks_are_biased;
  WickStreamThread other_threads;
} WickClient;

/* The row for what no known thread did. */
static inline WickStreamThread *
wick_client_get_other_threads (WickClient *client)
{
  /* Like the names of frames, this name is not translated, because it ends up in exported files. */
  g_strlcpy (client->other_threads.name, "[other threads]", WICK_THREAD_NAME_BYTES);
  client->other_threads.start_ns = client->stream->start_ns;
  return &client->other_threads;
}

/* NULL if there is no such block. */
static inline WickBlock *
wick_client_get_block (const WickClient *client, WickBlockNumber number)
{
  return number - 1 < client->n_blocks ? &client->channel->blocks[number - 1] : NULL;
}

/* Returns NULL if the thread has no slot. The pointer is valid until the next round begins, when
 * the channel may be mapped at a new address. */
static inline WickThreadSlot *
wick_client_get_slot (const WickClient *client, const WickClientThread *thread)
{
  if (thread->outside != NULL)
    return &thread->outside->slot;
  return thread->slot != 0 ? (WickThreadSlot *) client->channel->blocks[thread->slot - 1].words
                           : NULL;
}

/* Converts a time from the process's clock to the collector's, and limits it to the range from the
 * start of the stream to now. */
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

/* Limits a weight, so that the stream's total stays near the CPU time that the process can have
 * used. An impossible total would make readers refuse the whole file. */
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

  /* The program's filter must run on the thread at the moment of the sample, so with a filter the
   * collector cannot add time on the thread's behalf. */
  return !client->hello.has_filter && (slot == NULL || !slot->is_opted_out);
}
