/* The accessible object of a WickCanvas. A canvas can draw a million items, so a screen reader sees
 * a list whose only child is the selected item. */
#pragma once

#include <gtk/gtk-a11y.h>

G_BEGIN_DECLS

#define WICK_TYPE_CANVAS_ACCESSIBLE (wick_canvas_accessible_get_type ())
GType wick_canvas_accessible_get_type (void);

/* Sets the name of the selected item, or NULL for none, and announces it if it has changed. */
void wick_canvas_accessible_set_selection (AtkObject *accessible, const char *name);

G_END_DECLS
