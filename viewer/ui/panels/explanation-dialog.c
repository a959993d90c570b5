#include "config.h"

#include "ui/panels/explanation-dialog.h"

#include <glib/gi18n.h>

#include "core/analysis/explanation.h"
#include "core/analysis/translate.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "ui/model/filter-parts.h"
#include "ui/model/navigation.h"
#include "ui/model/worker.h"
#include "ui/widgets/table-view.h"

#define MAX_CHOICES 50

struct _WickExplanationDialog
{
  GtkDialog parent_instance;

  GtkWidget *show_button;
  GtkComboBoxText *name_choice;
  GtkLabel *summary;
  WickTableView *table;

  WickDocument *document;
  WickProfile *profile; /* The document may load a newer profile while the dialog is open. */
  WickAnalysis *analysis;
  GArray *names; /* The marker name, as a guint32, of each entry of `name_choice`. */
  guint32 span;  /* If it is not WICK_NONE, the first entry stands for this marker alone. */
  WickExplanation *explanation;
  guint selected;
  WickWorker *worker;
};

G_DEFINE_FINAL_TYPE (WickExplanationDialog, wick_explanation_dialog, GTK_TYPE_DIALOG)

typedef struct
{
  WickAnalysis *analysis;
  guint32 marker_name;
  guint32 span; /* WICK_NONE asks for the slowest spans of the name. */
  WickExplanation *explanation;
  GError *error;
} Job;

static const WickCause *
get_cause (WickExplanationDialog *self, guint index)
{
  return &g_array_index (self->explanation->causes, WickCause, index);
}

static void
get_row (gpointer data, guint index, WickRow *row)
{
  const WickCause *cause = get_cause (data, index);

  row->cells[0] = wick_format_share (cause->share);
  row->cells[1] = wick_format_duration (cause->slow_ns - cause->typical_ns);
  row->cells[2] = g_strdup (wick_cause_get_name (cause));
  row->cells[3] = wick_cause_describe (cause);
  row->bar = MIN (cause->share, 1);
  row->dimmed = !cause->beyond_noise;
  row->has_hue = TRUE;
  row->hue = cause->function != NULL ? (WickHue) cause->function->category : WICK_HUE_SYSTEM;
}

static char *
get_tooltip (gpointer data, guint index)
{
  const WickCause *cause = get_cause (data, index);
  g_autofree char *details = wick_cause_describe (cause);
  GString *tip = g_string_new (NULL);

  wick_tip_add_line (tip,
                     cause->function != NULL ? cause->function->name : wick_cause_get_name (cause));
  wick_tip_add_line (tip, details);
  wick_tip_take_row (tip, _ ("In a typical span"), wick_format_duration (cause->typical_ns));
  wick_tip_take_row (tip, _ ("In a slow span"), wick_format_duration (cause->slow_ns));
  return g_string_free (tip, FALSE);
}

static void
select_row (gpointer data, guint index)
{
  WICK_EXPLANATION_DIALOG (data)->selected = index;
}

/* Sets the document's range to the slowest span, selects the function of the chosen cause, and
 * closes the dialog. */
static void
show_slowest (WickExplanationDialog *self)
{
  const WickProfile *joined = self->explanation->joined;
  const WickMarker *span = &self->profile->markers[self->explanation->slowest];
  WickProfile *current = wick_document_get_profile (self->document);
  g_autoptr (WickFilter) filter =
      wick_filter_copy (wick_document_get_state (self->document)->filter);

  filter->from_ns = span->start_ns;
  filter->to_ns = span->end_ns;
  if (wick_profile_has_same_rows (current, self->profile))
    {
      g_array_append_vals (g_array_set_size (filter->threads, 0), &span->thread, 1);
      g_array_set_size (filter->processes, 0);
      wick_document_select_marker (self->document, self->explanation->slowest);
    }
  wick_document_set_filter (self->document, filter, FALSE);
  wick_navigate_zoom_to_range (self->document);
  if (self->selected != WICK_NONE && get_cause (self, self->selected)->function != NULL)
    {
      guint32 function = get_cause (self, self->selected)->function - joined->functions;

      wick_document_select_function (self->document,
                                     wick_function_translate (function, joined, current), NULL);
    }
  gtk_widget_destroy (GTK_WIDGET (self));
}

