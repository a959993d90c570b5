/* Puts processes in the order of a table.
 *
 * A chain of processes can be thousands deep, so the tree is laid out without recursion. A parent
 * starts before its children. One pass from the last start to the first therefore counts each
 * process's descendants, and a pass in the other direction gives each one its row. */
#include "core/analysis/process-list.h"

#include "core/analysis/groups.h"
#include "core/analysis/matcher.h"
#include "core/analysis/process-text.h"
#include "core/analysis/process-tree.h"
#include "core/util/columns.h"

typedef struct
{
  const WickProcessList *list;
  const WickProcessQuery *query;
  GPtrArray *commands; /* by process; only when sorting by them */
} Order;

/* Failures come first, and unknown ends last. */
static guint
rank_status (const WickProcess *process)
{
  guint group = process->exit_status.kind == WICK_EXIT_STATUS_SIGNAL ? 0
                : wick_process_has_failed (process)                  ? 1
                : process->exit_status.kind == WICK_EXIT_STATUS_CODE ? 2
                : process->called_exec                               ? 3
                                                                     : 4;

  return group << 8 | process->exit_status.value;
}

static int
compare_processes (const Order *order, guint32 a, guint32 b)
{
  const WickProcessList *list = order->list;
  const WickProcess *left = &list->profile->processes[a], *right = &list->profile->processes[b];

  switch (order->query->key)
    {
    case WICK_PROCESS_KEY_COMMAND:
      return strcmp (order->commands->pdata[a], order->commands->pdata[b]);
    case WICK_PROCESS_KEY_PID:
      return WICK_COMPARE (left->pid, right->pid);
    case WICK_PROCESS_KEY_STATUS:
      return WICK_COMPARE (rank_status (left), rank_status (right));
    case WICK_PROCESS_KEY_AMOUNT:
      return list->amounts != NULL ? WICK_COMPARE (list->amounts[a].weight, list->amounts[b].weight)
                                   : 0;
    case WICK_PROCESS_KEY_ELAPSED:
      return WICK_COMPARE (left->end_ns - left->start_ns, right->end_ns - right->start_ns);
    default:
      return WICK_COMPARE (left->start_ns, right->start_ns);
    }
}

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer data)
{
  const Order *order = data;
  const WickProcess *processes = order->list->profile->processes;
  guint32 left = ((const WickProcessRow *) a)->process;
  guint32 right = ((const WickProcessRow *) b)->process;
  int result = compare_processes (order, left, right);

  /* The row with pid 0 is a sum of unseen processes, so it is not ranked among single ones. */
  if ((processes[left].pid == 0) != (processes[right].pid == 0))
    return processes[left].pid == 0 ? 1 : -1;
  return order->query->descending ? -result : result;
}

static gboolean
matches (const WickMatcher *matcher, const WickProcess *process)
{
  g_autofree char *command = wick_process_get_command (process);
  g_autofree char *status = wick_process_describe_status (process);
  g_autofree char *pid = g_strdup_printf ("%u", process->pid);

  return wick_matcher_matches (matcher, process->name) || wick_matcher_matches (matcher, command)
         || wick_matcher_matches (matcher, status) || wick_matcher_matches (matcher, pid);
}

static void
list_flat (WickProcessList *list, const WickFilter *filter, const WickProcessQuery *query,
           const guint32 *by_start)
{
  const WickProfile *profile = list->profile;
  g_autoptr (WickMatcher) matcher =
      *query->search != '\0' ? wick_matcher_new (query->search) : NULL;
  g_autoptr (GPtrArray) commands = g_ptr_array_new_with_free_func (g_free);

  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      const WickProcess *process = &profile->processes[by_start[i]];

      if (wick_filter_overlaps (filter, process->start_ns, process->end_ns)
          && (matcher == NULL || matches (matcher, process)))
        g_array_append_vals (list->rows, &(WickProcessRow){ .process = by_start[i] }, 1);
      if (query->key == WICK_PROCESS_KEY_COMMAND)
        g_ptr_array_add (commands, wick_process_get_short_command (&profile->processes[i]));
    }
  g_array_sort_with_data (list->rows, compare_rows, &(Order){ list, query, commands });
}

/* A process outside the range keeps its row if a descendant has one. */
static void
list_tree (WickProcessList *list, const WickFilter *filter, gboolean latest_first,
           const guint32 *by_start)
{
  guint32 n = list->profile->n_processes; /* also the index of the root above all processes */
  g_autofree guint32 *sizes = wick_column_new0 (guint32, n + 1);
  g_autofree guint32 *depths = wick_column_new0 (guint32, n + 1);
  /* The rows from `first` up to `end` are still free for the children of a process. */
  g_autofree guint32 *first = wick_column_new0 (guint32, n + 1);
  g_autofree guint32 *end = wick_column_new0 (guint32, n + 1);

  for (guint32 i = n; i-- > 0;)
    {
      guint32 at = by_start[i];
      const WickProcess *process = &list->profile->processes[at];

      sizes[at] +=
          sizes[at] > 0 || wick_filter_overlaps (filter, process->start_ns, process->end_ns);
      sizes[MIN (list->parents[at], n)] += sizes[at];
    }
  g_array_set_size (list->rows, end[n] = sizes[n]);
  for (guint32 i = 0; i < n; i++)
    {
      guint32 at = by_start[i], parent = MIN (list->parents[at], n), row;

      if (sizes[at] == 0)
        continue;
      row = latest_first ? end[parent] - sizes[at] : first[parent];
      if (latest_first)
        end[parent] = row;
      else
        first[parent] = row + sizes[at];
      first[at] = row + 1;
      end[at] = row + sizes[at];
      depths[at] = depths[parent] + 1;
      g_array_index (list->rows, WickProcessRow, row) =
          (WickProcessRow){ at, depths[parent], sizes[at] - 1 };
    }
}

WickProcessList *
wick_process_list_new (WickAnalysis *analysis, const WickProcessQuery *query)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (WickFilter) filter = wick_filter_copy (wick_analysis_get_filter (analysis));
  g_autofree guint32 *by_start = wick_order_processes_by_start (profile);
  g_autoptr (WickAnalysis) of_all = NULL;
  WickProcessList *list = g_new0 (WickProcessList, 1);

  g_array_set_size (filter->processes, 0);
  g_array_set_size (filter->threads, 0);
  of_all = wick_analysis_new (profile, filter, analysis);
  list->profile = g_object_ref (profile);
  list->rows = g_array_new (FALSE, FALSE, sizeof (WickProcessRow));
  list->parents = wick_find_process_parents (profile);
  list->amounts = wick_measure_is_of_heap (profile->measure) ? wick_sum_processes (of_all)
                                                             : wick_sum_process_cpu (of_all);
  for (guint32 i = 0; list->amounts != NULL && i < profile->n_processes; i++)
    list->max_weight = MAX (list->max_weight, list->amounts[i].weight);
  if (query->key == WICK_PROCESS_KEY_START && *query->search == '\0')
    list_tree (list, filter, query->descending, by_start);
  else
    list_flat (list, filter, query, by_start);
  return list;
}

void
wick_process_list_free (WickProcessList *list)
{
  g_object_unref (list->profile);
  g_array_unref (list->rows);
  g_free (list->parents);
  g_free (list->amounts);
  g_free (list);
}
