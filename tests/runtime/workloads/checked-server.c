/* A server that checks the result of every system call, and aborts at the first that is wrong.
 *
 * `workload checks_results PART...` runs each part on a thread of its own, and a single part on the
 * main thread. It prints a line when it is ready, and ends at SIGUSR1. */
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define BLOCK_BYTES (251 * 2048)
#define TIMEOUT_MS 20
#define MAX_PARTS 16
#define BATCH_SIZE 31
#define MESSAGE_BYTES (251 * 64)

typedef struct
{
  const char *name;
  void (*run) (void);
} Part;

/* Shared with the children that read what the parts write. */
static atomic_bool *is_over;
static unsigned char pattern[BLOCK_BYTES];
static _Atomic pid_t tids[MAX_PARTS];
static atomic_int n_threads, n_signals, n_timeouts;
/* A collector that is killed has no chance to repair the call that it has just interrupted. */
static bool accepts_interruptions;

static void
end (int number)
{
  *is_over = true;
}

/* Returns the descriptor to write to. A child checks that the pattern arrives whole and in order.
 */
static int
start_reader (int fds[2], pid_t *child)
{
  static unsigned char part[16384];
  size_t at = 0;

  if ((*child = fork ()) != 0)
    {
      close (fds[0]);
      return fds[1];
    }
  dup2 (fds[0], STDIN_FILENO);
  closefrom (STDERR_FILENO + 1);
  for (ssize_t size; (size = read (STDIN_FILENO, part, sizeof part)) != 0; at += size)
    {
      CHECK (size > 0 && memcmp (part, pattern + at % 251, size) == 0);
      usleep (20);
    }
  _exit (0);
}

static void
finish_reader (int fd, pid_t child)
{
  int status;

  close (fd);
  CHECK (waitpid (child, &status, 0) == child && status == 0);
}

static void
check_written (int fd, ssize_t size)
{
  CHECK (size == BLOCK_BYTES || (size > 0 && (accepts_interruptions || *is_over)));
  for (ssize_t more; size < BLOCK_BYTES; size += more)
    CHECK ((more = write (fd, pattern + size, BLOCK_BYTES - size)) > 0);
}

static const struct iovec pieces[] = { { pattern, 70000 },
                                       { pattern + 70000, 0 },
                                       { pattern + 70000, BLOCK_BYTES - 70000 } };

static void
write_to_pipe (void)
{
  pid_t child;
  int fds[2], fd;

  CHECK (pipe (fds) == 0);
  fd = start_reader (fds, &child);
  for (int i = 0; !*is_over; i++)
    check_written (fd, i % 2 == 0 ? write (fd, pattern, BLOCK_BYTES) : writev (fd, pieces, 3));
  finish_reader (fd, child);
}

static void
write_to_socket (void)
{
  struct msghdr message = { .msg_iov = (struct iovec *) pieces, .msg_iovlen = 3 };
  pid_t child;
  int fds[2], fd;

  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, fds) == 0);
  fd = start_reader (fds, &child);
  for (int i = 0; !*is_over; i++)
    check_written (fd, i % 2 == 0 ? send (fd, pattern, BLOCK_BYTES, 0) : sendmsg (fd, &message, 0));
  finish_reader (fd, child);
}

static void
send_batches (void)
{
  struct iovec message = { pattern, MESSAGE_BYTES };
  struct mmsghdr batch[BATCH_SIZE];
  pid_t child;
  int fds[2], fd;

  for (int i = 0; i < BATCH_SIZE; i++)
    batch[i] = (struct mmsghdr){ .msg_hdr = { .msg_iov = &message, .msg_iovlen = 1 } };
  CHECK (socketpair (AF_UNIX, SOCK_SEQPACKET, 0, fds) == 0);
  fd = start_reader (fds, &child);
  while (!*is_over)
    CHECK (sendmmsg (fd, batch, BATCH_SIZE, 0) == BATCH_SIZE || *is_over);
  finish_reader (fd, child);
}

