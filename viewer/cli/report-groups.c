#include "cli/report-groups.h"

#include "core/analysis/functions.h"
#include "core/analysis/groups.h"
#include "core/analysis/process-text.h"
#include "core/analysis/process-tree.h"
#include "core/util/columns.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

typedef struct
{
  guint32 index;     /* in the profile's table; for a program, that of its first process */
  WickAmount amount; /* the rows are sorted by it */
  WickAmount total;  /* of a module, with what it calls */
  gint64 cpu_ns;     /* of a process or a program; -1 if unknown */
  guint32 parent;    /* of a process */
  gboolean is_rest;  /* the sum of the processes that were never seen, which is listed last */
  guint n_processes, n_failed; /* of a program */
} Row;

struct _WickGrouping
{
  const char *name, *json_key;
  void (*list) (const WickReport *report, GArray *rows);
  WickTable *(*new_table) (const WickReport *report);
  void (*add_cells) (const WickReport *report, const Row *row, WickTable *table);
  void (*add_members) (const WickReport *report, const Row *row);
};

static gboolean
measures_cpu (const WickReport *report)
{
  return g_str_equal (report->profile->measure->name, "cpu");
}

static const char *
get_amount_heading (const WickReport *report)
{
  return measures_cpu (report) ? _ ("CPU") : _ ("Total");
}

/* CPU time has a column of its own only beside another measure. */
static gboolean
has_cpu_column (const WickReport *report)
{
  return !measures_cpu (report) && wick_profile_find_measure (report->profile, "cpu") != WICK_NONE;
}

static char *
format_cpu (const WickReport *report, const Row *row)
{
  return has_cpu_column (report) && row->cpu_ns >= 0 ? wick_format_duration (row->cpu_ns) : NULL;
}

static char *
format_id (guint32 id)
{
  return id != 0 ? g_strdup_printf ("%u", id) : NULL;
}

static void
add_int_or_null (WickJsonStream *json, const char *key, gboolean is_known, gint64 value)
{
  if (is_known)
    wick_json_stream_int (json, key, value);
  else
    wick_json_stream_raw (json, key, "null");
}

/* Whether the filter asks only for a time and for tasks. A task without samples then has a row too,
 * since it may have waited for long or have failed. */
static gboolean
lists_idle_rows (const WickFilter *filter)
{
  return filter->during == WICK_NONE && filter->transforms->len == 0;
}

static void
list_processes (const WickReport *report, GArray *rows)
{
  const WickProfile *profile = report->profile;
  const WickFilter *filter = wick_analysis_get_filter (report->analysis);
  g_autofree WickAmount *amounts = wick_sum_processes (report->analysis);
  g_autofree WickAmount *cpu = wick_sum_process_cpu (report->analysis);
  g_autofree guint32 *parents = wick_find_process_parents (profile);
  g_autofree guint8 *chosen = wick_choose_processes (profile, filter);

  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      const WickProcess *process = &profile->processes[i];
      Row row = { i, amounts[i], .cpu_ns = cpu != NULL ? (gint64) cpu[i].weight : -1,
                  .parent = parents[i], .is_rest = process->pid == 0 };

      if (row.amount.weight > 0
          || (chosen[i] && lists_idle_rows (filter)
              && wick_filter_overlaps (filter, process->start_ns, process->end_ns)))
        g_array_append_val (rows, row);
    }
}

static WickTable *
new_process_table (const WickReport *report)
{
  return wick_table_new (
      "rrrrrll", _ ("Share"), get_amount_heading (report), has_cpu_column (report) ? _ ("CPU") : "",
      report->profile->has_times ? _ ("Elapsed") : "", _ ("PID"), _ ("Status"), _ ("Command"));
}

static void
add_process_cells (const WickReport *report, const Row *row, WickTable *table)
{
  const WickProcess *process = &report->profile->processes[row->index];

  wick_table_take_row (table, wick_report_format_share (report, row->amount),
                       wick_format_weight (report->profile, row->amount.weight),
                       format_cpu (report, row),
                       report->profile->has_times && !row->is_rest
                           ? wick_format_duration (process->end_ns - process->start_ns)
                           : NULL,
                       format_id (process->pid), wick_process_describe_status (process),
                       wick_process_get_short_command (process));
}

static const char *
name_status (const WickProcess *process)
{
  if (process->exit_status.kind != WICK_EXIT_STATUS_UNKNOWN)
    return process->exit_status.kind == WICK_EXIT_STATUS_CODE ? "exited" : "killed";
  return process->called_exec ? "exec" : process->was_running ? "running" : "unknown";
}

