/* The Processes view is a table with a bar for the life of each process. A worker lists the
 * processes, and the view then leaves out the rows below those that the user has collapsed. */
#include "config.h"

#include <glib/gi18n.h>

#include "core/analysis/process-list.h"
#include "core/analysis/process-text.h"
#include "core/analysis/process-tree.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "ui/model/navigation.h"
#include "ui/model/worker.h"
#include "ui/views/pages.h"
#include "ui/widgets/table-view.h"

#define MIN_BAR_PX 2
#define TOOLTIP_LINE_CHARS 70
#define MAX_TOOLTIP_LINES 16

#define WICK_TYPE_PROCESSES_VIEW (wick_processes_view_get_type ())
G_DECLARE_FINAL_TYPE (WickProcessesView, wick_processes_view, WICK, PROCESSES_VIEW, GtkBox)

typedef struct
{
  WickAnalysis *analysis;
  WickProcessQuery query; /* It owns its search text. */
  WickProcessList *list;
  guint8 *chosen;
} Job;

struct _WickProcessesView
{
  GtkBox parent_instance;

  WickTableView *table;
  GtkLabel *summary;

  WickDocument *document;
  WickWorker *worker;
  WickProcessQuery query; /* Its search text is the document's. */
  WickProcessList *list;
  WickTableSource source; /* Its column of amounts has a heading that depends on the measure. */
  WickColumn columns[WICK_TABLE_MAX_COLUMNS];
  GArray *shown;              /* For each row of the table, its index in the list. */
  guint8 *collapsed, *chosen; /* A flag for each process of the list's profile. */
  guint32 selected;           /* A process, or WICK_NONE. */
};

G_DEFINE_FINAL_TYPE (WickProcessesView, wick_processes_view, GTK_TYPE_BOX)

static const WickColumn columns[] = {
  [WICK_PROCESS_KEY_COMMAND] = { N_ ("Command"), 12, WICK_COLUMN_NAME },
  [WICK_PROCESS_KEY_PID] = { N_ ("PID"), 3,
                             WICK_COLUMN_NUMBER | WICK_COLUMN_ASCENDING | WICK_COLUMN_OPTIONAL },
  [WICK_PROCESS_KEY_STATUS] = { N_ ("Status"), 4.2, WICK_COLUMN_TEXT },
  [WICK_PROCESS_KEY_AMOUNT] = { N_ ("CPU"), 4.2, WICK_COLUMN_NUMBER | WICK_COLUMN_BAR },
  [WICK_PROCESS_KEY_ELAPSED] = { N_ ("Elapsed"), 4, WICK_COLUMN_NUMBER },
  [WICK_PROCESS_KEY_START] = { N_ ("Start"), 8, WICK_COLUMN_GRAPH },
};

static const WickProcessRow *
row_at (WickProcessesView *self, guint index)
{
  return &g_array_index (self->list->rows, WickProcessRow,
                         g_array_index (self->shown, guint, index));
}

static const WickProcess *
process_at (WickProcessesView *self, guint index)
{
  return &self->list->profile->processes[row_at (self, index)->process];
}

static gboolean
shows_heap (WickProcessesView *self)
{
  return wick_measure_is_of_heap (self->list->profile->measure);
}

static char *
format_amount (WickProcessesView *self, guint64 weight)
{
  return shows_heap (self) ? wick_format_weight (self->list->profile, weight)
                           : wick_format_duration ((double) weight);
}

static void
show_rows (WickProcessesView *self)
{
  guint selected = WICK_NONE;

  g_array_set_size (self->shown, 0);
  for (guint i = 0; i < self->list->rows->len; i++)
    {
      const WickProcessRow *row = &g_array_index (self->list->rows, WickProcessRow, i);

      if (row->process == self->selected)
        selected = self->shown->len;
      g_array_append_val (self->shown, i);
      if (self->collapsed[row->process])
        i += row->n_descendants;
    }
  wick_table_view_set_rows (self->table, self->shown->len, selected);
}

