/* A WickState is everything that the user has chosen in one window. It is a plain value that the
 * undo history copies. Its indexes are valid for only one profile. */
#pragma once

#include "core/analysis/saved-view.h"
#include "render/time-axis.h"

G_BEGIN_DECLS

#define WICK_MIN_VIEWPORT_NS 1000

typedef struct
{
  guint32 measure; /* An index into the profile's measures, or WICK_NONE for its default one. */
  WickFilter *filter;
  gboolean inverted;
  char *search; /* It is never NULL. */

  guint32 function; /* The selected function, or WICK_NONE. */
  GArray *path;     /* The path to its selected node, or NULL for its heaviest node. */
  guint32 marker;   /* The selected marker, or WICK_NONE. */

  WickTimeSpan viewport; /* All zero means the whole profile, even as it grows. */
} WickState;

WickState *wick_state_new (void);
WickState *wick_state_new_from_saved_view (const WickSavedView *view, const WickProfile *profile);
/* The result points into `state`. The caller fills in the page and the source pane. */
WickSavedView wick_state_to_saved_view (const WickState *state, const WickProfile *profile);
WickState *wick_state_copy (const WickState *state);
void wick_state_free (WickState *state);
/* These take and return an index into the measures of `profile`. */
guint32 wick_state_get_measure (const WickState *state, const WickProfile *profile);
void wick_state_set_measure (WickState *state, const WickProfile *profile, guint32 measure);
/* Converts the state's indexes for the profile `to`, which may be a reloaded file or another run.
 * Choices that `to` has no counterpart for are dropped. */
void wick_state_translate (WickState *state, const WickProfile *from, const WickProfile *to);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickState, wick_state_free)

G_END_DECLS
