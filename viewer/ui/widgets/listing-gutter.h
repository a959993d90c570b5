/* Draws the three columns to the left of a listing: the total weight of each row, its self weight,
 * and its line number or address. */
#pragma once

#include <gtk/gtk.h>

#include "core/source/listing.h"
#include "render/palette.h"

G_BEGIN_DECLS

/* What a WickListingView shows. The view changes it, and the gutter reads it. */
typedef struct
{
  WickListing *listing; /* It is NULL until a listing is shown. */
  GArray *amounts;
  WickAmount whole;
  guint64 hottest_weight;
  guint32 first_row; /* The row of the listing that is the text view's first line. */
  WickPalette palette;
} WickShownListing;

typedef struct _WickListingGutter WickListingGutter;

/* Adds the columns to `view`, a GtkSourceView, and their titles to `heading_row`. Free the result
 * with g_free() after the view is destroyed. `shown` must stay valid until then. */
WickListingGutter *wick_listing_gutter_new (GtkTextView *view, GtkContainer *heading_row,
                                            const WickShownListing *shown);
/* Call this when the listing, its weights or the font have changed. */
void wick_listing_gutter_fit_columns (WickListingGutter *self);
/* Returns the figures of the line at `iter` as text, or NULL if the line has no samples. */
char *wick_listing_gutter_describe_line (WickListingGutter *self, const GtkTextIter *iter);

G_END_DECLS
