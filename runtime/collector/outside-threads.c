/* With no runtime in the process, the collector does the work of the signal handler too: it keeps
 * each thread's slot, and weighs each tick with signal/account.c. So totals.c and waits.c treat
 * these threads like any other.
 *
 * A perf ring that may not sample the kernel needs one more step. Its clock runs whenever the
 * thread does, and the kernel drops each sample that falls in kernel code. So CPU time without
 * samples was time in the kernel, except for the period that is under way on each processor. */
#include "collector/outside-threads.h"

#include "collector/client-threads.h"
#include "collector/lock-holders.h"
#include "collector/python.h"
#include "collector/task-status.h"
#include "collector/totals.h"

/* Reading the clocks of all threads may take one part in this many of the time. */
#define READ_COST_FACTOR 50
/* If samples are this many kernel ticks ahead of a thread's clock, a hypervisor has stolen time. */
#define STOLEN_AFTER_TICKS 3

WickClientThread *
wick_outside_threads_find (const WickClient *client, pid_t tid)
{
  return g_hash_table_lookup (client->outside.threads, GINT_TO_POINTER (tid));
}

WickClientThread *
wick_outside_threads_add (WickClient *client, pid_t tid, uint64_t start_ns, uint64_t start_cpu_ns)
{
  WickTaskIds ids = { tid, tid, tid };
  WickClientThread *thread;
  WickOutsideThread *outside;
  WickTaskStatus status;

  if (client->threads->len >= WICK_MAX_THREADS)
    return NULL;
  if (client->ids.own != client->ids.in_collector
      && wick_task_status_read (&client->run->proc, tid, &status, NULL))
    ids.own = status.own_tid;
  thread = wick_client_threads_add (client, ids, MAX (start_ns, client->stream->start_ns));
  thread->cpu_ns = thread->start_cpu_ns = start_cpu_ns;
  thread->outside = outside = g_new0 (WickOutsideThread, 1);
  outside->slot.accounted_cpu_ns = outside->clocks.exact_ns = start_cpu_ns;
  outside->account = wick_account_start (outside->clocks);
  outside->slot.reports_end = true;
  outside->idle_since_ns = start_ns;
  g_hash_table_insert (client->outside.threads, GINT_TO_POINTER (tid), thread);
  wick_client_threads_read_name (client, thread);
  return thread;
}

void
wick_outside_threads_add_listed (WickClient *client)
{
  const WickProc *proc = &client->run->proc;
  g_autoptr (GArray) tids = wick_proc_list_threads (proc, client->ids.in_proc);

  for (guint i = 0; i < tids->len; i++)
    {
      pid_t tid = g_array_index (tids, pid_t, i);
      WickClientThread *thread;
      WickSchedule schedule;

      if (wick_outside_threads_find (client, tid) == NULL
          && wick_proc_read_state (proc, client->ids.in_proc, tid) != 'Z'
          && wick_proc_read_schedule (proc, client->ids.in_proc, tid, -1, &schedule)
          && (thread =
                  wick_outside_threads_add (client, tid, wick_monotonic_ns (), schedule.cpu_ns))
                 != NULL)
        wick_outside_thread_read (client, thread);
    }
}

bool
wick_outside_thread_read (WickClient *client, WickClientThread *thread)
{
  WickOutsideThread *outside = thread->outside;
  WickSchedule schedule;

  if (!wick_proc_read_schedule (&client->run->proc, client->ids.in_proc, thread->ids.in_proc,
                                thread->waits.schedstat_fd, &schedule))
    return false;
  outside->read_ns = wick_monotonic_ns ();
  if (schedule.n_runs != outside->schedule.n_runs || schedule.cpu_ns != outside->schedule.cpu_ns)
    outside->idle_since_ns = outside->read_ns;
  outside->schedule = schedule;
  outside->run_since_read_ns = 0;
  thread->cpu_ns = MAX (thread->cpu_ns, schedule.cpu_ns);
  return true;
}

void
wick_outside_threads_read (WickClient *client)
{
  uint64_t start_ns = wick_monotonic_ns (), cost_ns;

  if (start_ns < client->outside.read_due_ns)
    return;
  cost_ns = wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID);
  for (guint i = 0; i < client->threads->len; i++)
    wick_outside_thread_read (client, client->threads->pdata[i]);
  cost_ns = wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID) - cost_ns;
  client->outside.read_due_ns = start_ns + cost_ns * READ_COST_FACTOR;
}

