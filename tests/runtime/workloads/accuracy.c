/* Scenarios that print what they really used, as lines of `NAME NANOSECONDS`. */
#include "workload.h"

#include <alloca.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

static void
tell (const char *name, uint64_t ns)
{
  printf ("%s %llu\n", name, (unsigned long long) ns);
}

#define DEFINE_SPINNER(name)                                                                       \
  NAMED static void name (long n_rounds) { spin (n_rounds); }

DEFINE_SPINNER (sixty)
DEFINE_SPINNER (thirty)
DEFINE_SPINNER (ten)
DEFINE_SPINNER (compute)

static uint64_t
measure (void (*function) (long), long amount)
{
  uint64_t start_ns = cpu_ns ();

  function (amount);
  return cpu_ns () - start_ns;
}

SCENARIO (split)
{
  uint64_t used_ns[3] = { 0 }, start_ns = cpu_ns ();
  unsigned seed = 1;

  while (cpu_ns () - start_ns < 1200000000)
    {
      long unit = 200000 + rand_r (&seed) % 400000;

      used_ns[0] += measure (sixty, 6 * unit);
      used_ns[1] += measure (thirty, 3 * unit);
      used_ns[2] += measure (ten, unit);
    }
  tell ("sixty", used_ns[0]);
  tell ("thirty", used_ns[1]);
  tell ("ten", used_ns[2]);
  tell ("total", cpu_ns () - start_ns);
}

SCENARIO (equal_threads)
{
  pthread_t threads[4];

  for (int i = 0; i < 4; i++)
    threads[i] = start_thread (hot_thread, 500);
  for (int i = 0; i < 4; i++)
    join_thread (threads[i]);
}

NAMED static void
read_zeros (long size)
{
  static char buffer[1 << 20];
  int fd = open ("/dev/zero", O_RDONLY);

  for (; size > 0; size -= (long) sizeof buffer)
    CHECK (read (fd, buffer, sizeof buffer) > 0);
  close (fd);
}

/* Each part lasts many ticks, so that the tick's sampling error stays far below the tolerance. */
SCENARIO (system_calls)
{
  uint64_t in_kernel_ns = 0, in_user_ns = 0;

  while (in_kernel_ns + in_user_ns < 1500000000)
    {
      in_kernel_ns += measure (read_zeros, 1500 << 20);
      in_user_ns += measure (compute, 150000000);
    }
  tell ("read_zeros", in_kernel_ns);
  tell ("compute", in_user_ns);
}

/* Works in the kernel only between two of its ticks, as a periodic task can, and is then hot. */
SCENARIO (hides_from_tick)
{
  struct timespec tick, last;

  clock_getres (CLOCK_MONOTONIC_COARSE, &tick);
  spin_for (50);
  for (uint64_t end_ns = cpu_ns () + 300000000; cpu_ns () < end_ns;)
    {
      struct timespec now;

      clock_gettime (CLOCK_MONOTONIC_COARSE, &last);
      do
        {
          usleep (100);
          clock_gettime (CLOCK_MONOTONIC_COARSE, &now);
        }
      while (now.tv_nsec == last.tv_nsec);
      for (uint64_t until_ns = wall_ns () + tick.tv_nsec / 2; wall_ns () < until_ns;)
        read_zeros (1 << 20);
    }
  hot (HOT_MS);
}

static _Atomic uint64_t brief_ns;

static void *
brief (void *us)
{
  spin_for ((long) us / 1e3);
  brief_ns += cpu_ns ();
  return NULL;
}

/* A thread reads its clock before it ends. Only the process's clock holds the ending too. */
static void
tell_brief (void)
{
  struct timespec used;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &used);
  tell ("with_endings", used.tv_sec * 1000000000ull + used.tv_nsec - cpu_ns ());
  tell ("brief", brief_ns);
}

SCENARIO (brief_threads)
{
  unsigned seed = 1;

  for (int i = 0; i < 5000; i++)
    join_thread (start_thread (brief, 200 + rand_r (&seed) % 400));
  tell_brief ();
}

/* With the time to start one, about eight fit between two ticks of a kernel at 250 Hz. */
SCENARIO (steady_threads)
{
  for (int i = 0; i < 5000; i++)
    join_thread (start_thread (brief, 400));
  tell_brief ();
}

SCENARIO (user_time)
{
  uint64_t start_ns = cpu_ns ();

  while (cpu_ns () - start_ns < 1500000000)
    compute (10000000);
  tell ("total", cpu_ns () - start_ns);
}

NAMED static void
nap (void)
{
  CHECK (nanosleep (&(struct timespec){ .tv_nsec = 300000000 }, NULL) == 0);
}

/* Its frame can be left only through the frame pointer, which the kernel does not tell. */
NAMED static void
wait_with_alloca (size_t size)
{
  struct pollfd *nothing = memset (alloca (size), 0xff, size);

  CHECK (poll (nothing, 1, 200) == 0);
  KEEP_FRAME ();
}

static long
count_switches (void)
{
  struct rusage usage;

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

static void *
sleeper (void *data)
{
  uint64_t start_ns, middle_ns, end_ns;
  long n_switches;

  /* Naming and printing can wait for a lock, so they are outside the count. */
  pthread_setname_np (pthread_self (), "sleeper");
  n_switches = count_switches ();
  start_ns = wall_ns ();
  nap ();
  middle_ns = wall_ns ();
  wait_with_alloca (3000);
  end_ns = wall_ns ();
  tell ("wakes", count_switches () - n_switches);
  tell ("nap", middle_ns - start_ns);
  tell ("wait_with_alloca", end_ns - middle_ns);
  return NULL;
}

SCENARIO (two_waits)
{
  nap ();
  for (int i = 0; i < 5; i++)
    wait_with_alloca (3000);
}

SCENARIO (sleeping)
{
  pthread_t thread = start_thread (sleeper, 0);

  hot (HOT_MS);
  join_thread (thread);
}

NAMED static void
wander (unsigned path, int depth)
{
  if (depth == 0)
    spin (20000);
  else if (path & 1)
    wander (path >> 1, depth - 1);
  else
    {
      spin (100);
      wander (path >> 1, depth - 1);
      spin (1);
    }
  KEEP_FRAME ();
}

/* Runs for the milliseconds given, in as many distinct stacks as 2 to the given depth. */
SCENARIO (many_stacks)
{
  uint64_t end_ns = cpu_ns () + strtol (arguments[2], NULL, 10) * 1000000;
  int depth = (int) strtol (arguments[3], NULL, 10);
  unsigned seed = 1;

  while (cpu_ns () < end_ns)
    for (int i = 0; i < 20; i++)
      wander (rand_r (&seed), depth);
}

static _Atomic uint64_t crowded_ns;

NAMED static void
work_in_crowd (void)
{
  uint64_t start_ns = wall_ns ();

  spin_for (5);
  crowded_ns += wall_ns () - start_ns;
}

static void *
work_and_nap (void *unused)
{
  for (int i = 0; i < 60; i++)
    {
      work_in_crowd ();
      usleep (1000);
    }
  return NULL;
}

/* Two threads share one processor, so each is preempted in most rounds of its work. */
SCENARIO (crowded_processor)
{
  pthread_t other;
  cpu_set_t cpus;

  CPU_ZERO (&cpus);
  CPU_SET (sched_getcpu (), &cpus);
  CHECK (sched_setaffinity (0, sizeof cpus, &cpus) == 0);
  other = start_thread (work_and_nap, 0);
  work_and_nap (NULL);
  join_thread (other);
  tell ("crowded", crowded_ns);
}
