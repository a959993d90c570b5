#include "collector/client-lifecycle.h"

#include "collector/access.h"
#include "collector/client-threads.h"
#include "collector/events.h"
#include "collector/exit-status.h"
#include "collector/heap.h"
#include "collector/lock-holders.h"
#include "collector/loop-turns.h"
#include "collector/outside-threads.h"
#include "collector/perf-clock.h"
#include "collector/python.h"
#include "collector/queue.h"
#include "collector/samples.h"
#include "collector/totals.h"
#include "collector/waits.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Reading the maps to look for unloaded code may take one part in this many of the time. The
 * runtime requests an extra reading at each dlclose. */
#define MAPS_COST_FACTOR 50
/* A title is read again after a quarter of the process's age, and at least this often. */
#define MAX_TITLE_LIFE_NS WICK_SECOND
#define LAST_ROUND_NS (2 * WICK_SECOND)

WickClient *
wick_client_new (WickRun *run, const WickClientStart *start, int *channel_fd)
{
  WickClient *client = g_new0 (WickClient, 1);
  pid_t pid = start->ids.in_proc, living_tid = 0;
  bool is_nested = start->ids.own != start->ids.in_collector;
  g_autofree char *directory = wick_proc_read_link (&run->proc, pid, "cwd");
  WickTitle title = wick_title_read (&run->proc, pid, 0);

  if (g_bytes_get_size (title.command) == 0)
    {
      living_tid = wick_proc_find_living_thread (&run->proc, pid);
      wick_title_clear (&title);
      title = wick_title_read (&run->proc, pid, living_tid);
    }
  client->run = run;
  client->ids = start->ids;
  client->hello = *start->hello;
  client->owns_output = start->owns_output;
  client->backlog = g_array_new (FALSE, FALSE, sizeof (WickBlockNumber));
  client->connected_cpu_ns = start->cpu_ns;
  client->cpu_ns = client->hello.counts_start_up ? start->counted_cpu_ns : start->cpu_ns;
  wick_credentials_copy (&client->credentials, start->credentials);
  wick_client_threads_init (client);
  client->stream = wick_stream_new (run, start->output, start->ids.in_collector,
                                    is_nested ? wick_proc_read_parent (&run->proc, pid)
                                              : client->hello.parent_pid,
                                    title, directory);
  client->connected_ns = client->round_ns = client->titled_ns = client->stream->start_ns;
  wick_resident_memory_read (&client->resident_memory, run, pid);
  client->stream->heap.interval = MIN (client->hello.heap.interval, WICK_MAX_HEAP_INTERVAL);
  client->stream->heap.allocator = client->hello.heap.allocator;
  if (run->perf_was_refused)
    client->stream->status.flags |= WICK_STATUS_PERF_REFUSED;

  *channel_fd = wick_queue_create (client);
  if (*channel_fd >= 0 && !wick_access_open (client, living_tid))
    {
      close (*channel_fd);
      *channel_fd = -EPERM;
    }
  if (*channel_fd < 0)
    g_clear_pointer (&client, wick_client_free);
  else
    wick_python_look_at (client, client->hello.python_code);
  return client;
}

void
wick_client_free (WickClient *client)
{
  wick_client_threads_clear (client);
  wick_lock_holders_clear (client);
  wick_python_clear (client);
  wick_access_close (client);
  wick_queue_destroy (client);
  g_clear_pointer (&client->stream, wick_stream_free);
  wick_credentials_clear (&client->credentials);
  g_array_unref (client->backlog);
  g_free (client);
}

static void
note_start (WickClient *client)
{
  uint64_t told_ns = client->channel->start_cpu_ns;

  client->has_started = true;
  client->clock_offset_ns = client->channel->clock_offset_ns;
  client->start_cpu_ns =
      CLAMP (told_ns, client->cpu_ns, MAX (wick_client_get_max_cpu (client), client->cpu_ns));
  if (client->hello.counts_start_up)
    client->start_up_ns = client->start_cpu_ns - client->cpu_ns;
  client->cpu_ns = client->start_cpu_ns;
  wick_stream_set_start (client->stream, client->connected_ns
                                             - MIN (client->start_up_ns, client->connected_ns / 2));
}

