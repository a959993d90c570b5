/* Turns the ticks of one thread into weights. */
#pragma once

#include "channel/common.h"

/* By chance alone, the kernel's ticks seldom miss more than this many ticks of a thread's time.
 * Missed time up to this limit is added to later samples, and the rest gets no stack. */
#define WICK_MAX_MISSED_TICKS 5

/* The thread's three CPU clocks. */
typedef struct
{
  uint64_t exact_ns;
  uint64_t ticked_ns;      /* moves only at the kernel's tick, by a whole tick */
  uint64_t ticked_user_ns; /* like `ticked_ns`, but counts only ticks in user code */
} WickClockReadings;

typedef struct
{
  uint64_t period_ns; /* what a weight of 1 stands for */
  uint64_t kernel_tick_ns;
  uint64_t perf_period_ns;
  bool is_from_perf;        /* or else from the CPU timer */
  WickClockReadings clocks; /* needed only if wick_account_needs_clocks says so */
  uint32_t phase;           /* an evenly spread fraction of 2^32; needed only until `has_ticked` */
  uint32_t chance;          /* a random fraction of 2^32 */
} WickTick;

typedef struct
{
  uint64_t start_ns;     /* the exact clock when the ticks began */
  uint64_t accounted_ns; /* `start_ns` plus all the time that ticks have covered since */
  /* The ticked clock at the last timer tick; only its system time if the thread has perf ticks. */
  uint64_t ticked_ns;
  int64_t remainder_ns; /* the time accounted, minus the time given out as weights */
  uint64_t excess_ns;   /* time that the next perf ticks must leave out */
  /* For this many more timer ticks, perf ticks may not run ahead of the exact clock. */
  uint32_t n_strict_ticks;
  uint64_t system_ns;      /* the ticked system time at the last timer tick */
  uint64_t perf_period_ns; /* the perf clock's period at the last perf tick */
  bool has_ticked;
  bool has_timer_ticked;
  bool has_perf_ticks;
} WickAccount;

typedef struct
{
  uint32_t weight;    /* in periods, for the stack at this tick */
  uint64_t unseen_ns; /* earlier time that no tick saw, and that no stack may get */
  bool is_in_kernel;
  /* The first timer tick, which is charged in full although the thread may have used far less. */
  bool is_whole_tick;
} WickTickShare;

WICK_SIGNAL_SAFE static inline WickAccount
wick_account_start (WickClockReadings clocks)
{
  return (WickAccount){ .start_ns = clocks.exact_ns,
                        .accounted_ns = clocks.exact_ns,
                        .ticked_ns = clocks.ticked_ns,
                        .system_ns = wick_excess (clocks.ticked_ns, clocks.ticked_user_ns) };
}

/* Reading the clocks takes system calls, so perf ticks, which are frequent, skip it after the
 * first. */
WICK_SIGNAL_SAFE static inline bool
wick_account_needs_clocks (const WickAccount *account, bool is_from_perf)
{
  return !is_from_perf || !account->has_perf_ticks;
}

/* Updates `account` and returns the tick's weight. It reads no clock and no global state. */
WICK_SIGNAL_SAFE WickTickShare wick_account_tick (WickAccount *account, const WickTick *tick);
