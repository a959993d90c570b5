/* Programs to attach to. Each prints a line when it is ready, and starts its work at SIGUSR1. */
#include "workload.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#define PART_MS 80

static pthread_barrier_t start;

static void
block_all_signals (void)
{
  sigset_t all;

  sigfillset (&all);
  pthread_sigmask (SIG_BLOCK, &all, NULL);
}

#define DEFINE_PART(name)                                                                          \
  NAMED static void name (void)                                                                    \
  {                                                                                                \
    hot (PART_MS);                                                                                 \
    KEEP_FRAME ();                                                                                 \
  }

DEFINE_PART (before_attaching)
DEFINE_PART (in_old_thread)
DEFINE_PART (in_new_thread)
DEFINE_PART (in_old_child)
DEFINE_PART (in_new_child)
DEFINE_PART (in_libc_thread)

static void *
run_old_thread (void *unused)
{
  pthread_barrier_wait (&start);
  in_old_thread ();
  return NULL;
}

static void *
run_new_thread (void *unused)
{
  pthread_setname_np (pthread_self (), "newcomer");
  in_new_thread ();
  return NULL;
}

static void
run_libc_thread (union sigval unused)
{
  in_libc_thread ();
  pthread_barrier_wait (&start);
}

static void
use_libc_thread (void)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD,
                            .sigev_notify_function = run_libc_thread };
  timer_t timer;

  CHECK (timer_create (CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK (timer_settime (timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL) == 0);
  pthread_barrier_wait (&start);
}

/* One part after the other, so that they need only one processor. Its threads block all signals, as
 * those of many servers do. */
SCENARIO (starts_threads_and_children)
{
  pthread_t old_thread;
  pid_t old_child, new_child;
  int fds[2];
  char byte;

  before_attaching ();
  CHECK (pipe (fds) == 0);
  if ((old_child = fork ()) == 0)
    {
      CHECK (read (fds[0], &byte, 1) == 1);
      in_old_child ();
      _exit (0);
    }
  block_all_signals ();
  pthread_barrier_init (&start, NULL, 2);
  old_thread = start_thread (run_old_thread, 0);
  await_start ();

  pthread_barrier_wait (&start);
  join_thread (old_thread);
  join_thread (start_thread (run_new_thread, 0));
  use_libc_thread ();
  CHECK (write (fds[1], "", 1) == 1);
  await_child (old_child);
  if ((new_child = fork ()) == 0)
    {
      sigprocmask (SIG_SETMASK, &(sigset_t){ 0 }, NULL);
      in_new_child ();
      execl (beside ("static"), "static", "160", NULL);
      _exit (127);
    }
  await_child (new_child);
  exit (7);
}

NAMED static void
read_zeros (void)
{
  static char buffer[1 << 18];
  int fd = open ("/dev/zero", O_RDONLY);

  for (uint64_t end_ns = cpu_ns () + 150000000; cpu_ns () < end_ns;)
    for (int i = 0; i < 1000; i++)
      CHECK (read (fd, buffer, sizeof buffer) == sizeof buffer);
}

NAMED static void
touch_new_pages (void)
{
  size_t size = 64 << 20;

  for (uint64_t end_ns = cpu_ns () + 150000000; cpu_ns () < end_ns;)
    {
      volatile char *pages = mmap (NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

      madvise ((void *) pages, size, MADV_NOHUGEPAGE);
      for (size_t at = 0; at < size; at += 4096)
        pages[at] = 1;
      munmap ((void *) pages, size);
    }
}

SCENARIO (works_in_kernel)
{
  hot (150);
  read_zeros ();
  touch_new_pages ();
  printf ("cpu %lu\n", cpu_ns () / 1000);
}

NAMED static void
await_pipe (int fd)
{
  char byte;

  CHECK (read (fd, &byte, 1) == 1);
}

static void *
nap_and_write (void *fd)
{
  usleep (150000);
  CHECK (write ((int) (long) fd, "", 1) == 1);
  return NULL;
}

SCENARIO (waits_for_pipe)
{
  pthread_t writer;
  uint64_t start_ns;
  int fds[2];

  await_start ();
  CHECK (pipe (fds) == 0);
  writer = start_thread (nap_and_write, fds[1]);
  start_ns = wall_ns ();
  await_pipe (fds[0]);
  printf ("waited %lu\n", (wall_ns () - start_ns) / 1000);
  join_thread (writer);
}

static void *
nap_as_sleeper (void *unused)
{
  prctl (PR_SET_NAME, "sleeper");
  usleep (200000);
  return NULL;
}

SCENARIO (joins_new_thread)
{
  await_start ();
  join_thread (start_thread (nap_as_sleeper, 0));
}

/* Returns for how long it has slept. */
NAMED static uint64_t
nap_briefly (void)
{
  uint64_t start_ns = wall_ns ();

  usleep (20000);
  return wall_ns () - start_ns;
}

SCENARIO (works_between_naps)
{
  uint64_t slept_ns;

  await_start ();
  slept_ns = nap_briefly ();
  hot (1000);
  slept_ns += nap_briefly ();
  hot (20);
  printf ("slept %lu\n", slept_ns / 1000);
}

SCENARIO (works_when_told)
{
  await_start ();
  hot (150);
  KEEP_FRAME ();
}

SCENARIO (is_not_dumpable)
{
  prctl (PR_SET_DUMPABLE, 0);
  await_start ();
}

SCENARIO (dies_of_timer_create)
{
  forbid_system_call (SYS_timer_create);
  await_start ();
  hot (150);
}

NAMED static void
run_for (double ms)
{
  for (uint64_t end_ns = wall_ns () + (uint64_t) (ms * 1e6); wall_ns () < end_ns;)
    spin (30000);
}

#define DEFINE_PHASE(name)                                                                         \
  NAMED static void name (double ms)                                                               \
  {                                                                                                \
    run_for (ms);                                                                                  \
    KEEP_FRAME ();                                                                                 \
  }

DEFINE_PHASE (first_phase)
DEFINE_PHASE (second_phase)
DEFINE_PHASE (third_phase)

/* The second phase lasts from 50 to 550 ms. */
SCENARIO (has_three_phases)
{
  first_phase (50);
  second_phase (500);
  third_phase (50);
  CHECK (system ("echo child") == 0);
  exit (5);
}

SCENARIO (tells_its_user) { printf ("user %u\n", geteuid ()); }
