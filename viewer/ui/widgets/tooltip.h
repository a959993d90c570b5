#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

/* Shows @text at once beside the point (@x, @y) of @canvas, a WickCanvas, or hides the canvas's
 * tooltip if @text is NULL. GTK's own tooltips come too late to sweep over a flame graph.
 * @text is as in render/describe.h. */
void wick_tooltip_show (GtkWidget *canvas, const char *text, double x, double y);

/* The tooltip that @toplevel shows, or NULL. */
const char *wick_tooltip_get_text (GtkWidget *toplevel);

G_END_DECLS