static void
activate_row (gpointer data, guint index)
{
  WickExplanationDialog *self = data;

  self->selected = index;
  gtk_widget_activate (self->show_button);
}

static void
free_job (gpointer data)
{
  Job *job = data;

  g_object_unref (job->analysis);
  g_clear_pointer (&job->explanation, wick_explanation_free);
  g_clear_error (&job->error);
  g_free (job);
}

static void
run_job (gpointer data)
{
  Job *job = data;

  if (job->span != WICK_NONE)
    {
      job->explanation = wick_explanation_new_for_span (job->analysis, job->span, &job->error);
      return;
    }
  job->explanation = wick_explanation_new (job->analysis, job->marker_name, NULL);
  if (job->explanation != NULL)
    return;

  /* The filter leaves too few spans to compare, often because the user has zoomed in on one slow
   * span. Try again without the range and the threads. */
  g_autoptr (WickFilter) filter = wick_filter_copy (wick_analysis_get_filter (job->analysis));
  wick_filter_remove_part (filter, WICK_PART_RANGE);
  wick_filter_remove_part (filter, WICK_PART_PROCESSES);
  wick_filter_remove_part (filter, WICK_PART_THREADS);

  g_autoptr (WickAnalysis) wider =
      wick_analysis_new (wick_analysis_get_profile (job->analysis), filter, job->analysis);
  job->explanation = wick_explanation_new (wider, job->marker_name, &job->error);
}

/* The length of a span can be split only in the file's default measure, which covers all of it. */
static char *
describe_explanation (WickExplanationDialog *self, const WickExplanation *explanation)
{
  const WickProfile *profile = self->profile;
  g_autofree char *text = wick_explanation_describe (explanation);

  if (wick_profile_get_measure_index (profile) == profile->default_measure)
    return g_steal_pointer (&text);

  g_autofree char *name = wick_escape_controls (profile->measures[profile->default_measure].name);
  g_autofree char *note =
      g_strdup_printf (_ ("Spans are always explained in the measure “%s”."), name);
  return g_strjoin ("\n", text, note, NULL);
}

static void
show_explanation (gpointer owner, gpointer data)
{
  WickExplanationDialog *self = owner;
  Job *job = data;
  guint n_causes = job->explanation != NULL ? job->explanation->causes->len : 0;
  g_autofree char *summary = job->explanation != NULL
                                 ? describe_explanation (self, job->explanation)
                                 : g_strdup (job->error->message);

  g_clear_pointer (&self->explanation, wick_explanation_free);
  self->explanation = g_steal_pointer (&job->explanation);
  self->selected = n_causes > 0 ? 0 : WICK_NONE;
  gtk_label_set_text (self->summary, summary);
  gtk_widget_set_sensitive (self->show_button, self->explanation != NULL);
  wick_table_view_set_rows (self->table, n_causes, self->selected);
}

static void
on_name_chosen (WickExplanationDialog *self, GtkComboBox *choice)
{
  if (self->worker == NULL)
    return;

  Job job = { .analysis = g_object_ref (self->analysis),
              .marker_name =
                  g_array_index (self->names, guint32, gtk_combo_box_get_active (choice)),
              .span = gtk_combo_box_get_active (choice) == 0 ? self->span : WICK_NONE };
  wick_worker_submit (self->worker, g_memdup2 (&job, sizeof job));
}

static void
add_choice (WickExplanationDialog *self, guint32 name)
{
  g_autofree char *text = wick_escape_controls (self->profile->marker_names[name]);

  g_array_append_val (self->names, name);
  gtk_combo_box_text_append_text (self->name_choice, text);
}

static void
add_span_choice (WickExplanationDialog *self)
{
  const WickMarker *span = &self->profile->markers[self->span];
  g_autofree char *name = wick_escape_controls (self->profile->marker_names[span->name]);
  g_autofree char *time = wick_describe_time (span->start_ns, 1e7);
  g_autofree char *text = g_strdup_printf (_ ("%s at %s"), name, time);

  g_array_append_val (self->names, span->name);
  gtk_combo_box_text_append_text (self->name_choice, text);
}

