/* Builds the tree of processes.
 *
 * A file gives only the pid of each parent. Several rows can have that pid, because of exec and
 * because the kernel reuses pids. So the rows are visited in the order of their start, and the
 * parent is the row that most recently started with that pid, unless it had ended long before. */
#include "core/analysis/process-tree.h"

#include "core/util/columns.h"

/* A child's start is known only from when it reached the collector, and its parent may have ended
 * in the meantime. */
#define MAX_LATE_START_NS G_GINT64_CONSTANT (1000000000)

static int
compare_starts (gconstpointer a, gconstpointer b, gpointer data)
{
  const WickProcess *processes = data;
  gint64 a_ns = processes[*(const guint32 *) a].start_ns;
  gint64 b_ns = processes[*(const guint32 *) b].start_ns;

  return (a_ns > b_ns) - (a_ns < b_ns);
}

guint32 *
wick_order_processes_by_start (const WickProfile *profile)
{
  GArray *order = g_array_sized_new (FALSE, FALSE, sizeof (guint32), profile->n_processes);

  for (guint32 i = 0; i < profile->n_processes; i++)
    g_array_append_val (order, i);
  g_array_sort_with_data (order, compare_starts, (gpointer) profile->processes);
  return (guint32 *) g_array_free (order, FALSE);
}

const WickProcess *
wick_find_first_process (const WickProfile *profile)
{
  const WickProcess *first = profile->processes;

  /* A row with pid 0 is a sum of unseen processes, and spans the whole recording. */
  for (const WickProcess *process = first; process < profile->processes + profile->n_processes;
       process++)
    if (process->pid != 0 && (first->pid == 0 || process->start_ns < first->start_ns))
      first = process;
  return first;
}

gboolean
wick_process_replaces (const WickProfile *profile, guint32 process, guint32 parent)
{
  return parent != WICK_NONE && profile->processes[process].lineage != 0
         && profile->processes[process].lineage == profile->processes[parent].lineage;
}

/* The table holds each index plus one, so that a missing pid gives WICK_NONE. */
static guint32
find_latest (GHashTable *latest, guint32 pid)
{
  return pid != 0 ? GPOINTER_TO_UINT (g_hash_table_lookup (latest, GUINT_TO_POINTER (pid))) - 1
                  : WICK_NONE;
}

static gboolean
had_ended_before (const WickProcess *parent, const WickProcess *child)
{
  return (parent->called_exec || parent->exit_status.kind != WICK_EXIT_STATUS_UNKNOWN)
         && child->start_ns - parent->end_ns > MAX_LATE_START_NS;
}

guint32 *
wick_find_process_parents (const WickProfile *profile)
{
  g_autoptr (GHashTable) latest = g_hash_table_new (NULL, NULL);
  g_autofree guint32 *order = wick_order_processes_by_start (profile);
  guint32 *parents = wick_column_new (guint32, profile->n_processes);

  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      const WickProcess *process = &profile->processes[order[i]];
      guint32 parent = find_latest (latest, process->pid);

      if (!wick_process_replaces (profile, order[i], parent))
        {
          parent = find_latest (latest, process->parent_pid);
          if (parent != WICK_NONE && had_ended_before (&profile->processes[parent], process))
            parent = WICK_NONE;
        }
      parents[order[i]] = parent;
      g_hash_table_insert (latest, GUINT_TO_POINTER (process->pid),
                           GUINT_TO_POINTER (order[i] + 1));
    }
  return parents;
}
