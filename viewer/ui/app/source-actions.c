/* The window's action that opens the source pane, which is built on first use. */
#include "ui/app/window.h"
#include "ui/panels/source-pane.h"

#define PANE_KEY "wick-source-pane"

static void
on_pane_hidden (WickWindow *window)
{
  if (!gtk_widget_in_destruction (GTK_WIDGET (window)))
    wick_workspace_focus_view (wick_window_get_workspace (window));
}

static GtkWidget *
get_pane (WickWindow *window)
{
  GtkWidget *pane = g_object_get_data (G_OBJECT (window), PANE_KEY);

  if (pane != NULL)
    return pane;
  pane = wick_source_pane_new (wick_window_get_document (window), wick_window_get_loader (window));
  wick_workspace_set_bottom_pane (wick_window_get_workspace (window), pane);
  g_signal_connect_swapped (pane, "hide", G_CALLBACK (on_pane_hidden), window);
  g_object_set_data (G_OBJECT (window), PANE_KEY, pane);
  return pane;
}

/* The focus stays where it is at first, so that the arrow keys go on choosing functions. */
static void
show_source (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  if (wick_loader_get_status (wick_window_get_loader (window)) != WICK_LOADER_READY)
    return;
  if (gtk_widget_get_visible (get_pane (window)))
    gtk_widget_grab_focus (get_pane (window));
  gtk_widget_show (get_pane (window));
}

void
wick_window_show_line (WickWindow *self, const char *file, guint32 line)
{
  gtk_widget_show (get_pane (self));
  wick_source_pane_show_line (WICK_SOURCE_PANE (get_pane (self)), file, line);
}

void
wick_window_add_source_actions (WickWindow *self)
{
  static const GActionEntry entries[] = { { .name = "show-source", .activate = show_source } };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
}
