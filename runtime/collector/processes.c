#include "collector/processes.h"

#include "collector/access.h"
#include "collector/client-lifecycle.h"
#include "collector/exit-status.h"
#include "collector/task-status.h"
#include "format/program-file.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How many times the collector looks for a static program after a spawn or an exec. */
#define N_LOOKS 8

WickProcesses *
wick_processes_new (WickRun *run, WickOutput *output)
{
  WickProcesses *self = g_new0 (WickProcesses, 1);

  self->run = run;
  self->output = output;
  self->is_shared = run->options.output_kind == WICK_OUTPUT_SHARED;
  self->by_pid = g_hash_table_new (NULL, NULL);
  self->exit_fd = epoll_create1 (EPOLL_CLOEXEC);
  self->static_pids = g_array_new (FALSE, FALSE, sizeof (pid_t));
  self->go_parent_pids = g_array_new (FALSE, FALSE, sizeof (pid_t));
  /* A program that has started the collector itself is about to connect, so wait for it. */
  self->spawned_ns = self->is_shared ? 0 : run->start_ns;
  return self;
}

int
wick_processes_get_exit_fd (const WickProcesses *self)
{
  return self->exit_fd;
}

void
wick_process_read_cpu (WickTrackedProcess *process)
{
  uint64_t cpu_ns = wick_read_clock_ns (process->cpu_clock);

  process->has_run = cpu_ns > process->cpu_ns;
  process->cpu_ns = MAX (process->cpu_ns, cpu_ns);
}

void
wick_processes_look_soon (WickProcesses *self, WickTrackedProcess *process)
{
  process->n_looks_left = N_LOOKS;
  if (self->is_shared && self->look_due_ns == 0)
    self->look_due_ns = wick_monotonic_ns () + WICK_LOOK_INTERVAL_NS;
}

void
wick_processes_note_spawns (WickProcesses *self, WickTrackedProcess *process)
{
  _Atomic uint32_t *has_spawned = &process->client->channel->has_spawned;

  if (!*has_spawned || !atomic_exchange (has_spawned, false))
    return;
  self->spawned_ns = process->spawned_ns = wick_monotonic_ns ();
  wick_processes_look_soon (self, process);
}

void
wick_processes_drop_client (WickProcesses *self, WickTrackedProcess *process, uint64_t cpu_ns,
                            WickChannelEnd reason)
{
  WickClient *client = process->client;
  uint64_t written_ns;

  if (client == NULL)
    return;
  wick_client_finish (client, cpu_ns, reason);
  wick_processes_note_spawns (self, process);
  if (client->end_reason == WICK_ENDED_BY_EXEC)
    {
      process->is_examined = false;
      wick_processes_look_soon (self, process);
    }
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
link_stream (WickTrackedProcess *process, WickStream *stream)
{
  stream->first_stream = process->first_stream;
  if (process->first_stream == 0)
    process->first_stream = stream->writer.chunks.id.stream;
}

void
wick_processes_count_unrecorded (WickProcesses *self, WickTrackedProcess *process)
{
  uint64_t new_ns = wick_excess (process->cpu_ns, process->counted_cpu_ns);

  if (process->unrecorded.stream == NULL
      && (new_ns < WICK_MIN_UNRECORDED_NS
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
note_exit_status (WickProcesses *self, WickTrackedProcess *process)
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

static bool
is_outside (const WickTrackedProcess *process)
{
  return process->client != NULL && process->client->outside.source != WICK_SOURCE_RUNTIME;
}

void
wick_processes_remove (WickProcesses *self, WickTrackedProcess *process, WickChannelEnd reason)
{
  uint64_t cpu_ns = wick_read_clock_ns (process->cpu_clock);

  process->cpu_ns = MAX (process->cpu_ns, cpu_ns);
  if (process->unrecorded.stream != NULL)
    wick_processes_count_unrecorded (self, process);
  if (reason == WICK_STILL_RUNNING)
    note_exit_status (self, process);
  /* No runtime reports this process's exit, so only its status tells that from a crash. */
  if (reason == WICK_STILL_RUNNING && is_outside (process)
      && process->client->exit_status.kind != WICK_EXIT_STATUS_SIGNAL)
    reason = WICK_ENDED_BY_EXIT;
  wick_processes_drop_client (self, process, cpu_ns, reason);
  self->covered_ns += process->covered_ns;
  self->covered_ns += wick_unrecorded_end (
      &process->unrecorded, reason == WICK_ENDED_BY_STOP ? WICK_END_STOP : WICK_END_EXIT);
  if (process->pidfd >= 0)
    close (process->pidfd);
  g_hash_table_remove (self->by_pid, GINT_TO_POINTER (process->ids.in_collector));
  g_free (process);
}

GPtrArray *
wick_processes_list (const WickProcesses *self)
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
  g_autoptr (GPtrArray) list = wick_processes_list (self);

  for (guint i = 0; i < list->len; i++)
    wick_processes_remove (self, list->pdata[i], WICK_ENDED_BY_STOP);
  if (self->output != NULL)
    {
      wick_output_seal (self->output);
      wick_output_unref (self->output);
    }
  g_hash_table_unref (self->by_pid);
  g_array_unref (self->static_pids);
  g_array_unref (self->go_parent_pids);
  close (self->exit_fd);
  g_free (self);
}

/* A perf ring may still hold the last records of the process, so a later pass removes it. */
static void
handle_exit (WickProcesses *self, WickTrackedProcess *process)
{
  if (!process->is_in_rings)
    {
      wick_processes_remove (self, process, WICK_STILL_RUNNING);
      return;
    }
  wick_process_read_cpu (process);
  process->exited_ns = wick_monotonic_ns ();
  epoll_ctl (self->exit_fd, EPOLL_CTL_DEL, process->pidfd, NULL);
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
        handle_exit (self, events[i].data.ptr);
    }
  while (n_events == G_N_ELEMENTS (events));
}

bool
wick_processes_has_exited (const WickProcesses *self, const WickTrackedProcess *process)
{
  const WickProc *proc = &self->run->proc;

  if (process->pidfd >= 0)
    return poll (&(struct pollfd){ process->pidfd, POLLIN, 0 }, 1, 0) > 0;
  return wick_proc_read_state (proc, process->ids.in_proc, 0) == 'Z'
         && wick_proc_count_threads (proc, process->ids.in_proc) <= 1;
}

static WickTrackedProcess *
add_process (WickProcesses *self, pid_t pid, int pidfd)
{
  WickTrackedProcess *process = g_new0 (WickTrackedProcess, 1);

  process->ids = (WickTaskIds){ wick_proc_find (&self->run->proc, pid, pidfd), pid, pid };
  process->pidfd = pidfd;
  process->cpu_clock = wick_process_cpu_clock (pid, WICK_CPU_EXACT);
  epoll_ctl (self->exit_fd, EPOLL_CTL_ADD, pidfd, &(struct epoll_event){ EPOLLIN, { process } });
  g_hash_table_insert (self->by_pid, GINT_TO_POINTER (pid), process);
  return process;
}

/* Finds the process, or begins to track it. Returns NULL if the process is gone. */
static WickTrackedProcess *
get_process (WickProcesses *self, pid_t pid)
{
  WickTrackedProcess *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));
  int pidfd;

  if (process != NULL && !wick_processes_has_exited (self, process))
    return process;
  if (process != NULL)
    {
      /* A zombie is the old process, whose time wick_processes_remove counts. Otherwise a new
       * process may have taken the pid. */
      bool is_same = wick_proc_read_state (&self->run->proc, process->ids.in_proc, 0) == 'Z';

      wick_processes_remove (self, process, WICK_STILL_RUNNING);
      if (is_same)
        return NULL;
    }
  pidfd = (int) syscall (SYS_pidfd_open, pid, 0);
  if (pid <= 0 || (pidfd < 0 && errno == ESRCH))
    return NULL;
  return add_process (self, pid, pidfd);
}

