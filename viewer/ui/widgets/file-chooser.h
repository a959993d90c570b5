#pragma once

#include <gtk/gtk.h>

/* A modal dialog over the window of the widget `owner`, not yet shown. If the user accepts, it
 * calls `chosen (owner, chooser)`. It destroys itself. */
GtkFileChooser *wick_file_chooser_new (gpointer owner, const char *title,
                                       GtkFileChooserAction action, const char *accept,
                                       GCallback chosen);

/* Opens the folder of the first of `paths`, or the working directory if `paths` is NULL. */
void wick_file_chooser_start_beside (GtkFileChooser *chooser, const char *const *paths);

/* The paths of all the chosen files. */
GStrv wick_file_chooser_get_paths (GtkFileChooser *chooser);

/* For saving: the extension, without the dot, that the file gets if the user does not type it. */
void wick_file_chooser_set_extension (GtkFileChooser *chooser, const char *extension);
/* The chosen path with that extension. The user has agreed to replace a file that is there. */
char *wick_file_chooser_get_destination (GtkFileChooser *chooser);
