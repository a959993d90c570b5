#include "outside/ring-reader.h"

#include "channel/arch.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORD sizeof (uint64_t)
/* Past this much that the collector has not taken, the thread leaves the records in the ring. */
#define MAX_COPIED_BYTES (32 * 1024 * 1024)

struct WickRingReader
{
  int fd;
  struct perf_event_mmap_page *page;
  const uint8_t *data;
  size_t size;

  GThread *thread; /* or NULL, and then the next three are not set */
  int cpu, wake_fd;
  int stop_fd;

  GMutex mutex; /* for the ring's tail and the rest */
  GQueue copies;
  size_t n_copied_bytes;
  bool was_full;
};

WickRingReader *
wick_ring_reader_new (int fd, size_t size)
{
  uint8_t *start = mmap (NULL, size + getpagesize (), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  WickRingReader *self;

  if (start == MAP_FAILED)
    return NULL;
  self = g_new (WickRingReader, 1);
  *self = (WickRingReader){ fd, (void *) start, start + getpagesize (), size, .stop_fd = -1 };
  g_mutex_init (&self->mutex);
  return self;
}

void
wick_ring_reader_free (WickRingReader *self)
{
  if (self->thread != NULL)
    {
      eventfd_write (self->stop_fd, 1);
      g_thread_join (self->thread);
    }
  if (self->stop_fd >= 0)
    close (self->stop_fd);
  munmap (self->page, self->size + getpagesize ());
  g_queue_clear_full (&self->copies, g_free);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

/* `index` counts from the header of the oldest record. */
static uint64_t
read_word (const WickRingReader *self, size_t index)
{
  return *(const uint64_t *) (self->data + (self->page->data_tail + index * WORD) % self->size);
}

/* A sample ends with the size of the room for its stack, that room, and the number of bytes that
 * the kernel could fill. Returns the index of the first of these, or 0 if there is no room. */
static size_t
find_stack_size (const WickRingReader *self, struct perf_event_header header)
{
  size_t index = 1 + WICK_N_COMMON_RECORD_WORDS;

  if (header.type != PERF_RECORD_SAMPLE)
    return 0;
  index += 1 + read_word (self, index);
  index += 1 + (read_word (self, index) != PERF_SAMPLE_REGS_ABI_NONE ? WICK_N_REGISTERS : 0);
  return read_word (self, index) > 0 ? index : 0;
}

/* Copies the oldest record, and frees its place in the ring. */
static void
copy_record (WickRingReader *self)
{
  size_t offset = self->page->data_tail % self->size;
  struct perf_event_header header = *(const struct perf_event_header *) (self->data + offset);
  size_t size_index = find_stack_size (self, header);
  uint64_t n_stack_bytes = size_index != 0 ? read_word (self, header.size / WORD - 1) : 0;
  size_t n_stack_words = (n_stack_bytes + WORD - 1) / WORD;
  size_t size = size_index != 0 ? (size_index + n_stack_words + 2) * WORD : header.size;
  size_t before_wrap = MIN (size, self->size - offset);
  uint64_t *copy = g_malloc (size);

  memcpy (copy, self->data + offset, before_wrap);
  memcpy ((char *) copy + before_wrap, self->data, size - before_wrap);
  ((struct perf_event_header *) copy)->size = size;
  if (size_index != 0)
    {
      copy[size_index] = n_stack_words * WORD;
      copy[size / WORD - 1] = n_stack_bytes;
    }
  g_queue_push_tail (&self->copies, copy);
  self->n_copied_bytes += size;
  __atomic_store_n (&self->page->data_tail, self->page->data_tail + header.size, __ATOMIC_RELEASE);
}

/* The caller holds the mutex. */
static void
copy_records (WickRingReader *self, size_t max_copied_bytes)
{
  uint64_t head = __atomic_load_n (&self->page->data_head, __ATOMIC_ACQUIRE);

  self->was_full |= self->size - (head - self->page->data_tail) <= UINT16_MAX;
  while (self->page->data_tail != head && self->n_copied_bytes < max_copied_bytes)
    copy_record (self);
}

static gpointer
run_thread (gpointer data)
{
  WickRingReader *self = data;
  struct pollfd sources[] = { { self->fd, POLLIN, 0 }, { self->stop_fd, POLLIN, 0 } };
  cpu_set_t cpus;

  CPU_ZERO (&cpus);
  CPU_SET (self->cpu, &cpus);
  sched_setaffinity (0, sizeof cpus, &cpus);
  while (sources[1].revents == 0)
    {
      poll (sources, G_N_ELEMENTS (sources), -1);
      g_mutex_lock (&self->mutex);
      copy_records (self, MAX_COPIED_BYTES);
      g_mutex_unlock (&self->mutex);
      eventfd_write (self->wake_fd, 1);
    }
  return NULL;
}

bool
wick_ring_reader_start_thread (WickRingReader *self, int cpu, int wake_fd)
{
  self->cpu = cpu;
  self->wake_fd = wake_fd;
  self->stop_fd = eventfd (0, EFD_CLOEXEC);
  if (self->stop_fd >= 0)
    self->thread = g_thread_try_new ("wick-ring", run_thread, self, NULL);
  return self->thread != NULL;
}

bool
wick_ring_reader_collect (WickRingReader *self, GQueue *records)
{
  bool was_full;

  g_mutex_lock (&self->mutex);
  copy_records (self, SIZE_MAX);
  while (self->copies.length > 0)
    g_queue_push_tail_link (records, g_queue_pop_head_link (&self->copies));
  was_full = self->was_full;
  self->was_full = false;
  self->n_copied_bytes = 0;
  g_mutex_unlock (&self->mutex);
  return was_full;
}
