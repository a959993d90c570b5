#pragma once

#include <gtk/gtk-a11y.h>

G_BEGIN_DECLS

/* Presents a WickCanvas as a container whose one child is the selected item. */
#define WICK_TYPE_CANVAS_ACCESSIBLE (wick_canvas_accessible_get_type ())
GType wick_canvas_accessible_get_type (void);

/* Reads the canvas's selection and announces it if it has changed. */
void wick_canvas_accessible_update (AtkObject *accessible);

G_END_DECLS
