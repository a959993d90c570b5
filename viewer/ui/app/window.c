#include "config.h"

#include "ui/app/window.h"

#include <glib/gi18n.h>

#include "core/analysis/process-tree.h"
#include "core/util/text.h"
#include "ui/app/recent.h"
#include "ui/app/welcome-page.h"
#include "ui/compare/baseline-bar.h"
#include "ui/model/settings.h"
#include "ui/panels/trust-report.h"
#include "ui/widgets/actions.h"
#include "ui/widgets/canvas.h"
#include "ui/widgets/status-page.h"

#define MAX_RECENT_FILES 10
#define MESSAGE_SECONDS 8

struct _WickWindow
{
  GtkApplicationWindow parent_instance;

  GtkHeaderBar *header_bar;
  GtkWidget *no_recent_label, *trust_button, *banner, *locate_button;
  GtkContainer *recent_box;
  GtkMenuButton *menu_button;
  GtkEntry *search_entry;
  GtkImage *trust_icon;
  GtkGrid *trust_grid;
  GtkLabel *banner_label, *stage_label, *note_label;
  GtkStack *stack;
  GtkProgressBar *progress_bar;
  GtkRevealer *note;
  WickWorkspace *workspace;
  WickBaselineBar *baseline_bar;

  WickDocument *document;
  WickLoader *loader;
  WickLoaderStatus shown_status;
  gboolean banner_dismissed;
  guint note_id;
};

G_DEFINE_FINAL_TYPE (WickWindow, wick_window, GTK_TYPE_APPLICATION_WINDOW)

WickDocument *
wick_window_get_document (WickWindow *self)
{
  return self->document;
}

WickLoader *
wick_window_get_loader (WickWindow *self)
{
  return self->loader;
}

WickWorkspace *
wick_window_get_workspace (WickWindow *self)
{
  return self->workspace;
}

static gboolean
hide_note (gpointer data)
{
  WickWindow *self = data;

  g_clear_handle_id (&self->note_id, g_source_remove);
  gtk_revealer_set_reveal_child (self->note, FALSE);
  return G_SOURCE_REMOVE;
}

void
wick_window_show_message (WickWindow *self, const char *message)
{
  g_autofree char *valid = g_utf8_make_valid (message, -1);

  hide_note (self);
  gtk_label_set_text (self->note_label, valid);
  gtk_revealer_set_reveal_child (self->note, TRUE);
  self->note_id = g_timeout_add_seconds (MESSAGE_SECONDS, hide_note, self);
}

/* Returns a text such as `game · 1.66 s of CPU time · 3 threads · 1000 Hz`. */
static char *
format_subtitle (const WickProfile *profile)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new_null_terminated (4, g_free, TRUE);

  if (profile->n_processes > 0 && wick_find_first_process (profile)->pid != 0)
    g_ptr_array_add (parts, wick_escape_controls (wick_find_first_process (profile)->name));
  /* The breadcrumbs already show a plain number of samples. */
  if (!wick_measure_is_sample_count (profile->measure))
    g_ptr_array_add (parts, wick_measure_describe (profile->measure, profile->total.weight));
  if (profile->n_processes > 1)
    g_ptr_array_add (parts,
                     g_strdup_printf (ngettext ("%u process", "%u processes", profile->n_processes),
                                      profile->n_processes));
  if (profile->has_times || profile->n_threads > 1)
    g_ptr_array_add (parts,
                     g_strdup_printf (ngettext ("%u thread", "%u threads", profile->n_threads),
                                      profile->n_threads));
  if (profile->has_period)
    g_ptr_array_add (parts, g_strdup_printf (_ ("%.0f Hz"), 1e9 / profile->period_ns));
  return g_strjoinv (" · ", (GStrv) parts->pdata);
}

