/* Event loops. Each prints what it has measured of its own turns. */
#include "workload.h"

#include <errno.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/select.h>

static int ready_fd, idle_fd, epoll_fd;
static uint64_t n_turns, total_ns, longest_ns;

static void
open_descriptors (void)
{
  ready_fd = eventfd (1, 0);
  idle_fd = eventfd (0, 0);
  epoll_fd = epoll_create1 (0);
  CHECK (epoll_ctl (epoll_fd, EPOLL_CTL_ADD, idle_fd, &(struct epoll_event){ .events = EPOLLIN })
         == 0);
}

static void
count_turn (uint64_t start_ns)
{
  uint64_t length_ns = wall_ns () - start_ns;

  n_turns++;
  total_ns += length_ns;
  longest_ns = length_ns > longest_ns ? length_ns : longest_ns;
}

static void
tell_turns (void)
{
  printf ("turns %llu\ntotal %llu\nlongest %llu\n", (unsigned long long) n_turns,
          (unsigned long long) total_ns, (unsigned long long) longest_ns);
}

/* Waits in the function that the first argument names, for a descriptor that is never ready. */
NAMED static void
wait_for_events (int timeout_ms)
{
  const char *name = arguments[2];
  struct timespec timeout = { 0, timeout_ms * 1000000L };
  struct pollfd entry = { idle_fd, POLLIN, 0 };
  struct epoll_event event;
  fd_set set;

  FD_ZERO (&set);
  FD_SET (idle_fd, &set);
  if (strcmp (name, "poll") == 0)
    CHECK (poll (&entry, 1, timeout_ms) == 0);
  else if (strcmp (name, "ppoll") == 0)
    CHECK (ppoll (&entry, 1, &timeout, NULL) == 0);
  else if (strcmp (name, "select") == 0)
    CHECK (select (idle_fd + 1, &set, NULL, NULL, &(struct timeval){ 0, timeout_ms * 1000L }) == 0);
  else if (strcmp (name, "pselect") == 0)
    CHECK (pselect (idle_fd + 1, &set, NULL, NULL, &timeout, NULL) == 0);
  else if (strcmp (name, "epoll_wait") == 0)
    CHECK (epoll_wait (epoll_fd, &event, 1, timeout_ms) == 0);
  else if (strcmp (name, "epoll_pwait") == 0)
    CHECK (epoll_pwait (epoll_fd, &event, 1, timeout_ms, NULL) == 0);
  else
    CHECK (epoll_pwait2 (epoll_fd, &event, 1, &timeout, NULL) == 0);
}

/* As libxcb does when it needs the server's reply. */
NAMED static void
wait_for_replies (void)
{
  volatile char frame[1024];

  for (frame[0] = 0; frame[0] < 3; frame[0]++)
    CHECK (poll (&(struct pollfd){ ready_fd, POLLIN, 0 }, 1, -1) == 1);
}

NAMED static void
usual_work (void)
{
  spin_for (1);
}

NAMED static void
rare_work (void)
{
  spin_for (60);
}

/* Of its 50 turns, two are slow because they work and one because it sleeps. A further argument
 * gives the time that it waits for in each round, in ms. */
SCENARIO (event_loop)
{
  int timeout_ms = arguments[3] != NULL ? (int) strtol (arguments[3], NULL, 10) : 2;

  open_descriptors ();
  CHECK (poll (&(struct pollfd){ ready_fd, POLLIN, 0 }, 1, 0) == 1);
  wait_for_replies ();
  wait_for_events (timeout_ms);
  for (int i = 0; i < 50; i++)
    {
      uint64_t start_ns = wall_ns ();

      wait_for_replies ();
      usual_work ();
      if (i == 15 || i == 45)
        rare_work ();
      if (i == 30)
        CHECK (poll (NULL, 0, 50) == 0);
      count_turn (start_ns);
      wait_for_events (timeout_ms);
    }
  /* The time after the last wait is no turn. */
  spin_for (80);
  tell_turns ();
}

/* Turns of some microseconds for a second, and a slow one after every 20,000. */
SCENARIO (fast_event_loop)
{
  open_descriptors ();
  wait_for_events (0);
  for (uint64_t start_ns, end_ns = wall_ns () + 1000000000; (start_ns = wall_ns ()) < end_ns;)
    {
      spin (10000);
      if (n_turns % 20000 == 1000)
        rare_work ();
      count_turn (start_ns);
      wait_for_events (0);
    }
  tell_turns ();
}

SCENARIO (killed_in_turn)
{
  open_descriptors ();
  for (int i = 0; i < 11; i++)
    wait_for_events (15);
  rare_work ();
  raise (SIGKILL);
}

/* Holds 100 MiB for a while, and then none. */
SCENARIO (grows_and_shrinks)
{
  size_t size = 100 << 20;
  void *memory =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

  CHECK (memory != MAP_FAILED);
  hot (HOT_MS);
  CHECK (munmap (memory, size) == 0);
  hot (HOT_MS);
}

static sigjmp_buf before_wait;

static void
poll_and_jump (int number)
{
  poll (NULL, 0, 0);
  siglongjmp (before_wait, 1);
}

static void
ignore (int number)
{
}

static void
tell_result (const char *call, int result)
{
  printf ("%s: %d, errno %d\n", call, result, errno);
  errno = EDOM;
}

#define TELL(call) tell_result (#call, call)

static void *
wait_until_cancelled (void *data)
{
  pthread_cleanup_push ((void (*) (void *)) (void (*) (void)) puts, "cleaned up");
  for (;;)
    epoll_wait (epoll_fd, &(struct epoll_event){ 0 }, 1, -1);
  pthread_cleanup_pop (0);
}

/* Calls that fail, are interrupted, are left by a jump or are cancelled. */
SCENARIO (waits_for_events_oddly)
{
  void *volatile unmapped = mmap (NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigset_t blocked, none;
  pthread_t thread;

  open_descriptors ();
  errno = EDOM;
  TELL (poll (&(struct pollfd){ ready_fd, POLLIN, 0 }, 1, 0));
  TELL (poll (unmapped, 1, 0));
  TELL (poll (unmapped, 0, 0));
  TELL (ppoll (unmapped, 1, &(struct timespec){ 0 }, NULL));
  TELL (select (-1, NULL, NULL, NULL, NULL));
  TELL (select (8, unmapped, NULL, NULL, NULL));
  TELL (epoll_wait (ready_fd, unmapped, 1, 0));

  sigemptyset (&none);
  sigemptyset (&blocked);
  sigaddset (&blocked, SIGUSR1);
  sigprocmask (SIG_BLOCK, &blocked, NULL);
  signal (SIGUSR1, ignore);
  raise (SIGUSR1);
  TELL (pselect (0, NULL, NULL, NULL, NULL, &none));
  sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = poll_and_jump }, NULL);
  raise (SIGUSR1);
  if (sigsetjmp (before_wait, 1) == 0)
    TELL (ppoll (NULL, 0, NULL, &none));

  thread = start_thread (wait_until_cancelled, 0);
  hot (HOT_MS);
  pthread_cancel (thread);
  join_thread (thread);
}
