/* Records are handled some time after they were written. By then a process may have unloaded a
 * library, run another program or ended. So its mappings come from the records and not from /proc,
 * and what is read from /proc is used only if the process still has the program's name. */
#include "outside/perf-source.h"

#include "collector/outside-threads.h"
#include "collector/perf-clock.h"
#include "collector/python.h"
#include "format/program-file.h"
#include "outside/perf-rings.h"
#include "outside/perf-samples.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

/* Attaching lists the threads again until no new one appears, but at most this often. */
#define MAX_LISTINGS 8

/* The start of the kernel's records, without their header. */
typedef struct
{
  uint32_t pid, parent_pid, tid, parent_tid;
} ForkRecord;

typedef struct
{
  uint32_t pid, tid;
  char name[];
} NameRecord;

typedef struct
{
  uint32_t pid, tid;
  uint64_t start, size, file_offset;
  uint32_t major_number, minor_number;
  uint64_t inode, inode_generation;
  uint32_t protection, flags;
  char path[];
} MappingRecord;

struct WickPerfSource
{
  WickProcesses *processes;
  WickRun *run;
  WickPerfRings *rings;
  WickPerfSampling sampling;
};

WickPerfSource *
wick_perf_source_new (WickProcesses *processes)
{
  WickRun *run = processes->run;
  uint64_t period_ns = wick_perf_clock_choose_fixed_period (run->period_ns);
  WickPerfRings *rings = wick_perf_rings_new (period_ns, run->n_cpus);
  WickPerfSource *self;

  if (rings == NULL)
    return NULL;
  self = g_new (WickPerfSource, 1);
  *self = (WickPerfSource){ processes, run, rings, { period_ns, NULL } };
  run->rings.sample_kernel = wick_perf_rings_sample_kernel (rings);
  /* This takes so long that the rings could fill up if it were left until the first sample. */
  if (run->rings.sample_kernel)
    self->sampling.kernel_symbols = wick_kernel_symbols_read (WICK_KERNEL_SYMBOLS_PATH);
  return self;
}

void
wick_perf_source_free (WickPerfSource *self)
{
  g_clear_pointer (&self->sampling.kernel_symbols, wick_kernel_symbols_free);
  wick_perf_rings_free (self->rings);
  g_free (self);
}

int
wick_perf_source_get_fd (const WickPerfSource *self)
{
  return wick_perf_rings_get_fd (self->rings);
}

/* Gives events to the threads that have none of their own. Returns how many there were, or
 * -errno. */
static int
add_missing_events (WickPerfSource *self, pid_t pid, bool awaits_exec, GHashTable *groups_by_tid)
{
  g_autoptr (GArray) tids = wick_proc_list_threads (&self->run->proc, pid);
  int n_added = 0;

  for (guint i = 0; i < tids->len; i++)
    {
      gpointer key = GINT_TO_POINTER (g_array_index (tids, pid_t, i));
      int group;

      if (g_hash_table_contains (groups_by_tid, key))
        continue;
      group = wick_perf_rings_add_thread (self->rings, GPOINTER_TO_INT (key), awaits_exec);
      if (group < 0 && group != -ESRCH)
        return group;
      g_hash_table_insert (groups_by_tid, key, GINT_TO_POINTER (MAX (group, 0)));
      n_added++;
    }
  return n_added;
}

/* Returns 0 or -errno. */
static int
add_events (WickPerfSource *self, pid_t pid, bool awaits_exec, GHashTable *groups_by_tid)
{
  int result = 1;

  for (int i = 0; i < MAX_LISTINGS && result > 0; i++)
    result = add_missing_events (self, pid, awaits_exec, groups_by_tid);
  return MIN (result, 0);
}

