/* Preloaded, it plays a hypervisor that takes half of the time. The CPU clocks leave that time out,
 * and the perf clock does not. With STEAL_ALL set, the clocks of single threads stay at 0. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int takes_all;

__attribute__ ((constructor)) static void
start (void)
{
  takes_all = getenv ("STEAL_ALL") != NULL;
}

int
clock_gettime (clockid_t clock, struct timespec *time)
{
  long result = syscall (SYS_clock_gettime, clock, time);

  if (result == 0
      && (clock < 0 || clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID))
    {
      time->tv_nsec = (time->tv_nsec + time->tv_sec % 2 * 1000000000) / 2;
      time->tv_sec /= 2;
    }
  if (result == 0 && clock < 0 && takes_all)
    *time = (struct timespec){ 0 };
  return (int) result;
}
