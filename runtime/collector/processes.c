/* Schedules the collector's work.
 *
 * The work is done in passes, and each pass visits every process. A pass reads the channels that
 * need it, for a limited time each, so that one busy process cannot delay the others. Three kinds
 * of pass come at intervals: a flush writes everything to the file, a quick pass does the work that
 * cannot wait for a flush, and in wall-clock mode a poll looks at waiting threads. */
#include "collector/processes.h"

#include "collector/access.h"
#include "collector/client-lifecycle.h"
#include "collector/exit-status.h"
#include "collector/perf-clock.h"
#include "collector/unrecorded.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This leaves 25 ms to wake up and write, so that the file is at most 100 ms behind. */
#define FLUSH_INTERVAL_NS (75 * WICK_MILLISECOND)
/* Quick passes come between flushes. They look for threads that the runtime has not announced, read
 * the clocks of programs without the runtime, and change the periods of perf clocks. */
#define QUICK_INTERVAL_NS (10 * WICK_MILLISECOND)
/* The collector reads one client's blocks for at most this long before it visits the next. */
#define TURN_NS (3 * WICK_MILLISECOND)
/* How long after a fork or a spawn the child is looked for, and may still connect. */
#define CHILD_TIMEOUT_NS WICK_SECOND
/* A process without the runtime appears in the profile only once it has used this much CPU time. */
#define MIN_UNRECORDED_NS (10 * WICK_MILLISECOND)
/* The interval between polls is this many times the cost of a poll, up to the maximum below. */
#define POLL_COST_FACTOR 10
#define MAX_POLL_INTERVAL_NS (50 * WICK_MILLISECOND)

typedef struct
{
  WickTaskIds ids;
  int pidfd; /* -1 if a seccomp filter refuses pidfd_open */
  clockid_t cpu_clock;
  uint64_t cpu_ns;         /* the last reading of `cpu_clock` */
  uint64_t counted_cpu_ns; /* the reading of `cpu_clock` up to which time is already counted */
  uint64_t covered_ns;     /* the time that ended streams hold, or have left out on purpose */
  uint64_t spawned_ns;
  bool has_run; /* the process used CPU time between the last two readings */
  bool was_sandboxed;
  uint64_t first_stream;      /* the id of its first stream, or 0 before that */
  WickExitStatus wait_status; /* what `wick record` has said */
  WickClient *client;
  WickUnrecorded unrecorded;
} Process;

struct WickProcesses
{
  WickRun *run;
  WickOutput *output; /* NULL once the first client, which owns it, has ended */
  bool is_shared;
  bool has_had_client;
  bool has_backlog; /* the last pass left samples unread */
  GHashTable *by_pid;
  int exit_fd;
  uint64_t flush_due_ns, quick_due_ns, poll_due_ns;
  uint64_t spawned_ns;
  uint64_t covered_ns; /* the sum of `covered_ns` over the processes that have exited */
};

WickProcesses *
wick_processes_new (WickRun *run, WickOutput *output)
{
  WickProcesses *self = g_new0 (WickProcesses, 1);

  self->run = run;
  self->output = output;
  self->is_shared = run->options.output_kind == WICK_OUTPUT_SHARED;
  self->by_pid = g_hash_table_new (NULL, NULL);
  self->exit_fd = epoll_create1 (EPOLL_CLOEXEC);
  self->flush_due_ns = run->start_ns + FLUSH_INTERVAL_NS;
  /* A program that has started the collector itself is about to connect, so wait for it. */
  self->spawned_ns = self->is_shared ? 0 : run->start_ns;
  return self;
}

int
wick_processes_get_exit_fd (const WickProcesses *self)
{
  return self->exit_fd;
}

static void
read_cpu (Process *process)
{
  uint64_t cpu_ns = wick_read_clock_ns (process->cpu_clock);

  process->has_run = cpu_ns > process->cpu_ns;
  process->cpu_ns = MAX (process->cpu_ns, cpu_ns);
}

static void
note_spawns (WickProcesses *self, Process *process)
{
  _Atomic uint32_t *has_spawned = &process->client->channel->has_spawned;

  if (*has_spawned && atomic_exchange (has_spawned, false))
    self->spawned_ns = process->spawned_ns = wick_monotonic_ns ();
}

