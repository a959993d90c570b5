#include "config.h"

#include "ui/panels/source-choice.h"

#include <glib/gi18n.h>

#include "core/util/text.h"

/* The columns of the store in source-choice.ui. */
enum
{
  COLUMN_IS_TICKED,
  COLUMN_CAN_TICK,
  COLUMN_PATH,
  COLUMN_NOTE,
  COLUMN_TOOLTIP,
  COLUMN_SOURCE,
};

struct _WickSourceChoice
{
  GtkBox parent_instance;

  GtkToggleButton *all_button;
  GtkLabel *summary;
  GtkWidget *list_window;
  GtkListStore *files;

  guint n_tickable;
};

G_DEFINE_FINAL_TYPE (WickSourceChoice, wick_source_choice, GTK_TYPE_BOX)

static void on_all_toggled (WickSourceChoice *self);

GPtrArray *
wick_source_choice_list_ticked (WickSourceChoice *self)
{
  GtkTreeModel *model = GTK_TREE_MODEL (self->files);
  GPtrArray *sources = g_ptr_array_new ();
  GtkTreeIter row;

  for (gboolean more = gtk_tree_model_get_iter_first (model, &row); more;
       more = gtk_tree_model_iter_next (model, &row))
    {
      gboolean is_ticked;
      gpointer source;

      gtk_tree_model_get (model, &row, COLUMN_IS_TICKED, &is_ticked, COLUMN_SOURCE, &source, -1);
      if (is_ticked)
        g_ptr_array_add (sources, source);
    }
  return sources;
}

static void
show_summary (WickSourceChoice *self)
{
  g_autoptr (GPtrArray) ticked = wick_source_choice_list_ticked (self);
  /* Translators: how many source files are ticked. */
  g_autofree char *count =
      g_strdup_printf (ngettext ("%u of %u file", "%u of %u files", self->n_tickable), ticked->len,
                       self->n_tickable);

  gtk_label_set_text (self->summary,
                      self->n_tickable > 0 ? count : _ ("There is none on this machine."));
  g_signal_handlers_block_by_func (self->all_button, on_all_toggled, self);
  gtk_toggle_button_set_active (self->all_button, ticked->len > 0);
  gtk_toggle_button_set_inconsistent (self->all_button,
                                      ticked->len > 0 && ticked->len < self->n_tickable);
  g_signal_handlers_unblock_by_func (self->all_button, on_all_toggled, self);
}

static void
set_tick (WickSourceChoice *self, GtkTreeIter *row, gboolean is_ticked)
{
  gboolean can_tick;

  gtk_tree_model_get (GTK_TREE_MODEL (self->files), row, COLUMN_CAN_TICK, &can_tick, -1);
  gtk_list_store_set (self->files, row, COLUMN_IS_TICKED, is_ticked && can_tick, -1);
}

static void
on_all_toggled (WickSourceChoice *self)
{
  GtkTreeModel *model = GTK_TREE_MODEL (self->files);
  GtkTreeIter row;

  for (gboolean more = gtk_tree_model_get_iter_first (model, &row); more;
       more = gtk_tree_model_iter_next (model, &row))
    set_tick (self, &row, gtk_toggle_button_get_active (self->all_button));
  show_summary (self);
}

static void
on_row_activated (WickSourceChoice *self, GtkTreePath *path)
{
  gboolean is_ticked;
  GtkTreeIter row;

  gtk_tree_model_get_iter (GTK_TREE_MODEL (self->files), &row, path);
  gtk_tree_model_get (GTK_TREE_MODEL (self->files), &row, COLUMN_IS_TICKED, &is_ticked, -1);
  set_tick (self, &row, !is_ticked);
  show_summary (self);
}

static void
add_row (WickSourceChoice *self, WickSourceCandidate *candidate)
{
  const char *obstacle = wick_source_state_get_obstacle (candidate->state);
  gboolean is_stored = candidate->state == WICK_SOURCE_STORED;
  g_autofree char *path = wick_escape_controls (candidate->path);
  g_autofree char *tooltip = g_markup_escape_text (path, -1);
  g_autofree char *note = obstacle != NULL ? g_strdup (obstacle)
                          : is_stored
                              ? g_strdup (_ ("from the profile"))
                              : wick_format_bytes (g_bytes_get_size (candidate->source.text));

  gtk_list_store_insert_with_values (self->files, NULL, -1, COLUMN_IS_TICKED, is_stored,
                                     COLUMN_CAN_TICK, obstacle == NULL, COLUMN_PATH, path,
                                     COLUMN_NOTE, note, COLUMN_TOOLTIP, tooltip, COLUMN_SOURCE,
                                     &candidate->source, -1);
  self->n_tickable += obstacle == NULL;
}

static void
wick_source_choice_class_init (WickSourceChoiceClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/source-choice.ui");
  gtk_widget_class_bind_template_child (widget_class, WickSourceChoice, all_button);
  gtk_widget_class_bind_template_child (widget_class, WickSourceChoice, summary);
  gtk_widget_class_bind_template_child (widget_class, WickSourceChoice, list_window);
  gtk_widget_class_bind_template_child (widget_class, WickSourceChoice, files);
  gtk_widget_class_bind_template_callback (widget_class, on_all_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_row_activated);
}

static void
wick_source_choice_init (WickSourceChoice *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
wick_source_choice_new (GPtrArray *candidates)
{
  WickSourceChoice *self = g_object_new (WICK_TYPE_SOURCE_CHOICE, NULL);

  for (guint i = 0; i < candidates->len; i++)
    add_row (self, candidates->pdata[i]);
  gtk_widget_set_visible (self->list_window, candidates->len > 0);
  gtk_widget_set_sensitive (GTK_WIDGET (self->all_button), self->n_tickable > 0);
  show_summary (self);
  return GTK_WIDGET (self);
}
