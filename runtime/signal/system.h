/* The runtime's system calls. The runtime makes them directly, because libc's wrappers may be
 * cancellation points, or be interposed by a sanitizer or by Wick. Nothing here changes errno. */
#pragma once

#include "signal/machine.h"
#include "signal/sandbox.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/types.h>

#define WICK_EXPORT __attribute__ ((visibility ("default")))

#define WICK_SIX_ARGUMENTS_(a, b, c, d, e, f, ...)                                                 \
  ((const long[]){ (long) (a), (long) (b), (long) (c), (long) (d), (long) (e), (long) (f) })
#define WICK_WITH_ARGUMENTS_(function, number, ...)                                                \
  function (number, WICK_SIX_ARGUMENTS_ (__VA_ARGS__))

/* Takes a number and up to six arguments. Returns the result or -errno, which is -EPERM for a call
 * that the program's seccomp filters do not allow. */
#define wick_syscall(...) WICK_WITH_ARGUMENTS_ (wick_make_syscall, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
/* Whether wick_syscall would make this call. */
#define wick_syscall_is_allowed(...)                                                               \
  WICK_WITH_ARGUMENTS_ (wick_sandbox_allows, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

WICK_SIGNAL_SAFE long wick_make_syscall (long number, const long arguments[6]);

/* libc's own clock_gettime, bypassing any interposer. Set before the first tick. */
extern int (*wick_libc_clock_gettime) (clockid_t clock, struct timespec *time);

/* 0 if the clock's thread is gone. */
WICK_SIGNAL_SAFE uint64_t wick_read_clock (clockid_t clock);

/* CLOCK_MONOTONIC, through the vDSO. */
WICK_SIGNAL_SAFE static inline uint64_t
wick_now (void)
{
  struct timespec now;

  wick_libc_clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * WICK_SECOND + now.tv_nsec;
}

WICK_SIGNAL_SAFE static inline pid_t
wick_gettid (void)
{
  return (pid_t) wick_syscall (SYS_gettid);
}

WICK_SIGNAL_SAFE void wick_sleep (uint64_t duration_ns);
/* Does nothing for a negative number. */
WICK_SIGNAL_SAFE void wick_close (long fd);

/* The kernel's signal set. */
typedef uint64_t WickSignalMask;

#define WICK_SIGNAL_BIT(number) ((WickSignalMask) 1 << ((number) -1))
/* All signals but number 33, which glibc uses to apply a setuid to every thread. */
#define WICK_MOST_SIGNALS (~WICK_SIGNAL_BIT (33))

/* Like sigprocmask. Returns the previous mask. */
WICK_SIGNAL_SAFE WickSignalMask wick_change_mask (int how, WickSignalMask mask);

/* Zeroed private pages that are resident only once touched, or NULL. */
WICK_SIGNAL_SAFE void *wick_map_pages (size_t size);
/* Set once the program has called mlockall (MCL_FUTURE). The runtime then unlocks its own pages, so
 * that they do not count against the program's limit. */
extern _Atomic bool wick_future_pages_are_locked;

/* For the result of mmap or mremap: the address, or NULL after an error. */
WICK_SIGNAL_SAFE static inline void *
wick_mapped_address (long result)
{
  return (unsigned long) result > -4096ul ? NULL : (void *) result;
}
