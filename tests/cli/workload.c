/* Usage: cli-workload kernel|blocked|queued
 * A program whose time in each state is known.
 *
 *   kernel    500 ms of CPU time in read_zeros (), in the kernel, and 500 ms in compute ()
 *   blocked   30 `job` spans, of which three sleep for 300 ms
 *   queued    30 `job` spans, of which three compute for 60 ms on a CPU that four rivals want
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wick.h>

#define N_RIVALS 4

static double
get_cpu_ms (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static __attribute__ ((noinline)) void
compute (double ms)
{
  for (double end_ms = get_cpu_ms () + ms; get_cpu_ms () < end_ms;)
    for (volatile int i = 0; i < 200000; i++)
      continue;
}

static __attribute__ ((noinline)) void
read_zeros (double ms)
{
  static char buffer[1 << 20];
  int fd = open ("/dev/zero", O_RDONLY);

  for (double end_ms = get_cpu_ms () + ms; get_cpu_ms () < end_ms;)
    if (read (fd, buffer, sizeof buffer) < 0)
      abort ();
  close (fd);
}

static void *
run_rival (void *unused)
{
  compute (60);
  return unused;
}

static void
run_job (int is_slow, int has_rivals)
{
  WICK_SPAN ("job");

  compute (is_slow && has_rivals ? 60 : 1);
  if (is_slow && !has_rivals)
    usleep (300000);
}

static void
run_jobs (int has_rivals)
{
  pthread_t rivals[N_RIVALS];
  cpu_set_t cpus;

  CPU_ZERO (&cpus);
  CPU_SET (sched_getcpu (), &cpus);
  if (has_rivals && sched_setaffinity (0, sizeof cpus, &cpus) != 0)
    abort ();
  for (int job = 0; job < 30; job++)
    {
      int is_slow = job % 10 == 5, n_rivals = is_slow && has_rivals ? N_RIVALS : 0;

      for (int i = 0; i < n_rivals; i++)
        if (pthread_create (&rivals[i], NULL, run_rival, NULL) != 0)
          abort ();
      run_job (is_slow, has_rivals);
      for (int i = 0; i < n_rivals; i++)
        pthread_join (rivals[i], NULL);
    }
}

int
main (int argc, char **argv)
{
  if (argc != 2)
    return EXIT_FAILURE;
  if (strcmp (argv[1], "kernel") == 0)
    {
      read_zeros (500);
      compute (500);
    }
  else
    run_jobs (strcmp (argv[1], "queued") == 0);
  return EXIT_SUCCESS;
}
