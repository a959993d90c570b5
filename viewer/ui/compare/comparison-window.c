#include "config.h"

#include "ui/compare/comparison-window.h"

#include <glib/gi18n.h>

#include "core/analysis/comparison-text.h"
#include "render/delta-graph.h"
#include "ui/model/worker.h"
#include "ui/widgets/file-chooser.h"
#include "ui/widgets/flame-view.h"
#include "ui/widgets/table-view.h"

struct _WickComparisonWindow
{
  GtkWindow parent_instance;

  GtkHeaderBar *header_bar;
  GtkToggleButton *amounts_button;
  GtkToggleButton *shares_button;
  GtkWidget *swap_button;
  GtkWidget *add_button;
  GtkWidget *export_button;
  GtkWidget *spinner;
  GtkLabel *summary;
  GtkLabel *doubt;
  GtkLabel *legend;
  WickFlameView *flame;
  WickTableView *table;

  WickComparisonSide sides[2];
  WickComparison *comparison;
  WickWorker *worker, *load_worker;
  WickLoader *loader; /* The parent window owns it. */
};

G_DEFINE_FINAL_TYPE (WickComparisonWindow, wick_comparison_window, GTK_TYPE_WINDOW)

typedef struct
{
  WickComparisonSide sides[2];
  gboolean as_shares;
  WickComparison *comparison;
  GError *error;
} CompareJob;

/* A job that loads more runs for one side. */
typedef struct
{
  WickComparedSide side;
  GStrv paths;
  WickAnalysis *reference;
  WickLoadOptions *options;
  WickComparisonSide loaded;
  GError *error;
} LoadJob;

static const WickDeltaRow *
get_delta (WickComparisonWindow *self, guint index)
{
  return &g_array_index (self->comparison->rows, WickDeltaRow, index);
}

static void
get_row (gpointer data, guint index, WickRow *row)
{
  WickComparisonWindow *self = data;
  const WickDeltaRow *delta = get_delta (self, index);
  const WickDelta *main_change = wick_delta_row_get_main (delta);

  row->cells[0] = g_strdup (wick_delta_describe (main_change));
  if (delta->kind != WICK_DELTA_MARKER)
    row->cells[1] = wick_comparison_format_change (self->comparison, &delta->self);
  row->cells[2] = wick_comparison_format_change (self->comparison, &delta->total);
  row->cells[3] = wick_comparison_format_before (self->comparison, &delta->total);
  row->cells[4] = wick_comparison_format_after (self->comparison, &delta->total);
  row->cells[5] = wick_delta_row_format_name (delta);
  row->cells[6] = g_strdup (wick_delta_row_get_place (delta));
  row->dimmed = !main_change->beyond_noise;
  row->has_hue = main_change->beyond_noise && !main_change->is_unknown;
  row->hue = main_change->growth > 0 ? WICK_HUE_OUTLIER : WICK_HUE_LIBRARY;
}

static char *
get_tooltip (gpointer data, guint index)
{
  WickComparisonWindow *self = data;

  return wick_delta_row_describe (self->comparison, get_delta (self, index));
}

static guint32
find_node (WickComparisonWindow *self, guint index)
{
  return wick_comparison_find_node (self->comparison, get_delta (self, index)->function);
}

static void
select_row (gpointer data, guint index)
{
  WickComparisonWindow *self = data;

  wick_flame_view_set_selected (self->flame,
                                index != WICK_NONE ? find_node (self, index) : WICK_NONE, TRUE);
}

static void
activate_row (gpointer data, guint index)
{
  WickComparisonWindow *self = data;
  guint32 node = find_node (self, index);

  if (node != WICK_NONE)
    wick_flame_view_zoom_to_node (self->flame, node);
}

static void
on_node_selected (WickComparisonWindow *self, guint node)
{
  guint32 function =
      node != WICK_NONE ? wick_call_tree_get_function (self->comparison->tree, node) : WICK_NONE;
  guint selected = WICK_NONE;

  for (guint i = 0; function != WICK_NONE && i < self->comparison->rows->len; i++)
    if (get_delta (self, i)->function == function)
      selected = i;
  wick_table_view_set_rows (self->table, self->comparison->rows->len, selected);
  wick_table_view_reveal_selected (self->table);
}