static void
show_summary (WickProcessesView *self)
{
  guint n_rows = self->list->rows->len, n_all = self->list->profile->n_processes;
  g_autofree char *rows = wick_format_count (n_rows), *all = wick_format_count (n_all);
  g_autofree char *text = g_strdup_printf (
      ngettext ("%s of %s process. Double-click a row to show only its samples in the other views.",
                "%s of %s processes. Double-click a row to show only its samples in the other "
                "views.",
                n_all),
      rows, all);

  gtk_label_set_text (self->summary, text);
}

/* A file that has grown keeps its processes at their indexes, and adds new ones after them. */
static void
carry_choices_over (WickProcessesView *self, const WickProfile *to)
{
  const WickProfile *from = self->list != NULL ? self->list->profile : NULL;
  guint8 *collapsed = g_new0 (guint8, to->n_processes);
  guint32 selected = WICK_NONE;

  for (guint32 i = 0; from != NULL && i < MIN (from->n_processes, to->n_processes); i++)
    if (from->processes[i].lineage == to->processes[i].lineage
        && from->processes[i].pid == to->processes[i].pid)
      {
        collapsed[i] = self->collapsed[i];
        selected = i == self->selected ? i : selected;
      }
  g_free (self->collapsed);
  self->collapsed = collapsed;
  self->selected = selected;
}

static void
job_run (gpointer data)
{
  Job *job = data;

  job->list = wick_process_list_new (job->analysis, &job->query);
  job->chosen =
      wick_choose_processes (job->list->profile, wick_analysis_get_filter (job->analysis));
}

static void
job_done (gpointer owner, gpointer data)
{
  WickProcessesView *self = owner;
  Job *job = data;

  if (job->list->profile != wick_document_get_profile (self->document))
    return;
  carry_choices_over (self, job->list->profile);
  g_clear_pointer (&self->list, wick_process_list_free);
  g_free (self->chosen);
  self->list = g_steal_pointer (&job->list);
  self->chosen = g_steal_pointer (&job->chosen);
  self->columns[WICK_PROCESS_KEY_AMOUNT].title = shows_heap (self) ? N_ ("Total") : N_ ("CPU");
  show_rows (self);
  show_summary (self);
}

static void
job_free (gpointer data)
{
  Job *job = data;

  g_object_unref (job->analysis);
  g_free ((gpointer) job->query.search);
  g_clear_pointer (&job->list, wick_process_list_free);
  g_free (job->chosen);
  g_free (job);
}

static void
request_list (WickProcessesView *self)
{
  Job *job = g_new0 (Job, 1);

  job->analysis = g_object_ref (wick_document_get_analysis (self->document));
  job->query = self->query;
  job->query.search = g_strdup (wick_document_get_state (self->document)->search);
  wick_worker_submit (self->worker, job);
}

static void
update (gpointer widget, WickChange changes)
{
  WickProcessesView *self = widget;

  if (changes & WICK_CHANGE_ANALYSIS)
    request_list (self);
  if (changes & WICK_CHANGE_VIEWPORT)
    wick_canvas_invalidate (WICK_CANVAS (self->table));
}

static void
get_row (gpointer data, guint index, WickRow *row)
{
  WickProcessesView *self = data;
  const WickProcessRow *listed = row_at (self, index);
  const WickProcess *process = process_at (self, index);
  g_autofree char *command = wick_process_get_short_command (process);

  row->cells[WICK_PROCESS_KEY_COMMAND] = wick_escape_controls (command);
  row->cells[WICK_PROCESS_KEY_STATUS] = wick_process_describe_status (process);
  if (self->list->amounts != NULL)
    {
      guint64 weight = self->list->amounts[listed->process].weight;

      row->cells[WICK_PROCESS_KEY_AMOUNT] = format_amount (self, weight);
      row->bar = (double) weight / (double) MAX (self->list->max_weight, 1);
    }
  /* The row with pid 0 is a sum of unseen processes, whose times are unknown. */
  if (process->pid != 0)
    {
      row->cells[WICK_PROCESS_KEY_PID] = g_strdup_printf ("%u", process->pid);
      row->cells[WICK_PROCESS_KEY_ELAPSED] =
          wick_format_duration (process->end_ns - process->start_ns);
      row->cells[WICK_PROCESS_KEY_START] = wick_describe_time (process->start_ns, 1e6);
    }
  row->depth = listed->depth;
  row->expandable = listed->n_descendants > 0;
  row->expanded = row->expandable && !self->collapsed[listed->process];
  row->dimmed = !self->chosen[listed->process];
}