int
wick_perf_source_attach (WickPerfSource *self, pid_t pid)
{
  g_autoptr (GHashTable) groups_by_tid = g_hash_table_new (NULL, NULL);
  int result = add_events (self, pid, false, groups_by_tid);
  WickClient *client;

  if (result < 0)
    return result;
  client = wick_processes_begin_outside (
      self->processes,
      &(WickOutsideStart){ WICK_SOURCE_PERF_RING, pid, wick_monotonic_ns (), .is_late = true });
  if (client == NULL)
    return -ESRCH;
  client->target->access.has_given_maps = true;
  wick_target_read_given_maps (client->target);
  wick_outside_threads_add_listed (client);
  for (guint i = 0; i < client->threads->len; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];

      thread->outside->event_group = GPOINTER_TO_UINT (
          g_hash_table_lookup (groups_by_tid, GINT_TO_POINTER (thread->ids.in_collector)));
    }
  return 0;
}

int
wick_perf_source_follow (WickPerfSource *self, pid_t pid)
{
  int group = wick_perf_rings_add_thread (self->rings, pid, false);

  return MIN (group, 0);
}

int
wick_perf_source_follow_children (WickPerfSource *self, pid_t pid)
{
  g_autoptr (GHashTable) groups_by_tid = g_hash_table_new (NULL, NULL);

  return add_events (self, pid, true, groups_by_tid);
}

/* Reads the command line and the stack's top, which exec sets after it has written its record. */
static void
read_program (WickClient *client)
{
  const WickProc *proc = &client->run->proc;
  char *expected = client->outside.unread_program, name[sizeof client->outside.unread_program + 1];
  uintptr_t stack_high;
  WickTitle title;

  if (expected[0] == '\0')
    return;
  title = wick_title_read (proc, client->ids.in_proc, 0);
  stack_high = wick_proc_read_stack_start (proc, client->ids.in_proc);
  wick_proc_read (proc, client->ids.in_proc, 0, "comm", name, sizeof name);
  if (g_bytes_get_size (title.command) == 0 || !g_str_equal (g_strchomp (name), expected))
    {
      wick_title_clear (&title);
      return;
    }
  wick_stream_set_title (client->stream, title);
  client->target->access.main_stack_high = stack_high;
  expected[0] = '\0';
}

static WickClientThread *
add_thread (WickClient *client, pid_t tid, const WickPerfRecord *record, uint64_t start_cpu_ns)
{
  WickClientThread *thread = wick_outside_threads_add (client, tid, record->time_ns, start_cpu_ns);

  if (thread != NULL)
    thread->outside->event_group = record->event_group;
  return thread;
}

static void
set_thread_name (WickClientThread *thread, const char *name)
{
  g_strlcpy (thread->record.name, name, sizeof thread->record.name);
  thread->record.is_changed = true;
}

/* Returns the thread's CPU clock at that time, as the context switches since the last reading give
 * it. */
static uint64_t
estimate_cpu (const WickClientThread *thread, uint64_t time_ns)
{
  const WickOutsideThread *outside = thread->outside;
  uint64_t cpu_ns =
      MAX (outside->schedule.cpu_ns, thread->start_cpu_ns) + outside->run_since_read_ns;

  if (outside->running_since_ns != 0)
    cpu_ns += wick_excess (time_ns, MAX (outside->running_since_ns, outside->read_ns));
  return MAX (cpu_ns, thread->cpu_ns);
}

static void
handle_switch (WickClientThread *thread, const WickPerfRecord *record)
{
  WickOutsideThread *outside = thread->outside;
  bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

  if (is_out && outside->running_since_ns != 0)
    outside->run_since_read_ns +=
        wick_excess (record->time_ns, MAX (outside->running_since_ns, outside->read_ns));
  outside->running_since_ns = is_out ? 0 : record->time_ns;
  outside->n_switches += !is_out;
}

