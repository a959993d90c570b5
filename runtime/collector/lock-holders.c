/* Collects the evidence from which readers charge waits for a lock to the stacks of its holder.
 *
 * After each poll that finds threads waiting for a lock, the collector writes who holds it. A glibc
 * mutex has the id of its owner in it, and an rwlock that of its writer. libwick-locks.so keeps a
 * list of read locks for each thread. A futex lock names nobody, so its holder is known only when
 * that thread reports the hold, after it has unlocked (api/lock-holds.c).
 *
 * If the holder is blocked, the poll has its stack. If it runs, only a tick can give the stack, and
 * its last tick may have been outside the lock. So the collector lists the contended glibc locks in
 * the channel, and each tick checks which of them its thread holds (signal/held-locks.c).
 *
 * Python's GIL names its holder too, and each Python stack says whether its thread held it. */
#include "collector/lock-holders.h"

#include "collector/blocked-stack.h"
#include "collector/python.h"

#include <pthread.h>

/* A lock is forgotten once nobody has waited for it for this long. */
#define FORGET_NS WICK_SECOND
/* An entry of the channel's list goes to another lock only after this long without a waiter. */
#define MIN_WATCH_NS (20 * WICK_MILLISECOND)
/* A tick checks the list at most this long before it reads the time. */
#define TICK_NS WICK_MILLISECOND
/* During a long wait, the holder is looked up once in each such part of the wait so far. */
#define WAIT_PARTS 256
#define MAX_BLOCKED_PLACES 4096
/* The lowest bit of a glibc rwlock is set while it is in the phase of writers. */
#define WRITE_PHASE 1

typedef struct
{
  uint64_t polled_ns;  /* of the last poll that found a waiter */
  uint64_t written_ns; /* of the last WICK_HOLD_CONTENDED */
} Lock;

/* A place at which a thread was blocked while others waited for a futex lock. */
typedef struct
{
  uint64_t wait_ns; /* `blocked_since_ns`, which identifies the wait */
  uint64_t seen_ns; /* when the thread was last seen there */
  uint64_t start_ns, end_ns;
  uint32_t node, generation;
} BlockedPlace;

struct WickLockHolders
{
  GHashTable *locks; /* a Lock for each address */
  uint64_t swept_ns;
  guint n_watched;
  struct
  {
    uint64_t address;
    uint64_t since_ns;
    uint64_t polled_ns;
  } watched[WICK_N_WATCHED_LOCKS];
};

static void
write_hold (WickClient *client, WickClientThread *thread, WickWireHold hold, uint64_t start_ns,
            uint64_t end_ns)
{
  hold.thread = thread != NULL ? wick_stream_announce_thread (client->stream, &thread->record) : 0;
  hold.start_us = start_ns / 1000;
  hold.length_us = end_ns / 1000 - hold.start_us;
  wick_stream_writer_add_hold (&client->stream->writer, &hold);
}

static uint32_t
keep_current (const WickClient *client, uint32_t node, uint32_t generation)
{
  return generation == client->stream->stacks.generation ? node : 0;
}

static uint64_t
get_owner_address (WickAwaitedLock lock)
{
  return lock.address
         + (lock.type == WICK_LOCK_MUTEX ? offsetof (pthread_mutex_t, __data.__owner)
                                         : offsetof (pthread_rwlock_t, __data.__cur_writer));
}

static void
watch (WickClient *client, WickAwaitedLock lock, uint64_t now_ns)
{
  WickLockHolders *self = client->lock_holders;
  guint index = 0;

  for (guint i = 0; i < self->n_watched; i++)
    if (self->watched[i].address == lock.address)
      {
        self->watched[i].polled_ns = now_ns;
        return;
      }
    else if (self->watched[i].polled_ns < self->watched[index].polled_ns)
      index = i;
  if (self->n_watched < WICK_N_WATCHED_LOCKS)
    index = self->n_watched++;
  else if (now_ns - self->watched[index].polled_ns < MIN_WATCH_NS)
    return;
  client->channel->locks.watched[index].owner_address = get_owner_address (lock);
  client->channel->locks.watched[index].address = lock.address;
  /* Ticks that began earlier have checked the entry's previous lock. */
  self->watched[index].since_ns = self->watched[index].address != 0 ? now_ns + TICK_NS : now_ns;
  self->watched[index].address = lock.address;
  self->watched[index].polled_ns = now_ns;
}

static gboolean
is_forgotten (gpointer address, gpointer lock, gpointer now_ns)
{
  return *(const uint64_t *) now_ns - ((const Lock *) lock)->polled_ns > FORGET_NS;
}

