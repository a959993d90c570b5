#include "signal/system.h"

#include <sys/mman.h>

int (*wick_libc_clock_gettime) (clockid_t clock, struct timespec *time);
_Atomic bool wick_future_pages_are_locked;

WICK_SIGNAL_SAFE long
wick_make_syscall (long number, const long arguments[6])
{
  return wick_sandbox_allows (number, arguments) ? wick_machine_syscall (number, arguments)
                                                 : -EPERM;
}

WICK_SIGNAL_SAFE uint64_t
wick_read_clock (clockid_t clock)
{
  struct timespec now = { 0 };

  wick_syscall (SYS_clock_gettime, clock, &now);
  return now.tv_sec * WICK_SECOND + now.tv_nsec;
}

WICK_SIGNAL_SAFE void
wick_sleep (uint64_t duration_ns)
{
  struct timespec duration = wick_timespec (duration_ns);

  wick_syscall (SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &duration, NULL);
}

WICK_SIGNAL_SAFE void
wick_close (long fd)
{
  if (fd >= 0)
    wick_syscall (SYS_close, fd);
}

WICK_SIGNAL_SAFE WickSignalMask
wick_change_mask (int how, WickSignalMask mask)
{
  WickSignalMask before = 0;

  wick_syscall (SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
  return before;
}

WICK_SIGNAL_SAFE void *
wick_map_pages (size_t size)
{
  /* After mlockall, map one page, unlock it and then enlarge it. A mapping that grows keeps its
   * flags, so no more than one page is ever locked. */
  size_t first_size = wick_future_pages_are_locked ? 1 : size;
  void *pages =
      wick_mapped_address (wick_syscall (SYS_mmap, NULL, first_size, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));

  if (pages == NULL || first_size == size)
    return pages;
  wick_syscall (SYS_munlock, pages, first_size);
  return wick_mapped_address (wick_syscall (SYS_mremap, pages, first_size, size, MREMAP_MAYMOVE));
}
