/* The work is done in passes, and each pass visits every process. A pass reads the channels that
 * need it, for a limited time each, so that one busy process cannot delay the others. Four kinds
 * of pass come at intervals: a flush writes everything to the file, a quick pass does the work that
 * cannot wait for a flush, a look finds static programs soon after they were started, and in
 * wall-clock mode a poll samples waiting threads. */
#include "collector/passes.h"

#include "collector/access.h"
#include "collector/client-lifecycle.h"
#include "collector/perf-clock.h"
#include "collector/waits.h"

/* This leaves 25 ms to wake up and write, so that the file is at most 100 ms behind. */
#define FLUSH_INTERVAL_NS (75 * WICK_MILLISECOND)
/* The collector reads one client's blocks for at most this long before it visits the next. */
#define TURN_NS (3 * WICK_MILLISECOND)
/* The interval between polls is this many times the cost of a poll, up to the maximum below. */
#define POLL_COST_FACTOR 10
#define MAX_POLL_INTERVAL_NS (50 * WICK_MILLISECOND)

/* Tracks the children of `parent`, to find those that will never connect. A child that has the
 * runtime is merely tracked a little earlier. Returns whether there are any. */
static bool
watch_children (WickProcesses *self, pid_t parent)
{
  const WickProc *proc = &self->run->proc;
  g_autoptr (GArray) children = wick_proc_list_children (proc, parent);

  for (guint i = 0; i < children->len; i++)
    {
      pid_t pid = g_array_index (children, pid_t, i);
      WickTaskIds ids = { pid, pid, pid };

      if ((proc->depth == 0 || wick_proc_read_ids (proc, pid, 0, &ids))
          && !g_hash_table_contains (self->by_pid, GINT_TO_POINTER (ids.in_collector))
          && ids.in_collector != self->run->starter_pid)
        {
          WickTrackedProcess *child;

          wick_processes_watch (self, ids.in_collector);
          child = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (ids.in_collector));
          if (child == NULL)
            continue;
          wick_processes_examine (self, child);
          /* It may not have called exec yet. */
          if (!child->is_examined)
            wick_processes_look_soon (self, child);
        }
    }
  return children->len > 0;
}

/* Go starts children without libc, so the runtime cannot announce them. Once a Go program has had
 * a child, the others are therefore followed from outside. Until then it is spared that cost. */
static void
watch_children_of_go (WickProcesses *self, WickTrackedProcess *process)
{
  WickClient *client = process->client;

  if (client != NULL && client->is_go
      && (watch_children (self, process->ids.in_proc)
          || wick_proc_read_reaped_cpu (&self->run->proc, process->ids.in_proc) > 0)
      && !client->is_go_parent)
    {
      client->is_go_parent = true;
      g_array_append_val (self->go_parent_pids, process->ids.in_collector);
      wick_processes_look_soon (self, process);
    }
}

typedef struct
{
  uint64_t now_ns;
  uint64_t turn_ns;
  bool flushes, is_quick, looks, polls; /* the kinds of work that are due */
  bool has_backlog, wants_quick_pass;   /* what the processes need next */
} Pass;

/* A thread that wakes in step with the kernel's tick can go without any tick, and so never ask for
 * a perf clock. Quick passes look for such threads in a new process until its first flushes do. */
static bool
is_young (const WickProcesses *self, const WickClient *client, uint64_t now_ns)
{
  return self->run->uses_perf && !client->has_ended && client->outside.source == WICK_SOURCE_RUNTIME
         && now_ns < client->connected_ns + FLUSH_INTERVAL_NS;
}

