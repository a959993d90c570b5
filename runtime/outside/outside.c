#include "outside/outside.h"

#include "collector/python.h"
#include "collector/task-status.h"
#include "format/program-file.h"
#include "outside/perf-source.h"
#include "outside/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct WickOutside
{
  WickProcesses *processes;
  WickRun *run;
  bool has_tried_perf;
  WickPerfSource *perf; /* this and `tracer` are NULL until they are needed */
  WickTracer *tracer;
  GArray *python_pids; /* processes that the tracer should take over from the perf rings */
};

WickOutside *
wick_outside_new (WickProcesses *processes)
{
  WickOutside *self = g_new0 (WickOutside, 1);

  self->processes = processes;
  self->run = processes->run;
  self->python_pids = g_array_new (FALSE, FALSE, sizeof (pid_t));
  return self;
}

void
wick_outside_stop (WickOutside *self)
{
  if (self->perf != NULL)
    wick_perf_source_read (self->perf, self->python_pids);
  g_clear_pointer (&self->perf, wick_perf_source_free);
}

void
wick_outside_leave (WickOutside *self)
{
  if (self->tracer != NULL)
    wick_tracer_leave (self->tracer);
}

void
wick_outside_free (WickOutside *self)
{
  g_clear_pointer (&self->tracer, wick_tracer_free);
  g_array_unref (self->python_pids);
  g_free (self);
}

int
wick_outside_get_perf_fd (const WickOutside *self)
{
  return self->perf != NULL ? wick_perf_source_get_fd (self->perf) : -1;
}

int
wick_outside_get_tracer_fd (const WickOutside *self)
{
  return self->tracer != NULL ? wick_tracer_get_fd (self->tracer) : -1;
}

uint64_t
wick_outside_get_due_time (const WickOutside *self)
{
  if (self->processes->static_pids->len > 0 || self->processes->go_parent_pids->len > 0
      || self->python_pids->len > 0)
    return 0;
  return self->tracer != NULL ? wick_tracer_get_due_time (self->tracer) : UINT64_MAX;
}

static WickPerfSource *
get_perf (WickOutside *self)
{
  if (!self->has_tried_perf && self->run->uses_perf)
    {
      self->perf = wick_perf_source_new (self->processes);
      self->run->perf_was_refused |= self->perf == NULL;
    }
  self->has_tried_perf = true;
  return self->perf;
}

static WickTracer *
get_tracer (WickOutside *self)
{
  WickTaskStatus own;

  if (self->tracer == NULL && wick_task_status_read (&self->run->proc, getpid (), &own, NULL))
    {
      self->run->n_seccomp_filters = own.n_seccomp_filters;
      self->tracer = wick_tracer_new (self->processes);
    }
  return self->tracer;
}

