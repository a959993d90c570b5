/* What the runtime knows of its process and of each thread. */
#pragma once

#include "channel/channel.h"
#include "channel/frame-tables.h"
#include "signal/account.h"
#include "signal/last-stack.h"
#include "signal/lock.h"

#ifndef WICK_DISABLE
#define WICK_DISABLE /* the types only */
#endif
#include "include/wick.h"

#include <sys/uio.h>

/* The settings change only while no clock runs. A child made by fork inherits them. */
typedef struct
{
  int signal;
  uint32_t frequency;
  uint64_t period_ns;
  uint64_t kernel_tick_ns;
  bool uses_perf;
  bool is_interposed;       /* calls reach Wick's wrappers, which is not so after dlopen */
  bool shares_signal_stack; /* the program uses Wick's signal stack as its own, as Go does */
  bool is_sandboxed;        /* a seccomp filter forbids what a tick needs */
  int (*filter) (void *arg);
  void *filter_arg;
  /* The main thread's stack, for whichever thread runs on it. */
  uintptr_t main_stack_low;
  uintptr_t main_stack_high;
} WickSettings;

extern WickSettings wick_settings;

/* From a thread's thread pointer to its WickReadLocks; 0 without libwick-locks.so. */
extern _Atomic ptrdiff_t wick_read_locks_offset;

/* An address in the code of the process's Python interpreter, or 0. A child made by fork names it
 * to the collector, so that its first samples have Python frames too. */
extern _Atomic uintptr_t wick_python_code;

/* The channel grows by being mapped again, larger. Each mapping stays until the recording ends. */
#define WICK_MAX_CHANNEL_VIEWS 4

#ifdef __aarch64__
#define WICK_MAX_PAGE_BYTES 65536
#else
#define WICK_MAX_PAGE_BYTES 4096
#endif

/* The kernel zeroes this struct (MADV_WIPEONFORK) in every child that does not share the process's
 * memory, however the child was made. Such a child finds the locks free and nothing recording,
 * until the runtime starts again in it. */
typedef struct
{
  _Alignas(WICK_MAX_PAGE_BYTES) _Atomic bool is_ticking;
  _Atomic bool is_recording; /* `channel` is mapped, and each thread may use it */
  WickChannel *_Atomic channel;
  _Atomic uint32_t n_blocks; /* how many blocks are mapped at `channel` */
  uint32_t max_blocks;
  const WickWakePage *wake_page;
  struct
  {
    WickChannel *address;
    size_t size;
  } views[WICK_MAX_CHANNEL_VIEWS];
  _Atomic bool has_queued_samples; /* a sample has been queued during this recording */
  pid_t pid;
  pid_t collector_pid;    /* 0 if it is in another PID namespace */
  pid_t collector_parent; /* see api/collector-launch.c */
  unsigned n_execs;       /* how many threads are inside exec; ticks are off meanwhile */

  WickLock recording_lock; /* for starting and ending; taken before `threads_lock` */
  WickLock threads_lock;
  _Atomic bool is_installing_filter; /* a spin lock, because it must make no system call */

  _Alignas(64) _Atomic uint64_t n_ticks;
  _Atomic uint64_t recorded_weight;
  _Atomic uint64_t phase;
} WickProcess;

extern WickProcess wick_process;

/* The unwind tables that the program has registered. The collector reads this from outside. */
extern WickFrameTables wick_frame_tables;

/* Whether `wick_process` describes the calling process. False in a child of vfork, and in a child
 * that was made without any of the runtime's wrappers. */
WICK_SIGNAL_SAFE bool wick_is_own_process (void);

#define WICK_SIGNAL_STACK_BYTES (256 * 1024)

typedef enum
{
  WICK_THREAD_FREE,
  WICK_THREAD_RESERVED, /* for a thread that is being created */
  WICK_THREAD_LIVE,
} WickThreadState;

/* What pthread_create was asked to run. */
typedef struct
{
  void *function;
  void *data;
  size_t stack_size;
  bool blocks_program_signal;
} WickLaunch;

typedef struct WickPythonCapture WickPythonCapture;

/* The runtime's data about one thread. It is never unmapped, so any thread may read any WickThread.
 * Only the pages that are used take memory. */
