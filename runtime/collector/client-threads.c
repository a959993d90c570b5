#include "collector/client-threads.h"

#include "collector/events.h"
#include "collector/loop-turns.h"
#include "collector/perf-clock.h"
#include "collector/totals.h"
#include "collector/waits.h"

#define NAME_LIFE_NS (WICK_SECOND / 2)
#define KEY(number) GUINT_TO_POINTER (number)

static void
free_thread (gpointer data)
{
  WickClientThread *thread = data;

  wick_perf_clock_close (thread);
  wick_waits_clear (thread);
  wick_loop_turns_clear (thread);
  g_free (thread->last_pcs);
  g_free (thread->python);
  g_free (thread->outside);
  g_free (thread);
}

void
wick_client_threads_init (WickClient *client)
{
  client->threads = g_ptr_array_new_with_free_func (free_thread);
  client->threads_by_slot = g_hash_table_new (NULL, NULL);
  client->threads_by_tid = g_hash_table_new (NULL, NULL);
  client->ids_by_tid = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  client->ended_tids = g_hash_table_new (NULL, NULL);
  client->outside.threads = g_hash_table_new (NULL, NULL);
}

void
wick_client_threads_clear (WickClient *client)
{
  g_ptr_array_unref (client->threads);
  g_hash_table_unref (client->threads_by_slot);
  g_hash_table_unref (client->threads_by_tid);
  g_hash_table_unref (client->ids_by_tid);
  g_hash_table_unref (client->ended_tids);
  g_hash_table_unref (client->outside.threads);
}

WickClientThread *
wick_client_threads_find (const WickClient *client, WickBlockNumber slot)
{
  return g_hash_table_lookup (client->threads_by_slot, KEY (slot));
}

static bool
is_in_namespace (const WickClient *client)
{
  return client->ids.own != client->ids.in_proc || client->ids.own != client->ids.in_collector;
}

/* Returns an array with the WickTaskIds of each thread. In a PID namespace, each new thread costs a
 * read of /proc. */
static GArray *
list_threads (WickClient *client)
{
  g_autoptr (GArray) tids = wick_proc_list_threads (&client->run->proc, client->ids.in_proc);
  g_autoptr (GHashTable) by_proc_tid = g_hash_table_new (NULL, NULL);
  GArray *list = g_array_new (FALSE, FALSE, sizeof (WickTaskIds));
  const WickTaskIds *known;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, client->ids_by_tid);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &known))
    g_hash_table_insert (by_proc_tid, KEY (known->in_proc), (gpointer) known);
  for (guint i = 0; i < tids->len; i++)
    {
      pid_t tid = g_array_index (tids, pid_t, i);
      WickTaskIds ids = { tid, tid, tid };

      if ((known = g_hash_table_lookup (by_proc_tid, KEY (tid))) != NULL)
        g_array_append_val (list, *known);
      else if (!is_in_namespace (client)
               || wick_proc_read_ids (&client->run->proc, client->ids.in_proc, tid, &ids))
        g_array_append_val (list, ids);
    }
  g_hash_table_remove_all (client->ids_by_tid);
  for (guint i = 0; i < list->len && is_in_namespace (client); i++)
    {
      known = &g_array_index (list, WickTaskIds, i);
      g_hash_table_insert (client->ids_by_tid, KEY (known->own), g_memdup2 (known, sizeof *known));
    }
  client->listed_ns = wick_monotonic_ns ();
  return list;
}

/* Returns all ids of the thread that the process knows as `tid`. */
static WickTaskIds
translate_tid (WickClient *client, pid_t tid, uint64_t start_ns)
{
  const WickTaskIds *known;

  if (tid == client->ids.own)
    return client->ids;
  if (!is_in_namespace (client))
    return (WickTaskIds){ MAX (tid, 0), MAX (tid, 0), tid };
  if (client->listed_ns <= start_ns)
    g_array_unref (list_threads (client));
  known = g_hash_table_lookup (client->ids_by_tid, KEY (tid));
  return known != NULL ? *known : (WickTaskIds){ .own = tid };
}

WickClientThread *
wick_client_threads_add (WickClient *client, WickTaskIds ids, uint64_t start_ns)
{
  WickClientThread *thread = g_new0 (WickClientThread, 1);

  thread->ids = ids;
  thread->index = client->threads->len;
  thread->perf_fd = -1;
  thread->record.tid = ids.in_collector != 0 ? ids.in_collector : ids.own;
  thread->record.start_ns = start_ns;
  wick_waits_init (client, thread);
  g_ptr_array_add (client->threads, thread);
  g_hash_table_insert (client->threads_by_tid, KEY (ids.own), thread);
  g_hash_table_remove (client->ended_tids, KEY (ids.in_proc));
  return thread;
}