WickClient *
wick_client_new_outside (WickRun *run, const WickClientStart *start,
                         const WickOutsideStart *outside)
{
  const WickClient *parent = outside->parent;
  int channel_fd;
  WickClient *client = wick_client_new (run, start, &channel_fd);

  if (client == NULL)
    return NULL;
  close (channel_fd);
  client->outside.source = outside->source;
  client->connected_ns = MIN (client->connected_ns, outside->time_ns);
  client->channel->start_cpu_ns = outside->is_late ? start->cpu_ns : start->counted_cpu_ns;
  note_start (client);
  wick_heap_note_static_program (client, parent);
  if (parent == NULL)
    {
      client->target->access.entry = wick_proc_read_auxiliary (&run->proc, outside->pid, AT_ENTRY);
      client->target->access.main_stack_high =
          wick_proc_read_stack_start (&run->proc, outside->pid);
      return client;
    }
  /* By now /proc may show the program that the child has gone on to run. */
  wick_stream_set_title (client->stream,
                         (WickTitle){ g_strdup (parent->stream->title.name),
                                      g_bytes_ref (parent->stream->title.command) });
  client->target->access.entry = parent->target->access.entry;
  client->target->access.main_stack_high = parent->target->access.main_stack_high;
  return client;
}

/* Writes the CPU time from before sampling began. The main thread gets that time, or else the first
 * known thread, and the thread's start is moved back to make room for it. */
static void
write_start_up (WickClient *client)
{
  WickStream *stream = client->stream;
  WickClientThread *thread = client->threads->len > 0 ? client->threads->pdata[0] : NULL;
  uint64_t weight_before = stream->cpu_weight, start_up_ns = client->start_up_ns;

  if (start_up_ns == 0 || thread == NULL || !wick_stream_is_used (stream))
    return;
  for (guint i = 0; i < client->threads->len; i++)
    if (((WickClientThread *) client->threads->pdata[i])->ids.own == client->ids.own)
      thread = client->threads->pdata[i];
  client->start_up_ns = 0;
  thread->waits.charged_ns += thread->record.start_ns - stream->start_ns;
  thread->record.start_ns = stream->start_ns;
  thread->record.is_changed = true;
  wick_stream_add_unsampled (stream, &thread->record, WICK_NO_STACK_START_UP, start_up_ns,
                             client->connected_ns);
  client->start_up_weight = stream->cpu_weight - weight_before;
}

static void
begin_round (WickClient *client)
{
  bool has_request, checks_modules;

  client->round_ns = wick_monotonic_ns ();
  client->channel->wake_state = 0;
  client->n_requests = client->channel->n_requests;
  has_request = client->n_requests != client->n_answers;
  client->channel->is_reading = true;
  wick_queue_collect (client);
  if (!client->has_started && (client->channel->has_started || client->backlog->len > 0))
    note_start (client);
  checks_modules =
      client->has_stacks
      && (has_request || (client->backlog->len > 0 && client->round_ns >= client->maps_due_ns));
  wick_target_begin_round (client->target, checks_modules);
  if (checks_modules)
    client->maps_due_ns =
        client->round_ns + (wick_monotonic_ns () - client->round_ns) * MAPS_COST_FACTOR;
  client->is_in_round = true;
}

static void
read_block (WickClient *client, WickBlockNumber number)
{
  const WickBlock *block = wick_client_get_block (client, number);
  WickBlockNumber slot = atomic_load_explicit (&block->thread, memory_order_relaxed);
  WickClientThread *thread = wick_client_threads_find (client, slot);

  switch (atomic_load_explicit (&block->kind, memory_order_relaxed))
    {
    case WICK_BLOCK_SAMPLE:
      client->has_stacks = true;
      wick_samples_read (client, thread, number);
      return;
    case WICK_BLOCK_EVENTS:
      if (thread == NULL)
        break;
      wick_events_change_block (client, thread, number);
      return;
    case WICK_BLOCK_HEAP_EVENT:
      wick_heap_read_event (client, thread, block);
      break;
    case WICK_BLOCK_THREAD_START:
      wick_client_threads_start (client, slot);
      break;
    case WICK_BLOCK_THREAD_END:
      if (thread != NULL)
        wick_client_threads_end (client, thread);
      break;
    default:
      break;
    }
  wick_queue_free_block (client, number);
}

static uint64_t
take_count (_Atomic uint64_t *count)
{
  uint64_t value = *count != 0 ? atomic_exchange (count, 0) : 0;

  return MIN (value, UINT32_MAX);
}

static void
count_losses (WickClient *client)
{
  WickStatusRecord *status = &client->stream->status;
  uint64_t weight = wick_client_check_weight (client, take_count (&client->channel->lost_weight));

  status->lost_samples += take_count (&client->channel->lost_samples);
  status->lost_events += take_count (&client->channel->lost_events);
  client->stream->heap.n_lost += take_count (&client->channel->lost_heap_events);
  status->lost_weight += weight;
  client->stream->cpu_weight += weight;
}