typedef struct WickThread WickThread;
struct WickThread
{
  char signal_stack[WICK_SIGNAL_STACK_BYTES]; /* a guard page lies below the stack */

  /* To stop the ticks, a thread clears `is_ticking` and waits until no thread is in the handler. To
   * end the recording, it clears `is_recording` and waits until no thread is writing an event. */
  _Atomic bool is_in_handler;
  _Atomic bool is_writing_event;
  _Atomic bool is_opted_out;
  _Atomic bool takes_program_signal; /* see program-signal.h */
  _Atomic bool has_pending_signal;   /* see program-signal.h */
  bool has_queued_last_stack; /* the frames in `last_stack` have been queued for the collector */
  WickBlock *_Atomic slot;    /* holds a WickThreadSlot; NULL until the thread is announced */
  WickBlock *events;          /* the block that the thread is filling with events */
  /* With sp in this range, the stack up to `stack_high` can be read directly. */
  uintptr_t stack_low;
  uintptr_t stack_high;
  uint64_t copy_limited_until_ns;
  uint64_t rests_until_ns; /* ticks before this take no sample; see python-capture.c */
  uint32_t rested_weight;  /* of those ticks, which the next sample gets */
  uint64_t random;
  _Atomic uint64_t last_sample_ns;
  bool has_lost_event_wait; /* there was no room for its last event from api/event-waits.c */
  WickAccount account;

  /* Guarded by `threads_lock`. */
  _Atomic WickThreadState state;
  pid_t tid;
  int timer;                /* -1 if none */
  bool reports_end;         /* the thread will run the runtime's exit hook */
  uint64_t unseen_ns;       /* CPU time from before the thread was found */
  uintptr_t thread_pointer; /* 0 until the thread has run code of the runtime */
  char own_name[WICK_THREAD_NAME_BYTES];
  WickLaunch launch;
  WickThread *next_free;
  WickThread *next; /* links all WickThreads, from `wick_all_threads` */

  WickPythonCapture *python; /* NULL until it is needed */
  WickLastStack last_stack;
  uintptr_t pcs[WICK_MAX_FRAMES];
  uintptr_t cfas[WICK_MAX_FRAMES];
  struct iovec copy_parts[WICK_MAX_COPY_BYTES / (WICK_BLOCK_WORDS * 8) + 2];
};

extern WickThread *_Atomic wick_all_threads;

#define FOR_EACH_LIVE_THREAD(thread)                                                               \
  for (WickThread * (thread) = wick_next_live_thread (wick_all_threads); (thread) != NULL;         \
       (thread) = wick_next_live_thread ((thread)->next))

WICK_SIGNAL_SAFE static inline WickThread *
wick_next_live_thread (WickThread *thread)
{
  while (thread != NULL && thread->state != WICK_THREAD_LIVE)
    thread = thread->next;
  return thread;
}

WICK_SIGNAL_SAFE static inline WickThreadSlot *
wick_thread_get_slot (const WickThread *thread)
{
  WickBlock *block = atomic_load_explicit (&thread->slot, memory_order_acquire);

  return block != NULL ? (WickThreadSlot *) block->words : NULL;
}

WICK_SIGNAL_SAFE static inline stack_t
wick_thread_get_signal_stack (WickThread *thread)
{
  return (stack_t){ .ss_sp = thread->signal_stack, .ss_size = sizeof thread->signal_stack };
}

typedef struct
{
  WickThread *thread;
  WickLabelStack_ *labels;
  uint64_t next_span;
  stack_t program_stack;    /* the small signal stack that the program believes it has */
  uintptr_t ticked_wait_sp; /* the sp of the last wait that was ended only by a tick */
  bool has_ended;
  bool blocks_program_signal;
  bool has_pending_signal;
} WickLocal;

extern __thread WickLocal wick_local __attribute__ ((tls_model ("initial-exec")));

/* The offset from a thread's thread pointer to its `wick_local.labels`. It is equal for all
 * threads. */
WICK_SIGNAL_SAFE static inline ptrdiff_t
wick_get_labels_offset (void)
{
  return (char *) &wick_local.labels - (char *) __builtin_thread_pointer ();
}