void
wick_processes_watch (WickProcesses *self, pid_t pid)
{
  WickTrackedProcess *process = get_process (self, pid);

  /* A zombie's time may have been counted already. If not, wick_processes_reconcile adds it. */
  if (process != NULL && process->client == NULL && wick_processes_has_exited (self, process))
    wick_processes_remove (self, process, WICK_STILL_RUNNING);
  self->quick_due_ns = 1;
}

void
wick_processes_expect_exit (WickProcesses *self, pid_t pid, int wait_status)
{
  WickTrackedProcess *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

  if (process != NULL)
    process->wait_status = wick_exit_status_from_wait (wait_status);
}

void
wick_processes_take_wait_status (WickProcesses *self, pid_t pid, int wait_status)
{
  WickTrackedProcess *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

  if (process == NULL)
    return;
  process->wait_status = wick_exit_status_from_wait (wait_status);
  wick_processes_remove (self, process, WICK_STILL_RUNNING);
}

/* Returns a new reference to the file for this process, or NULL. A child that may not create its
 * own file is written to the first process's file. */
static WickOutput *
choose_output (WickProcesses *self, const WickTrackedProcess *process,
               const WickCredentials *credentials, bool *is_owner)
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
  WickTrackedProcess *process = get_process (self, pid);
  WickClientStart start = { .credentials = credentials, .hello = hello };
  int channel_fd;

  if (process == NULL)
    return -ESRCH;
  wick_processes_drop_client (self, process, 0, WICK_ENDED_BY_EXEC);
  process->covered_ns += wick_unrecorded_end (&process->unrecorded, WICK_END_EXEC);
  wick_process_read_cpu (process);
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
  process->client->is_go = wick_program_file_of_process (process->ids.in_proc).is_go;
  process->client->channel->has_go_code = process->client->is_go;
  process->n_looks_left = 0;
  if (!self->is_shared && !self->has_had_client)
    self->spawned_ns = 0;
  self->has_had_client = true;
  if (self->quick_due_ns == 0)
    self->quick_due_ns = process->client->connected_ns + WICK_QUICK_INTERVAL_NS;
  welcome->wants_maps = process->client->target->access.maps_fd < 0;
  welcome->max_blocks = process->client->max_blocks;
  return channel_fd;
}