static void
handle_fork (WickPerfSource *self, WickClient *parent, const WickClientThread *starter,
             const WickPerfRecord *record)
{
  const ForkRecord *fork = (const ForkRecord *) record->words;
  WickClient *client = parent;
  WickClientThread *thread;

  if (fork->pid != fork->parent_pid)
    {
      /* Attaching may have found the child first. */
      if (wick_processes_find_outside (self->processes, (pid_t) fork->pid) != NULL
          && wick_processes_find_outside (self->processes, (pid_t) fork->pid)->outside.end_ns == 0)
        return;
      client = wick_processes_begin_outside (
          self->processes, &(WickOutsideStart){ WICK_SOURCE_PERF_RING, (pid_t) fork->pid,
                                                record->time_ns, .parent = parent });
      if (client == NULL)
        return;
      client->target->access.has_given_maps = true;
      wick_target_copy_maps (client->target, parent->target);
    }
  if (wick_outside_threads_find (client, (pid_t) fork->tid) != NULL
      || (thread = add_thread (client, (pid_t) fork->tid, record, 0)) == NULL)
    return;
  set_thread_name (thread, starter->record.name);
  wick_perf_rings_separate_thread ((pid_t) fork->tid);
}

static bool
has_runtime_next (const WickPerfSource *self, pid_t pid)
{
  return self->run->options.scope == WICK_SCOPE_PRELOADED
         && wick_program_file_of_process (pid).kind != WICK_PROGRAM_STATIC;
}

/* `client` and `thread` are NULL if the previous program was not recorded from outside. */
static void
handle_exec (WickPerfSource *self, WickClient *client, WickClientThread *thread,
             const WickPerfRecord *record)
{
  const char *name = ((const NameRecord *) record->words)->name;
  uint64_t cpu_ns = 0;

  /* The one thread that is left now has the id of the process, whichever it had before. */
  if (client != NULL && client->threads->len > 0)
    {
      thread = client->threads->pdata[client->threads->len - 1];
      cpu_ns = thread->cpu_ns = estimate_cpu (thread, record->time_ns);
      client->outside.end_ns = record->time_ns;
      wick_processes_end_outside (self->processes, record->pid, 0);
    }
  if (has_runtime_next (self, record->pid))
    return;
  client = wick_processes_begin_outside (
      self->processes,
      &(WickOutsideStart){ WICK_SOURCE_PERF_RING, record->pid, record->time_ns, false, NULL });
  if (client == NULL)
    return;
  client->target->access.has_given_maps = true;
  client->target->access.entry = 0;
  client->outside.exec_ns = record->time_ns;
  g_strlcpy (client->outside.unread_program, name, sizeof client->outside.unread_program);
  wick_stream_set_title (client->stream, wick_title_parse (name, strlen (name) + 1));
  read_program (client);
  thread = add_thread (client, record->pid, record, cpu_ns != 0 ? cpu_ns : client->start_cpu_ns);
  set_thread_name (thread, name);
  thread->outside->running_since_ns = record->time_ns;
}

static void
handle_mapping (WickClient *client, const WickPerfRecord *record)
{
  const MappingRecord *fields = (const MappingRecord *) record->words;
  g_autofree char *path = g_strdup (g_str_equal (fields->path, "//anon") ? "" : fields->path);

  wick_maps_strip_deleted (path);
  client->outside.is_checked_for_python &= strstr (path, "python") == NULL;
  /* Exec maps the program first. */
  if (client->target->access.entry == 0)
    client->target->access.entry = fields->start;
  wick_target_add_mapping (
      client->target,
      &(WickMapping){ .start = fields->start,
                      .end = fields->start + fields->size,
                      .file_offset = fields->inode != 0 ? fields->file_offset : 0,
                      .device = makedev (fields->major_number, fields->minor_number),
                      .inode = fields->inode,
                      .path = path,
                      .is_readable = fields->protection & PROT_READ,
                      .is_code = fields->protection & PROT_EXEC });
  read_program (client);
}

static void
handle_exit (WickClient *client, WickClientThread *thread, const WickPerfRecord *record)
{
  thread->cpu_ns = estimate_cpu (thread, record->time_ns);
  thread->outside->running_since_ns = 0;
  wick_outside_thread_end (client, thread, record->time_ns);
}