static void
free_compare_job (gpointer data)
{
  CompareJob *job = data;

  wick_comparison_side_clear (&job->sides[WICK_BEFORE]);
  wick_comparison_side_clear (&job->sides[WICK_AFTER]);
  g_clear_object (&job->comparison);
  g_clear_error (&job->error);
  g_free (job);
}

static void
run_compare_job (gpointer data)
{
  CompareJob *job = data;
  WickComparisonOptions options = { .as_shares = job->as_shares,
                                    .run_noise = WICK_DEFAULT_RUN_NOISE };

  job->comparison = wick_comparison_new (job->sides[WICK_BEFORE].runs, job->sides[WICK_AFTER].runs,
                                         &options, &job->error);
}

static char *
summarize (const CompareJob *job)
{
  WickComparison *comparison = job->comparison;
  g_autofree char *total = wick_comparison_describe (comparison);
  GString *text = g_string_new (total);

  if (comparison->n_beyond_noise == 0)
    g_string_append_printf (text, " %s", _ ("No change is beyond noise."));
  for (guint i = 0; i < comparison->unfinished->len; i++)
    {
      const WickUnfinishedRun *run = &g_array_index (comparison->unfinished, WickUnfinishedRun, i);

      g_string_append_printf (g_string_append_c (text, '\n'), _ ("%s is not a whole run: %s"),
                              (const char *) job->sides[run->side].names->pdata[run->run],
                              run->reason);
    }
  return g_string_free (text, FALSE);
}

static void
show_comparison (gpointer owner, gpointer data)
{
  WickComparisonWindow *self = owner;
  CompareJob *job = data;
  WickComparison *comparison = job->comparison;

  gtk_widget_hide (self->spinner);
  if (comparison == NULL)
    {
      gtk_label_set_text (self->summary, job->error->message);
      return;
    }

  WickFlameOptions options = wick_delta_graph_get_options (comparison);
  g_autofree char *summary = summarize (job);
  g_autofree char *doubt = wick_comparison_explain_doubt (comparison);

  wick_flame_view_set_tree (self->flame, comparison->tree, &options);
  g_set_object (&self->comparison, comparison);
  wick_table_view_set_rows (self->table, comparison->rows->len, WICK_NONE);
  gtk_label_set_text (self->summary, summary);
  g_object_set (self->doubt, "label", doubt, "visible", doubt != NULL, NULL);
  gtk_widget_set_sensitive (self->export_button, TRUE);
}

static void
compare (WickComparisonWindow *self)
{
  if (self->sides[WICK_BEFORE].runs == NULL)
    return;

  CompareJob job = { .as_shares = gtk_toggle_button_get_active (self->shares_button) };
  g_autofree char *before = wick_comparison_side_describe (&self->sides[WICK_BEFORE]);
  g_autofree char *after = wick_comparison_side_describe (&self->sides[WICK_AFTER]);
  g_autofree char *names = g_strdup_printf ("%s → %s", before, after);

  for (int side = 0; side < 2; side++)
    wick_comparison_side_add_all (&job.sides[side], &self->sides[side]);
  gtk_header_bar_set_subtitle (self->header_bar, names);
  gtk_widget_show (self->spinner);
  wick_worker_submit (self->worker, g_memdup2 (&job, sizeof job));
}

static void
swap_sides (WickComparisonWindow *self)
{
  WickComparisonSide before = self->sides[0];

  self->sides[0] = self->sides[1];
  self->sides[1] = before;
  compare (self);
}

