#include "config.h"

#include "ui/panels/source-pane.h"

#include <glib/gi18n.h>

#include "core/util/text.h"
#include "ui/model/worker.h"
#include "ui/panels/source-job.h"
#include "ui/widgets/actions.h"
#include "ui/widgets/listing-view.h"

/* The previous function stays in view for this long while the next one is loaded, so that stepping
 * through a table does not flicker. */
#define WAITING_MESSAGE_DELAY_MS 200

struct _WickSourcePane
{
  GtkBox parent_instance;

  GtkLabel *title, *path, *note, *message;
  GtkImage *note_icon;
  GtkWidget *note_row, *message_page, *locate_button;
  GtkStack *stack;
  WickListingView *listing_view;

  WickDocument *document;
  WickLoader *loader;
  GActionMap *actions;
  WickWorker *worker;
  GCancellable *cancellable; /* It is cancelled when the function or the mode changes. */
  guint waiting_message_id;
  gboolean wants_assembly;
  const char *wanted_file; /* It is cleared when the selection or the profile changes. */
  guint32 wanted_line;     /* It is cleared once the line is shown. */
  WickListing *listing;    /* The listing that is shown, or NULL. */
};

G_DEFINE_FINAL_TYPE (WickSourcePane, wick_source_pane, GTK_TYPE_BOX)

static void
set_label (GtkLabel *label, const char *text)
{
  g_autofree char *escaped = wick_escape_controls (text != NULL ? text : "");

  gtk_label_set_text (label, escaped);
}

static void
show_note (WickSourcePane *self, const char *note, gboolean is_warning)
{
  set_label (self->note, note);
  gtk_image_set_from_icon_name (
      self->note_icon, is_warning ? "dialog-warning-symbolic" : "dialog-information-symbolic",
      GTK_ICON_SIZE_MENU);
  gtk_widget_set_visible (self->note_row, note != NULL);
}

/* Takes ownership of `listing`, which may be NULL. */
static void
show_heading (WickSourcePane *self, WickListing *listing)
{
  guint32 function = wick_document_get_state (self->document)->function;
  const WickProfile *profile = wick_document_get_profile (self->document);
  gboolean is_stored = listing != NULL && listing->is_stored;
  /* Translators: the value is the path of a source file whose text is stored in the profile. */
  g_autofree char *stored = is_stored ? g_strdup_printf (_ ("%s (embedded)"), listing->path) : NULL;

  g_clear_pointer (&self->listing, wick_listing_unref);
  g_clear_handle_id (&self->waiting_message_id, g_source_remove);
  self->listing = listing;
  set_label (self->title, function != WICK_NONE ? profile->functions[function].short_name : NULL);
  set_label (self->path, is_stored ? stored : listing != NULL ? listing->path : NULL);
  wick_action_set_enabled (self->actions, "edit",
                           listing != NULL && listing->file != NULL && !is_stored);
}

static void
show_message (WickSourcePane *self, const char *message, gboolean can_locate)
{
  show_heading (self, NULL);
  show_note (self, NULL, FALSE);
  set_label (self->message, message);
  gtk_widget_set_visible (self->locate_button, can_locate);
  gtk_stack_set_visible_child (self->stack, self->message_page);
}

static void
show_waiting_message (gpointer data)
{
  WickSourcePane *self = data;

  self->waiting_message_id = 0;
  show_message (self, _ ("Looking for the code…"), FALSE);
}

static void
show_result (gpointer owner, gpointer data)
{
  WickSourcePane *self = owner;
  WickSourceJob *job = data;

  /* A hidden pane is not told of changes, so a job can be out of date without being cancelled. */
  if (g_cancellable_is_cancelled (job->cancellable)
      || wick_analysis_get_profile (job->analysis) != wick_document_get_profile (self->document)
      || job->function != wick_document_get_state (self->document)->function)
    return;

  wick_action_set_state (self->actions, "assembly", g_variant_new_boolean (job->assembly));
  if (job->listing == NULL)
    {
      show_message (self, job->error->message,
                    g_error_matches (job->error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND));
      return;
    }
  show_heading (self, wick_listing_ref (job->listing));
  show_note (self, job->note, job->listing->warning != NULL);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->listing_view));
  wick_listing_view_show (self->listing_view, job->listing, job->amounts,
                          wick_analysis_get_total (job->analysis));
  if (job->line > 0 && !job->assembly)
    wick_listing_view_reveal (self->listing_view, job->line - 1);
  self->wanted_line = 0;
}

/* `only_recount` says that the function, the mode and the files have not changed, so only the
 * weights need to be summed again. */
static void
refresh (WickSourcePane *self, gboolean only_recount)
{
  guint32 function = wick_document_get_state (self->document)->function;
  const WickProfile *profile = wick_document_get_profile (self->document);
  WickSourceJob *job;

  if (!only_recount)
    {
      g_cancellable_cancel (self->cancellable);
      g_object_unref (self->cancellable);
      self->cancellable = g_cancellable_new ();
    }
  if (function == WICK_NONE || profile->functions[function].kind > WICK_FUNCTION_UNNAMED)
    {
      show_message (self, _ ("Select a function to see its code."), FALSE);
      return;
    }

  job = wick_source_job_new (wick_document_get_analysis (self->document), function,
                             self->wants_assembly, wick_loader_copy_options (self->loader),
                             self->cancellable);
  job->file = self->wanted_file;
  job->line = self->wanted_line;
  if (only_recount && self->listing != NULL)
    job->listing = wick_listing_ref (self->listing);
  if (!only_recount && self->waiting_message_id == 0
      && (self->listing == NULL || self->listing->profile == profile))
    self->waiting_message_id =
        g_timeout_add_once (WAITING_MESSAGE_DELAY_MS, show_waiting_message, self);
  wick_worker_submit (self->worker, job);
}

