/* The source or assembly of the selected function. Its actions have the prefix `source`:
 * `assembly` (with a boolean state), `edit` and `close`, which hides the pane. */
#pragma once

#include "ui/model/loader.h"

G_BEGIN_DECLS

#define WICK_TYPE_SOURCE_PANE (wick_source_pane_get_type ())
G_DECLARE_FINAL_TYPE (WickSourcePane, wick_source_pane, WICK, SOURCE_PANE, GtkBox)

/* `loader` says where files are looked for. */
GtkWidget *wick_source_pane_new (WickDocument *document, WickLoader *loader);

/* Goes to a line of the selected function. `file` is a string of the profile. */
void wick_source_pane_show_line (WickSourcePane *self, const char *file, guint32 line);

G_END_DECLS
