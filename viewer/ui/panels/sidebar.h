/* The selected function in figures, or an overview while nothing is selected. */
#pragma once

#include "ui/model/document.h"

G_BEGIN_DECLS

#define WICK_TYPE_SIDEBAR (wick_sidebar_get_type ())
G_DECLARE_FINAL_TYPE (WickSidebar, wick_sidebar, WICK, SIDEBAR, GtkScrolledWindow)

void wick_sidebar_set_document (WickSidebar *self, WickDocument *document);

G_END_DECLS