static void
visit_client (WickProcesses *self, WickTrackedProcess *process, Pass *pass)
{
  WickClient *client = process->client;
  bool scans = pass->is_quick && pass->now_ns < client->scans_threads_until_ns;
  bool finds_busy = pass->is_quick && is_young (self, client, pass->now_ns);

  /* It only awaits its removal. Whatever was written now would make it seem to have ended later. */
  if (client->outside.end_ns != 0 && process->exited_ns != 0)
    return;
  if (pass->looks)
    wick_processes_note_spawns (self, process);
  if (pass->is_quick && pass->now_ns < client->changes_periods_until_ns)
    wick_perf_clocks_change_periods (client, pass->now_ns);
  if (!client->is_in_round && !client->channel->wake_state && !pass->flushes && !pass->polls
      && !scans && !finds_busy && client->channel->end_reason != WICK_ENDED_BY_EXEC)
    return;
  /* Read the clock before checking for exec. If the program is still there afterwards, all time on
   * the clock was used by this program. */
  if (pass->flushes)
    wick_process_read_cpu (process);
  if (((pass->flushes && process->has_run) || client->channel->end_reason == WICK_ENDED_BY_EXEC)
      && process->exited_ns == 0 && !wick_access_is_alive (client))
    {
      /* The address space is gone after exec and also during exit. An exit will show on the pidfd,
       * so assume an unannounced exec only when this is seen a second time. */
      if (client->channel->end_reason == WICK_ENDED_BY_EXEC || client->was_seen_gone)
        wick_processes_drop_client (self, process, 0, WICK_ENDED_BY_EXEC);
      else
        client->was_seen_gone = true;
      return;
    }
  /* The next program may be static, and should be found soon after exec has finished. */
  if (client->channel->end_reason == WICK_ENDED_BY_EXEC)
    wick_processes_look_soon (self, process);
  if (!wick_client_work (client, wick_monotonic_ns () + pass->turn_ns))
    pass->has_backlog = true;
  else if (pass->polls)
    wick_client_poll_waits (client);
  if (pass->flushes && !client->is_in_round)
    wick_client_flush (client, process->cpu_ns);
  else if (pass->flushes)
    wick_stream_flush (client->stream);
  else if (scans && !client->is_in_round)
    wick_client_scan_threads (client);
  if (finds_busy && !client->is_in_round)
    wick_perf_clocks_find_busy (client);
  /* While a look is due, the flag stays set, so that further spawns do not wake the collector. */
  if (self->look_due_ns == 0 || pass->flushes)
    wick_processes_note_spawns (self, process);
}

static void
visit (WickProcesses *self, WickTrackedProcess *process, Pass *pass)
{
  if (process->client != NULL)
    visit_client (self, process, pass);
  /* A client resumes if installing its seccomp filter fails. Once it has used this much more CPU
   * time without resuming, the filter must be in place. */
  if (process->client != NULL && process->client->end_reason == WICK_ENDED_BY_SANDBOX
      && pass->flushes && process->cpu_ns > process->client->cpu_ns + WICK_MIN_UNRECORDED_NS)
    {
      process->was_sandboxed = true;
      wick_processes_drop_client (self, process, 0, WICK_ENDED_BY_SANDBOX);
    }
  if (pass->looks && process->n_looks_left > 0)
    {
      wick_processes_examine (self, process);
      watch_children (self, process->ids.in_proc);
      if (--process->n_looks_left > 0 && self->look_due_ns == 0)
        self->look_due_ns = pass->now_ns + WICK_LOOK_INTERVAL_NS;
    }
  if (process->client != NULL)
    pass->wants_quick_pass |= pass->now_ns < MAX (process->client->scans_threads_until_ns,
                                                  process->client->changes_periods_until_ns)
                              || is_young (self, process->client, pass->now_ns);
  else if (self->is_shared && (pass->flushes || pass->is_quick))
    {
      wick_process_read_cpu (process);
      if (process->has_run || process->cpu_ns >= process->counted_cpu_ns + WICK_MIN_UNRECORDED_NS)
        wick_processes_examine (self, process);
      /* The time of a static program that is about to be recorded becomes its `[start-up]`. */
      if (self->static_pids->len == 0)
        wick_processes_count_unrecorded (self, process);
      pass->wants_quick_pass |= process->has_run;
      if (process->has_run)
        process->spawned_ns = pass->now_ns;
      if (pass->flushes && process->unrecorded.stream != NULL)
        wick_stream_flush (process->unrecorded.stream);
    }
  if (self->is_shared && (pass->flushes || pass->is_quick))
    watch_children_of_go (self, process);
  if (self->is_shared && pass->flushes && process->spawned_ns != 0
      && pass->now_ns < process->spawned_ns + WICK_CHILD_TIMEOUT_NS)
    watch_children (self, process->ids.in_proc);
}

/* Without `wick record`, a process need not be tracked once it has stopped recording or called
 * exec. */
static bool
is_done (const WickProcesses *self, const WickTrackedProcess *process)
{
  return !self->is_shared
         && (process->client == NULL || process->client->end_reason == WICK_ENDED_BY_STOP);
}

