#include "outside/perf-rings.h"

#include "outside/ring-reader.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A record holds at most 64 KiB, and the kernel shortens the copy of the stack to fit. */
#define STACK_COPY_BYTES 65528
/* The rings are as large as the user's limit on locked memory allows, within these sizes. */
#define MAX_SAMPLE_RING_BYTES (16 * 1024 * 1024)
#define MIN_SAMPLE_RING_BYTES (256 * 1024)
#define MAX_ALL_SAMPLE_RINGS_BYTES (128 * 1024 * 1024)
#define TASK_RING_PARTS 16
/* The reader is woken when one part in this many of a sample ring is full, or at this size. */
#define WAKE_PARTS 4
#define MAX_WAKE_BYTES (1024 * 1024)

typedef struct
{
  int fd; /* of an event on the collector itself, which only owns the ring */
  int cpu;
  bool takes_samples;
  WickRingReader *reader;
  GQueue records; /* collected, and not taken yet */
} Ring;

typedef struct
{
  int fd;
  uint64_t id;
  uint32_t group;
} Event;

struct WickPerfRings
{
  uint64_t period_ns;
  bool samples_kernel;
  int epoll_fd;
  GArray *rings;
  int wake_fd;     /* the rings' threads write to it */
  uint64_t *taken; /* the last record, or NULL */
  GHashTable *events_by_id;
  guint n_events_after_sweep;
  uint32_t n_groups;
};

