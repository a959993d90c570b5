#pragma once

#include <gtk/gtk.h>

#include "core/source/listing.h"

G_BEGIN_DECLS

/* Source or assembly beside a gutter of total time, self time, and line or address. */
#define WICK_TYPE_LISTING_VIEW (wick_listing_view_get_type ())
G_DECLARE_FINAL_TYPE (WickListingView, wick_listing_view, WICK, LISTING_VIEW, GtkBox)

/* A text view stalls on more, so of a longer listing only the part around the hottest row shows. */
#define WICK_LISTING_VIEW_MAX_ROWS 6000

/* `times` are from wick_listing_count(), and `whole` is what their shares are of. A listing that is
 * not shown already is scrolled to its hottest row. */
void wick_listing_view_show (WickListingView *self, WickListing *listing, GArray *times,
                             WickAmount whole);

/* Scrolls to a row of the listing that is shown, and puts the cursor there. */
void wick_listing_view_reveal (WickListingView *self, guint32 row);

G_END_DECLS
