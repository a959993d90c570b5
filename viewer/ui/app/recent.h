/* Adds profiles to the desktop's list of recent files, and shows those that the viewer added. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

void wick_recent_add (const char *path);
/* Replaces the children of `box` with a button for each of the latest files that still exist, and
 * returns how many there are. */
guint wick_recent_fill (GtkContainer *box, guint max_files);

G_END_DECLS
