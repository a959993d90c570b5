#include "api/connection.h"

#include "signal/pool.h"
#include "signal/threads.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

/* The longest that a collector can hold up the program, for example after a SIGSTOP. */
#define TIMEOUT_SECONDS 5
#define FIRST_PAUSE_NS (WICK_MILLISECOND / 4)
#define MAX_PAUSE_NS (50 * WICK_MILLISECOND)
/* How long to wait for a thread to finish its event. It exceeds BLOCK_TIMEOUT_NS in
 * annotations.c. */
#define EVENT_TIMEOUT_NS (300 * WICK_MILLISECOND)

int
wick_connection_receive (long fd, void *message, size_t size, int fds[2])
{
  WickDescriptorSpace space = { 0 };
  struct iovec content = { message, size };
  struct msghdr header = { .msg_iov = &content,
                           .msg_iovlen = 1,
                           .msg_control = &space,
                           .msg_controllen = fds != NULL ? sizeof space : 0 };
  long result;

  wick_syscall (SYS_setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO,
                &(struct timeval){ .tv_sec = TIMEOUT_SECONDS }, sizeof (struct timeval));
  while ((result = wick_syscall (SYS_recvmsg, fd, &header, MSG_CMSG_CLOEXEC)) == -EINTR)
    ;
  if (fds != NULL)
    wick_detach_descriptors (&space, fds);
  if (result < 0)
    return result == -EAGAIN ? -ETIMEDOUT : (int) result;
  if (header.msg_flags & MSG_CTRUNC)
    return -EMFILE;
  return (size_t) result == size ? 0 : -ECONNRESET;
}

