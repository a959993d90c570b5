#include "core/formats/perf/perf-data-tasks.h"

/* The kernel reports this id for a task that has nearly gone. */
#define UNKNOWN_ID G_MAXUINT32
#define MAX_EXEC_NS 100000000

static void
free_process (gpointer process)
{
  wick_perf_maps_unref (((WickPerfProcess *) process)->maps);
  wick_perf_maps_unref (((WickPerfProcess *) process)->maps_before_exec);
  g_free (process);
}

WickPerfTasks *
wick_perf_tasks_new (void)
{
  WickPerfTasks self = { g_ptr_array_new_with_free_func (free_process),
                         g_ptr_array_new_with_free_func (g_free), g_hash_table_new (NULL, NULL),
                         g_hash_table_new (NULL, NULL) };

  return g_memdup2 (&self, sizeof self);
}

void
wick_perf_tasks_free (WickPerfTasks *self)
{
  g_hash_table_unref (self->by_pid);
  g_hash_table_unref (self->by_tid);
  g_ptr_array_unref (self->threads);
  g_ptr_array_unref (self->processes);
  g_free (self);
}

static WickPerfProcess *
start_process (WickPerfTasks *self, guint32 pid, gint64 time_ns)
{
  WickPerfProcess *process = g_new0 (WickPerfProcess, 1);

  process->index = self->processes->len;
  process->row_index = WICK_NONE;
  process->row = (WickProcess){ .pid = pid != UNKNOWN_ID ? pid : 0,
                                .start_ns = time_ns,
                                .ended = TRUE,
                                .lineage = process->index + 1 };
  if (pid == 0)
    g_strlcpy (process->name, "swapper", WICK_PERF_NAME_BYTES);
  g_ptr_array_add (self->processes, process);
  g_hash_table_insert (self->by_pid, GUINT_TO_POINTER (pid), process);
  return process;
}

static WickPerfThread *
start_thread (WickPerfTasks *self, WickPerfProcess *process, guint32 tid, gint64 time_ns)
{
  WickPerfThread *thread = g_new0 (WickPerfThread, 1);

  thread->process = process;
  thread->row_index = WICK_NONE;
  thread->row = (WickThread){ .tid = tid != UNKNOWN_ID ? tid : 0, .start_ns = time_ns };
  g_strlcpy (thread->name, process->name, WICK_PERF_NAME_BYTES);
  g_ptr_array_add (self->threads, thread);
  g_hash_table_insert (self->by_tid, GUINT_TO_POINTER (tid), thread);
  return thread;
}

WickPerfProcess *
wick_perf_tasks_get_process (WickPerfTasks *self, guint32 pid)
{
  return g_hash_table_lookup (self->by_pid, GUINT_TO_POINTER (pid)) ?: start_process (self, pid, 0);
}

WickPerfThread *
wick_perf_tasks_get_thread (WickPerfTasks *self, guint32 pid, guint32 tid)
{
  WickPerfProcess *process = wick_perf_tasks_get_process (self, pid);
  WickPerfThread *thread = g_hash_table_lookup (self->by_tid, GUINT_TO_POINTER (tid));

  return thread != NULL && thread->process == process
             ? thread
             : start_thread (self, process, tid, process->row.start_ns);
}

static void
add_fork (WickPerfTasks *self, WickPerfCursor *cursor, guint16 misc, gint64 time_ns)
{
  guint32 pid = wick_perf_take_u32 (cursor), parent_pid = wick_perf_take_u32 (cursor);
  guint32 tid = wick_perf_take_u32 (cursor), parent_tid = wick_perf_take_u32 (cursor);
  const WickPerfThread *parent = wick_perf_tasks_get_thread (self, parent_pid, parent_tid);
  WickPerfProcess *process = parent->process;

  if (pid != parent_pid)
    {
      process = start_process (self, pid, time_ns);
      process->row.parent_pid = parent_pid;
      g_strlcpy (process->name, parent->name, WICK_PERF_NAME_BYTES);
      /* perf makes up a fork for each process that is running already, and then lists its maps. */
      if (!(misc & PERF_RECORD_MISC_FORK_EXEC))
        process->maps = wick_perf_maps_ref (parent->process->maps);
    }
  g_strlcpy (start_thread (self, process, tid, time_ns)->name, parent->name, WICK_PERF_NAME_BYTES);
}

