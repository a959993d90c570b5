#include "config.h"

#include "ui/app/file-actions.h"

#include <glib/gi18n.h>

#include "ui/app/export.h"
#include "ui/app/recent.h"
#include "ui/widgets/actions.h"
#include "ui/widgets/file-chooser.h"

static void
open_uris (WickWindow *window, const char *const *uris)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (; uris != NULL && *uris != NULL; uris++)
    {
      g_autoptr (GFile) file = g_file_new_for_uri (*uris);

      if (g_file_peek_path (file) == NULL)
        {
          g_autofree char *message = g_strdup_printf (_ ("%s is not a local file."), *uris);

          wick_window_show_message (window, message);
          return;
        }
      g_ptr_array_add (paths, g_file_get_path (file));
    }
  if (paths->len > 0)
    wick_loader_open (wick_window_get_loader (window), (const char *const *) paths->pdata, FALSE);
}

static void
open_uri (GSimpleAction *action, GVariant *uri, gpointer window)
{
  open_uris (window, (const char *[]){ g_variant_get_string (uri, NULL), NULL });
}

static void
on_drop (WickWindow *window, GdkDragContext *context, int x, int y, GtkSelectionData *data)
{
  g_auto (GStrv) uris = gtk_selection_data_get_uris (data);

  open_uris (window, (const char *const *) uris);
}

static GtkFileChooser *
create_chooser (WickWindow *window, const char *title, GtkFileChooserAction action,
                const char *accept, GCallback chosen)
{
  GtkFileChooser *chooser = wick_file_chooser_new (window, title, action, accept, chosen);

  wick_file_chooser_start_beside (chooser, wick_loader_get_paths (wick_window_get_loader (window)));
  return chooser;
}

static void
on_files_chosen (WickWindow *window, GtkFileChooser *chooser)
{
  GSList *chosen = gtk_file_chooser_get_uris (chooser);
  g_autoptr (GPtrArray) uris = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (GSList *item = chosen; item != NULL; item = item->next)
    g_ptr_array_add (uris, item->data);
  g_slist_free (chosen);
  open_uris (window, (const char *const *) uris->pdata);
}

/* Wick recognizes a format by its content, so the dialog does not filter by file name. */
static void
open_files (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  GtkFileChooser *chooser =
      create_chooser (window, _ ("Open Profiles"), GTK_FILE_CHOOSER_ACTION_OPEN, _ ("_Open"),
                      G_CALLBACK (on_files_chosen));

  gtk_file_chooser_set_select_multiple (chooser, TRUE);
  gtk_file_chooser_set_extra_widget (
      chooser, gtk_label_new (_ ("Several files open as one merged profile.")));
  gtk_window_present (GTK_WINDOW (chooser));
}

static void
on_folder_chosen (WickWindow *window, GtkFileChooser *chooser)
{
  g_autofree char *folder = gtk_file_chooser_get_filename (chooser);

  wick_loader_add_symbol_path (wick_window_get_loader (window), folder);
  wick_loader_reload (wick_window_get_loader (window));
}

static void
locate_missing_file (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  gtk_window_present (GTK_WINDOW (create_chooser (
      window, _ ("Select the Folder with the Missing File"), GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
      _ ("_Select"), G_CALLBACK (on_folder_chosen))));
}

static void
reload (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_loader_reload (wick_window_get_loader (window));
}

static void
cancel_loading (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_loader_cancel (wick_window_get_loader (window));
}

static void
export_profile (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_export_show_dialog (window);
}

static void
on_loader_changed (WickWindow *window)
{
  WickLoader *loader = wick_window_get_loader (window);
  WickLoaderStatus status = wick_loader_get_status (loader);
  gboolean ready = status == WICK_LOADER_READY;

  /* Export is disabled only until a file has been opened, so this skips the reloads of a growing
   * file. */
  if (ready && !g_action_group_get_action_enabled (G_ACTION_GROUP (window), "export"))
    for (const char *const *path = wick_loader_get_paths (loader); *path != NULL; path++)
      wick_recent_add (*path);
  wick_action_set_enabled (window, "export", ready);
  wick_action_set_enabled (window, "reload", status != WICK_LOADER_EMPTY);
  wick_action_set_enabled (window, "cancel-loading", status == WICK_LOADER_LOADING);
}

void
wick_window_add_file_actions (WickWindow *self)
{
  static const GActionEntry entries[] = {
    { .name = "open", .activate = open_files },
    { .name = "open-uri", .activate = open_uri, .parameter_type = "s" },
    { .name = "reload", .activate = reload },
    { .name = "cancel-loading", .activate = cancel_loading },
    { .name = "locate", .activate = locate_missing_file },
    { .name = "export", .activate = export_profile },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_signal_connect_swapped (wick_window_get_loader (self), "changed",
                            G_CALLBACK (on_loader_changed), self);
  on_loader_changed (self);

  gtk_drag_dest_set (GTK_WIDGET (self), GTK_DEST_DEFAULT_ALL, NULL, 0, GDK_ACTION_COPY);
  gtk_drag_dest_add_uri_targets (GTK_WIDGET (self));
  g_signal_connect (self, "drag-data-received", G_CALLBACK (on_drop), NULL);
}
