#include "collector/queue.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIN_BLOCKS 64

int
wick_queue_create (WickClient *client)
{
  struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
  void *pages = MAP_FAILED;
  int fd, error;

  /* RLIMIT_FSIZE applies to a memfd too. Only the pages that are touched take memory. */
  getrlimit (RLIMIT_FSIZE, &limit);
  client->max_blocks = MIN (wick_excess (limit.rlim_cur, sizeof (WickChannel)) / sizeof (WickBlock),
                            WICK_MAX_BLOCKS);
  client->n_blocks = MIN (client->max_blocks, WICK_FIRST_BLOCKS);
  if (client->max_blocks < MIN_BLOCKS)
    return -EFBIG;
  fd = memfd_create ("wick-channel", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  /* Seal the size: if the process shrank the file, the collector would get SIGBUS on its
   * mapping. */
  if (fd >= 0 && ftruncate (fd, (off_t) wick_channel_size (client->max_blocks)) == 0
      && fcntl (fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
    pages = mmap (NULL, wick_channel_size (client->n_blocks), PROT_READ | PROT_WRITE, MAP_SHARED,
                  fd, 0);
  if (pages != MAP_FAILED)
    {
      client->channel = pages;
      return fd;
    }
  error = errno;
  if (fd >= 0)
    close (fd);
  return -error;
}

void
wick_queue_destroy (WickClient *client)
{
  if (client->channel != NULL)
    munmap (client->channel, wick_channel_size (client->n_blocks));
}

/* Enlarges the collector's mapping of the channel if the process has enlarged its own. */
static void
follow_growth (WickClient *client)
{
  uint32_t n_blocks = client->channel->n_blocks;
  WickChannel *channel;

  if (n_blocks <= client->n_blocks || n_blocks > client->max_blocks)
    return;
  channel = mremap (client->channel, wick_channel_size (client->n_blocks),
                    wick_channel_size (n_blocks), MREMAP_MAYMOVE);
  if (channel == MAP_FAILED)
    return;
  client->channel = channel;
  client->n_blocks = n_blocks;
  client->target->rules = &channel->rules;
  client->target->access.used_frame_tables = &channel->used_frame_tables;
}

void
wick_queue_collect (WickClient *client)
{
  WickBlockNumber number =
      client->channel->queue != 0 ? atomic_exchange (&client->channel->queue, 0) : 0;
  const WickBlock *block;

  follow_growth (client);
  if (number != 0)
    client->channel->n_recently_taken = 0;
  /* The limit on the length ends the loop if the process has corrupted the queue into a cycle. */
  while (client->backlog->len < client->n_blocks
         && (block = wick_client_get_block (client, number)) != NULL)
    {
      g_array_append_val (client->backlog, number);
      number = atomic_load_explicit (&block->next_queued, memory_order_relaxed);
    }
}

size_t
wick_queue_take_sample (WickClient *client, WickBlockNumber first, void *bytes, size_t capacity)
{
  WickBlock *block = wick_client_get_block (client, first), *last;
  size_t claimed, wanted, size = 0;

  /* The caller has checked `first`. */
  g_assert (block != NULL);
  claimed = atomic_load_explicit (&block->n_bytes, memory_order_relaxed);
  wanted = MIN (claimed, capacity);
  do
    {
      WickBlockNumber next = atomic_load_explicit (&block->next_part, memory_order_relaxed);
      size_t part = MIN (wanted - size, sizeof block->words);

      memcpy ((char *) bytes + size, block->words, part);
      size += part;
      last = block;
      atomic_store_explicit (&block->next_free, next, memory_order_relaxed);
      block = wick_client_get_block (client, next);
    }
  while (block != NULL && size < wanted);
  wick_channel_free_blocks (client->channel, first, last);
  return size;
}

void
wick_queue_free_block (WickClient *client, WickBlockNumber number)
{
  wick_channel_free_blocks (client->channel, number, wick_client_get_block (client, number));
}
