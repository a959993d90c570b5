/* Small definitions that the runtime and the collector both use. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* A handler of quick_exit is not told the exit code. */
#define WICK_NO_EXIT_CODE UINT32_MAX

/* Marks what a signal handler may call: bounded loops and atomics on memory prepared earlier. */
#define WICK_SIGNAL_SAFE

#define WICK_MILLISECOND 1000000ull
#define WICK_SECOND 1000000000ull
#define WICK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WICK_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WICK_COUNT(array) (sizeof (array) / sizeof (array)[0])
#define WICK_WORDS_FOR(n_bytes) (((n_bytes) + sizeof (uint64_t) - 1) / sizeof (uint64_t))

/* 2^64 divided by the golden ratio. Its multiples are spread more evenly than random numbers. */
#define WICK_PHASE_STEP 0x9e3779b97f4a7c15

WICK_SIGNAL_SAFE static inline struct timespec
wick_timespec (uint64_t time_ns)
{
  return (struct timespec){ time_ns / WICK_SECOND, time_ns % WICK_SECOND };
}

/* The kernel's three clocks for each thread and process. The first two move only at its timer tick.
 */
typedef enum
{
  WICK_CPU_TICKED = 0,
  WICK_CPU_TICKED_USER = 1,
  WICK_CPU_EXACT = 2,
} WickCpuClock;

/* Tid 0 is the calling thread. */
WICK_SIGNAL_SAFE static inline clockid_t
wick_cpu_clock (int tid, WickCpuClock kind)
{
  return (clockid_t) (~(unsigned) tid << 3 | 4 | kind);
}

static inline clockid_t
wick_process_cpu_clock (int pid, WickCpuClock kind)
{
  return (clockid_t) (~(unsigned) pid << 3 | kind);
}

/* `a` minus `b`, or 0 if `b` is larger. */
WICK_SIGNAL_SAFE static inline uint64_t
wick_excess (uint64_t a, uint64_t b)
{
  return a > b ? a - b : 0;
}