static void
paint_life (gpointer data, guint index, WickPainter *painter, WickRect rect)
{
  WickProcessesView *self = data;
  const WickPalette *palette = &painter->palette;
  WickTimeAxis axis = { wick_document_get_viewport (self->document), rect.x,
                        MAX (rect.width - MIN_BAR_PX, 1) };

  if (index == WICK_NONE)
    {
      g_autofree char *range = wick_describe_range (axis.view.from_ns, axis.view.to_ns);

      wick_painter_text (painter, rect, range, WICK_TEXT_SMALL | WICK_TEXT_RIGHT,
                         wick_palette_dim_text (palette));
      return;
    }

  const WickProcess *process = process_at (self, index);
  WickRect bar = wick_time_axis_get_rect (&axis, process->start_ns, process->end_ns, rect.y + 4,
                                          rect.height - 8);
  WickColor color = wick_palette_mark (
      palette, wick_process_has_failed (process) ? WICK_HUE_OUTLIER : WICK_HUE_LIBRARY);

  wick_painter_fill (painter, (WickRect){ rect.x - 1, rect.y, 1, rect.height },
                     wick_palette_tint (palette, 0.15));
  if (process->end_ns < axis.view.from_ns || process->start_ns > axis.view.to_ns)
    return;
  bar.width = MAX (bar.width, MIN_BAR_PX);
  wick_painter_box (painter, bar,
                    self->chosen[row_at (self, index)->process]
                        ? color
                        : wick_color_mix (palette->background, color, 0.35));
}

/* Breaks the lines at spaces where it can. */
static void
add_command_lines (GString *tip, const char *command)
{
  for (guint i = 0; i < MAX_TOOLTIP_LINES && *command != '\0'; i++)
    {
      const char *end = command, *space = NULL;
      g_autofree char *line = NULL;

      for (guint n = 0; n < TOOLTIP_LINE_CHARS && *end != '\0'; n++, end = g_utf8_next_char (end))
        space = *end == ' ' ? end : space;
      if (*end != '\0' && space != NULL)
        end = space + 1;
      line = g_strndup (command, end - command);
      wick_tip_add_line (tip, line);
      command = end;
    }
  if (*command != '\0')
    wick_tip_add_line (tip, "…");
}

static char *
get_tooltip (gpointer data, guint index)
{
  WickProcessesView *self = data;
  const WickProcessList *list = self->list;
  const WickProcessRow *row = row_at (self, index);
  const WickProcess *process = process_at (self, index);
  guint32 parent = list->parents[row->process];
  g_autofree char *command = wick_process_get_command (process);
  GString *tip = g_string_new (NULL);
  guint64 weight = 0;

  wick_tip_add_line (tip, process->name);
  add_command_lines (tip, command);
  wick_tip_add_line (tip, "");
  if (process->pid != 0)
    wick_tip_take_row (tip, _ ("Ran"), wick_describe_range (process->start_ns, process->end_ns));
  if (parent != WICK_NONE && !wick_process_replaces (list->profile, row->process, parent))
    wick_tip_take_row (tip, _ ("Started by"), g_strdup (list->profile->processes[parent].name));
  else if (parent != WICK_NONE)
    wick_tip_take_row (tip, _ ("Earlier program"),
                       g_strdup (list->profile->processes[parent].name));
  for (guint32 i = 0; list->amounts != NULL && i <= row->n_descendants; i++)
    weight += list->amounts[row[i].process].weight;
  if (list->amounts != NULL && row->n_descendants > 0)
    wick_tip_take_row (tip, shows_heap (self) ? _ ("Total with children") : _ ("CPU with children"),
                       format_amount (self, weight));
  return g_string_free (tip, FALSE);
}