static void
show_title (WickWindow *self, gboolean ready)
{
  const char *const *paths = wick_loader_get_paths (self->loader);
  guint n_more = paths != NULL ? g_strv_length ((GStrv) paths) - 1 : 0;
  g_autofree char *name =
      paths != NULL ? g_filename_display_basename (paths[0]) : g_strdup ("Wick");
  g_autofree char *title =
      g_strdup_printf (ngettext ("%s and %u more", "%s and %u more", n_more), name, n_more);
  g_autofree char *summary =
      ready ? format_subtitle (wick_document_get_profile (self->document)) : NULL;

  gtk_header_bar_set_title (self->header_bar, n_more > 0 ? title : name);
  gtk_header_bar_set_subtitle (self->header_bar, summary);
}

static void
on_trust_toggled (WickWindow *self)
{
  if (gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (self->trust_button)))
    wick_trust_report_fill (self->trust_grid, wick_document_get_trust (self->document));
}

static void
show_trust (WickWindow *self, gboolean ready)
{
  const WickTrustItem *problem =
      ready ? wick_trust_find_problem (wick_document_get_trust (self->document)) : NULL;

  gtk_widget_set_visible (self->trust_button, ready);
  gtk_widget_set_visible (self->banner, problem != NULL && !self->banner_dismissed);
  g_object_set (self->trust_icon, "icon-name",
                problem != NULL ? "dialog-warning-symbolic" : "wick-info-symbolic", NULL);
  if (problem != NULL)
    {
      gtk_label_set_text (self->banner_label, problem->finding);
      gtk_widget_set_visible (self->locate_button, problem->module != WICK_NONE);
    }
  if (ready)
    on_trust_toggled (self);
  else
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (self->trust_button), FALSE);
}

static gpointer
show_page (WickWindow *self, const char *name, GType type)
{
  if (gtk_stack_get_child_by_name (self->stack, name) == NULL)
    gtk_stack_add_named (self->stack, g_object_new (type, "visible", TRUE, NULL), name);
  gtk_stack_set_visible_child_name (self->stack, name);
  return gtk_stack_get_visible_child (self->stack);
}

static void
show_error (WickWindow *self, const GError *error)
{
  gboolean is_other_format = g_error_matches (error, WICK_ERROR, WICK_ERROR_FOREIGN);

  wick_status_page_set (show_page (self, "error", WICK_TYPE_STATUS_PAGE),
                        &(WickStatus){ .icon = is_other_format ? "dialog-question-symbolic"
                                                               : "dialog-warning-symbolic",
                                       .title = is_other_format
                                                    ? _ ("Not a Profile That Wick Reads")
                                                    : _ ("Cannot Open the File"),
                                       .description = error->message,
                                       .button = _ ("Open Another File…"),
                                       .action = "win.open" });
}

static void
on_loader_changed (WickWindow *self)
{
  WickLoaderStatus status = wick_loader_get_status (self->loader);
  gboolean ready = status == WICK_LOADER_READY;
  double fraction;

  if (status == WICK_LOADER_EMPTY)
    show_page (self, "welcome", WICK_TYPE_WELCOME_PAGE);
  else if (status == WICK_LOADER_FAILED)
    show_error (self, wick_loader_get_error (self->loader));
  else if (status == WICK_LOADER_LOADING)
    {
      gtk_label_set_text (self->stage_label, wick_loader_get_progress (self->loader, &fraction));
      gtk_progress_bar_set_fraction (self->progress_bar, fraction);
      gtk_stack_set_visible_child_name (self->stack, "loading");
      self->banner_dismissed = FALSE;
    }
  else if (self->shown_status != WICK_LOADER_READY)
    {
      gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->workspace));
      wick_workspace_focus_view (self->workspace);
    }
  self->shown_status = status;
  gtk_widget_set_visible (GTK_WIDGET (self->search_entry), ready);
  wick_action_set_enabled (self, "search", ready);
  wick_action_set_enabled (self, "details", ready);
  show_title (self, ready);
  show_trust (self, ready);
}

static void
on_document_changed (WickWindow *self, guint changes)
{
  const char *search = wick_document_get_state (self->document)->search;

  if (changes & WICK_CHANGE_PROFILE && self->shown_status == WICK_LOADER_READY)
    {
      show_title (self, TRUE);
      show_trust (self, TRUE);
    }
  if (changes & WICK_CHANGE_STATE && !g_str_equal (search, gtk_entry_get_text (self->search_entry)))
    gtk_entry_set_text (self->search_entry, search);
}