uint32_t
wick_outside_thread_weigh (WickClient *client, WickClientThread *thread, WickTick tick)
{
  WickOutsideThread *outside = thread->outside;
  WickRun *run = client->run;
  WickTickShare share;

  tick.period_ns = run->period_ns;
  tick.kernel_tick_ns = run->kernel_tick_ns;
  tick.phase = outside->account.has_ticked ? 0 : (run->phase += WICK_PHASE_STEP) >> 32;
  tick.chance = g_random_int ();
  /* The period of a ring's clock never changes. */
  outside->account.perf_period_ns = tick.perf_period_ns;
  share = wick_account_tick (&outside->account, &tick);
  outside->slot.accounted_cpu_ns = outside->account.accounted_ns;
  outside->slot.unseen_ns += share.unseen_ns;
  outside->slot.has_perf_ticks = tick.is_from_perf;
  client->stream->status.flags |= tick.is_from_perf ? WICK_STATUS_PERF_USED : 0;
  if (!share.is_whole_tick || !wick_totals_have_surplus (client))
    return share.weight;
  thread->dropped_ns += share.weight * run->period_ns;
  return 0;
}

static void
write_node (WickClient *client, WickClientThread *thread, uint32_t node,
            const char *const *kernel_names, uint32_t weight, uint64_t time_ns)
{
  WickStacks *stacks = &client->stream->stacks;

  if (kernel_names != NULL)
    {
      node = wick_stacks_intern_kernel (stacks, node, WICK_KERNEL_NAME);
      for (; *kernel_names != NULL; kernel_names++)
        node = wick_stacks_intern_kernel (stacks, node, *kernel_names);
      node = wick_stacks_intern_state (stacks, node, WICK_WIRE_STATE_KERNEL);
    }
  wick_stream_add_sample (client->stream, &thread->record, node, weight,
                          MAX (time_ns, thread->record.start_ns), false);
}

void
wick_outside_thread_write (WickClient *client, WickClientThread *thread, const WickStack *stack,
                           const char *const *kernel_names, uint32_t weight, uint64_t time_ns)
{
  WickStream *stream = client->stream;
  uint32_t node = 0;

  wick_stream_prepare (stream);
  client->has_stacks = true;
  wick_python_write_problem (client);
  if (stack->n_frames > 0 || kernel_names == NULL)
    {
      thread->cpu_node = node = wick_stacks_intern (&stream->stacks, client->target, stack);
      thread->cpu_generation = stream->stacks.generation;
    }
  write_node (client, thread, node, kernel_names, weight, time_ns);
  wick_lock_holders_add_gil_tick (client, thread, stack, time_ns);
}

static void
add_accounted (WickOutsideThread *outside, uint64_t amount_ns)
{
  outside->slot.accounted_cpu_ns = outside->account.accounted_ns += amount_ns;
}

void
wick_outside_thread_skip (WickClientThread *thread, uint64_t cpu_ns)
{
  uint64_t skipped_ns = wick_excess (cpu_ns, thread->outside->account.accounted_ns);

  add_accounted (thread->outside, skipped_ns);
  thread->outside->slot.unseen_ns += skipped_ns;
}

/* `cpu_ns` is the thread's clock at a moment up to which the ring has been read. */
static void
write_unsampled_time (WickClient *client, WickClientThread *thread, uint64_t cpu_ns,
                      uint64_t time_ns)
{
  WickOutsideThread *outside = thread->outside;
  const WickRun *run = client->run;
  uint64_t n_cpus = MIN (run->n_cpus, outside->n_switches + 1);
  uint64_t weight = wick_excess (cpu_ns, outside->account.accounted_ns + n_cpus * run->period_ns)
                    / run->period_ns;

  outside->account.excess_ns = wick_excess (
      outside->account.accounted_ns, thread->cpu_ns + STOLEN_AFTER_TICKS * run->kernel_tick_ns);
  if (weight == 0)
    return;
  add_accounted (outside, weight * run->period_ns);
  /* The kernel's own count of lost records includes switches, and can come too late. */
  if (outside->settled_ns < run->rings.lost_ns)
    client->stream->status.lost_samples += weight;
  if (run->rings.sample_kernel || outside->settled_ns < run->rings.lost_ns)
    outside->slot.unseen_ns += weight * run->period_ns;
  else
    {
      wick_stream_prepare (client->stream);
      write_node (client, thread, 0, (const char *const[]){ NULL }, MIN (weight, UINT32_MAX),
                  wick_excess (time_ns, weight * run->period_ns / 2));
    }
}