static void
drop_client (WickProcesses *self, Process *process, uint64_t cpu_ns, WickChannelEnd reason)
{
  WickClient *client = process->client;
  uint64_t written_ns;

  if (client == NULL)
    return;
  wick_client_finish (client, cpu_ns, reason);
  note_spawns (self, process);
  written_ns = client->stream->cpu_weight * self->run->period_ns;
  process->covered_ns +=
      client->leaves_time_out
          ? MAX (wick_excess (client->cpu_ns, process->counted_cpu_ns), written_ns)
          : written_ns;
  process->counted_cpu_ns = MAX (process->counted_cpu_ns, client->cpu_ns);
  if (client->owns_output && client->stream->output == self->output)
    {
      wick_output_seal (self->output);
      g_clear_pointer (&self->output, wick_output_unref);
    }
  g_clear_pointer (&process->client, wick_client_free);
}

/* Marks the streams of one process, which a pid cannot do because pids are reused. */
static void
link_stream (Process *process, WickStream *stream)
{
  stream->first_stream = process->first_stream;
  if (process->first_stream == 0)
    process->first_stream = stream->writer.chunks.id.stream;
}

static void
count_unrecorded (WickProcesses *self, Process *process)
{
  uint64_t new_ns = wick_excess (process->cpu_ns, process->counted_cpu_ns);

  if (process->unrecorded.stream == NULL
      && (new_ns < MIN_UNRECORDED_NS
          || (!process->was_sandboxed && wick_unrecorded_is_starting (self->run, process->ids))))
    return;
  if (process->unrecorded.stream == NULL)
    {
      wick_unrecorded_begin (&process->unrecorded, self->run, self->output, process->ids, new_ns);
      link_stream (process, process->unrecorded.stream);
    }
  if (new_ns > 0)
    wick_unrecorded_add (&process->unrecorded, self->run, process->ids, new_ns);
  process->counted_cpu_ns += new_ns;
}

static void
note_exit_status (WickProcesses *self, Process *process)
{
  bool is_from_wait = process->wait_status.kind != WICK_EXIT_STATUS_UNKNOWN;
  WickExitStatus status = process->wait_status;

  if (!is_from_wait && (process->client != NULL || process->unrecorded.stream != NULL))
    status = wick_exit_status_read (&self->run->proc, process->ids.in_proc, process->pidfd);
  if (process->unrecorded.stream != NULL)
    wick_stream_set_exit_status (process->unrecorded.stream, status);
  if (process->client != NULL)
    {
      process->client->exit_status = status;
      process->client->exit_status_is_from_wait = is_from_wait;
    }
}

/* `reason` is as for wick_client_finish. */
static void
remove_process (WickProcesses *self, Process *process, WickChannelEnd reason)
{
  uint64_t cpu_ns = wick_read_clock_ns (process->cpu_clock);

  process->cpu_ns = MAX (process->cpu_ns, cpu_ns);
  if (process->unrecorded.stream != NULL)
    count_unrecorded (self, process);
  if (reason == WICK_STILL_RUNNING)
    note_exit_status (self, process);
  drop_client (self, process, cpu_ns, reason);
  self->covered_ns += process->covered_ns;
  self->covered_ns += wick_unrecorded_end (
      &process->unrecorded, reason == WICK_ENDED_BY_STOP ? WICK_END_STOP : WICK_END_EXIT);
  if (process->pidfd >= 0)
    close (process->pidfd);
  g_hash_table_remove (self->by_pid, GINT_TO_POINTER (process->ids.in_collector));
  g_free (process);
}

/* Returns a copy, so that the caller can add and remove processes while it iterates. */
static GPtrArray *
list_processes (const WickProcesses *self)
{
  GPtrArray *list = g_ptr_array_sized_new (g_hash_table_size (self->by_pid));
  GHashTableIter iter;
  gpointer process;

  g_hash_table_iter_init (&iter, self->by_pid);
  while (g_hash_table_iter_next (&iter, NULL, &process))
    g_ptr_array_add (list, process);
  return list;
}

void
wick_processes_free (WickProcesses *self)
{
  g_autoptr (GPtrArray) list = list_processes (self);

  for (guint i = 0; i < list->len; i++)
    remove_process (self, list->pdata[i], WICK_ENDED_BY_STOP);
  if (self->output != NULL)
    {
      wick_output_seal (self->output);
      wick_output_unref (self->output);
    }
  g_hash_table_unref (self->by_pid);
  close (self->exit_fd);
  g_free (self);
}

void
wick_processes_handle_exits (WickProcesses *self)
{
  struct epoll_event events[64];
  int n_events;

  do
    {
      n_events = epoll_wait (self->exit_fd, events, G_N_ELEMENTS (events), 0);
      for (int i = 0; i < n_events; i++)
        remove_process (self, events[i].data.ptr, WICK_STILL_RUNNING);
    }
  while (n_events == G_N_ELEMENTS (events));
}