static bool
drain (WickClient *client, uint64_t deadline_ns)
{
  GArray *backlog = client->backlog;

  if (!client->is_in_round)
    begin_round (client);
  while (backlog->len > 0)
    {
      WickBlockNumber number = g_array_index (backlog, WickBlockNumber, backlog->len - 1);
      bool is_late = wick_monotonic_ns () > deadline_ns;

      g_array_set_size (backlog, backlog->len - 1);
      if (backlog->len > 0)
        __builtin_prefetch (wick_client_get_block (
                                client, g_array_index (backlog, WickBlockNumber, backlog->len - 1))
                                ->words);
      read_block (client, number);
      if (is_late && backlog->len > 0)
        return false;
    }
  client->channel->is_reading = false;
  wick_target_end_round (client->target);
  client->is_in_round = false;
  for (guint i = 0; i < client->threads->len; i++)
    wick_events_read (client, client->threads->pdata[i]);
  count_losses (client);
  return true;
}

static void
account_cpu (WickClient *client, uint64_t cpu_ns)
{
  client->stream->status.cpu_ns += wick_excess (cpu_ns, client->cpu_ns);
  client->cpu_ns = MAX (client->cpu_ns, cpu_ns);
}

static void
read_title (WickClient *client)
{
  WickTitle title = wick_title_read (&client->run->proc, client->ids.in_proc, 0);

  client->titled_ns = client->round_ns;
  /* After exec, the title just read would be that of the next program. */
  if (wick_access_is_alive (client))
    wick_stream_set_title (client->stream, title);
  else
    wick_title_clear (&title);
}

static void
seal (WickClient *client)
{
  WickOutput *output = client->stream->output;
  int result = client->owns_output || output->n_open_streams <= !client->has_ended
                   ? wick_output_seal (output)
                   : 0;

  client->channel->write_error = -client->stream->write_error;
  /* Report only a lack of space. Other failures are normal after setuid, and are not worth a
   * message on the program's stderr. */
  client->channel->seal_error =
      result == -ENOSPC || result == -EDQUOT || result == -EFBIG ? -result : 0;
}

/* `cpu_ns` and `reason` are used only if the process has not reported its end in the channel. */
static void
end_stream (WickClient *client, uint64_t cpu_ns, WickChannelEnd reason, bool is_alive)
{
  static const WickEndReason reasons[] = { [WICK_ENDED_BY_STOP] = WICK_END_STOP,
                                           [WICK_ENDED_BY_EXIT] = WICK_END_EXIT,
                                           [WICK_ENDED_BY_EXEC] = WICK_END_EXEC,
                                           [WICK_ENDED_BY_SANDBOX] = WICK_END_STOP };
  uint32_t told_reason = client->channel->end_reason;
  WickEndRecord end = { client->round_ns = wick_monotonic_ns (), WICK_END_STOP };

  if (client->outside.source != WICK_SOURCE_RUNTIME)
    wick_outside_threads_finish (client, is_alive);
  if (client->outside.end_ns != 0)
    end.time_ns = client->outside.end_ns;
  if (told_reason != WICK_STILL_RUNNING && told_reason < G_N_ELEMENTS (reasons))
    {
      reason = told_reason;
      cpu_ns = client->channel->end_cpu_ns;
      end.time_ns = wick_client_check_time (client, client->channel->end_ns);
    }
  else if (cpu_ns == 0 && client->outside.source != WICK_SOURCE_RUNTIME)
    cpu_ns = client->start_cpu_ns + client->outside.finished_cpu_ns;
  else if (cpu_ns == 0)
    cpu_ns = client->start_cpu_ns
             + (client->stream->cpu_weight - client->start_up_weight) * client->run->period_ns;
  account_cpu (client, MIN (cpu_ns, wick_client_get_max_cpu (client)));
  if (is_alive)
    read_title (client);
  write_start_up (client);
  wick_resident_memory_write (&client->resident_memory, client->stream);
  for (guint i = 0; i < client->threads->len; i++)
    if (reason == WICK_STILL_RUNNING || reason == WICK_ENDED_BY_STOP)
      wick_loop_turns_write_running (client->threads->pdata[i]);
  wick_exit_status_write (client);
  wick_client_threads_finish_all (client, end.time_ns, is_alive);
  wick_totals_finish_process (client, end.time_ns);
  end.reason = reasons[reason];
  wick_stream_end (client->stream, reason != WICK_STILL_RUNNING ? &end : NULL);
  client->has_ended = true;
  client->end_reason = reason;
  seal (client);
}

