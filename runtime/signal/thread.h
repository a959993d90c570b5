/* What the runtime knows of each thread. */
#pragma once

#include "signal/pool.h"
#include "signal/trail.h"

#ifndef WICK_DISABLE
#define WICK_DISABLE /* the types only */
#endif
#include "include/wick.h"

#include <sys/uio.h>

#define WICK_MAX_THREADS 32768
#define WICK_THREAD_NAME_BYTES 64
/* A thread that has used this much CPU time is worth a perf clock. */
#define WICK_BUSY_NS (3 * WICK_MILLISECOND)
#define WICK_SIGNAL_STACK_BYTES (256 * 1024)
/* The most that one sample copies of a thread's own stack, and of any other. */
#define WICK_MAX_COPY_BYTES (3 * 1024 * 1024)
#define WICK_MAX_FOREIGN_COPY_BYTES (1024 * 1024)

/* Touched only as far as it is used. A guard page lies below it. */
typedef struct
{
  char signal_stack[WICK_SIGNAL_STACK_BYTES];
  uintptr_t pcs[WICK_MAX_FRAMES];
  uintptr_t cfas[WICK_MAX_FRAMES];
  struct iovec parts[WICK_MAX_FOREIGN_COPY_BYTES / (WICK_BLOCK_WORDS * 8) + 2];
  WickTrail trail;
  /* The collector's copy of the trail's frames, which samples keep up to date. */
  _Alignas(64) uintptr_t collected_pcs[WICK_MAX_FRAMES];
  uintptr_t collected_cfas[WICK_MAX_FRAMES];
} WickThreadMemory;

typedef enum
{
  WICK_THREAD_FREE,
  WICK_THREAD_LIVE,
  WICK_THREAD_ENDED,   /* its last samples may still be queued */
  WICK_THREAD_DRAINED, /* free after the collector's current round */
} WickThreadState;

typedef enum
{
  WICK_PERF_OFF,
  WICK_PERF_WANTED, /* set by the handler once the thread proves busy */
  WICK_PERF_ANSWERED,
} WickPerfState;

/* The handler's: turns clock readings into weights. */
typedef struct
{
  uint64_t ticked_ns; /* total time, or system time alone once the perf clock ticks */
  uint64_t remainder_ns;
  uint64_t start_ns;       /* the exact clock when the ticks began */
  uint64_t accounted_ns;   /* that, plus all the time that ticks have accounted */
  uint64_t owed_ns;        /* what the next perf ticks must leave out */
  uint32_t n_strict_ticks; /* timer ticks for which perf ticks are still held to the exact clock */
  bool has_phase;
  bool has_perf_ticks;
} WickAccount;

/* The collector's, in wall-clock mode. */
typedef struct
{
  uint64_t polled_ns;
  uint64_t cpu_ns;
  uint64_t emitted_ns;  /* the weight of all its samples, on the CPU or off it */
  uint64_t owed_ns;     /* off the CPU at `node`, and not written yet */
  int64_t unsampled_ns; /* on the CPU, and no sample stands for it yet */
  uint64_t waiting_since_ns;
  uint64_t look_due_ns; /* to take its stack again even if its CPU clock stands still */
  uint32_t node;        /* where it is off the CPU, or 0 */
  uint32_t generation;  /* of that node */
  bool is_blocked;
} WickWallState;

typedef struct
{
  _Alignas(64) _Atomic WickThreadState state;
  _Atomic bool in_handler;
  _Atomic bool opted_out;
  _Atomic bool takes_program_signal; /* see program-signal.h */
  bool has_submitted_trail;          /* the collector has or will get the frames in it */
  bool reports_end;                  /* it runs our thread-exit hook */
  _Atomic WickPerfState perf_state;
  _Atomic int perf_fd; /* in the collector's descriptor table; stays set once closed */
  _Atomic uint32_t foreign_copy_bytes;
  WickThreadMemory *memory;
  /* With sp in this range, the stack up to `stack_high` can be read directly. */
  _Atomic uintptr_t stack_low;
  _Atomic uintptr_t stack_high;
  WickAccount account;

  pid_t tid;
  uint32_t serial;
  _Atomic uintptr_t thread_pointer; /* 0 until it has run our code */
  uint64_t copy_debt_until_ns;
  _Atomic uint64_t unseen_ns; /* CPU time that no tick saw, and that is not written yet */

  /* The rest is guarded by the lock in collector/threads.h. */
  int timer; /* -1 if none */
  bool perf_is_open;
  bool sought_stack;
  bool has_own_name;
  bool is_changed; /* since its last THREAD record */
  uint32_t announced_generation;
  uint64_t named_ns;
  uint64_t start_ns;
  uint64_t end_ns;
  uint64_t final_cpu_ns;
  uint32_t cpu_node; /* of its last sample on the CPU */
  uint32_t cpu_generation;
  WickWallState wall;
  char name[WICK_THREAD_NAME_BYTES];
} WickThread;

typedef struct
{
  WickThread *thread;
  WickLabelStack_ *labels;
  WickBlock *events;
  uint64_t next_span;
  stack_t program_stack;    /* the small signal stack that the program believes it has */
  uintptr_t ticked_wait_sp; /* of the last wait that a tick alone has ended */
  bool is_collector;
  bool has_ended;
  bool is_in_event;
  bool blocks_program_signal;
  bool has_pending_signal;
} WickLocal;

extern __thread WickLocal wick_local __attribute__ ((tls_model ("initial-exec")));

/* Slots are never unmapped, so a late signal may look at any. */
extern WickThread *wick_threads;
extern _Atomic uint32_t wick_n_thread_slots;

/* The main thread's stack, for whichever thread runs on it. */
extern uintptr_t wick_main_stack_low;
extern uintptr_t wick_main_stack_high;

WICK_SIGNAL_SAFE static inline stack_t
wick_thread_signal_stack (const WickThread *thread)
{
  return (stack_t){ .ss_sp = thread->memory->signal_stack, .ss_size = WICK_SIGNAL_STACK_BYTES };
}