static void
on_search_changed (WickWindow *self)
{
  wick_document_set_search (self->document, gtk_entry_get_text (self->search_entry));
}

static void
on_search_next (WickWindow *self)
{
  wick_workspace_step_search (self->workspace, 1);
}

static void
on_search_previous (WickWindow *self)
{
  wick_workspace_step_search (self->workspace, -1);
}

static void
on_search_stopped (WickWindow *self)
{
  gtk_entry_set_text (self->search_entry, "");
  wick_workspace_focus_view (self->workspace);
}

static gboolean
on_search_key (WickWindow *self, GdkEventKey *event)
{
  if (event->keyval == GDK_KEY_Down)
    wick_workspace_focus_view (self->workspace);
  else if (event->keyval == GDK_KEY_Return && event->state & GDK_SHIFT_MASK)
    on_search_previous (self);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static void
on_recent_shown (WickWindow *self)
{
  gtk_widget_set_visible (self->no_recent_label,
                          wick_recent_fill (self->recent_box, MAX_RECENT_FILES) == 0);
}

static void
on_banner_dismissed (WickWindow *self)
{
  self->banner_dismissed = TRUE;
  gtk_widget_hide (self->banner);
}

static void
start_search (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  gtk_widget_grab_focus (GTK_WIDGET (WICK_WINDOW (self)->search_entry));
}

static void
show_details (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (WICK_WINDOW (self)->trust_button), TRUE);
}

static void
show_main_menu (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  gtk_button_clicked (GTK_BUTTON (WICK_WINDOW (self)->menu_button));
}

/* The shortcuts window is built on first use. GtkApplication would build it for every window, which
 * delays the first paint. */
static void
show_shortcuts (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  if (gtk_application_window_get_help_overlay (self) == NULL)
    {
      g_autoptr (GtkBuilder) builder =
          gtk_builder_new_from_resource ("/app/wick/Wick/shortcuts.ui");

      gtk_application_window_set_help_overlay (
          self, GTK_SHORTCUTS_WINDOW (gtk_builder_get_object (builder, "help_overlay")));
    }
  gtk_widget_show (GTK_WIDGET (gtk_application_window_get_help_overlay (self)));
}

static void
close_window (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  gtk_window_close (self);
}

/* Unlike GtkWindow, this gives a key to the focused widget before it looks for a shortcut. Many
 * shortcuts are plain letters, which a text field must still get. */
static gboolean
wick_window_key_press (GtkWidget *widget, GdkEventKey *event)
{
  GtkWindow *window = GTK_WINDOW (widget);
  gboolean is_enter = event->keyval == GDK_KEY_Return || event->keyval == GDK_KEY_KP_Enter;

  if (gtk_window_propagate_key_event (window, event))
    return GDK_EVENT_STOP;
  /* Enter is not an accelerator, because it must still activate a focused button. */
  if (is_enter && WICK_IS_CANVAS (gtk_window_get_focus (window)))
    {
      g_action_group_activate_action (G_ACTION_GROUP (window), "show-source", NULL);
      return GDK_EVENT_STOP;
    }
  return gtk_window_activate_key (window, event)
         || gtk_bindings_activate_event (G_OBJECT (window), event);
}

static void
wick_window_unmap (GtkWidget *widget)
{
  GSettings *settings = wick_get_settings ();
  gboolean maximized = gtk_window_is_maximized (GTK_WINDOW (widget));
  int width, height;

  gtk_window_get_size (GTK_WINDOW (widget), &width, &height);
  g_settings_set_boolean (settings, "window-maximized", maximized);
  if (!maximized)
    g_settings_set (settings, "window-size", "(ii)", width, height);
  GTK_WIDGET_CLASS (wick_window_parent_class)->unmap (widget);
}