static void
update (gpointer widget, WickChange changes)
{
  WickSourcePane *self = widget;

  if (changes & WICK_CHANGE_SELECTION)
    {
      self->wanted_file = NULL;
      self->wanted_line = 0;
    }
  if (changes & (WICK_CHANGE_SELECTION | WICK_CHANGE_ANALYSIS))
    refresh (self, !(changes & WICK_CHANGE_SELECTION));
}

void
wick_source_pane_show_line (WickSourcePane *self, const char *file, guint32 line)
{
  self->wanted_file = file;
  self->wanted_line = line;
  self->wants_assembly &= file == NULL;
  refresh (self, FALSE);
}

static void
choose_mode (GSimpleAction *action, GVariant *assembly, gpointer data)
{
  WickSourcePane *self = data;

  self->wants_assembly = g_variant_get_boolean (assembly);
  g_simple_action_set_state (action, assembly);
  refresh (self, FALSE);
}

/* A profile can name any file as a source file, even a script or a launcher. This therefore always
 * uses the text editor, and never the application for the file's own type. */
static void
open_in_editor (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  WickSourcePane *self = data;
  g_autoptr (GAppInfo) editor = g_app_info_get_default_for_type ("text/plain", FALSE);
  g_autoptr (GdkAppLaunchContext) context =
      gdk_display_get_app_launch_context (gtk_widget_get_display (GTK_WIDGET (self)));
  g_autoptr (GFile) file = g_file_new_for_path (self->listing->path);
  g_autoptr (GError) error = NULL;

  if (editor == NULL)
    show_note (self, _ ("No application is set to open text files."), TRUE);
  else if (!g_app_info_launch (editor, &(GList){ .data = file }, G_APP_LAUNCH_CONTEXT (context),
                               &error))
    show_note (self, error->message, TRUE);
}

static void
close_pane (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  gtk_widget_hide (self);
}

static gboolean
wick_source_pane_key_press (GtkWidget *widget, GdkEventKey *event)
{
  if (event->keyval != GDK_KEY_Escape)
    return GDK_EVENT_PROPAGATE;
  gtk_widget_hide (widget);
  return GDK_EVENT_STOP;
}

static void
wick_source_pane_grab_focus (GtkWidget *widget)
{
  WickSourcePane *self = WICK_SOURCE_PANE (widget);

  if (self->listing != NULL)
    gtk_widget_grab_focus (GTK_WIDGET (self->listing_view));
  else
    gtk_widget_child_focus (widget, GTK_DIR_TAB_FORWARD);
}

static void
wick_source_pane_dispose (GObject *object)
{
  WickSourcePane *self = WICK_SOURCE_PANE (object);

  g_cancellable_cancel (self->cancellable);
  g_clear_handle_id (&self->waiting_message_id, g_source_remove);
  g_clear_pointer (&self->worker, wick_worker_free);
  g_clear_pointer (&self->listing, wick_listing_unref);
  g_clear_object (&self->cancellable);
  g_clear_object (&self->actions);
  g_clear_object (&self->loader);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (wick_source_pane_parent_class)->dispose (object);
}

static void
wick_source_pane_class_init (WickSourcePaneClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = wick_source_pane_dispose;
  widget_class->key_press_event = wick_source_pane_key_press;
  widget_class->grab_focus = wick_source_pane_grab_focus;
  g_type_ensure (WICK_TYPE_LISTING_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/source-pane.ui");
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, title);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, path);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, note);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, note_icon);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, note_row);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, message);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, message_page);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, locate_button);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, stack);
  gtk_widget_class_bind_template_child (widget_class, WickSourcePane, listing_view);
}

static void
wick_source_pane_init (WickSourcePane *self)
{
  static const GActionEntry entries[] = {
    { .name = "assembly", .parameter_type = "b", .state = "false", .change_state = choose_mode },
    { .name = "edit", .activate = open_in_editor },
    { .name = "close", .activate = close_pane },
  };
  static const WickWorkerFuncs funcs = { (void (*) (gpointer)) wick_source_job_run, show_result,
                                         (GDestroyNotify) wick_source_job_free };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->worker = wick_worker_new (&funcs, self);
  self->cancellable = g_cancellable_new ();
  self->actions = G_ACTION_MAP (g_simple_action_group_new ());
  g_action_map_add_action_entries (self->actions, entries, G_N_ELEMENTS (entries), self);
  wick_action_set_enabled (self->actions, "edit", FALSE);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "source", G_ACTION_GROUP (self->actions));
}

GtkWidget *
wick_source_pane_new (WickDocument *document, WickLoader *loader)
{
  WickSourcePane *self = g_object_new (WICK_TYPE_SOURCE_PANE, NULL);

  self->document = g_object_ref (document);
  self->loader = g_object_ref (loader);
  wick_document_watch (document, self, update);
  return GTK_WIDGET (self);
}
