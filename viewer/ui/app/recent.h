/* The profiles among the desktop's recent files. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

void wick_recent_add (const char *path);
/* Replaces the children of `box` with a button for each of the latest files that still exist, and
 * returns how many there are. */
guint wick_recent_fill (GtkContainer *box, guint most);

G_END_DECLS