static void
forget_quiet_locks (WickClient *client, uint64_t now_ns)
{
  WickLockHolders *self = client->lock_holders;

  if (self == NULL || now_ns - self->swept_ns < FORGET_NS)
    return;
  self->swept_ns = now_ns;
  g_hash_table_foreach_remove (self->locks, is_forgotten, &now_ns);
  while (self->n_watched > 0 && now_ns - self->watched[self->n_watched - 1].polled_ns > FORGET_NS)
    client->channel->locks.watched[--self->n_watched].address = 0;
}

static uint32_t
read_word (WickClient *client, uint64_t address)
{
  uint32_t word = 0;

  wick_target_read_memory (client->target, address, &word, sizeof word);
  return word;
}

/* Picks one of the readers at random, so that over time they share the wait evenly. */
static WickClientThread *
find_reader (WickClient *client, uint64_t address)
{
  uint64_t offset = client->channel->locks.read_locks_offset;
  WickClientThread *chosen = NULL;
  int n_readers = 0;

  if (offset == 0 || read_word (client, address) & WRITE_PHASE)
    return NULL;
  for (guint i = 0; i < client->threads->len; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];
      const WickThreadSlot *slot = wick_client_get_slot (client, thread);
      uint64_t thread_pointer = slot != NULL ? slot->thread_pointer : 0;
      WickReadLocks locks;

      if (thread_pointer != 0 && thread->waits.lock.address != address
          && wick_target_read_memory (client->target, thread_pointer + offset, &locks, sizeof locks)
                 == sizeof locks
          && wick_read_locks_have (&locks, address) && g_random_int_range (0, ++n_readers) == 0)
        chosen = thread;
    }
  return chosen;
}

/* The owner's id counts only if it is that of a thread of this process. */
static WickClientThread *
find_holder (WickClient *client, WickAwaitedLock lock)
{
  uint32_t tid;

  if (lock.type == WICK_LOCK_GIL)
    return wick_python_find_holder (client, lock.address);
  tid = read_word (client, get_owner_address (lock));
  if (tid == 0)
    return lock.type == WICK_LOCK_RWLOCK ? find_reader (client, lock.address) : NULL;
  return g_hash_table_lookup (client->threads_by_tid, GUINT_TO_POINTER (tid));
}

/* Whether the thread has not run since it was polled. */
static bool
is_as_polled (WickClient *client, const WickClientThread *thread)
{
  WickSchedule now;

  return wick_proc_read_schedule (&client->run->proc, client->ids.in_proc, thread->ids.in_proc,
                                  thread->waits.schedstat_fd, &now)
         && now.n_runs == thread->waits.schedule.n_runs;
}

/* Writes nothing if the threads have moved on since they were polled. */
static void
write_holder (WickClient *client, WickClientThread *waiter, uint64_t now_ns)
{
  WickAwaitedLock lock = waiter->waits.lock;
  WickClientThread *holder = lock.type != WICK_LOCK_FUTEX ? find_holder (client, lock) : NULL;
  bool is_blocked = holder != NULL && holder->waits.is_blocked;
  WickBlockedPlace place;

  if ((is_blocked && !is_as_polled (client, holder))
      || (holder == NULL && !wick_blocked_place_read (client, waiter, &place)))
    return;
  write_hold (client, holder, (WickWireHold){ WICK_HOLD_CONTENDED, .lock = lock.address }, now_ns,
              now_ns);
  if (is_blocked)
    write_hold (client, holder,
                (WickWireHold){ WICK_HOLD_BLOCKED, .lock = lock.address,
                                .node = keep_current (client, holder->waits.blocked_node,
                                                      holder->waits.blocked_generation) },
                now_ns, now_ns);
}

/* Any blocked thread may turn out to hold the futex lock. */
static void
note_blocked_place (WickWaits *waits, uint64_t now_ns)
{
  BlockedPlace place = { waits->blocked_since_ns, waits->blocked_until_ns,  now_ns, now_ns,
                         waits->blocked_node,     waits->blocked_generation };
  BlockedPlace *last = NULL;

  if (waits->blocked_places == NULL)
    waits->blocked_places = g_array_new (FALSE, FALSE, sizeof (BlockedPlace));
  if (waits->blocked_places->len > 0)
    last = &g_array_index (waits->blocked_places, BlockedPlace, waits->blocked_places->len - 1);
  if (last != NULL && last->wait_ns == place.wait_ns)
    {
      place.start_ns = last->start_ns;
      *last = place;
      return;
    }
  if (waits->blocked_places->len == MAX_BLOCKED_PLACES)
    g_array_remove_range (waits->blocked_places, 0, MAX_BLOCKED_PLACES / 2);
  g_array_append_val (waits->blocked_places, place);
}