static void
add_process_members (const WickReport *report, const Row *row)
{
  const WickProcess *process = &report->profile->processes[row->index];
  WickExitStatus status = process->exit_status;
  gboolean has_times = report->profile->has_times && !row->is_rest;
  WickJsonStream *json = report->json;

  wick_json_stream_int (json, "id", row->index);
  add_int_or_null (json, "parent_id", row->parent != WICK_NONE, row->parent);
  wick_json_stream_int (json, "pid", process->pid);
  wick_json_stream_int (json, "parent_pid", process->parent_pid);
  wick_json_stream_string (json, "name", process->name);
  wick_json_stream_open (json, "argv", '[');
  for (guint i = 0; process->argv != NULL && process->argv[i] != NULL; i++)
    wick_json_stream_string (json, NULL, process->argv[i]);
  wick_json_stream_close (json, ']');
  wick_json_stream_string (json, "directory", process->directory);
  wick_report_add_amount (report, "total", row->amount);
  add_int_or_null (json, "cpu_ns", row->cpu_ns >= 0, row->cpu_ns);
  add_int_or_null (json, "start_ns", has_times, process->start_ns);
  add_int_or_null (json, "elapsed_ns", has_times, process->end_ns - process->start_ns);
  wick_json_stream_string (json, "status", name_status (process));
  add_int_or_null (json, "exit_code", status.kind == WICK_EXIT_STATUS_CODE, status.value);
  add_int_or_null (json, "signal", status.kind == WICK_EXIT_STATUS_SIGNAL, status.value);
}

static void
list_programs (const WickReport *report, GArray *rows)
{
  g_autoptr (GArray) processes = g_array_new (FALSE, FALSE, sizeof (Row));
  g_autoptr (GHashTable) places = g_hash_table_new (NULL, NULL); /* by interned name */

  list_processes (report, processes);
  for (guint i = 0; i < processes->len; i++)
    {
      const Row *part = &g_array_index (processes, Row, i);
      const WickProcess *process = &report->profile->processes[part->index];
      gpointer place;
      Row *row;

      if (!g_hash_table_lookup_extended (places, process->name, NULL, &place))
        {
          place = GUINT_TO_POINTER (rows->len);
          g_hash_table_insert (places, (gpointer) process->name, place);
          g_array_append_vals (rows, &(Row){ .index = part->index }, 1);
        }
      row = &g_array_index (rows, Row, GPOINTER_TO_UINT (place));
      wick_amount_add (&row->amount, part->amount);
      row->cpu_ns = part->cpu_ns >= 0 ? row->cpu_ns + part->cpu_ns : -1;
      row->n_processes++;
      row->n_failed += wick_process_has_failed (process);
    }
}

static WickTable *
new_program_table (const WickReport *report)
{
  return wick_table_new ("rrrrrl", _ ("Share"), get_amount_heading (report),
                         has_cpu_column (report) ? _ ("CPU") : "", _ ("Processes"), _ ("Failed"),
                         _ ("Program"));
}

static void
add_program_cells (const WickReport *report, const Row *row, WickTable *table)
{
  wick_table_take_row (table, wick_report_format_share (report, row->amount),
                       wick_format_weight (report->profile, row->amount.weight),
                       format_cpu (report, row), wick_format_count (row->n_processes),
                       row->n_failed > 0 ? wick_format_count (row->n_failed) : NULL,
                       g_strdup (report->profile->processes[row->index].name));
}

static void
add_program_members (const WickReport *report, const Row *row)
{
  wick_json_stream_string (report->json, "name", report->profile->processes[row->index].name);
  wick_report_add_amount (report, "total", row->amount);
  add_int_or_null (report->json, "cpu_ns", row->cpu_ns >= 0, row->cpu_ns);
  wick_json_stream_int (report->json, "processes", row->n_processes);
  wick_json_stream_int (report->json, "failed", row->n_failed);
}

static void
list_threads (const WickReport *report, GArray *rows)
{
  g_autofree WickAmount *amounts = wick_sum_threads (report->analysis);

  for (guint32 i = 0; i < report->profile->n_threads; i++)
    if (amounts[i].weight > 0)
      g_array_append_vals (rows, &(Row){ .index = i, .amount = amounts[i] }, 1);
}

static WickTable *
new_thread_table (const WickReport *report)
{
  return wick_table_new ("rrrrll", _ ("Share"), get_amount_heading (report), _ ("PID"), _ ("TID"),
                         _ ("Thread"), _ ("Process"));
}

