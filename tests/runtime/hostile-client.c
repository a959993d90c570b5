#include "runtime/hostile-client.h"

#include "channel/event-waits.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define N_USED_BLOCKS 48
#define STACK_ADDRESS 0x7000000000
#define COPY_WORDS 150

static WickBlock *
take_block (Client *client)
{
  /* It ignores the free list, so blocks also get used twice. Only the slot is left alone. */
  WickBlockNumber number = 2 + client->channel->n_ever_used++ % N_USED_BLOCKS;
  WickBlock *block = &client->channel->blocks[number - 1];

  memset (block, 0, sizeof *block);
  block->number = number;
  return block;
}

static void
queue_block (Client *client, WickBlock *block, WickBlockKind kind)
{
  block->kind = kind;
  block->thread = client->slot;
  block->next_queued = client->channel->queue;
  client->channel->queue = block->number;
}

WickThreadSlot *
client_get_slot (const Client *client)
{
  return (WickThreadSlot *) client->channel->blocks[client->slot - 1].words;
}

static gboolean
shake_hands (Client *client, const WickCollectorAddress *address)
{
  WickHello hello = { WICK_PROTOCOL_VERSION, .pid = getpid (), .entry = getauxval (AT_ENTRY),
                      .frame_tables = (uintptr_t) &client->frame_tables,
                      .counts_start_up = g_rand_boolean (client->random) };
  WickWelcome welcome;
  WickDescriptorSpace space = { 0 };
  struct msghdr message = { .msg_iov = &(struct iovec){ &welcome, sizeof welcome },
                            .msg_iovlen = 1,
                            .msg_control = &space,
                            .msg_controllen = sizeof space };
  struct sockaddr_un name;
  socklen_t size = wick_socket_address (address, TRUE, &name);
  int fd = socket (AF_UNIX, SOCK_SEQPACKET, 0);

  memcpy (hello.client_token, address->client_token, WICK_TOKEN_BYTES);
  g_assert_no_errno (connect (fd, (const struct sockaddr *) &name, size));
  g_assert_no_errno (send (fd, &hello, sizeof hello, 0));
  /* A refusal leaves the descriptors unset, in whichever way it comes. */
  (void) recvmsg (fd, &message, 0);
  close (fd);
  wick_detach_descriptors (&space, client->fds);
  return client->fds[0] >= 0;
}

gboolean
client_connect (Client *client, const WickCollectorAddress *address, pid_t tid)
{
  if (!shake_hands (client, address))
    return FALSE;
  client->channel = mmap (NULL, wick_channel_size (WICK_FIRST_BLOCKS), PROT_READ | PROT_WRITE,
                          MAP_SHARED, client->fds[0], 0);
  client->wake_page = mmap (NULL, sizeof (WickWakePage), PROT_READ, MAP_SHARED, client->fds[1], 0);
  g_assert_true (client->channel != MAP_FAILED && client->wake_page != MAP_FAILED);
  client->channel->has_started = TRUE;
  client->slot = 1;
  client_get_slot (client)->tid = tid;
  client_get_slot (client)->reports_end = TRUE;
  queue_block (client, take_block (client), WICK_BLOCK_THREAD_START);
  return TRUE;
}

void
client_disconnect (Client *client)
{
  munmap (client->channel, wick_channel_size (WICK_FIRST_BLOCKS));
  munmap ((void *) client->wake_page, sizeof (WickWakePage));
  close (client->fds[0]);
  close (client->fds[1]);
}

/* Mostly values that mean something, since wholly random ones fail the first check. */
static guint64
make_word (Client *client)
{
  GRand *random = client->random;

  switch (g_rand_int_range (random, 0, 6))
    {
    case 0:
      return g_rand_int_range (random, 0, N_USED_BLOCKS + 4);
    case 1:
      return STACK_ADDRESS + 8 * g_rand_int_range (random, 0, COPY_WORDS + 8);
    case 2:
      return ((guint64) 1 << g_rand_int_range (random, 0, 64)) - g_rand_int_range (random, 0, 2);
    case 3:
      return -(guint64) g_rand_int_range (random, 0, 4096);
    case 4:
      return g_array_index (client->code, uintptr_t,
                            g_rand_int_range (random, 0, client->code->len))
             + g_rand_int_range (random, 0, 64);
    default:
      return (guint64) g_rand_int (random) << 32 | g_rand_int (random);
    }
}

