/* Programs that manage their signals. */
#include "workload.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>

static atomic_int n_signals;

static sigset_t
block_all (void)
{
  sigset_t all;

  sigfillset (&all);
  CHECK (pthread_sigmask (SIG_SETMASK, &all, NULL) == 0);
  return all;
}

static void
print_state (void)
{
  struct sigaction action;
  sigset_t mask, pending;
  stack_t stack;

  sigprocmask (SIG_BLOCK, NULL, &mask);
  sigpending (&pending);
  sigaction (SIGPROF, NULL, &action);
  sigaltstack (NULL, &stack);
  printf ("blocked %d, pending %d, default %d, ignored %d, signal stack %zu\n",
          sigismember (&mask, SIGPROF), sigismember (&pending, SIGPROF),
          action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN, stack.ss_size);
}

static void *
hot_and_print (void *data)
{
  hot (HOT_MS / 2.0);
  print_state ();
  return NULL;
}

SCENARIO (blocks_all)
{
  print_state ();
  block_all ();
  hot_and_print (NULL);
  join_thread (start_thread (hot_and_print, 0));
}

SCENARIO (resets_all)
{
  for (int number = 1; number < NSIG; number++)
    signal (number, SIG_DFL);
  hot_and_print (NULL);
  for (int number = 1; number < NSIG; number++)
    sigaction (number, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
  hot_and_print (NULL);
}

static void *
hot_then_signal (void *number)
{
  hot (HOT_MS / 2.0);
  kill (getpid (), (int) (long) number);
  return NULL;
}

SCENARIO (waits_with_sigwait)
{
  sigset_t all = block_all ();

  for (int i = 0; i < 2; i++)
    {
      pthread_t thread = start_thread (hot_then_signal, i == 0 ? SIGUSR1 : SIGPROF);
      int number;

      CHECK (sigwait (&all, &number) == 0);
      printf ("got %d\n", number);
      join_thread (thread);
    }
  for (uint64_t end_ns = cpu_ns () + 30000000; cpu_ns () < end_ns;)
    CHECK (sigtimedwait (&all, NULL, &(struct timespec){ 0 }) < 0 && errno == EAGAIN);
}

SCENARIO (waits_with_signalfd)
{
  sigset_t all = block_all ();
  int fd = signalfd (-1, &all, SFD_NONBLOCK);
  struct signalfd_siginfo info;

  for (int i = 0; i < 100; i++)
    {
      hot (HOT_MS / 100.0);
      CHECK (read (fd, &info, sizeof info) < 0 && errno == EAGAIN);
    }
  kill (getpid (), SIGTERM);
  CHECK (read (fd, &info, sizeof info) > 0);
  printf ("got %u\n", info.ssi_signo);
}

static void
count_signal (int number, siginfo_t *info, void *context)
{
  CHECK (info->si_code == SI_KERNEL || info->si_code == SI_TKILL || info->si_code == SI_USER);
  n_signals++;
}

/* The process's clock that ITIMER_PROF runs on. */
static long
count_ticked_ms (void)
{
  struct timespec now;

  clock_gettime (-8, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

SCENARIO (uses_sigprof)
{
  const struct itimerval every_20_ms = { { 0, 20000 }, { 0, 20000 } };
  long n_expected;
  sigset_t set;

  sigaction (SIGPROF, &(struct sigaction){ .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO },
             NULL);
  n_expected = -count_ticked_ms () / 20;
  setitimer (ITIMER_PROF, &every_20_ms, NULL);
  hot (HOT_MS);
  n_expected += count_ticked_ms () / 20;
  setitimer (ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
  printf ("its own ticks: %d\n", labs (n_signals - n_expected) <= 2 + n_expected / 4);

  n_signals = 0;
  sigemptyset (&set);
  sigaddset (&set, SIGPROF);
  sigprocmask (SIG_BLOCK, &set, NULL);
  raise (SIGPROF);
  print_state ();
  printf ("while blocked: %d\n", n_signals);
  sigprocmask (SIG_UNBLOCK, &set, NULL);
  printf ("after unblocking: %d\n", n_signals);

  sigprocmask (SIG_BLOCK, &set, NULL);
  kill (getpid (), SIGPROF);
  sigemptyset (&set);
  sigsuspend (&set);
  printf ("after sigsuspend: %d\n", n_signals);

  /* Blocked behind the runtime's back, so that a tick is waiting too. */
  kill (getpid (), SIGPROF);
  syscall (SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){ 1ull << (SIGPROF - 1) }, NULL, 8);
  spin_for (12);
  sigsuspend (&set);
  printf ("beside a tick: %d\n", n_signals);

  /* A tick alone must not end the wait. */
  sigaction (SIGALRM, &(struct sigaction){ .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO },
             NULL);
  sigaddset (&set, SIGALRM);
  sigprocmask (SIG_BLOCK, &set, NULL);
  sigemptyset (&set);
  spin_for (12);
  ualarm (5000, 0);
  sigsuspend (&set);
  printf ("after the alarm: %d\n", n_signals);
  print_state ();
}

SCENARIO (dies_of_sigprof)
{
  hot (HOT_MS);
  usleep (200000);
  raise (SIGPROF);
}

SCENARIO (never_interrupted)
{
  int epoll = epoll_create1 (0), n_interrupted = 0;
  struct epoll_event event;

  for (int i = 0; i < 200; i++)
    {
      hot (HOT_MS / 200.0);
      n_interrupted += usleep (50) < 0;
      n_interrupted += select (0, NULL, NULL, NULL, &(struct timeval){ 0, 50 }) < 0;
      n_interrupted += poll (NULL, 0, i % 8 == 0) < 0;
      n_interrupted += epoll_wait (epoll, &event, 1, i % 8 == 0) < 0;
    }
  printf ("%d interrupted\n", n_interrupted);
}

static atomic_bool waiter_must_end;

static void *
wait_and_count (void *data)
{
  int epoll = epoll_create1 (0), n_interrupted = 0;
  struct epoll_event event;

  while (!waiter_must_end)
    n_interrupted += epoll_wait (epoll, &event, 1, 20) < 0;
  printf ("%d interrupted\n", n_interrupted);
  close (epoll);
  return NULL;
}

/* The kernel drops an ignored signal unless the thread that it is sent to blocks it. Then it wakes
 * another. */
SCENARIO (ignores_signals)
{
  pthread_t waiter = start_thread (wait_and_count, 0);
  pid_t parent = getpid (), sender;

  signal (SIGHUP, SIG_IGN);
  if ((sender = fork ()) == 0)
    {
      while (kill (parent, SIGCHLD) == 0 && kill (parent, SIGWINCH) == 0
             && kill (parent, SIGHUP) == 0)
        usleep (100);
      _exit (1);
    }
  hot (HOT_MS);
  for (int i = 0; i < 5; i++)
    CHECK (execl ("/", "/", NULL) < 0);
  kill (sender, SIGKILL);
  await_child (sender);
  waiter_must_end = true;
  join_thread (waiter);
}

NAMED static void
hot_handler (int number)
{
  hot (HOT_MS / 2.0);
  KEEP_FRAME ();
}

/* A tick on top of the program's handler would run off the end of this stack. */
SCENARIO (small_signal_stack)
{
  char *pages = mmap (NULL, 4 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  CHECK (mprotect (pages, 4096, PROT_NONE) == 0);
  CHECK (sigaltstack (&(stack_t){ .ss_sp = pages + 4096, .ss_size = 3 * 4096 }, NULL) == 0);
  sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = hot_handler, .sa_flags = SA_ONSTACK },
             NULL);
  hot_and_print (NULL);
  raise (SIGUSR1);
  CHECK (sigaltstack (&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
  print_state ();
}

SCENARIO (in_handler)
{
  sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = hot_handler }, NULL);
  raise (SIGUSR1);
  raise (SIGUSR1);
  KEEP_FRAME ();
}

SCENARIO (after_exec)
{
  print_state ();
  hot (HOT_MS / 2.0);
}

SCENARIO (exec_while_pending)
{
  block_all ();
  kill (getpid (), SIGPROF);
  hot (HOT_MS / 2.0);
  CHECK (execl ("/", "/", NULL) < 0);
  print_state ();
  fflush (stdout);
  execl (arguments[0], arguments[0], "after_exec", NULL);
}

SCENARIO (exec_while_blocked)
{
  block_all ();
  signal (SIGPROF, SIG_IGN);
  hot (HOT_MS / 2.0);
  execl (arguments[0], arguments[0], "after_exec", NULL);
}