static void
show_error (WickComparisonWindow *self, const char *message)
{
  GtkWidget *dialog =
      gtk_message_dialog_new (GTK_WINDOW (self), GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT,
                              GTK_MESSAGE_ERROR, GTK_BUTTONS_CLOSE, "%s", message);

  g_signal_connect (dialog, "response", G_CALLBACK (gtk_widget_destroy), NULL);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
free_load_job (gpointer data)
{
  LoadJob *job = data;

  g_strfreev (job->paths);
  g_object_unref (job->reference);
  wick_load_options_free (job->options);
  wick_comparison_side_clear (&job->loaded);
  g_clear_error (&job->error);
  g_free (job);
}

static void
run_load_job (gpointer data)
{
  LoadJob *job = data;

  wick_comparison_side_load (&job->loaded, (const char *const *) job->paths, job->reference,
                             job->options, &job->error);
}

/* The buttons that change the sides are disabled while runs are being loaded for one of them. */
static void
set_loading (WickComparisonWindow *self, gboolean is_loading)
{
  gtk_widget_set_sensitive (self->add_button, !is_loading);
  gtk_widget_set_sensitive (self->swap_button, !is_loading);
  gtk_widget_set_visible (self->spinner, is_loading);
}

static void
add_loaded_runs (gpointer owner, gpointer data)
{
  WickComparisonWindow *self = owner;
  LoadJob *job = data;

  set_loading (self, FALSE);
  for (guint i = 0; job->error == NULL && i < job->loaded.runs->len; i++)
    wick_comparison_check_alike (job->reference, job->loaded.runs->pdata[i], &job->error);
  if (job->error != NULL)
    {
      show_error (self, job->error->message);
      return;
    }
  wick_comparison_side_add_all (&self->sides[job->side], &job->loaded);
  compare (self);
}

static void
on_runs_chosen (WickComparisonWindow *self, GtkFileChooser *chooser)
{
  WickComparedSide side = GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (chooser), "side"));
  LoadJob job = { .side = side,
                  .paths = wick_file_chooser_get_paths (chooser),
                  .reference = g_object_ref (self->sides[side].runs->pdata[0]),
                  .options = wick_loader_copy_options (self->loader) };

  set_loading (self, TRUE);
  wick_worker_submit (self->load_worker, g_memdup2 (&job, sizeof job));
}

static void
choose_runs (WickComparisonWindow *self, WickComparedSide side, const char *title)
{
  GtkFileChooser *chooser = wick_file_chooser_new (self, title, GTK_FILE_CHOOSER_ACTION_OPEN,
                                                   _ ("_Add"), G_CALLBACK (on_runs_chosen));

  g_object_set_data (G_OBJECT (chooser), "side", GUINT_TO_POINTER (side));
  gtk_file_chooser_set_select_multiple (chooser, TRUE);
  wick_file_chooser_start_beside (chooser, wick_loader_get_paths (self->loader));
  gtk_window_present (GTK_WINDOW (chooser));
}

static void
add_runs_before (WickComparisonWindow *self)
{
  choose_runs (self, WICK_BEFORE, _ ("Add Runs from Before"));
}

static void
add_runs_after (WickComparisonWindow *self)
{
  choose_runs (self, WICK_AFTER, _ ("Add Runs from After"));
}

static void
on_destination_chosen (WickComparisonWindow *self, GtkFileChooser *chooser)
{
  g_autofree char *path = wick_file_chooser_get_destination (chooser);
  g_autoptr (GError) error = NULL;

  if (!wick_delta_graph_save_svg (self->comparison, NULL, path, &error))
    show_error (self, error->message);
}

static void
export_svg (WickComparisonWindow *self)
{
  GtkFileChooser *chooser = wick_file_chooser_new (self, _ ("Export the Flame Graph as SVG"),
                                                   GTK_FILE_CHOOSER_ACTION_SAVE, _ ("_Export"),
                                                   G_CALLBACK (on_destination_chosen));

  gtk_file_chooser_set_current_name (chooser, "comparison.svg");
  wick_file_chooser_set_extension (chooser, "svg");
  gtk_window_present (GTK_WINDOW (chooser));
}

static gboolean
wick_comparison_window_key_press_event (GtkWidget *widget, GdkEventKey *event)
{
  WickCanvas *flame = WICK_CANVAS (WICK_COMPARISON_WINDOW (widget)->flame);
  gboolean has_control = (event->state & GDK_CONTROL_MASK) != 0;

  if (event->keyval == GDK_KEY_Escape || (has_control && event->keyval == GDK_KEY_w))
    gtk_window_close (GTK_WINDOW (widget));
  else if (event->keyval == GDK_KEY_plus || event->keyval == GDK_KEY_minus)
    wick_canvas_zoom (flame, event->keyval == GDK_KEY_plus ? 2 : 0.5);
  else if (event->keyval == GDK_KEY_0)
    wick_canvas_zoom (flame, 0);
  else
    return GTK_WIDGET_CLASS (wick_comparison_window_parent_class)->key_press_event (widget, event);
  return GDK_EVENT_STOP;
}

static void
wick_comparison_window_destroy (GtkWidget *widget)
{
  /* Closing a popover has just moved the focus to a widget that is about to be destroyed. */
  gtk_window_set_focus (GTK_WINDOW (widget), NULL);
  GTK_WIDGET_CLASS (wick_comparison_window_parent_class)->destroy (widget);
}

