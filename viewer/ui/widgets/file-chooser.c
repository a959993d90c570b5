#include "config.h"

#include "ui/widgets/file-chooser.h"

#include <glib/gi18n.h>

void
wick_file_chooser_start_beside (GtkFileChooser *chooser, const char *const *paths)
{
  g_autofree char *folder = paths != NULL ? g_path_get_dirname (paths[0]) : g_get_current_dir ();

  gtk_file_chooser_set_current_folder (chooser, folder);
}

GStrv
wick_file_chooser_get_paths (GtkFileChooser *chooser)
{
  GSList *chosen = gtk_file_chooser_get_filenames (chooser);
  GStrv paths = g_new0 (char *, g_slist_length (chosen) + 1);
  guint n_paths = 0;

  for (GSList *item = chosen; item != NULL; item = item->next)
    paths[n_paths++] = item->data;
  g_slist_free (chosen);
  return paths;
}

void
wick_file_chooser_set_extension (GtkFileChooser *chooser, const char *extension)
{
  g_object_set_data_full (G_OBJECT (chooser), "suffix", g_strconcat (".", extension, NULL), g_free);
}

char *
wick_file_chooser_get_destination (GtkFileChooser *chooser)
{
  g_autofree char *path = gtk_file_chooser_get_filename (chooser);
  const char *suffix = g_object_get_data (G_OBJECT (chooser), "suffix");

  if (path == NULL || suffix == NULL || g_str_has_suffix (path, suffix))
    return g_steal_pointer (&path);
  return g_strconcat (path, suffix, NULL);
}

static void
accept_choice (GObject *chooser)
{
  void (*chosen) (gpointer owner, gpointer chooser) = g_object_get_data (chooser, "chosen");

  chosen (g_object_get_data (chooser, "owner"), chooser);
  gtk_widget_destroy (GTK_WIDGET (chooser));
}

static void
on_answered (GtkWidget *question, int response, GObject *chooser)
{
  gtk_widget_destroy (question);
  if (response == GTK_RESPONSE_ACCEPT)
    accept_choice (chooser);
}

static void
ask_to_replace (GtkFileChooser *chooser, const char *path)
{
  g_autofree char *name = g_filename_display_basename (path);
  GtkWidget *question = gtk_message_dialog_new (
      GTK_WINDOW (chooser), GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT, GTK_MESSAGE_QUESTION,
      GTK_BUTTONS_NONE, _ ("A file named “%s” already exists. Replace it?"), name);

  gtk_dialog_add_buttons (GTK_DIALOG (question), _ ("_Cancel"), GTK_RESPONSE_CANCEL, _ ("_Replace"),
                          GTK_RESPONSE_ACCEPT, NULL);
  g_signal_connect (question, "response", G_CALLBACK (on_answered), chooser);
  gtk_window_present (GTK_WINDOW (question));
}

/* GTK's overwrite confirmation checks the name as it was typed, without the added extension, so
 * this function does the check. */
static void
on_response (GtkFileChooser *chooser, int response)
{
  g_autofree char *path = gtk_file_chooser_get_action (chooser) == GTK_FILE_CHOOSER_ACTION_SAVE
                              ? wick_file_chooser_get_destination (chooser)
                              : NULL;

  if (response != GTK_RESPONSE_ACCEPT)
    gtk_widget_destroy (GTK_WIDGET (chooser));
  else if (path != NULL && g_file_test (path, G_FILE_TEST_EXISTS))
    ask_to_replace (chooser, path);
  else
    accept_choice (G_OBJECT (chooser));
}

GtkFileChooser *
wick_file_chooser_new (gpointer owner, const char *title, GtkFileChooserAction action,
                       const char *accept, GCallback chosen)
{
  GtkWidget *dialog = gtk_file_chooser_dialog_new (
      title, GTK_WINDOW (gtk_widget_get_toplevel (owner)), action, _ ("_Cancel"),
      GTK_RESPONSE_CANCEL, accept, GTK_RESPONSE_ACCEPT, NULL);

  g_object_set (dialog, "modal", TRUE, "destroy-with-parent", TRUE, NULL);
  g_object_set_data (G_OBJECT (dialog), "owner", owner);
  g_object_set_data (G_OBJECT (dialog), "chosen", chosen);
  gtk_dialog_set_default_response (GTK_DIALOG (dialog), GTK_RESPONSE_ACCEPT);
  g_signal_connect (dialog, "response", G_CALLBACK (on_response), NULL);
  return GTK_FILE_CHOOSER (dialog);
}