static void
set_name (WickClientThread *thread, const char *name, size_t size)
{
  char copy[WICK_THREAD_NAME_BYTES] = "";

  memcpy (copy, name, MIN (size, sizeof copy - 1));
  if (copy[0] == '\0' || g_str_equal (copy, thread->record.name))
    return;
  memcpy (thread->record.name, copy, sizeof copy);
  thread->record.is_changed = true;
}

static void
read_name (WickClient *client, WickClientThread *thread, bool is_alive)
{
  const WickThreadSlot *slot = wick_client_get_slot (client, thread);
  char name[WICK_THREAD_NAME_BYTES];
  ssize_t size;

  thread->named_ns = client->round_ns;
  if (thread->has_python_name && (slot == NULL || !slot->has_own_name))
    return;
  if (slot != NULL && (slot->has_own_name || slot->end_ns != 0))
    set_name (thread, slot->name, sizeof slot->name);
  else if (is_alive && thread->ids.in_proc != 0
           && (size = wick_proc_read (&client->run->proc, client->ids.in_proc, thread->ids.in_proc,
                                      "comm", name, sizeof name))
                  > 0)
    set_name (thread, name, size - 1);
}

void
wick_client_threads_read_name (WickClient *client, WickClientThread *thread)
{
  read_name (client, thread, true);
}

static bool
read_cpu (WickClient *client, WickClientThread *thread)
{
  WickSchedule schedule;

  if (!wick_proc_read_schedule (&client->run->proc, client->ids.in_proc, thread->ids.in_proc,
                                thread->waits.schedstat_fd, &schedule))
    return false;
  thread->cpu_ns = MAX (thread->cpu_ns, schedule.cpu_ns);
  return true;
}

void
wick_client_threads_start (WickClient *client, WickBlockNumber number)
{
  const WickBlock *block = wick_client_get_block (client, number);
  WickClientThread *thread;
  const WickThreadSlot *slot;
  uint64_t start_ns, start_cpu_ns;
  pid_t tid;

  if (block == NULL || wick_client_threads_find (client, number) != NULL)
    return;
  slot = (const WickThreadSlot *) block->words;
  tid = slot->tid;
  start_ns = wick_client_check_time (client, slot->start_ns);
  start_cpu_ns = slot->start_cpu_ns;
  thread = g_hash_table_lookup (client->threads_by_tid, KEY (tid));
  if (thread == NULL || thread->slot != 0)
    {
      if (client->threads->len >= 2 * WICK_MAX_THREADS)
        return;
      thread = wick_client_threads_add (client, translate_tid (client, tid, start_ns), start_ns);
    }
  thread->start_cpu_ns = MIN (start_cpu_ns, wick_client_get_max_cpu (client));
  thread->cpu_ns = MAX (thread->cpu_ns, thread->start_cpu_ns);
  thread->slot = number;
  g_hash_table_insert (client->threads_by_slot, KEY (number), thread);
  if (thread->perf_fd >= 0)
    wick_perf_clock_open (client, thread);
}

static void
finish_thread (WickClient *client, WickClientThread *thread, uint64_t end_ns, bool is_alive)
{
  const WickThreadSlot *slot = wick_client_get_slot (client, thread);
  uint64_t told_cpu_ns = slot != NULL && slot->end_ns != 0 ? slot->end_cpu_ns : 0;

  if (told_cpu_ns == 0 && is_alive)
    read_cpu (client, thread);
  /* If the thread was killed, its last tick is more recent than the collector's last reading. */
  if (told_cpu_ns == 0 && slot != NULL && !is_alive)
    told_cpu_ns = slot->accounted_cpu_ns;
  thread->cpu_ns = MAX (thread->cpu_ns, MIN (told_cpu_ns, wick_client_get_max_cpu (client)));
  read_name (client, thread, is_alive);
  wick_events_read (client, thread);
  wick_loop_turns_finish (thread);
  wick_totals_finish_thread (client, thread, end_ns);
  if (client->run->options.is_wall)
    wick_waits_finish (client, thread, end_ns);
  wick_stream_update_thread (client->stream, &thread->record);
}