/* A child writes the pattern to `to_fd` one byte at a time. `receive` must get BATCH_SIZE bytes. */
static void
receive_slow_bytes (int fd, int to_fd, ssize_t (*receive) (int fd, void *bytes, size_t size))
{
  unsigned char bytes[BATCH_SIZE];
  pid_t child = fork ();

  if (child == 0)
    {
      prctl (PR_SET_PDEATHSIG, SIGKILL);
      for (size_t at = 0; write (to_fd, pattern + at % 251, 1) == 1; at++)
        usleep (100);
      _exit (0);
    }
  for (size_t at = 0; !*is_over; at += BATCH_SIZE)
    CHECK ((receive (fd, bytes, BATCH_SIZE) == BATCH_SIZE
            && memcmp (bytes, pattern + at % 251, BATCH_SIZE) == 0)
           || *is_over);
  kill (child, SIGKILL);
  waitpid (child, NULL, 0);
}

static ssize_t
receive_batch (int fd, void *bytes, size_t size)
{
  struct mmsghdr batch[BATCH_SIZE];
  struct iovec buffers[BATCH_SIZE];

  for (size_t i = 0; i < size; i++)
    {
      buffers[i] = (struct iovec){ (char *) bytes + i, 1 };
      batch[i] = (struct mmsghdr){ .msg_hdr = { .msg_iov = &buffers[i], .msg_iovlen = 1 } };
    }
  return recvmmsg (fd, batch, size, 0, NULL);
}

static void
receive_batches (void)
{
  int fds[2];

  CHECK (socketpair (AF_UNIX, SOCK_DGRAM, 0, fds) == 0);
  receive_slow_bytes (fds[0], fds[1], receive_batch);
}

static void
read_to_low_water (void)
{
  int fds[2];

  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, fds) == 0);
  CHECK (setsockopt (fds[0], SOL_SOCKET, SO_RCVLOWAT, &(int){ BATCH_SIZE }, sizeof (int)) == 0);
  receive_slow_bytes (fds[0], fds[1], read);
}

static void
read_terminal (void)
{
  struct termios settings = { 0 };
  int master, slave;

  cfmakeraw (&settings);
  settings.c_cc[VMIN] = BATCH_SIZE;
  CHECK (openpty (&master, &slave, NULL, &settings, NULL) == 0);
  receive_slow_bytes (slave, master, read);
}

static void
read_devices (void)
{
  static char buffer[4 << 20];
  int fd = open ("/dev/zero", O_RDONLY);

  while (!*is_over)
    {
      CHECK (read (fd, buffer, sizeof buffer) == sizeof buffer || accepts_interruptions
             || *is_over);
      CHECK (getrandom (buffer, 65536, 0) == 65536 || accepts_interruptions || *is_over);
      usleep (100);
    }
}

static void
check_timeout (uint64_t start_ns, bool has_timed_out)
{
  if (!has_timed_out && errno == EINTR && (accepts_interruptions || *is_over))
    return;
  CHECK (has_timed_out && wall_ns () - start_ns >= TIMEOUT_MS * UINT64_C (1000000));
  n_timeouts++;
}

static void
wait_with_timeouts (void)
{
  struct timespec timeout = { 0, TIMEOUT_MS * 1000000L };
  int fd = epoll_create1 (0);
  struct epoll_event event;
  sigset_t never_sent;

  sigemptyset (&never_sent);
  sigaddset (&never_sent, SIGUSR2);
  while (!*is_over)
    {
      uint64_t start_ns = wall_ns ();

      check_timeout (start_ns, epoll_wait (fd, &event, 1, TIMEOUT_MS) == 0);
      start_ns = wall_ns ();
      check_timeout (start_ns, sigtimedwait (&never_sent, NULL, &timeout) < 0 && errno == EAGAIN);
      start_ns = wall_ns ();
      check_timeout (start_ns, nanosleep (&timeout, NULL) == 0);
    }
}