static Lock *
get_lock (WickClient *client, uint64_t address)
{
  Lock *lock;

  if (client->lock_holders == NULL)
    {
      client->lock_holders = g_new0 (WickLockHolders, 1);
      client->lock_holders->locks = g_hash_table_new_full (NULL, NULL, NULL, g_free);
    }
  lock = g_hash_table_lookup (client->lock_holders->locks, GSIZE_TO_POINTER (address));
  if (lock == NULL)
    g_hash_table_insert (client->lock_holders->locks, GSIZE_TO_POINTER (address),
                         lock = g_new0 (Lock, 1));
  return lock;
}

void
wick_lock_holders_poll (WickClient *client)
{
  uint64_t now_ns = wick_monotonic_ns ();
  bool has_futex_waiter = false;

  forget_quiet_locks (client, now_ns);
  for (guint i = 0; i < client->threads->len; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];
      const WickWaits *waits = &thread->waits;
      Lock *lock;

      if (waits->lock.address == 0)
        continue;
      lock = get_lock (client, waits->lock.address);
      lock->polled_ns = now_ns;
      if (now_ns - lock->written_ns <= (now_ns - waits->blocked_since_ns) / WAIT_PARTS)
        continue;
      lock->written_ns = now_ns;
      has_futex_waiter |= waits->lock.type == WICK_LOCK_FUTEX;
      if (waits->lock.type == WICK_LOCK_FUTEX)
        client->channel->locks.futex_seen_ns = now_ns - (uint64_t) client->clock_offset_ns;
      else if (waits->lock.type != WICK_LOCK_GIL)
        watch (client, waits->lock, now_ns);
      wick_stream_prepare (client->stream);
      write_holder (client, thread, now_ns);
    }
  for (guint i = 0; i < client->threads->len && has_futex_waiter; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];

      if (thread->waits.is_blocked)
        note_blocked_place (&thread->waits, now_ns);
    }
}

void
wick_lock_holders_add_tick (WickClient *client, WickClientThread *thread, uint16_t held,
                            uint64_t time_ns)
{
  const WickLockHolders *self = client->lock_holders;

  for (guint i = 0; self != NULL && i < self->n_watched; i++)
    if (held >> i & 1 && time_ns >= self->watched[i].since_ns)
      write_hold (client, thread,
                  (WickWireHold){ WICK_HOLD_THROUGHOUT, .lock = self->watched[i].address }, time_ns,
                  time_ns);
}

void
wick_lock_holders_add_gil_tick (WickClient *client, WickClientThread *thread,
                                const WickStack *stack, uint64_t time_ns)
{
  if (stack->holds_gil && client->lock_holders != NULL
      && g_hash_table_contains (client->lock_holders->locks, GSIZE_TO_POINTER (stack->gil)))
    write_hold (client, thread, (WickWireHold){ WICK_HOLD_THROUGHOUT, .lock = stack->gil }, time_ns,
                time_ns);
}

void
wick_lock_holders_add_hold (WickClient *client, WickClientThread *thread, const WickLockHold *hold)
{
  uint64_t start_ns = wick_client_check_time (client, hold->start_ns);
  uint64_t end_ns = wick_client_check_time (client, hold->end_ns);
  GArray *places = thread->waits.blocked_places;
  guint n_past = 0;

  /* The runtime cannot tell locks from other futexes. */
  if (client->lock_holders == NULL || start_ns > end_ns
      || !g_hash_table_contains (client->lock_holders->locks, GSIZE_TO_POINTER (hold->futex)))
    return;
  wick_stream_prepare (client->stream);
  write_hold (client, thread, (WickWireHold){ WICK_HOLD_THROUGHOUT, .lock = hold->futex }, start_ns,
              end_ns);
  while (places != NULL && n_past < places->len
         && g_array_index (places, BlockedPlace, places->len - 1 - n_past).seen_ns >= start_ns)
    {
      const BlockedPlace *place = &g_array_index (places, BlockedPlace, places->len - ++n_past);

      if (place->start_ns >= start_ns && place->seen_ns <= end_ns)
        write_hold (client, thread,
                    (WickWireHold){ WICK_HOLD_BLOCKED, .lock = hold->futex,
                                    .node = keep_current (client, place->node, place->generation) },
                    place->start_ns, place->end_ns);
    }
}

void
wick_lock_holders_clear (WickClient *client)
{
  if (client->lock_holders != NULL)
    g_hash_table_unref (client->lock_holders->locks);
  g_clear_pointer (&client->lock_holders, g_free);
}