void
wick_client_threads_end (WickClient *client, WickClientThread *thread)
{
  const WickThreadSlot *slot = wick_client_get_slot (client, thread);
  uint64_t told_ns = slot != NULL ? slot->end_ns : 0;
  guint index = thread->index;

  thread->record.end_ns =
      told_ns != 0 ? wick_client_check_time (client, told_ns) : client->round_ns;
  thread->record.end_ns = MAX (thread->record.end_ns, thread->record.start_ns);
  thread->record.is_changed = true;
  if (!client->has_ended)
    {
      finish_thread (client, thread, thread->record.end_ns, false);
      wick_totals_add_ended_thread (client, thread);
    }
  wick_events_change_block (client, thread, 0);
  if (told_ns != 0 && thread->outside == NULL
      && g_hash_table_size (client->ended_tids) < WICK_MAX_BLOCKS)
    g_hash_table_add (client->ended_tids, KEY (thread->ids.in_proc));
  if (g_hash_table_lookup (client->threads_by_tid, KEY (thread->ids.own)) == thread)
    g_hash_table_remove (client->threads_by_tid, KEY (thread->ids.own));
  g_hash_table_remove (client->threads_by_slot, KEY (thread->slot));
  g_ptr_array_remove_index_fast (client->threads, index);
  if (index < client->threads->len)
    ((WickClientThread *) client->threads->pdata[index])->index = index;
}

/* Asks the process to create a timer for a found thread, which the process does at its next timer
 * tick. A busy thread also gets a perf clock, so that it is signalled even if no other thread
 * runs. */
static void
ask_for_timer (WickClient *client, WickClientThread *thread, guint place)
{
  g_assert (client->channel != NULL);
  if (place < WICK_N_FOUND_THREADS)
    {
      client->channel->found_tids[place] = thread->ids.own;
      client->channel->has_found_threads = true;
    }
  if (thread->cpu_ns >= thread->start_cpu_ns + WICK_BUSY_NS)
    wick_perf_clock_open (client, thread);
}

static void
check_found_threads (WickClient *client)
{
  guint n_asked = 0;

  for (guint i = client->threads->len; i-- > 0;)
    {
      WickClientThread *thread = client->threads->pdata[i];
      const WickThreadSlot *slot = wick_client_get_slot (client, thread);

      if (slot != NULL && slot->reports_end)
        continue;
      /* A thread that is gone is ended one scan later. Its samples were queued before it exited, so
       * by then they have all been read. */
      if (thread->is_gone)
        wick_client_threads_end (client, thread);
      else if (!read_cpu (client, thread))
        thread->is_gone = true;
      else if (slot == NULL)
        ask_for_timer (client, thread, n_asked++);
    }
}

static void
add_found_thread (WickClient *client, WickTaskIds ids)
{
  WickClientThread *thread = wick_client_threads_add (client, ids, client->round_ns);
  uint64_t age_ns = client->round_ns - client->stream->start_ns;

  read_cpu (client, thread);
  thread->start_cpu_ns = wick_excess (thread->cpu_ns, age_ns);
  thread->record.start_ns -= thread->cpu_ns - thread->start_cpu_ns;
}

bool
wick_client_threads_scan (WickClient *client)
{
  const WickProc *proc = &client->run->proc;
  g_autoptr (GHashTable) were_ended = NULL;
  g_autoptr (GArray) listed = NULL;
  guint n_before = client->threads->len;
  bool has_found;

  if (wick_proc_count_threads (proc, client->ids.in_proc) != n_before
      || g_hash_table_size (client->ended_tids) > 0)
    {
      listed = list_threads (client);
      were_ended = g_steal_pointer (&client->ended_tids);
      client->ended_tids = g_hash_table_new (NULL, NULL);
    }
  for (guint i = 0; listed != NULL && i < listed->len; i++)
    {
      WickTaskIds ids = g_array_index (listed, WickTaskIds, i);

      if (g_hash_table_contains (were_ended, KEY (ids.in_proc)))
        g_hash_table_add (client->ended_tids, KEY (ids.in_proc));
      else if (!g_hash_table_contains (client->threads_by_tid, KEY (ids.own))
               && client->threads->len < WICK_MAX_THREADS
               && wick_proc_read_state (proc, client->ids.in_proc, ids.in_proc) != 'Z')
        add_found_thread (client, ids);
    }
  has_found = client->threads->len > n_before;
  check_found_threads (client);
  return has_found;
}

void
wick_client_threads_refresh (WickClient *client, WickClientThread *thread, uint64_t now_ns)
{
  /* A thread that has just been found may be about to announce itself and report its own unseen
   * time, so wait before writing that time. */
  if (wick_client_get_slot (client, thread) != NULL
      || now_ns - thread->record.start_ns > NAME_LIFE_NS)
    wick_totals_write_unseen (client, thread, now_ns);
  if (thread->record.serial != 0 && now_ns > thread->named_ns + NAME_LIFE_NS)
    read_name (client, thread, true);
  wick_stream_update_thread (client->stream, &thread->record);
}

void
wick_client_threads_finish_all (WickClient *client, uint64_t end_ns, bool is_alive)
{
  for (guint i = 0; i < client->threads->len; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];

      finish_thread (client, thread, MAX (end_ns, thread->record.start_ns), is_alive);
    }
}