static void
add_thread_cells (const WickReport *report, const Row *row, WickTable *table)
{
  const WickThread *thread = &report->profile->threads[row->index];
  const WickProcess *process = &report->profile->processes[thread->process];

  wick_table_take_row (table, wick_report_format_share (report, row->amount),
                       wick_format_weight (report->profile, row->amount.weight),
                       format_id (process->pid), format_id (thread->tid), g_strdup (thread->name),
                       g_strdup (process->name));
}

static void
add_thread_members (const WickReport *report, const Row *row)
{
  const WickThread *thread = &report->profile->threads[row->index];
  const WickProcess *process = &report->profile->processes[thread->process];

  wick_json_stream_string (report->json, "name", thread->name);
  wick_json_stream_int (report->json, "tid", thread->tid);
  wick_json_stream_int (report->json, "pid", process->pid);
  wick_json_stream_string (report->json, "process", process->name);
  wick_report_add_amount (report, "total", row->amount);
}

static void
list_modules (const WickReport *report, GArray *rows)
{
  g_autofree WickAmount *self = wick_sum_modules_self (report->analysis);
  g_autofree WickAmount *totals = wick_sum_modules (report->analysis);
  guint32 n_modules = report->profile->n_modules;

  for (guint32 i = 0; i <= n_modules; i++)
    {
      Row row = { i < n_modules ? i : WICK_NONE, self[i],
                  .total = i < n_modules ? totals[i] : self[i] };

      if (row.total.weight > 0)
        g_array_append_val (rows, row);
    }
}

static WickTable *
new_module_table (const WickReport *report)
{
  return wick_table_new ("rrrrrl", _ ("Self %"), wick_report_get_margin_heading (report),
                         _ ("Self"), _ ("Total %"), _ ("Total"), _ ("Module"));
}

static void
add_module_cells (const WickReport *report, const Row *row, WickTable *table)
{
  wick_table_take_row (table, wick_report_format_share (report, row->amount),
                       wick_report_format_margin (report, row->amount),
                       wick_format_weight (report->profile, row->amount.weight),
                       wick_report_format_share (report, row->total),
                       wick_format_weight (report->profile, row->total.weight),
                       g_strdup (row->index != WICK_NONE ? report->profile->modules[row->index].name
                                                         : _ ("(no module)")));
}

static void
add_module_members (const WickReport *report, const Row *row)
{
  const WickModule *module = row->index != WICK_NONE ? &report->profile->modules[row->index] : NULL;

  wick_json_stream_string (report->json, "name", module != NULL ? module->name : NULL);
  wick_json_stream_string (report->json, "path", module != NULL ? module->path : NULL);
  wick_report_add_amount (report, "self", row->amount);
  wick_report_add_amount (report, "total", row->total);
}

const WickGrouping *
wick_find_grouping (const char *name)
{
  static const WickGrouping groupings[] = {
    { "process", "processes", list_processes, new_process_table, add_process_cells,
      add_process_members },
    { "program", "programs", list_programs, new_program_table, add_program_cells,
      add_program_members },
    { "thread", "threads", list_threads, new_thread_table, add_thread_cells, add_thread_members },
    { "module", "modules", list_modules, new_module_table, add_module_cells, add_module_members },
  };

  for (guint i = 0; i < G_N_ELEMENTS (groupings); i++)
    if (g_str_equal (groupings[i].name, name))
      return &groupings[i];
  return NULL;
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const Row *left = a, *right = b;

  return left->is_rest != right->is_rest ? left->is_rest - right->is_rest
                                         : WICK_COMPARE (right->amount.weight, left->amount.weight);
}

static void
write_json (const WickReport *report, const WickGrouping *grouping, GArray *rows)
{
  wick_json_stream_open (report->json, grouping->json_key, '[');
  for (guint i = 0; i < MIN (rows->len, report->max_rows); i++)
    {
      wick_json_stream_open (report->json, NULL, '{');
      grouping->add_members (report, &g_array_index (rows, Row, i));
      wick_json_stream_close (report->json, '}');
    }
  wick_json_stream_close (report->json, ']');
}

static void
print_table (const WickReport *report, const WickGrouping *grouping, GArray *rows)
{
  g_autoptr (WickTable) table = grouping->new_table (report);

  for (guint i = 0; i < MIN (rows->len, report->max_rows); i++)
    grouping->add_cells (report, &g_array_index (rows, Row, i), table);
  putchar ('\n');
  wick_table_print (table);
  wick_report_print_rest (report, rows->len);
}

void
wick_report_groups (const WickReport *report, const WickGrouping *grouping)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (Row));

  grouping->list (report, rows);
  g_array_sort (rows, compare_rows);
  if (report->json != NULL)
    write_json (report, grouping, rows);
  else if (rows->len > 0)
    print_table (report, grouping, rows);
}