static void
select_row (gpointer data, guint index)
{
  WickProcessesView *self = data;

  self->selected = row_at (self, index)->process;
}

/* A collapsed row stands for the rows that it hides too. */
static void
filter_to_row (gpointer data, guint index)
{
  WickProcessesView *self = data;
  const WickProcessRow *row = row_at (self, index);
  g_autoptr (GArray) processes = g_array_new (FALSE, FALSE, sizeof (guint32));

  if (self->list->profile != wick_document_get_profile (self->document))
    return;
  for (guint32 i = 0; i <= (self->collapsed[row->process] ? row->n_descendants : 0); i++)
    g_array_append_val (processes, row[i].process);
  wick_navigate_choose_processes (self->document, processes);
}

static void
expand_row (gpointer data, guint index, gboolean expanded, gboolean recursive)
{
  WickProcessesView *self = data;
  const WickProcessRow *row = row_at (self, index);

  for (guint32 i = 0; i <= (recursive ? row->n_descendants : 0); i++)
    self->collapsed[row[i].process] = !expanded;
  show_rows (self);
}

static void
sort_rows (gpointer data, guint column, gboolean descending)
{
  WickProcessesView *self = data;

  self->query = (WickProcessQuery){ column, descending, NULL };
  wick_canvas_reveal (WICK_CANVAS (self->table), 0, 1);
  request_list (self);
}

static void
wick_processes_view_destroy (GtkWidget *widget)
{
  WickProcessesView *self = WICK_PROCESSES_VIEW (widget);

  g_clear_pointer (&self->worker, wick_worker_free);
  GTK_WIDGET_CLASS (wick_processes_view_parent_class)->destroy (widget);
  g_clear_pointer (&self->list, wick_process_list_free);
  g_clear_pointer (&self->shown, g_array_unref);
  g_clear_pointer (&self->collapsed, g_free);
  g_clear_pointer (&self->chosen, g_free);
}

static void
wick_processes_view_class_init (WickProcessesViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->destroy = wick_processes_view_destroy;
  g_type_ensure (WICK_TYPE_TABLE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/processes-page.ui");
  gtk_widget_class_bind_template_child (widget_class, WickProcessesView, table);
  gtk_widget_class_bind_template_child (widget_class, WickProcessesView, summary);
}

static void
wick_processes_view_init (WickProcessesView *self)
{
  static const WickWorkerFuncs funcs = { job_run, job_done, job_free };
  static const WickTableSource source = { .n_columns = G_N_ELEMENTS (columns),
                                          .is_tree = TRUE,
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .select = select_row,
                                          .activate = filter_to_row,
                                          .expand = expand_row,
                                          .sort = sort_rows,
                                          .paint_graph = paint_life };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->query.key = WICK_PROCESS_KEY_START;
  self->selected = WICK_NONE;
  self->shown = g_array_new (FALSE, FALSE, sizeof (guint));
  self->worker = wick_worker_new (&funcs, self);
  self->source = source;
  self->source.columns = memcpy (self->columns, columns, sizeof columns);
  wick_table_view_set_source (self->table, &self->source, self);
  wick_table_view_set_sort (self->table, self->query.key, FALSE);
}

static GtkWidget *
create (WickDocument *document, WickCanvas **main_canvas)
{
  WickProcessesView *self = g_object_new (WICK_TYPE_PROCESSES_VIEW, NULL);

  self->document = document;
  wick_document_watch (document, self, update);
  *main_canvas = WICK_CANVAS (self->table);
  return GTK_WIDGET (self);
}

static void
step_search (GtkWidget *view, int direction)
{
  wick_table_view_step (WICK_PROCESSES_VIEW (view)->table, direction);
}

const WickPage wick_processes_page = { .name = "processes",
                                       .title = N_ ("Processes"),
                                       .needs_times = TRUE,
                                       .report_option = "--by=process",
                                       .create = create,
                                       .step_search = step_search };