static int
open_event (struct perf_event_attr attributes, pid_t tid, int cpu)
{
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
  attributes.sample_id_all = attributes.use_clockid = attributes.exclude_hv = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return (int) syscall (SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static const struct perf_event_attr nothing = { .config = PERF_COUNT_SW_DUMMY,
                                                .exclude_kernel = 1 };

static void
close_ring (void *data)
{
  Ring *ring = data;

  wick_ring_reader_free (ring->reader);
  g_queue_clear_full (&ring->records, g_free);
  close (ring->fd);
}

/* Returns 0 or -errno. */
static int
add_ring (WickPerfRings *self, int cpu, size_t size, bool takes_samples)
{
  struct perf_event_attr attributes = nothing;
  Ring ring = { .cpu = cpu, .takes_samples = takes_samples };

  attributes.watermark = 1;
  attributes.wakeup_watermark = takes_samples ? MIN (size / WAKE_PARTS, MAX_WAKE_BYTES) : 1;
  if ((ring.fd = open_event (attributes, 0, cpu)) < 0)
    return -errno;
  if ((ring.reader = wick_ring_reader_new (ring.fd, MAX (size, (size_t) getpagesize ()))) == NULL)
    {
      close (ring.fd);
      return -ENOMEM;
    }
  g_array_append_val (self->rings, ring);
  return 0;
}

static int
add_rings (WickPerfRings *self, guint n_cpus, size_t size)
{
  int result =
      size * n_cpus > MAX_ALL_SAMPLE_RINGS_BYTES && size > MIN_SAMPLE_RING_BYTES ? -ENOMEM : 0;

  for (guint cpu = 0; cpu < n_cpus && result == 0; cpu++)
    {
      result = add_ring (self, (int) cpu, size / TASK_RING_PARTS, false);
      if (result == 0)
        result = add_ring (self, (int) cpu, size, true);
      /* That processor is offline. */
      if (result == -ENODEV)
        result = 0;
    }
  if (result < 0)
    g_array_set_size (self->rings, 0);
  return result;
}

static void
free_event (void *data)
{
  Event *event = data;

  close (event->fd);
  g_free (event);
}

static void
wake_for (WickPerfRings *self, int fd)
{
  epoll_ctl (self->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

static void
start_reading (WickPerfRings *self)
{
  wake_for (self, self->wake_fd);
  for (guint i = 0; i < self->rings->len; i++)
    {
      const Ring *ring = &g_array_index (self->rings, Ring, i);

      if (!ring->takes_samples
          || !wick_ring_reader_start_thread (ring->reader, ring->cpu, self->wake_fd))
        wake_for (self, ring->fd);
    }
}

WickPerfRings *
wick_perf_rings_new (uint64_t period_ns, guint n_cpus)
{
  WickPerfRings *self = g_new0 (WickPerfRings, 1);
  int result = -ENOMEM, fd;

  self->period_ns = period_ns;
  self->epoll_fd = epoll_create1 (EPOLL_CLOEXEC);
  self->wake_fd = eventfd (0, EFD_NONBLOCK | EFD_CLOEXEC);
  self->rings = g_array_new (FALSE, FALSE, sizeof (Ring));
  g_array_set_clear_func (self->rings, close_ring);
  self->events_by_id = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_event);
  for (size_t size = MAX_SAMPLE_RING_BYTES; size >= MIN_SAMPLE_RING_BYTES && result == -ENOMEM;
       size /= 2)
    result = add_rings (self, n_cpus, size);
  if (result < 0)
    {
      wick_perf_rings_free (self);
      return NULL;
    }
  fd = open_event ((struct perf_event_attr){ .config = PERF_COUNT_SW_DUMMY }, 0, -1);
  self->samples_kernel = fd >= 0;
  if (fd >= 0)
    close (fd);
  start_reading (self);
  return self;
}

void
wick_perf_rings_free (WickPerfRings *self)
{
  g_hash_table_unref (self->events_by_id);
  g_array_unref (self->rings);
  close (self->wake_fd);
  close (self->epoll_fd);
  g_free (self->taken);
  g_free (self);
}

int
wick_perf_rings_get_fd (const WickPerfRings *self)
{
  return self->epoll_fd;
}

bool
wick_perf_rings_sample_kernel (const WickPerfRings *self)
{
  return self->samples_kernel;
}

static struct perf_event_attr
describe_event (const WickPerfRings *self, const Ring *ring)
{
  struct perf_event_attr tasks = nothing;

  tasks.inherit = tasks.task = tasks.comm = tasks.comm_exec = tasks.mmap = tasks.mmap2 = 1;
  if (!ring->takes_samples)
    return tasks;
  return (struct perf_event_attr){
    .config = PERF_COUNT_SW_TASK_CLOCK,
    .sample_period = self->period_ns,
    .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
    .sample_regs_user = WICK_PERF_REGISTER_MASK,
    .sample_stack_user = STACK_COPY_BYTES,
    .exclude_kernel = !self->samples_kernel,
    .exclude_callchain_kernel = !self->samples_kernel,
    .inherit = 1,
    .context_switch = 1,
  };
}

/* An event hangs up once its thread and all that inherited it have ended. */
static gboolean
has_hung_up (gpointer id, gpointer data, gpointer unused)
{
  struct pollfd source = { ((const Event *) data)->fd, 0, 0 };

  return poll (&source, 1, 0) > 0 && source.revents & POLLHUP;
}

static gboolean
is_in_group (gpointer id, gpointer event, gpointer group)
{
  return ((const Event *) event)->group == GPOINTER_TO_UINT (group);
}

/* Opens an event and keeps it. `ring` may be NULL. Returns 0 or -errno. */
static int
add_event (WickPerfRings *self, struct perf_event_attr attributes, pid_t tid, const Ring *ring)
{
  Event event = { open_event (attributes, tid, ring != NULL ? ring->cpu : -1), 0, self->n_groups };
  Event *kept;

  if (event.fd < 0 || ioctl (event.fd, PERF_EVENT_IOC_ID, &event.id) < 0
      || (ring != NULL && ioctl (event.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0))
    {
      int error = errno;

      if (event.fd >= 0)
        close (event.fd);
      return -error;
    }
  kept = g_memdup2 (&event, sizeof event);
  g_hash_table_insert (self->events_by_id, &kept->id, kept);
  return 0;
}

int
wick_perf_rings_add_thread (WickPerfRings *self, pid_t tid, bool awaits_exec)
{
  uint32_t group = ++self->n_groups;
  int result = 0;

  if (g_hash_table_size (self->events_by_id) > 2 * self->n_events_after_sweep + 256)
    {
      g_hash_table_foreach_remove (self->events_by_id, has_hung_up, NULL);
      self->n_events_after_sweep = g_hash_table_size (self->events_by_id);
    }
  /* The kernel may swap the events of a thread with its child's copies. The child's exec would then
   * change the originals, and no later copy would await exec. An event that is not copied prevents
   * the swap. */
  if (awaits_exec)
    result = add_event (self, nothing, tid, NULL);
  for (guint i = 0; i < self->rings->len && result == 0; i++)
    {
      const Ring *ring = &g_array_index (self->rings, Ring, i);
      struct perf_event_attr attributes = describe_event (self, ring);

      attributes.disabled = attributes.enable_on_exec = awaits_exec;
      result = add_event (self, attributes, tid, ring);
    }
  if (result == 0)
    return (int) group;
  g_hash_table_foreach_remove (self->events_by_id, is_in_group, GUINT_TO_POINTER (group));
  return result;
}

/* When the kernel switches between two threads with the same inherited events, it saves work by
 * leaving the events running. One thread's time could then give the other a sample. It stops doing
 * so for a thread on which any other event has been opened. */
void
wick_perf_rings_separate_thread (pid_t tid)
{
  int fd = open_event (nothing, tid, -1);

  if (fd >= 0)
    close (fd);
}

bool
wick_perf_rings_collect (WickPerfRings *self)
{
  bool was_full = false;

  eventfd_read (self->wake_fd, &(eventfd_t){ 0 });
  for (guint i = 0; i < self->rings->len; i++)
    {
      Ring *ring = &g_array_index (self->rings, Ring, i);

      was_full |= wick_ring_reader_collect (ring->reader, &ring->records) && ring->takes_samples;
    }
  return was_full;
}

static struct perf_event_header
get_header (const uint64_t *words)
{
  return *(const struct perf_event_header *) words;
}

static const uint64_t *
find_common_words (const uint64_t *words)
{
  struct perf_event_header header = get_header (words);

  return header.type == PERF_RECORD_SAMPLE
             ? words + 1
             : words + header.size / sizeof *words - WICK_N_COMMON_RECORD_WORDS;
}

static Ring *
find_oldest (WickPerfRings *self, uint64_t until_ns)
{
  Ring *oldest = NULL;

  for (guint i = 0; i < self->rings->len; i++)
    {
      Ring *ring = &g_array_index (self->rings, Ring, i);
      const uint64_t *words = g_queue_peek_head (&ring->records);

      if (words != NULL && find_common_words (words)[1] < until_ns)
        {
          until_ns = find_common_words (words)[1];
          oldest = ring;
        }
    }
  return oldest;
}

bool
wick_perf_rings_take (WickPerfRings *self, uint64_t until_ns, WickPerfRecord *record)
{
  Ring *ring = find_oldest (self, until_ns);
  struct perf_event_header header;
  const uint64_t *words, *common;
  const Event *event;

  g_clear_pointer (&self->taken, g_free);
  if (ring == NULL)
    return false;
  words = self->taken = g_queue_pop_head (&ring->records);
  header = get_header (words);
  common = find_common_words (words);
  event = g_hash_table_lookup (self->events_by_id, &common[2]);
  *record = (WickPerfRecord){
    .type = header.type,
    .misc = header.misc,
    .pid = (pid_t) (uint32_t) common[0],
    .tid = (pid_t) (common[0] >> 32),
    .time_ns = common[1],
    .is_from_sample_ring = ring->takes_samples,
    .event_group = event != NULL ? event->group : 0,
    .words = header.type == PERF_RECORD_SAMPLE ? common + WICK_N_COMMON_RECORD_WORDS : words + 1,
    .n_words = header.size / sizeof (uint64_t) - 1 - WICK_N_COMMON_RECORD_WORDS,
  };
  return true;
}

bool
wick_perf_sample_parse (const WickPerfRecord *record, WickPerfSample *sample)
{
  const uint64_t *at = record->words, *end = at + record->n_words;
  uint64_t abi, n_stack_words;

  *sample = (WickPerfSample){ 0 };
  if (record->n_words < 3 || *at > record->n_words - 3)
    return false;
  wick_perf_sample_set_chains (sample, at + 1, *at);
  at += 1 + *at;
  abi = *at++;
  if (abi != PERF_SAMPLE_REGS_ABI_64 || end - at < WICK_N_REGISTERS + 1)
    return true;
  wick_perf_sample_set_registers (sample, WICK_PERF_REGISTER_MASK, at);
  at += WICK_N_REGISTERS;
  /* The room for the copy is followed by how much of it the kernel could fill. */
  n_stack_words = *at++ / sizeof *at;
  if (n_stack_words > 0 && n_stack_words < (uint64_t) (end - at))
    {
      sample->stack = (const uint8_t *) at;
      sample->n_stack_bytes = MIN (at[n_stack_words], n_stack_words * sizeof *at);
    }
  return true;
}
