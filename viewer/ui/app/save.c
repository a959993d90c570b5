#include "config.h"

#include "ui/app/save.h"

#include <glib/gi18n.h>

#include "core/formats/export.h"
#include "ui/panels/source-choice.h"
#include "ui/widgets/file-chooser.h"

#define EXTENSION "cpuprofile"
#define DIALOG_WIDTH_PX 860
#define DIALOG_HEIGHT_PX 620

/* It is taken when the dialog opens, because the window may load another file meanwhile. Threads
 * use it, so it is shared with g_atomic_rc_box_acquire(). */
typedef struct
{
  WickProfile *profile;
  GStrv paths;
  WickLoadOptions *options;
  GBytes *view;
  /* These are set when the user accepts. */
  char *destination;
  GPtrArray *candidates; /* It owns what `sources` points to. */
  GPtrArray *sources;
} Save;

static void
clear_save (gpointer data)
{
  Save *save = data;

  g_object_unref (save->profile);
  g_strfreev (save->paths);
  wick_load_options_free (save->options);
  g_bytes_unref (save->view);
  g_free (save->destination);
  g_clear_pointer (&save->sources, g_ptr_array_unref);
  g_clear_pointer (&save->candidates, g_ptr_array_unref);
}

static void
release_save (gpointer save)
{
  g_atomic_rc_box_release_full (save, clear_save);
}

static void
save_in_thread (GTask *task, gpointer window, gpointer data, GCancellable *cancellable)
{
  Save *save = data;
  GError *error = NULL;

  if (wick_save_with_view (save->profile, (const char *const *) save->paths, save->options,
                           save->sources, save->view, save->destination, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
on_saved (GObject *window, GAsyncResult *result, gpointer data)
{
  Save *save = g_task_get_task_data (G_TASK (result));
  guint n_sources = save->sources->len;
  g_autofree char *name = g_filename_display_basename (save->destination);
  g_autofree char *saved =
      n_sources == 0
          ? g_strdup_printf (_ ("Saved %s with this view and no source."), name)
          : g_strdup_printf (ngettext ("Saved %s with this view and %u source file.",
                                       "Saved %s with this view and %u source files.", n_sources),
                             name, n_sources);
  g_autoptr (GError) error = NULL;
  gboolean succeeded = g_task_propagate_boolean (G_TASK (result), &error);

  if (gtk_widget_get_realized (GTK_WIDGET (window)))
    wick_window_show_message (WICK_WINDOW (window), succeeded ? saved : error->message);
  g_application_release (g_application_get_default ());
}

static void
on_chosen (WickWindow *window, GtkFileChooser *chooser)
{
  Save *save = g_object_get_data (G_OBJECT (chooser), "save");
  WickSourceChoice *choice = WICK_SOURCE_CHOICE (gtk_file_chooser_get_extra_widget (chooser));
  g_autoptr (GTask) task = g_task_new (window, NULL, on_saved, NULL);

  save->destination = wick_file_chooser_get_destination (chooser);
  save->sources = wick_source_choice_list_ticked (choice);
  wick_window_show_message (window, _ ("Saving…"));
  /* The application keeps running until the file is written, even if the window is closed. */
  g_application_hold (g_application_get_default ());
  g_task_set_task_data (task, g_atomic_rc_box_acquire (save), release_save);
  g_task_run_in_thread (task, save_in_thread);
}

/* Returns `game-view.cpuprofile` for `game.cpuprofile`, and for that name itself. */
static char *
suggest_name (const char *profile_path)
{
  g_autofree char *name = g_filename_display_basename (profile_path);

  *strchrnul (name + (*name != '\0'), '.') = '\0';
  return g_strconcat (name, g_str_has_suffix (name, "-view") ? "." : "-view.", EXTENSION, NULL);
}

static void
find_sources_in_thread (GTask *task, gpointer window, gpointer data, GCancellable *cancellable)
{
  Save *save = data;

  save->candidates = wick_find_source_candidates (save->profile, save->options);
  g_task_return_boolean (task, TRUE);
}

static void
on_sources_found (GObject *window, GAsyncResult *result, gpointer data)
{
  Save *save = g_task_get_task_data (G_TASK (result));
  g_autofree char *name = suggest_name (save->paths[0]);
  GtkFileChooser *chooser;
  int width_px, height_px;

  if (!gtk_widget_get_realized (GTK_WIDGET (window)))
    return;
  chooser = wick_file_chooser_new (window, _ ("Save with This View"), GTK_FILE_CHOOSER_ACTION_SAVE,
                                   _ ("_Save"), G_CALLBACK (on_chosen));
  g_object_set_data_full (G_OBJECT (chooser), "save", g_atomic_rc_box_acquire (save), release_save);
  gtk_file_chooser_set_extra_widget (chooser, wick_source_choice_new (save->candidates));
  /* GtkFileChooser gives its extra widget only the width that it asks for. */
  gtk_box_set_child_packing (
      GTK_BOX (gtk_widget_get_parent (gtk_file_chooser_get_extra_widget (chooser))),
      gtk_file_chooser_get_extra_widget (chooser), TRUE, TRUE, 0, GTK_PACK_START);
  wick_file_chooser_start_beside (chooser, (const char *const *) save->paths);
  gtk_file_chooser_set_current_name (chooser, name);
  wick_file_chooser_set_extension (chooser, EXTENSION);
  gtk_window_present (GTK_WINDOW (chooser));
  /* GTK would add the height of the list to its usual one, which is too much for a laptop. */
  gtk_window_get_size (GTK_WINDOW (window), &width_px, &height_px);
  gtk_window_resize (GTK_WINDOW (chooser), MIN (width_px, DIALOG_WIDTH_PX),
                     MIN (height_px, DIALOG_HEIGHT_PX));
}

static GBytes *
encode_view (WickWindow *window, GError **error)
{
  WickDocument *document = wick_window_get_document (window);
  WickWorkspace *workspace = wick_window_get_workspace (window);
  const WickProfile *profile = wick_document_get_profile (document);
  WickSavedView view = wick_state_to_saved_view (wick_document_get_state (document), profile);

  view.page = (char *) wick_workspace_get_page (workspace)->name;
  view.shows_source = wick_workspace_shows_source (workspace);
  return wick_saved_view_encode (&view, profile, error);
}

void
wick_save_show_dialog (WickWindow *window)
{
  WickLoader *loader = wick_window_get_loader (window);
  g_autoptr (GError) error = NULL;
  GBytes *view = encode_view (window, &error);
  g_autoptr (GTask) task = NULL;
  Save *save;

  if (view == NULL)
    {
      wick_window_show_message (window, error->message);
      return;
    }
  save = g_atomic_rc_box_new0 (Save);
  save->profile = g_object_ref (wick_document_get_profile (wick_window_get_document (window)));
  save->paths = g_strdupv ((GStrv) wick_loader_get_paths (loader));
  save->options = wick_loader_copy_options (loader);
  save->view = view;
  task = g_task_new (window, NULL, on_sources_found, NULL);
  g_task_set_task_data (task, save, release_save);
  g_task_run_in_thread (task, find_sources_in_thread);
}