static guint
read_yama_scope (const WickProc *proc)
{
  int fd = openat (proc->fd, "sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
  char text[16];

  wick_proc_read_again (fd, text, sizeof text);
  if (fd >= 0)
    close (fd);
  return strtoul (text, NULL, 10);
}

/* `result` is -errno. */
static WickAttachResult
explain (const WickOutside *self, pid_t pid, int result)
{
  const WickProc *proc = &self->run->proc;
  WickTaskStatus status;
  g_autofree char *program = wick_proc_read_link (proc, pid, "exe");

  if (result == 0)
    return (WickAttachResult){ WICK_ATTACH_OK, 0 };
  if (result == -ESRCH || !wick_task_status_read (proc, pid, &status, NULL))
    return (WickAttachResult){ WICK_ATTACH_NO_PROCESS, 0 };
  if (status.uid != geteuid () && geteuid () != 0)
    return (WickAttachResult){ WICK_ATTACH_OTHER_USER, status.uid };
  /* The link needs the right to read the process's memory, which Yama does not check. */
  if (program == NULL)
    return (WickAttachResult){ WICK_ATTACH_PROTECTED, 0 };
  if (status.tracer_pid != 0 && status.tracer_pid != getpid ())
    return (WickAttachResult){ WICK_ATTACH_TRACED, status.tracer_pid };
  if (result == -ENOSYS)
    return (WickAttachResult){ WICK_ATTACH_SANDBOXED, 0 };
  if (result == -EBUSY)
    return (WickAttachResult){ WICK_ATTACH_USES_PTRACE, 0 };
  if (result == -EPERM && read_yama_scope (proc) > 0)
    return (WickAttachResult){ WICK_ATTACH_YAMA, read_yama_scope (proc) };
  return (WickAttachResult){ WICK_ATTACH_FAILED, -result };
}

static WickAttachResult
attach_one (WickOutside *self, pid_t pid)
{
  WickTaskStatus status;
  int result = -EOPNOTSUPP;

  if (self->run->proc.depth != 0)
    return (WickAttachResult){ WICK_ATTACH_FOREIGN_PROC, 0 };
  if (wick_processes_find_outside (self->processes, pid) != NULL)
    return (WickAttachResult){ WICK_ATTACH_OK, 0 };
  if (!wick_task_status_read (&self->run->proc, pid, &status, NULL)
      || (status.state == 'Z' && wick_proc_count_threads (&self->run->proc, pid) <= 1))
    return (WickAttachResult){ WICK_ATTACH_NO_PROCESS, 0 };
  if (status.pid != pid)
    return (WickAttachResult){ WICK_ATTACH_IS_THREAD, status.pid };
  if (wick_program_file_of_process (pid).kind == WICK_PROGRAM_32_BIT)
    return (WickAttachResult){ WICK_ATTACH_32_BIT, 0 };
  if (get_perf (self) != NULL)
    result = wick_perf_source_attach (self->perf, pid);
  if (result == 0 && wick_python_is_loaded (wick_processes_find_outside (self->processes, pid)))
    g_array_append_val (self->python_pids, pid);
  if (result < 0 && result != -ESRCH && get_tracer (self) != NULL)
    result = wick_tracer_attach (self->tracer, pid);
  return explain (self, pid, result);
}

/* A descendant that cannot be attached still has its time counted, as `[not recorded]`. */
static void
attach_descendants (WickOutside *self, pid_t pid)
{
  g_autoptr (GArray) pids = wick_proc_list_children (&self->run->proc, pid);

  for (guint i = 0; i < pids->len; i++)
    {
      pid_t child = g_array_index (pids, pid_t, i);
      g_autoptr (GArray) further = NULL;

      if (child == self->run->starter_pid || child == getpid ())
        continue;
      wick_processes_watch_from_now (self->processes, child);
      attach_one (self, child);
      /* Threads may be stopped and rings may be filling meanwhile. */
      wick_outside_work (self);
      further = wick_proc_list_children (&self->run->proc, child);
      g_array_append_vals (pids, further->data, further->len);
    }
}

WickAttachResult
wick_outside_attach (WickOutside *self, pid_t pid)
{
  WickAttachResult result;

  get_perf (self);
  wick_processes_watch_from_now (self->processes, pid);
  result = attach_one (self, pid);
  if (result.problem == WICK_ATTACH_OK)
    attach_descendants (self, pid);
  return result;
}

WickAttachResult
wick_outside_follow (WickOutside *self, pid_t pid)
{
  int result = -EOPNOTSUPP;

  if (self->run->proc.depth != 0)
    return (WickAttachResult){ WICK_ATTACH_FOREIGN_PROC, 0 };
  if (get_perf (self) != NULL)
    result = wick_perf_source_follow (self->perf, pid);
  if (result < 0 && get_tracer (self) != NULL)
    result = wick_tracer_follow (self->tracer, pid);
  return explain (self, pid, result);
}

/* If this fails, the passes still find the children that run for long. */
static void
follow_children (WickOutside *self, pid_t pid)
{
  if (self->run->proc.depth == 0
      && (get_perf (self) == NULL || wick_perf_source_follow_children (self->perf, pid) < 0)
      && get_tracer (self) != NULL)
    wick_tracer_follow_children (self->tracer, pid);
}

/* The collector learns of a static program only when that runs already, so it may have forked. */
static void
attach_static_programs (WickOutside *self, GArray *pids)
{
  for (guint i = 0; i < pids->len; i++)
    {
      pid_t pid = g_array_index (pids, pid_t, i);
      g_autoptr (GArray) children = NULL;

      if (attach_one (self, pid).problem != WICK_ATTACH_OK)
        continue;
      children = wick_proc_list_children (&self->run->proc, pid);
      /* The rings tell of the children that have inherited the events. */
      if (self->perf != NULL && children->len > 0)
        wick_perf_source_read (self->perf, self->python_pids);
      for (guint k = 0; k < children->len; k++)
        if (wick_program_file_of_process (g_array_index (children, pid_t, k)).kind
            == WICK_PROGRAM_STATIC)
          g_array_append_val (pids, g_array_index (children, pid_t, k));
    }
  g_array_set_size (pids, 0);
}

void
wick_outside_work (WickOutside *self)
{
  GArray *go_parent_pids = self->processes->go_parent_pids;

  if (self->tracer != NULL)
    wick_tracer_work (self->tracer);
  if (self->perf != NULL)
    wick_perf_source_read (self->perf, self->python_pids);
  /* If the tracer is refused, the rings go on with native stacks. */
  for (guint i = 0; i < self->python_pids->len && get_tracer (self) != NULL; i++)
    {
      pid_t pid = g_array_index (self->python_pids, pid_t, i);
      int result = wick_tracer_attach (self->tracer, pid);

      if (result < 0 && result != -ESRCH)
        wick_python_note_untraced (wick_processes_find_outside (self->processes, pid));
    }
  g_array_set_size (self->python_pids, 0);
  for (guint i = 0; i < go_parent_pids->len; i++)
    follow_children (self, g_array_index (go_parent_pids, pid_t, i));
  g_array_set_size (go_parent_pids, 0);
  attach_static_programs (self, self->processes->static_pids);
}