static bool
has_exited (const WickProcesses *self, const Process *process)
{
  const WickProc *proc = &self->run->proc;

  if (process->pidfd >= 0)
    return poll (&(struct pollfd){ process->pidfd, POLLIN, 0 }, 1, 0) > 0;
  return wick_proc_read_state (proc, process->ids.in_proc, 0) == 'Z'
         && wick_proc_count_threads (proc, process->ids.in_proc) <= 1;
}

/* Finds the process, or begins to track it. Returns NULL if the process is gone. */
static Process *
get_process (WickProcesses *self, pid_t pid)
{
  Process *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));
  int pidfd;

  if (process != NULL && !has_exited (self, process))
    return process;
  if (process != NULL)
    {
      /* A zombie is the old process, whose time remove_process counts. Otherwise a new process may
       * have taken the pid. */
      bool is_same = wick_proc_read_state (&self->run->proc, process->ids.in_proc, 0) == 'Z';

      remove_process (self, process, WICK_STILL_RUNNING);
      if (is_same)
        return NULL;
    }
  pidfd = (int) syscall (SYS_pidfd_open, pid, 0);
  if (pid <= 0 || (pidfd < 0 && errno == ESRCH))
    return NULL;
  process = g_new0 (Process, 1);
  process->ids = (WickTaskIds){ wick_proc_find (&self->run->proc, pid, pidfd), pid, pid };
  process->pidfd = pidfd;
  /* What clock_getcpuclockid gives, without its system call. */
  process->cpu_clock = (clockid_t) (~(unsigned) pid << 3 | 2);
  epoll_ctl (self->exit_fd, EPOLL_CTL_ADD, pidfd, &(struct epoll_event){ EPOLLIN, { process } });
  g_hash_table_insert (self->by_pid, GINT_TO_POINTER (pid), process);
  return process;
}

void
wick_processes_watch (WickProcesses *self, pid_t pid)
{
  Process *process = get_process (self, pid);

  /* A zombie's time may have been counted already. If not, wick_processes_reconcile adds it. */
  if (process != NULL && process->client == NULL && has_exited (self, process))
    remove_process (self, process, WICK_STILL_RUNNING);
  self->quick_due_ns = 1;
}

void
wick_processes_take_wait_status (WickProcesses *self, pid_t pid, int wait_status)
{
  Process *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

  if (process == NULL)
    return;
  process->wait_status = wick_exit_status_from_wait (wait_status);
  remove_process (self, process, WICK_STILL_RUNNING);
}

/* Returns a new reference to the file for this process, or NULL. A child that may not create its
 * own file is written to the first process's file. */
static WickOutput *
choose_output (WickProcesses *self, const Process *process, const WickCredentials *credentials,
               bool *is_owner)
{
  WickRun *run = self->run;
  WickOutput *output = NULL;

  *is_owner = !self->is_shared && !self->has_had_client;
  if (!self->is_shared && self->has_had_client)
    {
      g_autofree char *path =
          g_strdup_printf ("%s_%d", run->options.family_path, process->ids.in_collector);

      output =
          wick_output_new_lazy (path, run->period_ns / 1000,
                                wick_proc_identify (&run->proc, process->ids.in_proc), credentials);
    }
  return output != NULL || self->output == NULL ? output : wick_output_ref (self->output);
}

int
wick_processes_connect (WickProcesses *self, pid_t pid, const WickCredentials *credentials,
                        const WickHello *hello, WickWelcome *welcome)
{
  Process *process = get_process (self, pid);
  WickClientStart start = { .credentials = credentials, .hello = hello };
  int channel_fd;

  if (process == NULL)
    return -ESRCH;
  drop_client (self, process, 0, WICK_ENDED_BY_EXEC);
  process->covered_ns += wick_unrecorded_end (&process->unrecorded, WICK_END_EXEC);
  read_cpu (process);
  process->ids.own = hello->pid;
  start.ids = process->ids;
  start.cpu_ns = process->cpu_ns;
  start.counted_cpu_ns = process->counted_cpu_ns;
  start.output = choose_output (self, process, credentials, &start.owns_output);
  if (start.output == NULL)
    return -EACCES;
  process->client = wick_client_new (self->run, &start, &channel_fd);
  wick_output_unref (start.output);
  if (process->client == NULL)
    return channel_fd;
  link_stream (process, process->client->stream);
  if (!self->is_shared && !self->has_had_client)
    self->spawned_ns = 0;
  self->has_had_client = true;
  if (self->quick_due_ns == 0)
    self->quick_due_ns = process->client->connected_ns + QUICK_INTERVAL_NS;
  welcome->wants_maps = process->client->target->access.maps_fd < 0;
  welcome->max_blocks = process->client->max_blocks;
  return channel_fd;
}

