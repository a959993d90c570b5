#include "config.h"

#include "ui/app/export.h"

#include <glib/gi18n.h>

#include "render/picture.h"
#include "ui/model/settings.h"
#include "ui/widgets/file-chooser.h"

typedef struct
{
  WickPictureSource source; /* Its pointers refer to the fields below. */
  const WickExportFormat *format;
  WickLoadOptions *options;
  GStrv paths;
  char *title, *destination;
} Export;

static const WickExportFormat *
get_chosen_format (GtkFileChooser *chooser)
{
  g_autoptr (GPtrArray) formats = wick_list_export_formats ();

  return formats
      ->pdata[gtk_combo_box_get_active (g_object_get_data (G_OBJECT (chooser), "formats"))];
}

static void
export_free (gpointer data)
{
  Export *export = data;

  g_object_unref (export->source.base.analysis);
  g_strfreev (export->paths);
  wick_load_options_free (export->options);
  g_free (export->title);
  g_free (export->destination);
  g_free (export);
}

static void
export_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Export *export = data;
  GError *error = NULL;

  if (wick_export (export->format, &export->source.base, export->destination, cancellable, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
on_exported (GObject *window, GAsyncResult *result, gpointer data)
{
  Export *export = g_task_get_task_data (G_TASK (result));
  g_autofree char *name = g_filename_display_basename (export->destination);
  g_autoptr (GPtrArray) sources =
      wick_export_list_kept_sources (export->format, &export->source.base);
  g_autofree char *saved =
      sources->len == 0 ? g_strdup_printf (_ ("Saved %s"), name)
                        : g_strdup_printf (ngettext ("Saved %s. It keeps %u embedded source file.",
                                                     "Saved %s. It keeps %u embedded source files.",
                                                     sources->len),
                                           name, sources->len);
  g_autoptr (GError) error = NULL;
  gboolean succeeded = g_task_propagate_boolean (G_TASK (result), &error);

  if (gtk_widget_get_realized (GTK_WIDGET (window)))
    wick_window_show_message (WICK_WINDOW (window), succeeded ? saved : error->message);
  g_application_release (g_application_get_default ());
}

static void
on_chosen (WickWindow *window, GtkFileChooser *chooser)
{
  WickDocument *document = wick_window_get_document (window);
  WickLoader *loader = wick_window_get_loader (window);
  g_autoptr (GTask) task = g_task_new (window, NULL, on_exported, NULL);
  g_autofree char *note = NULL;
  Export *export = g_new0 (Export, 1);

  export->format = get_chosen_format (chooser);
  export->destination = wick_file_chooser_get_destination (chooser);
  export->paths = g_strdupv ((GStrv) wick_loader_get_paths (loader));
  export->title = g_filename_display_basename (export->paths[0]);
  export->options = wick_loader_copy_options (loader);
  export->source = (WickPictureSource){
    .base = { g_object_ref (wick_document_get_analysis (document)), export->title,
              (const char *const *) export->paths, export->options, NULL },
    .inverted = wick_document_get_state (document)->inverted,
    .options = wick_settings_get_flame_options (),
  };
  g_settings_set_string (wick_get_settings (), "export-format", export->format->name);

  note = g_strdup_printf (_ ("Exporting %s…"), export->title);
  wick_window_show_message (window, note);
  /* The application keeps running until the file is written, even if the window is closed. */
  g_application_hold (g_application_get_default ());
  g_task_set_task_data (task, export, export_free);
  g_task_run_in_thread (task, export_in_thread);
}

/* Sets the file name to `name` with the chosen format's extension, which replaces that of any other
 * format. */
static void
set_name_with_extension (GtkFileChooser *chooser, const char *name)
{
  g_autoptr (GPtrArray) formats = wick_list_export_formats ();
  const char *extension = get_chosen_format (chooser)->extension;
  g_autoptr (GString) renamed = g_string_new (name);

  for (guint i = 0; i < formats->len; i++)
    {
      const WickExportFormat *format = formats->pdata[i];
      g_autofree char *suffix = g_strconcat (".", format->extension, NULL);

      if (g_str_has_suffix (name, suffix))
        g_string_truncate (renamed, strlen (name) - strlen (suffix));
    }
  g_string_append_printf (renamed, ".%s", extension);
  gtk_file_chooser_set_current_name (chooser, renamed->str);
  wick_file_chooser_set_extension (chooser, extension);
}

static void
on_format_changed (GtkFileChooser *chooser)
{
  g_autofree char *name = gtk_file_chooser_get_current_name (chooser);

  set_name_with_extension (chooser, name);
}

/* Returns `game-export` for `game.cpuprofile`, so that a filtered export does not replace the whole
 * profile. */
static char *
suggest_name (const char *profile_path)
{
  g_autofree char *name = g_filename_display_basename (profile_path);

  *strchrnul (name + (*name != '\0'), '.') = '\0';
  return g_strconcat (name, "-export", NULL);
}

void
wick_export_show_dialog (WickWindow *window)
{
  GtkFileChooser *chooser = wick_file_chooser_new (
      window, _ ("Export"), GTK_FILE_CHOOSER_ACTION_SAVE, _ ("_Export"), G_CALLBACK (on_chosen));
  g_autoptr (GPtrArray) formats = wick_list_export_formats ();
  g_autofree char *last = g_settings_get_string (wick_get_settings (), "export-format");
  const char *const *paths = wick_loader_get_paths (wick_window_get_loader (window));
  g_autofree char *name = suggest_name (paths[0]);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
  GtkWidget *label = gtk_label_new_with_mnemonic (_ ("_Format"));
  GtkWidget *combo = gtk_combo_box_text_new ();

  for (guint i = 0; i < formats->len; i++)
    {
      const WickExportFormat *format = formats->pdata[i];
      g_autofree char *text =
          g_strdup_printf ("%s (.%s)", _ (format->description), format->extension);

      gtk_combo_box_text_append (GTK_COMBO_BOX_TEXT (combo), format->name, text);
    }
  if (!gtk_combo_box_set_active_id (GTK_COMBO_BOX (combo), last))
    gtk_combo_box_set_active (GTK_COMBO_BOX (combo), 0);
  gtk_label_set_mnemonic_widget (GTK_LABEL (label), combo);
  gtk_container_add (GTK_CONTAINER (box), label);
  gtk_container_add (GTK_CONTAINER (box), combo);
  gtk_widget_show_all (box);
  g_object_set_data (G_OBJECT (chooser), "formats", combo);
  g_signal_connect_swapped (combo, "changed", G_CALLBACK (on_format_changed), chooser);
  gtk_file_chooser_set_extra_widget (chooser, box);
  wick_file_chooser_start_beside (chooser, paths);
  set_name_with_extension (chooser, name);
  gtk_window_present (GTK_WINDOW (chooser));
}
