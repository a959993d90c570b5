/* The sidebar shows the figures of the selected function, or an overview of the profile while
 * nothing is selected.
 *
 * It emits `line-activated (WickSidebar *, const char *file, guint line)` when the user asks for a
 * source line of the selected function. `file` is a string of the profile, or NULL for the hottest
 * line. */
#pragma once

#include "ui/model/document.h"

G_BEGIN_DECLS

#define WICK_TYPE_SIDEBAR (wick_sidebar_get_type ())
G_DECLARE_FINAL_TYPE (WickSidebar, wick_sidebar, WICK, SIDEBAR, GtkScrolledWindow)

void wick_sidebar_set_document (WickSidebar *self, WickDocument *document);

G_END_DECLS
