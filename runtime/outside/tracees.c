#include "outside/tracees.h"

#include "collector/outside-threads.h"
#include "collector/task-status.h"
#include "format/program-file.h"
#include "outside/ptrace-users.h"
#include "outside/tick-timers.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>

static void
free_process (gpointer data)
{
  WickTracedProcess *process = data;

  g_ptr_array_unref (process->tracees);
  g_array_unref (process->old_timers);
  g_clear_pointer (&process->stub_places, g_array_unref);
  g_free (process);
}

void
wick_tracees_init (WickTracees *self, WickProcesses *processes)
{
  *self = (WickTracees){ processes->run,
                         processes,
                         g_hash_table_new_full (NULL, NULL, NULL, g_free),
                         g_hash_table_new_full (NULL, NULL, NULL, free_process),
                         UINT64_MAX,
                         false };
}

void
wick_tracees_clear (WickTracees *self)
{
  g_hash_table_unref (self->by_tid);
  g_hash_table_unref (self->processes_by_pid);
}

WickTracee *
wick_tracees_find (const WickTracees *self, pid_t tid)
{
  return g_hash_table_lookup (self->by_tid, GINT_TO_POINTER (tid));
}

WickClient *
wick_tracees_get_client (const WickTracees *self, const WickTracedProcess *process)
{
  WickClient *client =
      self->is_leaving ? NULL : wick_processes_find_outside (self->processes, process->pid);

  return client != NULL && client->outside.source == WICK_SOURCE_TRACER ? client : NULL;
}

WickTracee *
wick_tracees_add (WickTracees *self, pid_t pid, pid_t tid)
{
  WickTracedProcess *process = g_hash_table_lookup (self->processes_by_pid, GINT_TO_POINTER (pid));
  WickTracee *tracee = g_new0 (WickTracee, 1);

  if (process == NULL)
    {
      process = g_new0 (WickTracedProcess, 1);
      process->run = self->run;
      process->pid = pid;
      process->tracees = g_ptr_array_new ();
      process->old_timers = g_array_new (FALSE, FALSE, sizeof (int));
      process->is_go = wick_program_file_of_process (tid).is_go;
      g_hash_table_insert (self->processes_by_pid, GINT_TO_POINTER (pid), process);
    }
  tracee->tid = tid;
  tracee->process = process;
  tracee->timer = -1;
  g_ptr_array_add (process->tracees, tracee);
  g_hash_table_insert (self->by_tid, GINT_TO_POINTER (tid), tracee);
  return tracee;
}

/* A child of vfork or posix_spawn runs on its parent's memory, and is about to call exec. */
static bool
has_own_memory (const WickTracee *child)
{
  WickTraceeRegisters registers;

  return wick_tracee_get_registers (child, &registers)
         && (registers.orig_rax == SYS_fork
             || (registers.orig_rax == SYS_clone && !(registers.rdi & CLONE_VM)));
}

WickTracee *
wick_tracees_add_started (WickTracees *self, pid_t tid)
{
  uint64_t now_ns = wick_monotonic_ns ();
  const WickTracedProcess *parent;
  WickTaskStatus status;
  WickTracee *tracee;
  WickClient *client;

  if (!wick_task_status_read (&self->run->proc, tid, &status, NULL))
    return NULL;
  tracee = wick_tracees_add (self, status.pid, tid);
  parent = g_hash_table_lookup (self->processes_by_pid, GINT_TO_POINTER (status.parent_pid));
  if (status.pid == tid && parent != NULL)
    tracee->process->has_changed_signal = parent->has_changed_signal;
  if (self->is_leaving)
    {
      wick_tick_timers_end (tracee->process);
      return tracee;
    }
  client =
      status.pid != tid
          ? wick_tracees_get_client (self, tracee->process)
          : wick_processes_begin_outside (
              self->processes, &(WickOutsideStart){ WICK_SOURCE_TRACER, tid, now_ns, false, NULL });
  if (client != NULL && wick_outside_threads_find (client, tid) == NULL)
    wick_outside_threads_add (client, tid, now_ns, 0);
  tracee->wants_timer = client != NULL && (status.pid != tid || has_own_memory (tracee));
  /* With a second thread, Go has begun to catch the signal that the first needs for its timer. */
  if (client != NULL && tracee->process->tracees->len == 2)
    ((WickTracee *) tracee->process->tracees->pdata[0])->wants_timer = true;
  return tracee;
}

void
wick_tracees_remove (WickTracees *self, WickTracee *tracee)
{
  WickTracedProcess *process = tracee->process;

  if (tracee->call.purpose != WICK_CALL_FOR_NOTHING
      && tracee->call.purpose < WICK_CALL_TO_FINISH_TRANSFER)
    wick_tick_timers_end_call (tracee, tracee->call.purpose, -EINTR, 0);
  wick_tick_timer_drop (tracee);
  g_ptr_array_remove_fast (process->tracees, tracee);
  g_hash_table_remove (self->by_tid, GINT_TO_POINTER (tracee->tid));
  if (process->tracees->len == 0)
    g_hash_table_remove (self->processes_by_pid, GINT_TO_POINTER (process->pid));
}

void
wick_tracees_handle_exit (WickTracees *self, WickTracee *tracee, int wait_status)
{
  WickClient *client = wick_tracees_get_client (self, tracee->process);
  WickClientThread *thread =
      client != NULL ? wick_outside_threads_find (client, tracee->tid) : NULL;

  if (thread != NULL)
    {
      wick_outside_thread_read (client, thread);
      wick_outside_thread_end (client, thread, wick_monotonic_ns ());
    }
  if (client != NULL && tracee->process->tracees->len == 1)
    wick_processes_expect_exit (self->processes, tracee->process->pid, wait_status);
  wick_tracees_remove (self, tracee);
}

/* Exec has ended all other threads, deleted all timers and replaced the memory. */
static void
forget_program (WickTracees *self, WickTracee *tracee)
{
  WickTracedProcess *process = tracee->process;

  for (guint i = process->tracees->len; i-- > 0;)
    if (process->tracees->pdata[i] != tracee)
      wick_tracees_remove (self, process->tracees->pdata[i]);
  *tracee = (WickTracee){ .tid = tracee->tid, .process = process, .timer = -1 };
  g_array_set_size (process->old_timers, 0);
  g_clear_pointer (&process->stub_places, g_array_unref);
  process->refuses_calls = false;
}

bool
wick_tracees_handle_exec (WickTracees *self, WickTracee *tracee)
{
  WickProgramFile program = wick_program_file_of_process (tracee->tid);
  uint64_t now_ns = wick_monotonic_ns ();
  WickClient *client;

  forget_program (self, tracee);
  tracee->process->is_go = program.is_go;
  if (self->is_leaving)
    return false;
  wick_processes_end_outside (self->processes, tracee->tid, 0);
  if (program.is_privileged
      || (program.kind != WICK_PROGRAM_STATIC
          && (program.kind != WICK_PROGRAM_DYNAMIC
              || self->run->options.scope == WICK_SCOPE_PRELOADED))
      || wick_process_uses_ptrace (self->run, tracee->tid))
    return false;
  client = wick_processes_begin_outside (
      self->processes, &(WickOutsideStart){ WICK_SOURCE_TRACER, tracee->tid, now_ns, true, NULL });
  if (client == NULL)
    return false;
  wick_outside_threads_add_listed (client);
  tracee->wants_timer = true;
  return true;
}
