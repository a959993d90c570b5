/* File dialogs that call a function when the user accepts, and that add the right extension when
 * saving. */
#pragma once

#include <gtk/gtk.h>

/* Returns a modal dialog for the window of the widget `owner`. The caller shows it. If the user
 * accepts, the dialog calls `chosen (owner, chooser)`. It then destroys itself. */
GtkFileChooser *wick_file_chooser_new (gpointer owner, const char *title,
                                       GtkFileChooserAction action, const char *accept,
                                       GCallback chosen);

/* Opens the folder of the first of `paths`, or the working directory if `paths` is NULL. */
void wick_file_chooser_start_beside (GtkFileChooser *chooser, const char *const *paths);

/* Returns the paths of all the chosen files. */
GStrv wick_file_chooser_get_paths (GtkFileChooser *chooser);

/* Sets the extension, without the dot, that is added to the name of a saved file if it is
 * missing. */
void wick_file_chooser_set_extension (GtkFileChooser *chooser, const char *extension);
/* Returns the chosen path with that extension. If the file exists, the user has agreed to replace
 * it. */
char *wick_file_chooser_get_destination (GtkFileChooser *chooser);