static void
serve_request (WickClient *client)
{
  uint32_t request = client->channel->request;

  if (request == WICK_REQUEST_END && !client->has_ended)
    end_stream (client, 0, WICK_ENDED_BY_STOP, true);
  else if (request == WICK_REQUEST_RESUME && client->has_ended)
    {
      client->has_ended = false;
      client->end_reason = WICK_STILL_RUNNING;
      wick_stream_resume (client->stream);
    }
  else if (request == WICK_REQUEST_FLUSH && !client->has_ended)
    {
      wick_client_flush (client, 0);
      seal (client);
    }
}

bool
wick_client_work (WickClient *client, uint64_t deadline_ns)
{
  bool has_request;

  if (!drain (client, deadline_ns))
    return false;
  has_request = client->n_requests != client->n_answers;
  if (has_request)
    serve_request (client);
  wick_perf_clocks_update (client);
  if (has_request)
    {
      client->channel->n_answers = client->n_answers = client->n_requests;
      syscall (SYS_futex, &client->channel->n_answers, FUTEX_WAKE, 1);
    }
  return true;
}

void
wick_client_flush (WickClient *client, uint64_t cpu_ns)
{
  uint64_t now_ns = client->round_ns, age_ns = now_ns - client->connected_ns;
  bool has_run = cpu_ns > client->cpu_ns;

  if (!client->has_started || client->has_ended)
    return;
  account_cpu (client, cpu_ns);
  client->title_may_differ |= has_run;
  if (client->title_may_differ && now_ns - client->titled_ns >= MIN (age_ns / 4, MAX_TITLE_LIFE_NS))
    {
      client->title_may_differ = false;
      read_title (client);
    }
  write_start_up (client);
  wick_resident_memory_write (&client->resident_memory, client->stream);
  for (guint i = 0; i < client->threads->len; i++)
    wick_loop_turns_flush (client->threads->pdata[i], now_ns);
  if (has_run)
    {
      wick_resident_memory_read (&client->resident_memory, client->run, client->ids.in_proc);
      /* After exec, the size just read would be that of the next program. */
      if (client->channel->end_reason != WICK_STILL_RUNNING)
        client->resident_memory.read_ns = 0;
      wick_resident_memory_write (&client->resident_memory, client->stream);
    }
  if (has_run && client->outside.source != WICK_SOURCE_RUNTIME)
    wick_outside_threads_flush (client);
  else if (has_run)
    {
      wick_client_scan_threads (client);
      wick_perf_clocks_find_busy (client);
      wick_perf_clocks_change_periods (client, now_ns);
    }
  for (guint i = 0; i < client->threads->len
                    && (has_run || client->stream->has_news || client->run->options.is_wall);
       i++)
    {
      if (client->run->options.is_wall)
        wick_waits_flush (client, client->threads->pdata[i]);
      wick_client_threads_refresh (client, client->threads->pdata[i], now_ns);
    }
  wick_stream_flush (client->stream);
}

void
wick_client_scan_threads (WickClient *client)
{
  if (client->has_started && !client->has_ended && wick_client_threads_scan (client))
    client->scans_threads_until_ns = client->round_ns + WICK_SECOND;
}

void
wick_client_poll_waits (WickClient *client)
{
  if (!client->has_started || client->has_ended
      || client->channel->end_reason != WICK_STILL_RUNNING)
    return;
  client->has_stacks = true;
  for (guint i = 0; i < client->threads->len; i++)
    wick_waits_poll (client, client->threads->pdata[i]);
  wick_lock_holders_poll (client);
}

void
wick_client_finish (WickClient *client, uint64_t cpu_ns, WickChannelEnd reason)
{
  uint64_t deadline_ns = wick_monotonic_ns () + LAST_ROUND_NS;

  /* A file that its program has sealed is left alone, since it may be in use by now. */
  if (client->has_ended && client->run->options.output_kind == WICK_OUTPUT_SHARED)
    {
      wick_stream_add_late_names (client->stream);
      wick_exit_status_write (client);
    }
  if (client->has_ended)
    return;
  client->target->has_ended |= reason != WICK_ENDED_BY_STOP;
  /* A round that was cut short has left the later blocks in the queue. */
  if (!client->is_in_round || drain (client, deadline_ns))
    drain (client, deadline_ns);
  if (client->has_started)
    end_stream (client, cpu_ns, reason, reason == WICK_ENDED_BY_STOP);
}
