/* WickBreadcrumbs is the bar above the timeline. It has a button for each part of the filter, which
 * removes that part. It also says how much of the profile passes the filter, and holds the button
 * that chooses the measure. */
#pragma once

#include "ui/model/document.h"

G_BEGIN_DECLS

#define WICK_TYPE_BREADCRUMBS (wick_breadcrumbs_get_type ())
G_DECLARE_FINAL_TYPE (WickBreadcrumbs, wick_breadcrumbs, WICK, BREADCRUMBS, GtkBox)

void wick_breadcrumbs_set_document (WickBreadcrumbs *self, WickDocument *document);

G_END_DECLS