void
wick_processes_take_maps (WickProcesses *self, pid_t pid, int fd)
{
  const Process *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

  if (process != NULL && process->client != NULL)
    wick_access_take_maps (process->client, fd);
  else
    close (fd);
}

/* Tracks the children of `parent`, to find those that will never connect. A child that has the
 * runtime is merely tracked a little earlier. */
static void
watch_children (WickProcesses *self, pid_t parent)
{
  const WickProc *proc = &self->run->proc;
  g_autoptr (GArray) children = wick_proc_list_children (proc, parent);

  for (guint i = 0; i < children->len; i++)
    {
      pid_t pid = g_array_index (children, pid_t, i);
      WickTaskIds ids = { pid, pid, pid };

      if ((proc->depth == 0 || wick_proc_read_ids (proc, pid, 0, &ids))
          && !g_hash_table_contains (self->by_pid, GINT_TO_POINTER (ids.in_collector)))
        wick_processes_watch (self, ids.in_collector);
    }
}

typedef struct
{
  uint64_t now_ns;
  uint64_t turn_ns;
  bool flushes, is_quick, polls;      /* the kinds of work that are due */
  bool has_backlog, wants_quick_pass; /* what the processes need next */
} Pass;

/* A thread that wakes in step with the kernel's tick can go without any tick, and so never ask for
 * a perf clock. Quick passes look for such threads in a new process until its first flushes do. */
static bool
is_young (const WickProcesses *self, const WickClient *client, uint64_t now_ns)
{
  return self->run->uses_perf && !client->has_ended
         && now_ns < client->connected_ns + FLUSH_INTERVAL_NS;
}

static void
visit_client (WickProcesses *self, Process *process, Pass *pass)
{
  WickClient *client = process->client;
  bool scans = pass->is_quick && pass->now_ns < client->scans_threads_until_ns;
  bool finds_busy = pass->is_quick && is_young (self, client, pass->now_ns);

  if (pass->is_quick && pass->now_ns < client->changes_periods_until_ns)
    wick_perf_clocks_change_periods (client, pass->now_ns);
  if (!client->is_in_round && !client->channel->wake_state && !pass->flushes && !pass->polls
      && !scans && !finds_busy)
    return;
  /* Read the clock before checking for exec. If the program is still there afterwards, all time on
   * the clock was used by this program. */
  if (pass->flushes)
    read_cpu (process);
  if (((pass->flushes && process->has_run) || client->channel->end_reason == WICK_ENDED_BY_EXEC)
      && !wick_access_is_alive (client))
    {
      /* The address space is gone after exec and also during exit. An exit will show on the pidfd,
       * so assume an unannounced exec only when this is seen a second time. */
      if (client->channel->end_reason == WICK_ENDED_BY_EXEC || client->was_seen_gone)
        drop_client (self, process, 0, WICK_ENDED_BY_EXEC);
      else
        client->was_seen_gone = true;
      return;
    }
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
  note_spawns (self, process);
}

static void
visit (WickProcesses *self, Process *process, Pass *pass)
{
  if (process->client != NULL)
    visit_client (self, process, pass);
  /* A client resumes if installing its seccomp filter fails. Once it has used this much more CPU
   * time without resuming, the filter must be in place. */
  if (process->client != NULL && process->client->end_reason == WICK_ENDED_BY_SANDBOX
      && pass->flushes && process->cpu_ns > process->client->cpu_ns + MIN_UNRECORDED_NS)
    {
      process->was_sandboxed = true;
      drop_client (self, process, 0, WICK_ENDED_BY_SANDBOX);
    }
  if (process->client != NULL)
    pass->wants_quick_pass |= pass->now_ns < MAX (process->client->scans_threads_until_ns,
                                                  process->client->changes_periods_until_ns)
                              || is_young (self, process->client, pass->now_ns);
  else if (self->is_shared && (pass->flushes || pass->is_quick))
    {
      read_cpu (process);
      count_unrecorded (self, process);
      pass->wants_quick_pass |= process->has_run;
      if (process->has_run)
        process->spawned_ns = pass->now_ns;
      if (pass->flushes && process->unrecorded.stream != NULL)
        wick_stream_flush (process->unrecorded.stream);
    }
  if (self->is_shared && pass->flushes && process->spawned_ns != 0
      && pass->now_ns < process->spawned_ns + CHILD_TIMEOUT_NS)
    watch_children (self, process->ids.in_proc);
}

