/* Preloaded after the runtime, it is started before it, and uses 200 ms of CPU time. */
#include <time.h>

__attribute__ ((constructor)) static void
start (void)
{
  struct timespec used;

  do
    clock_gettime (CLOCK_THREAD_CPUTIME_ID, &used);
  while (used.tv_sec == 0 && used.tv_nsec < 200000000);
}
