#include "config.h"

#include "ui/compare/baseline-bar.h"

#include <glib/gi18n.h>

#include "ui/compare/comparison-window.h"
#include "ui/model/worker.h"
#include "ui/widgets/actions.h"
#include "ui/widgets/file-chooser.h"

struct _WickBaselineBar
{
  GtkBox parent_instance;

  GtkLabel *label;

  GActionMap *actions;
  WickDocument *document;
  WickLoader *loader;
  WickComparisonSide baseline;
  WickWorker *worker;
  WickLoaderStatus last_status;
};

G_DEFINE_FINAL_TYPE (WickBaselineBar, wick_baseline_bar, GTK_TYPE_BOX)

static guint message_signal;

/* A job that prepares both sides of a comparison in the measure of `shown`. */
typedef struct
{
  WickComparisonSide shown;
  WickComparisonSide baseline; /* It is empty if the side before comes from `before_paths`. */
  GStrv before_paths;
  GStrv after_paths;     /* The files of `shown` if each is to be a run of its own, or NULL. */
  char *file_with_sides; /* The name of `shown` if its file holds both sides, or NULL. */
  WickLoadOptions *options;
  WickComparisonSide before, after;
  GError *error;
} Job;

static GtkWindow *
get_window (WickBaselineBar *self)
{
  return GTK_WINDOW (gtk_widget_get_toplevel (GTK_WIDGET (self)));
}

static WickAnalysis *
get_analysis (WickBaselineBar *self)
{
  return wick_document_get_analysis (self->document);
}

static void
set_current_side (WickBaselineBar *self, WickComparisonSide *side)
{
  wick_comparison_side_clear (side);
  wick_comparison_side_add (side, get_analysis (self), gtk_window_get_title (get_window (self)));
}

static gboolean
shows_baseline (WickBaselineBar *self)
{
  WickAnalysis *current = get_analysis (self), *baseline = self->baseline.runs->pdata[0];

  return wick_profile_has_same_rows (wick_analysis_get_profile (current),
                                     wick_analysis_get_profile (baseline))
         && wick_filter_equal (wick_analysis_get_filter (current),
                               wick_analysis_get_filter (baseline));
}

static void
update (WickBaselineBar *self)
{
  gboolean ready = wick_loader_get_status (self->loader) == WICK_LOADER_READY;
  gboolean has_baseline = ready && self->baseline.runs != NULL;

  wick_action_set_enabled (self->actions, "set-baseline", ready);
  wick_action_set_enabled (self->actions, "compare-file", ready);
  wick_action_set_enabled (self->actions, "compare", has_baseline && !shows_baseline (self));
  gtk_widget_set_visible (GTK_WIDGET (self), has_baseline);
  if (!has_baseline)
    return;

  g_autofree char *text = g_strdup_printf (
      shows_baseline (self) ? _ ("The baseline is %s. Now choose another range, thread or file.")
                            : _ ("See what has changed since the baseline, %s."),
      (const char *) self->baseline.names->pdata[0]);
  gtk_label_set_text (self->label, text);
}

static void
set_baseline (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  WickBaselineBar *self = data;

  set_current_side (self, &self->baseline);
  update (self);
}

static void
forget_baseline (WickBaselineBar *self)
{
  wick_comparison_side_clear (&self->baseline);
  update (self);
}

static void
compare (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  WickBaselineBar *self = data;
  Job job = { 0 };

  set_current_side (self, &job.shown);
  wick_comparison_side_add_all (&job.baseline, &self->baseline);
  wick_worker_submit (self->worker, g_memdup2 (&job, sizeof job));
}

/* A file that holds both sides of a comparison opens as one. */
static void
on_loader_changed (WickBaselineBar *self)
{
  WickLoaderStatus status = wick_loader_get_status (self->loader);

  if (status == WICK_LOADER_READY && self->last_status != WICK_LOADER_READY
      && wick_profile_has_sides (wick_document_get_profile (self->document)))
    {
      Job job = { .file_with_sides =
                      g_filename_display_basename (wick_loader_get_paths (self->loader)[0]) };

      set_current_side (self, &job.shown);
      wick_worker_submit (self->worker, g_memdup2 (&job, sizeof job));
    }
  self->last_status = status;
  update (self);
}

static void
add_side_of_file (WickComparisonSide *side, const Job *job, const char *measure)
{
  WickAnalysis *shown = job->shown.runs->pdata[0];
  g_autoptr (WickProfile) profile =
      wick_profile_with_named_measure (wick_analysis_get_profile (shown), measure, NULL);
  g_autoptr (WickAnalysis) run =
      wick_analysis_new (profile, wick_analysis_get_filter (shown), shown);
  g_autofree char *name = g_strdup_printf ("%s › %s", job->file_with_sides, measure);

  wick_comparison_side_add (side, run, name);
}

