/* WickListingView shows source code or assembly. A gutter on the left gives each row's total
 * weight, its self weight, and its line number or address. */
#pragma once

#include <gtk/gtk.h>

#include "core/source/listing.h"

G_BEGIN_DECLS

#define WICK_TYPE_LISTING_VIEW (wick_listing_view_get_type ())
G_DECLARE_FINAL_TYPE (WickListingView, wick_listing_view, WICK, LISTING_VIEW, GtkBox)

/* GtkTextView stalls on longer texts, so a longer listing is cut to this many rows around the one
 * of interest. */
#define WICK_LISTING_VIEW_MAX_ROWS 6000

/* `amounts` comes from wick_listing_count(), and shares are computed against `whole`. If the
 * listing differs from the one that is shown, the view scrolls to its hottest row. */
void wick_listing_view_show (WickListingView *self, WickListing *listing, GArray *amounts,
                             WickAmount whole);

/* Scrolls to a row of the listing that is shown, and puts the cursor there. */
void wick_listing_view_reveal (WickListingView *self, guint32 row);

G_END_DECLS
