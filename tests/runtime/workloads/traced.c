/* Programs that a careless tracer would harm. Each aborts if it notices a difference. */
#include "workload.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define N_WRITERS 100
#define TIMEOUT_NS 30000000

static char bytes[1 << 20];
static volatile sig_atomic_t n_signals;

static void
count_signal (int number)
{
  n_signals++;
}

SCENARIO (takes_all_signals)
{
  sigset_t all;

  sigfillset (&all);
  sigprocmask (SIG_BLOCK, &all, NULL);
  for (int i = 0; i < 20; i++)
    {
      hot (HOT_MS / 20.0);
      CHECK (sigtimedwait (&all, NULL, &(struct timespec){ 0 }) < 0 && errno == EAGAIN);
    }
}

SCENARIO (handles_urgent_signal)
{
  sigset_t urgent;

  sigemptyset (&urgent);
  sigaddset (&urgent, SIGURG);
  signal (SIGURG, count_signal);
  for (int i = 1; i <= 20; i++)
    {
      sigprocmask (SIG_BLOCK, &urgent, NULL);
      hot (HOT_MS / 20.0);
      raise (SIGURG);
      sigprocmask (SIG_UNBLOCK, &urgent, NULL);
      CHECK (n_signals == i);
    }
}

SCENARIO (faults)
{
  hot (20);
  __builtin_trap ();
}

/* Returns a child that sends the caller a signal every 2 ms. */
static pid_t
start_sender (int number)
{
  pid_t parent = getpid (), child = fork ();

  if (child != 0)
    return child;
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  while (kill (parent, number) == 0)
    usleep (2000);
  _exit (0);
}

/* Each call would go on forever if every signal started its timeout again. */
SCENARIO (times_out_among_ignored_signals)
{
  struct timespec timeout = { 0, TIMEOUT_NS };
  struct io_uring_getevents_arg more = { .ts = (uintptr_t) &timeout };
  long ring = syscall (SYS_io_uring_setup, 4, &(struct io_uring_params){ 0 });
  int fds[2];
  pid_t sender;

  signal (SIGPIPE, SIG_IGN);
  sender = start_sender (SIGPIPE);
  CHECK (epoll_wait (epoll_create1 (0), &(struct epoll_event){ 0 }, 1, TIMEOUT_NS / 1000000) == 0);
  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, fds) == 0);
  CHECK (setsockopt (fds[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ 0, TIMEOUT_NS / 1000 },
                     sizeof (struct timeval))
         == 0);
  CHECK (write (fds[0], bytes, sizeof bytes) > 0);
  /* Many systems forbid io_uring. */
  CHECK (ring < 0
         || (syscall (SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                      &more, sizeof more)
                 < 0
             && errno == ETIME));
  kill (sender, SIGKILL);
  waitpid (sender, NULL, 0);
}

static void *
write_forever (void *unused)
{
  int fds[2];

  CHECK (pipe (fds) == 0);
  (void) !write (fds[1], bytes, sizeof bytes);
  abort ();
}

/* The main thread keeps getting a signal that it ignores. It ends at SIGUSR1. */
SCENARIO (has_blocked_writers)
{
  sigset_t end;

  sigemptyset (&end);
  sigaddset (&end, SIGUSR1);
  sigprocmask (SIG_BLOCK, &end, NULL);
  for (int i = 0; i < N_WRITERS; i++)
    start_thread (write_forever, 0);
  puts ("ready");
  fflush (stdout);
  while (sigtimedwait (&end, NULL, &(struct timespec){ 0, TIMEOUT_NS }) < 0)
    raise (SIGWINCH);
  _exit (0);
}