static void
run_job (gpointer data)
{
  Job *job = data;
  WickAnalysis *shown = job->shown.runs->pdata[0];

  if (job->file_with_sides != NULL)
    {
      add_side_of_file (&job->before, job, WICK_MEASURE_BEFORE);
      add_side_of_file (&job->after, job, WICK_MEASURE_AFTER);
      return;
    }
  if (job->baseline.runs != NULL)
    wick_comparison_side_add_in_measure (&job->before, &job->baseline,
                                         wick_analysis_get_profile (shown), &job->error);
  else
    wick_comparison_side_load (&job->before, (const char *const *) job->before_paths, shown,
                               job->options, &job->error);
  if (job->error != NULL)
    return;
  if (job->after_paths != NULL)
    wick_comparison_side_load (&job->after, (const char *const *) job->after_paths, shown,
                               job->options, &job->error);
  else
    wick_comparison_side_add_all (&job->after, &job->shown);
}

static void
show_comparison (gpointer owner, gpointer data)
{
  WickBaselineBar *self = owner;
  Job *job = data;

  if (job->error != NULL)
    {
      g_signal_emit (self, message_signal, 0, job->error->message);
      return;
    }

  /* The window has already shown the notices of a baseline. */
  const char *notice =
      job->before_paths != NULL ? wick_comparison_side_get_notice (&job->before) : NULL;
  if (notice != NULL)
    g_signal_emit (self, message_signal, 0, notice);
  gtk_window_present (
      wick_comparison_window_new (get_window (self), self->loader, &job->before, &job->after));
}

static void
free_job (gpointer data)
{
  Job *job = data;

  wick_comparison_side_clear (&job->shown);
  wick_comparison_side_clear (&job->baseline);
  g_strfreev (job->before_paths);
  g_strfreev (job->after_paths);
  g_free (job->file_with_sides);
  g_clear_pointer (&job->options, wick_load_options_free);
  wick_comparison_side_clear (&job->before);
  wick_comparison_side_clear (&job->after);
  g_clear_error (&job->error);
  g_free (job);
}

static void
on_file_chosen (WickBaselineBar *self, GtkFileChooser *chooser)
{
  const char *const *shown_paths = wick_loader_get_paths (self->loader);
  Job job = { .before_paths = wick_file_chooser_get_paths (chooser),
              .options = wick_loader_copy_options (self->loader) };

  /* The window shows the sum of its files, which cannot be compared with the mean of several runs.
   * Its files are therefore loaded again, each as one run. */
  if (g_strv_length (job.before_paths) > 1 && shown_paths[1] != NULL)
    job.after_paths = g_strdupv ((GStrv) shown_paths);
  set_current_side (self, &job.shown);
  wick_worker_submit (self->worker, g_memdup2 (&job, sizeof job));
}

static void
compare_file (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  WickBaselineBar *self = data;
  GtkFileChooser *chooser = wick_file_chooser_new (self, _ ("Select the Profile from Before"),
                                                   GTK_FILE_CHOOSER_ACTION_OPEN, _ ("C_ompare"),
                                                   G_CALLBACK (on_file_chosen));

  wick_file_chooser_start_beside (chooser, wick_loader_get_paths (self->loader));
  gtk_file_chooser_set_select_multiple (chooser, TRUE);
  gtk_file_chooser_set_extra_widget (chooser,
                                     gtk_label_new (_ ("Several files count as several runs.")));
  gtk_window_present (GTK_WINDOW (chooser));
}

void
wick_baseline_bar_bind (WickBaselineBar *self, GActionMap *actions, WickDocument *document,
                        WickLoader *loader)
{
  static const GActionEntry entries[] = {
    { .name = "set-baseline", .activate = set_baseline },
    { .name = "compare", .activate = compare },
    { .name = "compare-file", .activate = compare_file },
  };

  self->actions = actions;
  self->document = document;
  self->loader = loader;
  g_action_map_add_action_entries (actions, entries, G_N_ELEMENTS (entries), self);
  g_signal_connect_object (self->loader, "changed", G_CALLBACK (on_loader_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->document, "changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
}

static void
wick_baseline_bar_dispose (GObject *object)
{
  WickBaselineBar *self = WICK_BASELINE_BAR (object);

  g_clear_pointer (&self->worker, wick_worker_free);
  wick_comparison_side_clear (&self->baseline);
  G_OBJECT_CLASS (wick_baseline_bar_parent_class)->dispose (object);
}

static void
wick_baseline_bar_class_init (WickBaselineBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = wick_baseline_bar_dispose;
  message_signal = g_signal_new ("message", WICK_TYPE_BASELINE_BAR, G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/baseline-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, WickBaselineBar, label);
  gtk_widget_class_bind_template_callback (widget_class, forget_baseline);
}

static void
wick_baseline_bar_init (WickBaselineBar *self)
{
  static const WickWorkerFuncs funcs = { run_job, show_comparison, free_job };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->worker = wick_worker_new (&funcs, self);
}