/* Returns the socket or -errno. */
static long
connect_to (const WickCollectorAddress *address)
{
  long fd = wick_syscall (SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  long result = fd < 0 ? fd : -ENOENT;

  if (fd >= 0)
    wick_syscall (SYS_setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO,
                  &(struct timeval){ .tv_sec = TIMEOUT_SECONDS }, sizeof (struct timeval));
  for (int is_abstract = 1; fd >= 0 && result < 0 && is_abstract >= 0; is_abstract--)
    {
      struct sockaddr_un name;
      socklen_t size = wick_socket_address (address, is_abstract, &name);

      result = wick_syscall (SYS_connect, fd, &name, size);
    }
  if (result < 0)
    wick_close (fd);
  return result < 0 ? result : fd;
}

static void
send_maps (long fd)
{
  int maps_fd = (int) wick_syscall (SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  struct msghdr header = { .msg_iov = &(struct iovec){ "m", 1 }, .msg_iovlen = 1 };
  WickDescriptorSpace space;

  if (maps_fd < 0)
    return;
  wick_attach_descriptors (&header, &space, &maps_fd, 1);
  wick_syscall (SYS_sendmsg, fd, &header, MSG_NOSIGNAL);
  wick_close (maps_fd);
}

/* Maps memory that children do not inherit. A child that has dropped its privileges could otherwise
 * corrupt its parent's samples. */
static void *
map_shared (int fd, size_t size, int protection)
{
  void *pages =
      wick_mapped_address (wick_syscall (SYS_mmap, NULL, size, protection, MAP_SHARED, fd, 0));

  if (pages != NULL)
    wick_syscall (SYS_madvise, pages, size, MADV_DONTFORK);
  if (pages != NULL && wick_future_pages_are_locked)
    wick_syscall (SYS_munlock, pages, size);
  return pages;
}

static void
unmap_all (void)
{
  for (size_t i = 0; i < WICK_MAX_CHANNEL_VIEWS; i++)
    if (wick_process.views[i].address != NULL)
      wick_syscall (SYS_munmap, wick_process.views[i].address, wick_process.views[i].size);
  if (wick_process.wake_page != NULL)
    wick_syscall (SYS_munmap, wick_process.wake_page, sizeof (WickWakePage));
}

static void
forget_mappings (void)
{
  memset (wick_process.views, 0, sizeof wick_process.views);
  wick_process.channel = NULL;
  wick_process.wake_page = NULL;
}

static int
map_channel (const int fds[2], uint32_t max_blocks)
{
  uint32_t n_blocks = WICK_MIN (WICK_FIRST_BLOCKS, max_blocks);

  wick_process.views[0].size = wick_channel_size (n_blocks);
  wick_process.views[0].address =
      map_shared (fds[0], wick_process.views[0].size, PROT_READ | PROT_WRITE);
  wick_process.wake_page = map_shared (fds[1], sizeof (WickWakePage), PROT_READ);
  if (wick_process.views[0].address == NULL || wick_process.wake_page == NULL)
    {
      unmap_all ();
      forget_mappings ();
      return -ENOMEM;
    }
  wick_process.channel = wick_process.views[0].address;
  wick_process.channel->n_blocks = wick_process.n_blocks = n_blocks;
  wick_process.max_blocks = max_blocks;
  return 0;
}

static void
apply_welcome (const WickWelcome *welcome, uint64_t asked_ns)
{
  uint64_t answered_ns = wick_now ();

  /* The collector read its clock between the process's two readings. If its time lies outside them,
   * a time namespace shifts one of the clocks. */
  if (welcome->now_ns < asked_ns || welcome->now_ns > answered_ns)
    wick_process.channel->clock_offset_ns = (int64_t) (welcome->now_ns - answered_ns);
  wick_settings.frequency = welcome->frequency;
  wick_settings.period_ns = wick_period_us (welcome->frequency) * 1000;
  wick_settings.uses_perf = welcome->uses_perf;
  wick_process.phase = welcome->phase;
  wick_process.collector_pid = welcome->collector_pid;
  /* The Yama security module lets only an ancestor, or the process named here, read the stack of a
   * blocked thread. */
  if (welcome->is_wall && welcome->collector_pid != 0)
    wick_syscall (SYS_prctl, PR_SET_PTRACER, welcome->collector_pid);
}

static bool
is_same_token (const char *a, const char *b)
{
  for (size_t i = 0; i < WICK_TOKEN_BYTES; i++)
    if (a[i] != b[i])
      return false;
  return true;
}

static int
shake_hands (const WickCollectorAddress *address, const WickHello *hello)
{
  long fd = connect_to (address);
  uint64_t asked_ns = wick_now ();
  WickWelcome welcome = { 0 };
  int fds[2] = { -1, -1 };
  long result = fd;

  if (result >= 0)
    result = wick_syscall (SYS_sendto, fd, hello, sizeof *hello, MSG_NOSIGNAL, NULL, 0);
  if (result >= 0)
    result = wick_connection_receive (fd, &welcome, sizeof welcome, fds);
  if (result >= 0)
    result = is_same_token (welcome.collector_token, address->collector_token) ? -welcome.error
                                                                               : -ECONNREFUSED;
  if (result >= 0)
    result = map_channel (fds, welcome.max_blocks);
  wick_close (fds[0]);
  wick_close (fds[1]);
  if (result >= 0)
    apply_welcome (&welcome, asked_ns);
  if (result >= 0 && welcome.wants_maps)
    send_maps (fd);
  wick_close (fd);
  return (int) result;
}

int
wick_connection_open (const WickCollectorAddress *address, WickHello hello)
{
  struct rlimit limit;
  int result;

  memcpy (hello.client_token, address->client_token, sizeof hello.client_token);
  result = shake_hands (address, &hello);
  /* The program has used up its descriptors. Raise the soft limit just for this connection. */
  if (result == -EMFILE && wick_syscall (SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) == 0)
    {
      struct rlimit raised = { limit.rlim_max, limit.rlim_max };

      wick_syscall (SYS_prlimit64, 0, RLIMIT_NOFILE, &raised, NULL);
      result = shake_hands (address, &hello);
      wick_syscall (SYS_prlimit64, 0, RLIMIT_NOFILE, &limit, NULL);
    }
  return result;
}

bool
wick_connection_request (WickRequestKind kind, bool waits_forever)
{
  WickChannel *channel = wick_process.channel;
  uint64_t end_ns = wick_now () + TIMEOUT_SECONDS * WICK_SECOND;
  uint32_t number, n_answers;

  channel->request = kind;
  number = ++channel->n_requests;
  for (uint64_t pause_ns = FIRST_PAUSE_NS; (n_answers = channel->n_answers) != number;
       pause_ns = WICK_MIN (2 * pause_ns, MAX_PAUSE_NS))
    {
      struct timespec pause;

      if (!wick_collector_is_alive (wick_process.wake_page)
          || (!waits_forever && wick_now () > end_ns))
        return false;
      wick_wake_collector ();
      /* Pause briefly only while the wake-up has not reached the collector, so as to repeat it
       * soon. */
      pause = wick_timespec (channel->wake_state == 1 ? pause_ns : MAX_PAUSE_NS);
      wick_syscall (SYS_futex, &channel->n_answers, FUTEX_WAIT, n_answers, &pause);
    }
  return true;
}

/* Waits until no thread is writing an event. Returns false if a thread may still write to the
 * channel, because a signal handler interrupted its event and is now ending the recording, or has
 * never returned. */
static bool
await_writers (void)
{
  uint64_t end_ns = wick_now () + EVENT_TIMEOUT_NS;

  FOR_EACH_LIVE_THREAD (thread)
    while (thread->is_writing_event)
      {
        if (thread == wick_local.thread || wick_now () > end_ns)
          return false;
        wick_sleep (10000);
      }
  return true;
}

void
wick_connection_close (void)
{
  bool is_unused = await_writers ();

  wick_lock (&wick_process.threads_lock);
  wick_threads_forget_slots ();
  if (is_unused)
    {
      unmap_all ();
      forget_mappings ();
    }
  else
    memset (wick_process.views, 0, sizeof wick_process.views);
  wick_unlock (&wick_process.threads_lock);
}
