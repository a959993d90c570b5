/* Tooltips that appear without a delay. GTK's own tooltips appear too late for a user who moves the
 * pointer across a flame graph. */
#pragma once

#include <gtk/gtk.h>

#include "render/painter.h"

G_BEGIN_DECLS

/* Shows `text` beside the point (`x`, `y`) of the widget `owner`, in the font and colours of
 * `painter`. render/describe.h gives the format of `text`. */
void wick_tooltip_show (GtkWidget *owner, WickPainter *painter, const char *text, double x,
                        double y);
/* Does nothing if the tooltip that is shown belongs to another widget. */
void wick_tooltip_hide (GtkWidget *owner);

/* Returns the text of the tooltip that `toplevel` shows, or NULL. */
const char *wick_tooltip_get_text (GtkWidget *toplevel);

G_END_DECLS