void
wick_processes_take_maps (WickProcesses *self, pid_t pid, int fd)
{
  const WickTrackedProcess *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

  if (process != NULL && process->client != NULL)
    wick_access_take_maps (process->client, fd);
  else
    close (fd);
}

WickClient *
wick_processes_find_outside (const WickProcesses *self, pid_t pid)
{
  const WickTrackedProcess *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

  return process != NULL && is_outside (process) ? process->client : NULL;
}

void
wick_processes_end_outside (WickProcesses *self, pid_t pid, uint64_t cpu_ns)
{
  WickTrackedProcess *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

  if (process != NULL && is_outside (process))
    wick_processes_drop_client (self, process, cpu_ns, WICK_ENDED_BY_EXEC);
}

void
wick_processes_watch_from_now (WickProcesses *self, pid_t pid)
{
  bool is_new = !g_hash_table_contains (self->by_pid, GINT_TO_POINTER (pid));
  WickTrackedProcess *process = get_process (self, pid);

  if (process == NULL || !is_new)
    return;
  wick_process_read_cpu (process);
  process->counted_cpu_ns = process->cpu_ns;
  process->is_examined = true;
}

/* A perf ring can tell of a process that is gone already. */
static WickTrackedProcess *
get_process_even_if_gone (WickProcesses *self, const WickOutsideStart *start)
{
  WickTrackedProcess *process = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (start->pid));

  if (process != NULL && (process->exited_ns == 0 || process->exited_ns >= start->time_ns))
    return process;
  if (process != NULL)
    wick_processes_remove (self, process, WICK_STILL_RUNNING);
  if ((process = get_process (self, start->pid)) == NULL)
    {
      process = add_process (self, start->pid, -1);
      process->exited_ns = wick_monotonic_ns ();
    }
  return process;
}

WickClient *
wick_processes_begin_outside (WickProcesses *self, const WickOutsideStart *outside)
{
  WickTrackedProcess *process = get_process_even_if_gone (self, outside);
  WickCredentials credentials = { .uid = geteuid (), .gid = getegid () };
  WickTaskStatus status = { .own_pid = outside->pid };
  WickHello hello = { .counts_start_up = true };
  WickClientStart start = { .credentials = &credentials, .hello = &hello, .output = self->output };

  /* A runtime that has connected since that moment records the process now. */
  if (process->client != NULL && !is_outside (process)
      && process->client->connected_ns > outside->time_ns)
    return NULL;
  wick_processes_drop_client (self, process, 0, WICK_ENDED_BY_EXEC);
  process->covered_ns += wick_unrecorded_end (&process->unrecorded, WICK_END_EXEC);
  wick_process_read_cpu (process);
  if (!wick_task_status_read (&self->run->proc, outside->pid, &status, &credentials)
      && outside->parent != NULL)
    wick_credentials_copy (&credentials, &outside->parent->credentials);
  hello.pid = process->ids.own = status.own_pid;
  hello.parent_pid =
      outside->parent != NULL ? outside->parent->ids.in_collector : status.parent_pid;
  if (hello.parent_pid == 0)
    hello.parent_pid = process->parent_pid;
  process->parent_pid = hello.parent_pid;
  start.ids = process->ids;
  start.cpu_ns = MAX (process->cpu_ns, process->counted_cpu_ns);
  start.counted_cpu_ns = process->counted_cpu_ns;
  process->client = wick_client_new_outside (self->run, &start, outside);
  process->is_in_rings |= outside->source == WICK_SOURCE_PERF_RING;
  process->is_examined = true;
  wick_credentials_clear (&credentials);
  if (process->client != NULL)
    link_stream (process, process->client->stream);
  return process->client;
}

void
wick_processes_examine (WickProcesses *self, WickTrackedProcess *process)
{
  if (process->is_examined || process->client != NULL)
    return;
  process->is_examined =
      wick_program_file_of_process (process->ids.in_proc).kind == WICK_PROGRAM_STATIC;
  if (process->is_examined)
    g_array_append_val (self->static_pids, process->ids.in_collector);
}

void
wick_processes_reconcile (WickProcesses *self, uint64_t reaped_cpu_ns)
{
  g_autoptr (GPtrArray) list = wick_processes_list (self);
  uint64_t missing_ns;

  for (guint i = 0; i < list->len; i++)
    reaped_cpu_ns += wick_proc_read_reaped_cpu (
        &self->run->proc, ((WickTrackedProcess *) list->pdata[i])->ids.in_proc);
  missing_ns = wick_excess (reaped_cpu_ns, self->covered_ns);
  /* The missing time is a sum over the whole run, so it does not belong in a recording of a part of
   * the run. */
  if (self->run->options.generation_ns == 0 && !self->run->options.is_delayed
      && missing_ns > WICK_MIN_UNRECORDED_NS + 2 * self->run->period_ns + reaped_cpu_ns / 50)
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
         && (self->spawned_ns == 0
             || wick_monotonic_ns () > self->spawned_ns + WICK_CHILD_TIMEOUT_NS);
}
