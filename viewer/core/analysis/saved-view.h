/* A view of a profile, in the form in which a cpuprofile holds it.
 *
 * The indexes of a profile depend on the reader and on the symbols that it finds. A saved view
 * therefore names each function, module, thread and process by what the file says about it, and
 * opening looks those up again. docs/file-format.md gives the encoding. A view is untrusted input:
 * whatever is decoded is valid for the profile. */
#pragma once

#include "core/analysis/filter.h"

G_BEGIN_DECLS

#define WICK_MAX_SAVED_TRANSFORMS 1000

typedef struct
{
  guint32 measure;
  WickFilter *filter; /* without regular expressions, which the viewer does not make */
  gboolean inverted;
  char *search;
  char *page;
  gboolean shows_source;
  guint32 function;                /* the selected one, or WICK_NONE */
  GArray *path;                    /* to its selected node, or NULL */
  guint32 marker;                  /* the selected one, or WICK_NONE */
  gint64 zoom_from_ns, zoom_to_ns; /* what the time axis shows; both 0 for everything */
  gboolean is_partial; /* set by decoding if the view names something that the profile lacks */
} WickSavedView;

/* Fails if the view is past a limit. */
GBytes *wick_saved_view_encode (const WickSavedView *view, const WickProfile *profile,
                                GError **error);
/* Returns NULL if the bytes are damaged. */
WickSavedView *wick_saved_view_decode (GBytes *bytes, const WickProfile *profile);
/* Only for a view that was decoded. */
void wick_saved_view_free (WickSavedView *view);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickSavedView, wick_saved_view_free)

G_END_DECLS
