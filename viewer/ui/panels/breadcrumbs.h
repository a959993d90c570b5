/* The parts of the filter, each of which can be removed, and how many samples pass. */
#pragma once

#include "ui/model/document.h"

G_BEGIN_DECLS

#define WICK_TYPE_BREADCRUMBS (wick_breadcrumbs_get_type ())
G_DECLARE_FINAL_TYPE (WickBreadcrumbs, wick_breadcrumbs, WICK, BREADCRUMBS, GtkBox)

void wick_breadcrumbs_set_document (WickBreadcrumbs *self, WickDocument *document);

G_END_DECLS
