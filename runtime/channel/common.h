/* Small definitions that the runtime and the collector both use. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* Marks what a signal handler may call: bounded loops and atomics on memory prepared earlier. */
/* A handler of quick_exit is not told the exit code. */
#define WICK_NO_EXIT_CODE UINT32_MAX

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

/* `a` minus `b`, or 0 if `b` is larger. */
WICK_SIGNAL_SAFE static inline uint64_t
wick_excess (uint64_t a, uint64_t b)
{
  return a > b ? a - b : 0;
}
