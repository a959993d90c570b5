/* Turns the ticks of one thread into weights. */
#pragma once

#include "channel/common.h"

/* The kernel's ticks seldom miss more of a thread's time than this by chance. */
#define WICK_MAX_MISSED_TICKS 5

/* The thread's three CPU clocks. */
typedef struct
{
  uint64_t exact_ns;
  uint64_t ticked_ns;      /* moves only at the kernel's tick, by a whole tick */
  uint64_t ticked_user_ns; /* the same, for ticks that found the thread in user code */
} WickClockReadings;

typedef struct
{
  uint64_t period_ns; /* what a weight of 1 stands for */
  uint64_t kernel_tick_ns;
  uint64_t perf_period_ns;
  bool is_from_perf;        /* or else from the CPU timer */
  WickClockReadings clocks; /* needed only if wick_account_needs_clocks says so */
  uint32_t phase;           /* an evenly spread fraction of 2^32; needed only until `has_ticked` */
  uint32_t chance;          /* a random one */
} WickTick;

typedef struct
{
  uint64_t start_ns;     /* the exact clock when the ticks began */
  uint64_t accounted_ns; /* that, plus all the time that ticks have accounted since */
  uint64_t ticked_ns;   /* at the last timer tick: all time, or system time beside the perf clock */
  int64_t remainder_ns; /* accounted, less the weights given */
  uint64_t excess_ns;   /* what the next perf ticks must leave out */
  uint32_t n_strict_ticks; /* timer ticks for which perf ticks are still held to the exact clock */
  uint64_t system_ns;      /* the ticked system time at the last timer tick */
  uint64_t perf_period_ns; /* at the last perf tick */
  bool has_ticked;
  bool has_timer_ticked;
  bool has_perf_ticks;
} WickAccount;

typedef struct
{
  uint32_t weight;    /* in periods, for the stack at this tick */
  uint64_t unseen_ns; /* earlier time that no tick saw, and that no stack may get */
  bool is_in_kernel;
  bool is_whole_tick; /* the thread may have used far less: it also stands for others */
} WickTickShare;

WICK_SIGNAL_SAFE static inline WickAccount
wick_account_start (WickClockReadings clocks)
{
  return (WickAccount){ .start_ns = clocks.exact_ns,
                        .accounted_ns = clocks.exact_ns,
                        .ticked_ns = clocks.ticked_ns,
                        .system_ns = wick_excess (clocks.ticked_ns, clocks.ticked_user_ns) };
}

/* Reading the clocks takes system calls, which the frequent perf ticks do without. */
WICK_SIGNAL_SAFE static inline bool
wick_account_needs_clocks (const WickAccount *account, bool is_from_perf)
{
  return !is_from_perf || !account->has_perf_ticks;
}

/* Depends on its arguments alone. */
WICK_SIGNAL_SAFE WickTickShare wick_account_tick (WickAccount *account, const WickTick *tick);