/* Without `wick record`, a process need not be tracked once it has stopped recording or called
 * exec. */
static bool
is_done (const WickProcesses *self, const Process *process)
{
  return !self->is_shared
         && (process->client == NULL || process->client->end_reason == WICK_ENDED_BY_STOP);
}

static void
run_pass (WickProcesses *self, Pass *pass)
{
  g_autoptr (GPtrArray) list = list_processes (self);

  for (guint i = 0; i < list->len; i++)
    {
      Process *process = list->pdata[i];

      visit (self, process, pass);
      if (is_done (self, process)
          || (process->pidfd < 0 && pass->flushes && has_exited (self, process)))
        remove_process (self, process, WICK_STILL_RUNNING);
    }
}

void
wick_processes_work (WickProcesses *self)
{
  const WickRun *run = self->run;
  uint64_t now_ns = wick_monotonic_ns ();
  Pass pass = { .now_ns = now_ns,
                .turn_ns = TURN_NS,
                .flushes = now_ns >= self->flush_due_ns,
                .is_quick = self->quick_due_ns != 0 && now_ns >= self->quick_due_ns,
                .polls = run->options.is_wall && now_ns >= self->poll_due_ns };
  uint64_t cost_ns = pass.polls ? wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID) : 0;

  if (pass.is_quick)
    self->quick_due_ns = 0;
  run_pass (self, &pass);
  if (pass.flushes)
    self->flush_due_ns = now_ns + FLUSH_INTERVAL_NS;
  if (pass.wants_quick_pass && self->quick_due_ns == 0)
    self->quick_due_ns = now_ns + QUICK_INTERVAL_NS;
  if (pass.polls)
    {
      uint64_t interval_ns = CLAMP (run->period_ns, WICK_MILLISECOND, 10 * WICK_MILLISECOND);

      /* A varied interval keeps the polls from falling into step with the program. */
      interval_ns = (uint64_t) (interval_ns * g_random_double_range (0.5, 1.5));
      cost_ns = wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID) - cost_ns;
      self->poll_due_ns =
          now_ns + MAX (interval_ns, MIN (cost_ns * POLL_COST_FACTOR, MAX_POLL_INTERVAL_NS));
    }
  self->has_backlog = pass.has_backlog;
}

uint64_t
wick_processes_get_due_time (const WickProcesses *self)
{
  uint64_t due_ns = self->has_backlog ? 0 : self->flush_due_ns;

  if (self->quick_due_ns != 0)
    due_ns = MIN (due_ns, self->quick_due_ns);
  return self->run->options.is_wall ? MIN (due_ns, self->poll_due_ns) : due_ns;
}

void
wick_processes_flush (WickProcesses *self)
{
  wick_processes_handle_exits (self);
  run_pass (self,
            &(Pass){ .now_ns = wick_monotonic_ns (), .turn_ns = WICK_SECOND, .flushes = true });
}

void
wick_processes_reconcile (WickProcesses *self, uint64_t reaped_cpu_ns)
{
  g_autoptr (GPtrArray) list = NULL;
  uint64_t missing_ns;

  wick_processes_flush (self);
  list = list_processes (self);
  for (guint i = 0; i < list->len; i++)
    reaped_cpu_ns +=
        wick_proc_read_reaped_cpu (&self->run->proc, ((Process *) list->pdata[i])->ids.in_proc);
  missing_ns = wick_excess (reaped_cpu_ns, self->covered_ns);
  /* The missing time is a sum over the whole run, so it does not belong in a flight recorder, which
   * holds only the recent past. */
  if (self->run->options.generation_ns == 0
      && missing_ns > MIN_UNRECORDED_NS + 2 * self->run->period_ns + reaped_cpu_ns / 50)
    wick_unrecorded_write_rest (self->run, self->output, missing_ns);
  self->output->is_dirty = false;
}

guint
wick_processes_count (const WickProcesses *self)
{
  return g_hash_table_size (self->by_pid);
}

bool
wick_processes_are_over (const WickProcesses *self)
{
  return wick_processes_count (self) == 0
         && (self->spawned_ns == 0 || wick_monotonic_ns () > self->spawned_ns + CHILD_TIMEOUT_NS);
}
