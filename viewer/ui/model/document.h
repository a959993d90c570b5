/* The profile of a window, the one state that drives all its views, and what follows from both.
 *
 *   edit ─► state ─────► worker ─────► analysis, tree, search
 *             │ WICK_CHANGE_STATE        │ WICK_CHANGE_ANALYSIS
 *
 * The state changes at once and the results follow, so for a moment they may be those of an earlier
 * state; they are always of the current profile. For the main thread only.
 *
 * Signal: `changed (WickDocument *, guint changes)`, with WickChange flags. */
#pragma once

#include <gtk/gtk.h>

#include "core/analysis/call-tree.h"
#include "core/analysis/marker-lanes.h"
#include "core/analysis/search.h"
#include "ui/model/state.h"

G_BEGIN_DECLS

typedef enum
{
  WICK_CHANGE_PROFILE = 1 << 0,   /* comes with all the others */
  WICK_CHANGE_STATE = 1 << 1,     /* the filter, inversion or search text */
  WICK_CHANGE_ANALYSIS = 1 << 2,  /* the analysis, tree or search results */
  WICK_CHANGE_SELECTION = 1 << 3, /* the function or its node */
  WICK_CHANGE_MARKER = 1 << 4,    /* the selected marker */
  WICK_CHANGE_VIEWPORT = 1 << 5,
  WICK_CHANGE_LANES = 1 << 6,
  WICK_CHANGE_ALL = (1 << 7) - 1,
} WickChange;

#define WICK_TYPE_DOCUMENT (wick_document_get_type ())
G_DECLARE_FINAL_TYPE (WickDocument, wick_document, WICK, DOCUMENT, GObject)

WickDocument *wick_document_new (void);

/* Calls `update` with the changes while `widget` is mapped and there is a profile, and with those
 * that it missed when it is mapped again: a hidden view costs nothing. */
typedef void (*WickUpdateFunc) (gpointer widget, WickChange changes);
void wick_document_watch (WickDocument *self, gpointer widget, WickUpdateFunc update);

/* The profile becomes current once it is analysed. With `keep_state`, whatever of the state it also
 * has is kept. NULL withdraws a profile that is not current yet. */
void wick_document_set_profile (WickDocument *self, WickProfile *profile, gboolean keep_state);

/* NULL until the first profile is current. */
WickProfile *wick_document_get_profile (WickDocument *self);
WickAnalysis *wick_document_get_analysis (WickDocument *self);
WickCallTree *wick_document_get_tree (WickDocument *self);
/* NULL without a search. */
const WickSearch *wick_document_get_search (WickDocument *self);
const guint8 *wick_document_get_matches (WickDocument *self);
/* NULL for a moment after each change of profile. */
const WickMarkerLanes *wick_document_get_lanes (WickDocument *self);
/* If the filter lets nothing through, the part to blame; see filter-parts.h. */
guint32 wick_document_get_emptying_part (WickDocument *self);

const WickState *wick_document_get_state (WickDocument *self);

/* Each of these is a step of undo, unless it changes nothing. Edits that `continue` add to the
 * step before, as in a drag. */
void wick_document_set_filter (WickDocument *self, const WickFilter *filter, gboolean continues);
void wick_document_set_inverted (WickDocument *self, gboolean inverted);
void wick_document_set_search (WickDocument *self, const char *text);

gboolean wick_document_can_undo (WickDocument *self);
gboolean wick_document_can_redo (WickDocument *self);
void wick_document_undo (WickDocument *self);
void wick_document_redo (WickDocument *self);

/* The selected function's node in the tree, or WICK_NONE if it has none. */
guint32 wick_document_get_node (WickDocument *self);
/* WICK_NONE selects nothing. `path`, which may be NULL, says which of the function's nodes. */
void wick_document_select_function (WickDocument *self, guint32 function, GArray *path);
void wick_document_select_node (WickDocument *self, guint32 node);
void wick_document_select_marker (WickDocument *self, guint32 marker);

/* What the timeline and the charts show. */
WickTimeSpan wick_document_get_viewport (WickDocument *self);
#define WICK_MIN_VIEWPORT_NS 1000
/* The span is moved and cut to lie within the profile. */
void wick_document_set_viewport (WickDocument *self, WickTimeSpan span);

G_END_DECLS