/* The records of new threads and mappings may be among the lost ones, so those are read from
 * /proc. */
static void
handle_loss (WickPerfSource *self, const WickPerfRecord *record)
{
  g_autoptr (GPtrArray) list = wick_processes_list (self->processes);

  self->run->rings.lost_ns = wick_monotonic_ns ();
  for (guint i = 0; i < list->len && !record->is_from_sample_ring; i++)
    {
      WickClient *client = ((WickTrackedProcess *) list->pdata[i])->client;

      if (client != NULL && client->outside.source == WICK_SOURCE_PERF_RING)
        {
          wick_target_read_given_maps (client->target);
          wick_outside_threads_add_listed (client);
        }
    }
}

static void
handle_thread_record (WickPerfSource *self, WickClient *client, WickClientThread *thread,
                      const WickPerfRecord *record)
{
  WickClientThread *named;

  switch (record->type)
    {
    case PERF_RECORD_SAMPLE:
      read_program (client);
      if (thread->outside->running_since_ns == 0)
        thread->outside->running_since_ns = thread->record.start_ns;
      wick_perf_sample_write (&self->sampling, client, thread, record);
      break;
    case PERF_RECORD_SWITCH:
      handle_switch (thread, record);
      break;
    case PERF_RECORD_FORK:
      handle_fork (self, client, thread, record);
      break;
    case PERF_RECORD_COMM:
      named = wick_outside_threads_find (client, (pid_t) ((const NameRecord *) record->words)->tid);
      if (named != NULL)
        set_thread_name (named, ((const NameRecord *) record->words)->name);
      break;
    case PERF_RECORD_MMAP2:
      handle_mapping (client, record);
      break;
    case PERF_RECORD_EXIT:
      handle_exit (client, thread, record);
      break;
    default:
      break;
    }
}

static void
handle_record (WickPerfSource *self, const WickPerfRecord *record)
{
  WickClient *client = wick_processes_find_outside (self->processes, record->pid);
  WickClientThread *thread =
      client != NULL ? wick_outside_threads_find (client, record->tid) : NULL;
  bool is_exec = record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;

  if (record->type == PERF_RECORD_LOST)
    {
      handle_loss (self, record);
      return;
    }
  if (client != NULL
      && (client->outside.source != WICK_SOURCE_PERF_RING
          || (thread != NULL && record->time_ns < thread->record.start_ns && !is_exec)))
    return;
  if (thread != NULL && (thread->outside->event_group == 0 || thread->outside->slot.end_ns != 0))
    thread->outside->event_group = record->event_group;
  if (thread != NULL && thread->outside->event_group != record->event_group)
    return;
  if (is_exec)
    handle_exec (self, client, thread, record);
  else if (thread != NULL && thread->outside->slot.end_ns == 0)
    handle_thread_record (self, client, thread, record);
}

static bool
has_new_python (const WickPerfSource *self, pid_t pid)
{
  WickClient *client = wick_processes_find_outside (self->processes, pid);

  if (client == NULL || client->outside.source != WICK_SOURCE_PERF_RING
      || client->outside.is_checked_for_python)
    return false;
  client->outside.is_checked_for_python = true;
  return wick_python_is_loaded (client);
}

void
wick_perf_source_read (WickPerfSource *self, GArray *python_pids)
{
  uint64_t now_ns = wick_monotonic_ns ();

  /* The kernel reports a loss only with its next record, which may come after a thread's exit. */
  if (wick_perf_rings_collect (self->rings))
    self->run->rings.lost_ns = now_ns;
  for (WickPerfRecord record; wick_perf_rings_take (self->rings, now_ns, &record);)
    {
      handle_record (self, &record);
      if (record.type == PERF_RECORD_SAMPLE && has_new_python (self, record.pid))
        g_array_append_val (python_pids, record.pid);
    }
  self->run->rings.read_until_ns = now_ns;
}
