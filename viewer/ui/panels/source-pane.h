/* WickSourcePane shows the source or the assembly of the selected function. It has three actions:
 * `source.assembly`, which has a boolean state, `source.edit`, and `source.close`, which hides the
 * pane. */
#pragma once

#include "ui/model/loader.h"

G_BEGIN_DECLS

#define WICK_TYPE_SOURCE_PANE (wick_source_pane_get_type ())
G_DECLARE_FINAL_TYPE (WickSourcePane, wick_source_pane, WICK, SOURCE_PANE, GtkBox)

/* The pane looks for files in the sysroot and the symbol paths of `loader`. */
GtkWidget *wick_source_pane_new (WickDocument *document, WickLoader *loader);

/* Scrolls to a line of the selected function. `file` is a string of the profile, or NULL for the
 * file of the heaviest line. */
void wick_source_pane_show_line (WickSourcePane *self, const char *file, guint32 line);

G_END_DECLS
