/* The source or the assembly of a function, as rows of text, and the time that each row took.
 * A listing never changes and depends on no filter, so any thread may use it. */
#pragma once

#include "core/analysis/functions.h"
#include "core/formats/load.h"

G_BEGIN_DECLS

typedef struct
{
  const char *text; /* one line of UTF-8, without tabs or other control characters */
  guint64 address;  /* of an instruction */
  guint32 size;     /* of that instruction; 0 for source lines and for headings */
} WickListingRow;

typedef struct
{
  WickProfile *profile;
  guint32 function;
  const char *file;   /* as the profile names it; NULL for assembly */
  char *path;         /* where the text was read; `file` if it is stored */
  gboolean is_stored; /* the text is from the profile, and no file on this machine has the same */
  char *warning;      /* translated, or NULL */
  GArray *rows;       /* of WickListingRow; row N of a source file is line N + 1 */
  GStringChunk *strings;
} WickListing;

/* The path of a source file on this machine, or NULL. `options` may be NULL. */
char *wick_find_source_file (const char *file, const WickLoadOptions *options);

/* Both block, perhaps on a debuginfod server. `options` may be NULL. The error says what the user
 * can do; for a file that is not there it is G_IO_ERROR_NOT_FOUND. */
WickListing *wick_listing_new_source (WickProfile *profile, guint32 function, const char *file,
                                      const WickLoadOptions *options, GCancellable *cancellable,
                                      GError **error);
/* Link with assembly_dep for this one. */
WickListing *wick_listing_new_assembly (WickProfile *profile, guint32 function,
                                        const WickLoadOptions *options, GCancellable *cancellable,
                                        GError **error);

/* For those two: a listing without rows, and adding one. `text` may be any bytes. */
WickListing *wick_listing_new (WickProfile *profile, guint32 function);
void wick_listing_add_row (WickListing *listing, WickBytes text, guint64 address, guint32 size);

WickListing *wick_listing_ref (WickListing *listing);
void wick_listing_unref (WickListing *listing);

typedef struct
{
  guint32 row;
  WickAmount self;
  WickAmount total;
} WickRowAmount;

/* The rows in which the function has any weight, as WickRowAmount in their order. */
GArray *wick_listing_count (const WickListing *listing, WickAnalysis *analysis);
/* The amounts of one row in such an array, or NULL. */
const WickRowAmount *wick_row_amounts_find (GArray *amounts, guint32 row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickListing, wick_listing_unref)

G_END_DECLS