static void
run_pass (WickProcesses *self, Pass *pass)
{
  g_autoptr (GPtrArray) list = wick_processes_list (self);

  for (guint i = 0; i < list->len; i++)
    {
      WickTrackedProcess *process = list->pdata[i];

      visit (self, process, pass);
      if (process->pidfd < 0 && process->exited_ns == 0 && pass->flushes
          && wick_processes_has_exited (self, process))
        process->exited_ns = wick_monotonic_ns ();
      if (is_done (self, process)
          || (process->exited_ns != 0
              && (!process->is_in_rings || process->exited_ns < self->run->rings.read_until_ns)))
        wick_processes_remove (self, process, WICK_STILL_RUNNING);
    }
}

static uint64_t
get_flush_due_time (const WickProcesses *self)
{
  return MAX (self->flushed_ns, self->run->start_ns) + FLUSH_INTERVAL_NS;
}

void
wick_passes_work (WickProcesses *self)
{
  const WickRun *run = self->run;
  uint64_t now_ns = wick_monotonic_ns ();
  Pass pass = { .now_ns = now_ns,
                .turn_ns = TURN_NS,
                .flushes = now_ns >= get_flush_due_time (self),
                .is_quick = self->quick_due_ns != 0 && now_ns >= self->quick_due_ns,
                .looks = self->look_due_ns != 0 && now_ns >= self->look_due_ns,
                .polls = run->options.is_wall && now_ns >= self->poll_due_ns };
  uint64_t cost_ns = pass.polls ? wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID) : 0;

  if (pass.is_quick)
    self->quick_due_ns = 0;
  if (pass.looks)
    self->look_due_ns = 0;
  run_pass (self, &pass);
  if (pass.flushes)
    self->flushed_ns = now_ns;
  if (pass.wants_quick_pass && self->quick_due_ns == 0)
    self->quick_due_ns = now_ns + WICK_QUICK_INTERVAL_NS;
  if (pass.polls)
    {
      uint64_t interval_ns = CLAMP (run->period_ns, WICK_MILLISECOND, 10 * WICK_MILLISECOND);
      uint64_t pause_ns;

      /* A varied interval keeps the polls from falling into step with the program. */
      interval_ns = (uint64_t) (interval_ns * g_random_double_range (0.5, 1.5));
      cost_ns = wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID) - cost_ns;
      /* A single costly poll has usually met new code. A pause just then would miss its waits. */
      pause_ns = MIN (cost_ns, self->last_poll_cost_ns) * POLL_COST_FACTOR;
      self->last_poll_cost_ns = cost_ns;
      self->poll_due_ns = now_ns + MAX (interval_ns, MIN (pause_ns, MAX_POLL_INTERVAL_NS));
    }
  self->has_backlog = pass.has_backlog;
}

uint64_t
wick_passes_get_due_time (const WickProcesses *self)
{
  uint64_t due_ns = self->has_backlog ? 0 : get_flush_due_time (self);

  if (self->look_due_ns != 0)
    due_ns = MIN (due_ns, self->look_due_ns);
  if (self->quick_due_ns != 0)
    due_ns = MIN (due_ns, self->quick_due_ns);
  return self->run->options.is_wall ? MIN (due_ns, self->poll_due_ns) : due_ns;
}

void
wick_passes_flush (WickProcesses *self)
{
  wick_processes_handle_exits (self);
  run_pass (self,
            &(Pass){ .now_ns = wick_monotonic_ns (), .turn_ns = WICK_SECOND, .flushes = true });
}

static void
skip_past_waits (WickClient *client)
{
  if (client == NULL || !client->has_started || client->has_ended)
    return;
  for (guint i = 0; i < client->threads->len; i++)
    wick_waits_skip_past (client, client->threads->pdata[i]);
  wick_stream_flush (client->stream);
}

void
wick_passes_end_delay (WickProcesses *self)
{
  g_autoptr (GPtrArray) list = wick_processes_list (self);

  for (guint i = 0; i < list->len && self->run->options.is_wall; i++)
    skip_past_waits (((WickTrackedProcess *) list->pdata[i])->client);
  self->run->discards_output = false;
  for (guint i = 0; i < list->len; i++)
    {
      const WickTrackedProcess *process = list->pdata[i];

      if (process->client != NULL)
        wick_stream_end_generation (process->client->stream);
      if (process->unrecorded.stream != NULL)
        wick_stream_end_generation (process->unrecorded.stream);
    }
}
