/* Work that repeats at a steady pace, which a sampler can fall into step with. Each scenario prints
 * the CPU time that its first part has really used. */
#include "workload.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

static _Atomic uint64_t first_ns;

static inline __attribute__ ((always_inline)) void
spin_until (uint64_t end_ns)
{
  while (wall_ns () < end_ns)
    spin (200);
}

/* Reading the clock takes time. One reading is outside this function and one inside, so that what
 * lies between them is as long as the function. */
NAMED static void
first_part (uint64_t end_ns, uint64_t used_before_ns)
{
  spin_until (end_ns);
  first_ns += cpu_ns () - used_before_ns;
}

NAMED static void
second_part (uint64_t end_ns)
{
  spin_until (end_ns);
}

/* The first part is 30% of it. */
static void
work (uint64_t start_ns, uint64_t length_ns)
{
  first_part (start_ns + length_ns * 3 / 10, cpu_ns ());
  second_part (start_ns + length_ns);
}

static void
sleep_until (uint64_t end_ns)
{
  struct timespec end = { end_ns / 1000000000, end_ns % 1000000000 };

  clock_nanosleep (CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

static void
tell_truth (void)
{
  struct timespec used;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &used);
  printf ("first_part %llu\nprocess %llu\n", (unsigned long long) first_ns,
          used.tv_sec * 1000000000ull + used.tv_nsec);
}

/* Takes `spin` or `sleep`, the loop's length in microseconds, and the run's in milliseconds. A loop
 * that sleeps works for half of its length. */
SCENARIO (periodic)
{
  bool sleeps = strcmp (arguments[2], "sleep") == 0;
  uint64_t length_ns = strtoull (arguments[3], NULL, 10) * 1000, at_ns = wall_ns ();

  for (uint64_t end_ns = at_ns + strtoull (arguments[4], NULL, 10) * 1000000; at_ns < end_ns;
       at_ns += length_ns)
    {
      /* Rounds that have passed while the thread had no CPU are left out. */
      if (at_ns + length_ns < wall_ns ())
        continue;
      if (sleeps)
        sleep_until (at_ns);
      work (sleeps ? wall_ns () : at_ns, sleeps ? length_ns / 2 : length_ns);
    }
  tell_truth ();
}

static void *
work_briefly (void *data)
{
  work (wall_ns (), 1000000);
  return NULL;
}

/* 400 threads of 1 ms, one for each tick of a kernel at 250 Hz. */
SCENARIO (paced_threads)
{
  uint64_t at_ns = wall_ns ();

  for (int i = 0; i < 400; i++)
    {
      join_thread (start_thread (work_briefly, 0));
      sleep_until (at_ns += 4000000);
    }
  tell_truth ();
}

static void
notified (union sigval value)
{
  spin_for (1);
}

/* glibc starts a thread for each expiry, without the pthread_create that a program would call. */
SCENARIO (notifying_timer)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified };
  struct itimerspec pace = { { 0, 4000000 }, { 0, 4000000 } };
  timer_t timer;

  CHECK (timer_create (CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK (timer_settime (timer, 0, &pace, NULL) == 0);
  sleep_until (wall_ns () + 1600000000);
  CHECK (timer_delete (timer) == 0);
  tell_truth ();
}

/* Waits that are far shorter than a period, with a little work between them. */
SCENARIO (short_waits)
{
  for (int i = 0; i < 3000; i++)
    {
      first_part (wall_ns () + 60000, cpu_ns ());
      sleep_until (wall_ns () + 300000);
    }
  tell_truth ();
}