static void
start_program (WickPerfTasks *self, guint32 pid, guint32 tid, gint64 time_ns)
{
  WickPerfThread *thread = wick_perf_tasks_get_thread (self, pid, tid);
  WickPerfProcess *before = thread->process, *after = start_process (self, pid, time_ns);

  before->row.called_exec = TRUE;
  before->row.end_ns = thread->row.end_ns = time_ns;
  after->maps_before_exec = g_steal_pointer (&before->maps);
  after->row.parent_pid = before->row.parent_pid;
  after->row.lineage = before->row.lineage;
}

static void
add_name (WickPerfTasks *self, WickPerfCursor *cursor, guint16 misc, gint64 time_ns)
{
  guint32 pid = wick_perf_take_u32 (cursor), tid = wick_perf_take_u32 (cursor);
  g_autofree char *name = wick_perf_copy_text (cursor->rest);
  WickPerfThread *thread;

  if (misc & PERF_RECORD_MISC_COMM_EXEC)
    start_program (self, pid, tid, time_ns);
  thread = wick_perf_tasks_get_thread (self, pid, tid);
  g_strlcpy (thread->name, name, sizeof thread->name);
  if (pid == tid)
    g_strlcpy (thread->process->name, thread->name, WICK_PERF_NAME_BYTES);
}

static void
add_exit (WickPerfTasks *self, WickPerfCursor *cursor, gint64 time_ns)
{
  guint32 pid = wick_perf_take_u32 (cursor), tid = wick_perf_take_u64 (cursor) >> 32;
  WickPerfThread *thread = wick_perf_tasks_get_thread (self, pid, tid);
  WickProcess *process = &thread->process->row;

  thread->row.end_ns = time_ns;
  /* Other threads can outlive the main one. */
  if (pid == tid || process->end_ns != 0)
    process->end_ns = time_ns;
}

void
wick_perf_tasks_add_record (WickPerfTasks *self, const WickPerfDataRecord *record, gint64 time_ns)
{
  WickPerfCursor cursor = { record->body, FALSE };

  if (record->body.size < 2 * sizeof (guint64))
    return;
  if (record->type == PERF_RECORD_FORK)
    add_fork (self, &cursor, record->misc, time_ns);
  else if (record->type == PERF_RECORD_COMM)
    add_name (self, &cursor, record->misc, time_ns);
  else
    add_exit (self, &cursor, time_ns);
}

/* The registers do not change during exec. So a sample in user code, or a second address, shows
 * that the new program has started. */
gboolean
wick_perf_process_may_be_in_exec (WickPerfProcess *process, gboolean is_in_kernel, guint64 user_pc,
                                  gint64 time_ns)
{
  if (process->pc_in_exec == 0)
    process->pc_in_exec = user_pc;
  if (!is_in_kernel || user_pc != process->pc_in_exec
      || time_ns - process->row.start_ns > MAX_EXEC_NS)
    g_clear_pointer (&process->maps_before_exec, wick_perf_maps_unref);
  return wick_perf_maps_find (process->maps_before_exec, user_pc) != NULL;
}

guint32
wick_perf_thread_get_row (WickPerfThread *thread, WickProfileBuilder *builder, gboolean has_states)
{
  WickPerfProcess *process = thread->process;

  if (process->row_index == WICK_NONE)
    {
      process->row.name = *process->name != '\0' ? process->name : NULL;
      process->row.has_states = has_states;
      process->row_index = wick_profile_builder_add_process (builder, &process->row);
    }
  if (thread->row_index == WICK_NONE)
    {
      thread->row.name = *thread->name != '\0' ? thread->name : NULL;
      thread->row.process = process->row_index;
      thread->row_index = wick_profile_builder_add_thread (builder, &thread->row);
    }
  return thread->row_index;
}
