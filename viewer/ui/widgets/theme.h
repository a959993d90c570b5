/* Converts the colours and the font of a widget's GTK theme for the drawing code in render/. */
#pragma once

#include <gtk/gtk.h>

#include "render/painter.h"

G_BEGIN_DECLS

/* The result is opaque. */
GdkRGBA wick_color_to_rgba (WickColor color);
void wick_widget_get_palette (GtkWidget *widget, WickPalette *palette);
/* The caller frees the painter, and must create a new one when the theme or the scale changes. */
WickPainter *wick_widget_create_painter (GtkWidget *widget);

G_END_DECLS