static void
settle (WickClient *client, WickClientThread *thread)
{
  WickOutsideThread *outside = thread->outside;
  uint64_t until_ns = client->run->rings.read_until_ns;

  write_unsampled_time (
      client, thread,
      wick_excess (outside->schedule.cpu_ns, wick_excess (outside->read_ns, until_ns)),
      MIN (outside->read_ns, until_ns));
  outside->settled_ns = outside->read_ns;
}

/* The periods that were under way get no stack. Their fractions carry over to other threads. */
static void
write_rest_without_stack (WickClient *client, WickClientThread *thread)
{
  WickRun *run = client->run;
  uint64_t rest_ns = wick_excess (thread->cpu_ns, thread->outside->account.accounted_ns);

  add_accounted (thread->outside, rest_ns);
  run->carried_ns += rest_ns;
  thread->outside->slot.unseen_ns += run->carried_ns - run->carried_ns % run->period_ns;
  run->carried_ns %= run->period_ns;
}

static void
remove_thread (WickClient *client, WickClientThread *thread)
{
  g_hash_table_remove (client->outside.threads, GINT_TO_POINTER (thread->ids.in_collector));
  client->outside.finished_cpu_ns += thread->cpu_ns - thread->start_cpu_ns;
  wick_client_threads_end (client, thread);
}

void
wick_outside_thread_end (WickClient *client, WickClientThread *thread, uint64_t end_ns)
{
  WickThreadSlot *slot = &thread->outside->slot;

  client->round_ns = wick_monotonic_ns ();
  if (client->outside.source == WICK_SOURCE_PERF_RING)
    {
      write_unsampled_time (client, thread, thread->cpu_ns, end_ns);
      write_rest_without_stack (client, thread);
    }
  wick_client_threads_read_name (client, thread);
  slot->end_cpu_ns = thread->cpu_ns;
  slot->end_ns = end_ns;
  /* The main thread stays until the next flush, because only a process that ends together with its
   * main thread has a known exit status. */
  if (thread->ids.in_collector != client->ids.in_collector)
    remove_thread (client, thread);
  if (client->threads->len == 0
      || (client->threads->len == 1
          && ((WickClientThread *) client->threads->pdata[0])->outside->slot.end_ns != 0))
    client->outside.end_ns = end_ns;
}

void
wick_outside_threads_flush (WickClient *client)
{
  WickClientThread *main_thread = wick_outside_threads_find (client, client->ids.in_collector);

  if (main_thread != NULL && client->threads->len > 1
      && wick_proc_read_state (&client->run->proc, client->ids.in_proc, 0) == 'Z')
    {
      if (main_thread->outside->slot.end_ns == 0)
        wick_outside_thread_end (client, main_thread, client->round_ns);
      remove_thread (client, main_thread);
    }
  wick_outside_threads_read (client);
  for (guint i = 0; i < client->threads->len && client->outside.source == WICK_SOURCE_PERF_RING;
       i++)
    settle (client, client->threads->pdata[i]);
}

void
wick_outside_threads_leave_rings (WickClient *client)
{
  if (client->outside.source != WICK_SOURCE_PERF_RING)
    return;
  client->outside.source = WICK_SOURCE_TRACER;
  client->stream->status.flags &= ~WICK_STATUS_PERF_USED;
  client->target->access.has_given_maps = false;
  for (guint i = 0; i < client->threads->len; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];
      WickOutsideThread *outside = thread->outside;

      wick_outside_thread_read (client, thread);
      outside->clocks = (WickClockReadings){ .exact_ns = outside->account.accounted_ns };
      outside->account = wick_account_start (outside->clocks);
    }
}

void
wick_outside_threads_finish (WickClient *client, bool is_alive)
{
  bool has_rings = client->outside.source == WICK_SOURCE_PERF_RING;

  for (guint i = 0; i < client->threads->len; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];

      if (has_rings && is_alive && wick_outside_thread_read (client, thread))
        settle (client, thread);
      if (has_rings)
        write_rest_without_stack (client, thread);
      client->outside.finished_cpu_ns += thread->cpu_ns - thread->start_cpu_ns;
    }
}