void
client_queue_sample (Client *client, uintptr_t pc)
{
  WickBlock *block = take_block (client);
  guint16 n_frames = g_rand_int_range (client->random, 0, 4);
  WickSampleHeader header = { .weight = g_rand_int_range (client->random, 0, 3),
                              .sp = STACK_ADDRESS,
                              .n_copied_bytes = COPY_WORDS * 8,
                              .n_frames = n_frames,
                              .n_labels = 1,
                              .held_locks = make_word (client) };
  WickCapturedLabel label = { make_word (client), make_word (client), make_word (client), 8 };
  WickUnfinishedWalk rest = { pc,
                              STACK_ADDRESS + 128,
                              make_word (client),
                              .is_interrupted = TRUE,
                              .has_all_registers = TRUE,
                              .copy_start = STACK_ADDRESS };
  uint64_t *at;

  for (size_t i = 0; i < WICK_BLOCK_WORDS; i++)
    block->words[i] = make_word (client);
  for (size_t i = 0; i < WICK_N_REGISTERS; i++)
    rest.all_registers[i] = make_word (client);
  if (g_rand_int_range (client->random, 0, 4) == 0)
    header.flags = WICK_SAMPLE_REUSABLE | WICK_SAMPLE_COMPLETE * g_rand_boolean (client->random);
  at = (uint64_t *) mempcpy (block->words, &header, sizeof header) + 2 * n_frames;
  at = (uint64_t *) mempcpy (at, &label, sizeof label) + 1;
  memcpy (at, &rest, sizeof rest);
  block->n_bytes = sizeof block->words;
  queue_block (client, block, WICK_BLOCK_SAMPLE);
}

static void
append_event (WickBlock *block, WickEventHeader event, const void *rest)
{
  size_t size = event.n_name_bytes + event.n_text_bytes;

  memcpy (mempcpy ((char *) block->words + block->n_bytes, &event, sizeof event), rest, size);
  block->n_bytes += sizeof event + size;
}

void
client_queue_events (Client *client)
{
  WickBlock *block = take_block (client);

  for (guint16 kind = 0; kind < 8; kind++)
    append_event (block,
                  (WickEventHeader){ make_word (client), { make_word (client) }, kind % 4, 3, 5 },
                  "abcdefgh");
  for (int i = 0; i < 16; i++)
    {
      WickWaitBegin begin = { { make_word (client) % 3, make_word (client) % 4, make_word (client),
                                0, i % 2 },
                              make_word (client),
                              i == 9 };
      WickWaitEnd end = { begin.place.sp, (gint64) make_word (client) };

      append_event (
          block,
          (WickEventHeader){ make_word (client), { 0 }, WICK_EVENT_WAIT_BEGIN, 0, sizeof begin },
          &begin);
      append_event (
          block, (WickEventHeader){ make_word (client), { 0 }, WICK_EVENT_WAIT_END, 0, sizeof end },
          &end);
    }
  queue_block (client, block, WICK_BLOCK_EVENTS);
}

void
client_queue_holds (Client *client, const void *futex)
{
  WickBlock *block = take_block (client);

  for (int i = 0; i < 8; i++)
    {
      WickLockHold hold = { (uintptr_t) futex, make_word (client), make_word (client) };
      WickEventHeader event = { .kind = WICK_EVENT_LOCK_HOLD, .n_text_bytes = sizeof hold };

      append_event (block, event, &hold);
    }
  queue_block (client, block, WICK_BLOCK_EVENTS);
}

void
client_scribble (Client *client, guint n_places)
{
  GRand *random = client->random;

  for (guint i = 0; i < n_places; i++)
    {
      guint64 word = make_word (client);
      size_t size = 1 << g_rand_int_range (random, 0, 4);
      int area = g_rand_int_range (random, 0, 8);
      char *start = (char *) &client->channel->blocks[g_rand_int_range (random, 0, N_USED_BLOCKS)];
      size_t reach = area == 1 ? WICK_BLOCK_BYTES : 256;

      if (area == 0)
        start = (char *) client->channel;
      else if (area == 2)
        start = (char *) wick_rules_set_of (&client->channel->rules, make_word (client));
      else if (area == 3)
        start = (char *) wick_rules_range_set_of (&client->channel->rules, make_word (client));
      memcpy (start + g_rand_int_range (random, 0, (int) (reach / size)) * size, &word, size);
    }
}

void
client_request (Client *client, guint32 kind)
{
  /* One that the collector has not answered, whatever was scribbled there before. */
  static guint32 number = 0x5eed0000;

  client->channel->request = kind;
  client->channel->n_requests = ++number;
  for (int i = 0; client->channel->n_answers != number; i++)
    {
      g_assert_true (wick_collector_is_alive (client->wake_page));
      g_assert_cmpint (i, <, 600000);
      client->channel->wake_state = 1;
      syscall (SYS_futex, &client->wake_page->wake_futex, FUTEX_WAKE, 1);
      g_usleep (100);
    }
}