/* The kernel counts a socket's timeout in ticks, of which the first may be nearly over. */
static void
wait_for_socket (void)
{
  struct timeval timeout = { 0, (TIMEOUT_MS + 10) * 1000L };
  int fds[2];

  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, fds) == 0);
  CHECK (setsockopt (fds[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
  while (!*is_over)
    {
      uint64_t start_ns = wall_ns ();

      check_timeout (start_ns, read (fds[0], &(char){ 0 }, 1) < 0 && errno == EAGAIN);
    }
}

/* Keeps a value in each register that a system call uses, in the carry flag and below the stack
 * pointer. */
NAMED static void
keep_registers (void)
{
  while (!*is_over)
    {
      uint64_t sum = 36;

#ifdef __x86_64__
      __asm__ volatile("sub $128, %%rsp; movq $8, -8(%%rsp); mov $0, %%eax; mov $1, %%ecx\n"
                       "mov $2, %%edx; mov $3, %%esi; mov $4, %%edi; mov $5, %%r8d; mov $6, %%r9d\n"
                       "mov $3, %%r10d; mov $3, %%r11d; mov $1000000, %%ebx; stc\n"
                       "1: dec %%ebx; jnz 1b\n"
                       "adc %%rcx, %%rax; add %%rdx, %%rax; add %%rsi, %%rax; add %%rdi, %%rax\n"
                       "add %%r8, %%rax; add %%r9, %%rax; add %%r10, %%rax; add %%r11, %%rax\n"
                       "add -8(%%rsp), %%rax; add $128, %%rsp"
                       : "=a"(sum)
                       :
                       : "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
#endif
      CHECK (sum == 36);
    }
}

static void *
do_nothing (void *result)
{
  return result;
}

static void
start_threads (void)
{
  while (!*is_over)
    {
      void *result;

      CHECK (pthread_join (start_thread (do_nothing, 42), &result) == 0 && result == (void *) 42);
      usleep (100);
    }
}

static void
count_signal (int number)
{
  n_signals++;
}

static void
signal_self (void)
{
  signal (SIGRTMIN, count_signal);
  for (int i = 1; !*is_over; i++)
    {
      raise (SIGRTMIN);
      CHECK (n_signals == i);
      usleep (300);
    }
}

/* SIGWINCH is ignored, so without a tracer it would disturb nothing. */
static void
send_ignored_signals (void)
{
  while (!*is_over)
    {
      for (int i = 0; i < n_threads; i++)
        if (tids[i] != gettid ())
          tgkill (getpid (), tids[i], SIGWINCH);
      usleep (2000);
    }
}

static void *
run_part (void *name)
{
  static const Part parts[] = {
    { "pipe", write_to_pipe },
    { "socket", write_to_socket },
    { "devices", read_devices },
    { "timeouts", wait_with_timeouts },
    { "registers", keep_registers },
    { "threads", start_threads },
    { "signals", signal_self },
    { "ignored", send_ignored_signals },
    { "send-batches", send_batches },
    { "receive-batches", receive_batches },
    { "low-water", read_to_low_water },
    { "terminal", read_terminal },
    { "socket-timeout", wait_for_socket },
  };

  tids[n_threads++] = gettid ();
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    if (strcmp (name, parts[i].name) == 0)
      {
        parts[i].run ();
        return NULL;
      }
  abort ();
}

SCENARIO (checks_results)
{
  pthread_t threads[MAX_PARTS];
  int n_parts = 0;

  is_over = mmap (NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  accepts_interruptions = getenv ("WORKLOAD_ACCEPTS_INTERRUPTIONS") != NULL;
  for (size_t i = 0; i < sizeof pattern; i++)
    pattern[i] = i % 251;
  signal (SIGUSR1, end);
  printf ("ready %d\n", getpid ());
  fflush (stdout);
  if (arguments[3] == NULL)
    run_part (arguments[2]);
  for (; arguments[3] != NULL && arguments[2 + n_parts] != NULL; n_parts++)
    threads[n_parts] = start_thread (run_part, (long) arguments[2 + n_parts]);
  while (n_parts-- > 0)
    join_thread (threads[n_parts]);
  printf ("timeouts %d\n", n_timeouts);
}