static void
wick_window_destroy (GtkWidget *widget)
{
  WickWindow *self = WICK_WINDOW (widget);

  g_clear_handle_id (&self->note_id, g_source_remove);
  /* Closing a popover has just moved the focus to a widget that is about to be destroyed. */
  gtk_window_set_focus (GTK_WINDOW (widget), NULL);
  /* Disposing of these disconnects their signal handlers, so that jobs which are still running
   * cannot call destroyed widgets. */
  g_object_run_dispose (G_OBJECT (self->loader));
  g_object_run_dispose (G_OBJECT (self->document));
  GTK_WIDGET_CLASS (wick_window_parent_class)->destroy (widget);
}

static void
wick_window_finalize (GObject *object)
{
  g_object_unref (WICK_WINDOW (object)->loader);
  g_object_unref (WICK_WINDOW (object)->document);
  G_OBJECT_CLASS (wick_window_parent_class)->finalize (object);
}

static void
wick_window_class_init (WickWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_window_finalize;
  widget_class->destroy = wick_window_destroy;
  widget_class->key_press_event = wick_window_key_press;
  widget_class->unmap = wick_window_unmap;
  g_type_ensure (WICK_TYPE_WORKSPACE);
  g_type_ensure (WICK_TYPE_BASELINE_BAR);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/window.ui");
  gtk_widget_class_bind_template_child (widget_class, WickWindow, header_bar);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, menu_button);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, no_recent_label);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, recent_box);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, search_entry);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, trust_button);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, trust_icon);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, trust_grid);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, banner);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, banner_label);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, locate_button);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, stack);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, stage_label);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, progress_bar);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, note);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, note_label);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, workspace);
  gtk_widget_class_bind_template_child (widget_class, WickWindow, baseline_bar);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_search_next);
  gtk_widget_class_bind_template_callback (widget_class, on_search_previous);
  gtk_widget_class_bind_template_callback (widget_class, on_search_stopped);
  gtk_widget_class_bind_template_callback (widget_class, on_search_key);
  gtk_widget_class_bind_template_callback (widget_class, on_recent_shown);
  gtk_widget_class_bind_template_callback (widget_class, on_trust_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_banner_dismissed);
  gtk_widget_class_bind_template_callback (widget_class, hide_note);
}

static void
restore_size (GtkWindow *window)
{
  int width, height;

  g_settings_get (wick_get_settings (), "window-size", "(ii)", &width, &height);
  gtk_window_set_default_size (window, width, height);
  if (g_settings_get_boolean (wick_get_settings (), "window-maximized"))
    gtk_window_maximize (window);
}

static void
wick_window_init (WickWindow *self)
{
  static const GActionEntry actions[] = {
    { .name = "search", .activate = start_search },
    { .name = "details", .activate = show_details },
    { .name = "main-menu", .activate = show_main_menu },
    { .name = "show-help-overlay", .activate = show_shortcuts },
    { .name = "close", .activate = close_window },
  };

  self->document = wick_document_new ();
  self->loader = wick_loader_new (self->document);
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_menu_model (
      self->menu_button, G_MENU_MODEL (gtk_application_get_menu_by_id (
                             GTK_APPLICATION (g_application_get_default ()), "main-menu")));
  wick_workspace_bind (self->workspace, self->document, self->loader);
  restore_size (GTK_WINDOW (self));

  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
  wick_baseline_bar_bind (self->baseline_bar, G_ACTION_MAP (self), self->document, self->loader);

  g_signal_connect_swapped (self->document, "changed", G_CALLBACK (on_document_changed), self);
  g_signal_connect_swapped (self->loader, "changed", G_CALLBACK (on_loader_changed), self);
  g_signal_connect_swapped (self->loader, "open-failed", G_CALLBACK (wick_window_show_message),
                            self);
  g_signal_connect_swapped (self->baseline_bar, "message", G_CALLBACK (wick_window_show_message),
                            self);
  /* The first page is chosen when the window is realized, so that a window that opens a file never
   * builds the welcome page. */
  g_signal_connect (self, "realize", G_CALLBACK (on_loader_changed), NULL);
}

WickWindow *
wick_window_new (GtkApplication *application)
{
  return g_object_new (WICK_TYPE_WINDOW, "application", application, NULL);
}