static void
wick_comparison_window_dispose (GObject *object)
{
  WickComparisonWindow *self = WICK_COMPARISON_WINDOW (object);

  g_clear_pointer (&self->worker, wick_worker_free);
  g_clear_pointer (&self->load_worker, wick_worker_free);
  wick_comparison_side_clear (&self->sides[0]);
  wick_comparison_side_clear (&self->sides[1]);
  G_OBJECT_CLASS (wick_comparison_window_parent_class)->dispose (object);
  g_clear_object (&self->comparison);
}

static void
wick_comparison_window_class_init (WickComparisonWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = wick_comparison_window_dispose;
  widget_class->destroy = wick_comparison_window_destroy;
  widget_class->key_press_event = wick_comparison_window_key_press_event;
  g_type_ensure (WICK_TYPE_FLAME_VIEW);
  g_type_ensure (WICK_TYPE_TABLE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/comparison-window.ui");
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, header_bar);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, amounts_button);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, shares_button);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, swap_button);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, add_button);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, export_button);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, spinner);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, summary);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, doubt);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, legend);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, flame);
  gtk_widget_class_bind_template_child (widget_class, WickComparisonWindow, table);
  gtk_widget_class_bind_template_callback (widget_class, compare);
  gtk_widget_class_bind_template_callback (widget_class, swap_sides);
  gtk_widget_class_bind_template_callback (widget_class, add_runs_before);
  gtk_widget_class_bind_template_callback (widget_class, add_runs_after);
  gtk_widget_class_bind_template_callback (widget_class, export_svg);
  gtk_widget_class_bind_template_callback (widget_class, on_node_selected);
}

static void
wick_comparison_window_init (WickComparisonWindow *self)
{
  static const WickColumn columns[] = {
    { N_ ("Verdict"), 4.5, WICK_COLUMN_TEXT },      { N_ ("Self Change"), 5, WICK_COLUMN_NUMBER },
    { N_ ("Total Change"), 5, WICK_COLUMN_NUMBER }, { N_ ("Before"), 4, WICK_COLUMN_NUMBER },
    { N_ ("After"), 4, WICK_COLUMN_NUMBER },        { N_ ("Name"), 10, WICK_COLUMN_NAME },
    { N_ ("Module"), 8, WICK_COLUMN_OPTIONAL },
  };
  static const WickTableSource source = { .columns = columns,
                                          .n_columns = G_N_ELEMENTS (columns),
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .select = select_row,
                                          .activate = activate_row };
  static const WickWorkerFuncs funcs = { run_compare_job, show_comparison, free_compare_job };
  static const WickWorkerFuncs load_funcs = { run_load_job, add_loaded_runs, free_load_job };

  self->worker = wick_worker_new (&funcs, self);
  self->load_worker = wick_worker_new (&load_funcs, self);
  gtk_widget_init_template (GTK_WIDGET (self));
  wick_table_view_set_source (self->table, &source, self);
}

static void
adapt_to_measures (WickComparisonWindow *self, const WickMeasure *before, const WickMeasure *after)
{
  if (before->unit != after->unit)
    {
      gtk_toggle_button_set_active (self->shares_button, TRUE);
      gtk_widget_set_sensitive (GTK_WIDGET (self->amounts_button), FALSE);
    }
  if (!wick_measure_grows_with_time (after))
    {
      gtk_button_set_label (GTK_BUTTON (self->amounts_button), _ ("A_mounts"));
      gtk_label_set_text (self->legend, _ ("Red is more, blue less, grey within noise"));
    }
}

GtkWindow *
wick_comparison_window_new (GtkWindow *parent, WickLoader *loader, const WickComparisonSide *before,
                            const WickComparisonSide *after)
{
  WickComparisonWindow *self =
      g_object_new (WICK_TYPE_COMPARISON_WINDOW, "transient-for", parent, NULL);

  self->loader = loader;
  adapt_to_measures (self, wick_analysis_get_profile (before->runs->pdata[0])->measure,
                     wick_analysis_get_profile (after->runs->pdata[0])->measure);
  wick_comparison_side_add_all (&self->sides[WICK_BEFORE], before);
  wick_comparison_side_add_all (&self->sides[WICK_AFTER], after);
  gtk_widget_grab_focus (GTK_WIDGET (self->table));
  compare (self);
  return GTK_WINDOW (self);
}