/* Lists the name `first`, and then the other names of spans in order of falling total time. */
static void
fill_name_choices (WickExplanationDialog *self, guint32 first)
{
  const WickMarkerLanes *lanes = wick_document_get_lanes (self->document);
  g_autoptr (GList) cells = gtk_cell_layout_get_cells (GTK_CELL_LAYOUT (self->name_choice));

  g_object_set (cells->data, "ellipsize", PANGO_ELLIPSIZE_END, "width-chars", 16, "max-width-chars",
                24, NULL);
  if (self->span != WICK_NONE)
    add_span_choice (self);
  add_choice (self, first);
  for (guint i = 0; lanes != NULL && i < lanes->stats->len && self->names->len < MAX_CHOICES; i++)
    {
      const WickMarkerStats *stats = &g_array_index (lanes->stats, WickMarkerStats, i);

      if (stats->name != first && stats->n_spans > 0)
        add_choice (self, stats->name);
    }
  gtk_combo_box_set_active (GTK_COMBO_BOX (self->name_choice), 0);
}

static void
wick_explanation_dialog_dispose (GObject *object)
{
  WickExplanationDialog *self = WICK_EXPLANATION_DIALOG (object);

  g_clear_pointer (&self->worker, wick_worker_free);
  G_OBJECT_CLASS (wick_explanation_dialog_parent_class)->dispose (object);
  g_clear_object (&self->document);
  g_clear_object (&self->profile);
  g_clear_object (&self->analysis);
  g_clear_pointer (&self->names, g_array_unref);
  g_clear_pointer (&self->explanation, wick_explanation_free);
}

static void
wick_explanation_dialog_class_init (WickExplanationDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = wick_explanation_dialog_dispose;
  g_type_ensure (WICK_TYPE_TABLE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/wick/Wick/explanation-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, WickExplanationDialog, show_button);
  gtk_widget_class_bind_template_child (widget_class, WickExplanationDialog, summary);
  gtk_widget_class_bind_template_child (widget_class, WickExplanationDialog, table);
  gtk_widget_class_bind_template_child (widget_class, WickExplanationDialog, name_choice);
  gtk_widget_class_bind_template_callback (widget_class, show_slowest);
  gtk_widget_class_bind_template_callback (widget_class, on_name_chosen);
}

static void
wick_explanation_dialog_init (WickExplanationDialog *self)
{
  static const WickColumn columns[] = {
    { N_ ("Share"), 4, WICK_COLUMN_NUMBER | WICK_COLUMN_BAR },
    { N_ ("Extra"), 4, WICK_COLUMN_NUMBER },
    { N_ ("Cause"), 8, WICK_COLUMN_NAME },
    { N_ ("Where"), 19, WICK_COLUMN_TEXT },
  };
  static const WickTableSource source = { .columns = columns,
                                          .n_columns = G_N_ELEMENTS (columns),
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .select = select_row,
                                          .activate = activate_row };
  static const WickWorkerFuncs funcs = { run_job, show_explanation, free_job };

  self->worker = wick_worker_new (&funcs, self);
  self->names = g_array_new (FALSE, FALSE, sizeof (guint32));
  gtk_widget_init_template (GTK_WIDGET (self));
  wick_table_view_set_source (self->table, &source, self);
}

GtkWindow *
wick_explanation_dialog_new (GtkWindow *parent, WickDocument *document, guint32 marker_name,
                             guint32 span)
{
  WickExplanationDialog *self = g_object_new (WICK_TYPE_EXPLANATION_DIALOG, "transient-for", parent,
                                              "use-header-bar", TRUE, NULL);

  self->document = g_object_ref (document);
  self->profile = g_object_ref (wick_document_get_profile (document));
  self->analysis = g_object_ref (wick_document_get_analysis (document));
  self->span = span;
  fill_name_choices (self, marker_name);
  gtk_widget_grab_focus (GTK_WIDGET (self->table));
  return GTK_WINDOW (self);
}
