/* A document holds the profile of one window, the user's choices (a WickState), and the results
 * that are computed from both. Every view reads the document and edits it, so no view knows
 * another.
 *
 *   edit ─► state ─────► worker ─────► analysis, tree, search
 *             │ WICK_CHANGE_STATE        │ WICK_CHANGE_ANALYSIS
 *
 * An edit changes the state at once, and the results arrive later. Until then the results are those
 * of an earlier state, but they always belong to the current profile. Only the main thread may use
 * a document.
 *
 * It emits `changed (WickDocument *, guint changes)`, where `changes` holds WickChange flags. */
#pragma once

#include <gtk/gtk.h>

#include "core/analysis/call-tree.h"
#include "core/analysis/marker-lanes.h"
#include "core/analysis/search.h"
#include "core/analysis/trust.h"
#include "ui/model/state.h"

G_BEGIN_DECLS

typedef enum
{
  WICK_CHANGE_PROFILE = 1 << 0,   /* Another file or measure. All other flags are set too. */
  WICK_CHANGE_STATE = 1 << 1,     /* The measure, filter, inversion or search text. */
  WICK_CHANGE_ANALYSIS = 1 << 2,  /* The analysis, the tree or the search results. */
  WICK_CHANGE_SELECTION = 1 << 3, /* The selected function or its node. */
  WICK_CHANGE_MARKER = 1 << 4,    /* The selected marker. */
  WICK_CHANGE_VIEWPORT = 1 << 5,
  WICK_CHANGE_MARKER_LANES = 1 << 6,
  WICK_CHANGE_ALL = (1 << 7) - 1,
} WickChange;

#define WICK_TYPE_DOCUMENT (wick_document_get_type ())
G_DECLARE_FINAL_TYPE (WickDocument, wick_document, WICK, DOCUMENT, GObject)

WickDocument *wick_document_new (void);

/* Calls `update` for each change while `widget` is mapped and there is a profile. Changes that
 * happen while the widget is hidden are collected, and passed in one call when it is mapped
 * again. */
typedef void (*WickUpdateFunc) (gpointer widget, WickChange changes);
void wick_document_watch (WickDocument *self, gpointer widget, WickUpdateFunc update);

/* Analyses `profile` in a thread and then makes it the current one. With `keep_state`, the user's
 * choices are kept as far as the new profile has the same functions, threads and markers. Without
 * it they are those of the view that is saved in the profile, if there is one. NULL cancels a
 * profile that is still being analysed. */
void wick_document_set_profile (WickDocument *self, WickProfile *profile, gboolean keep_state);
/* Returns the saved view that the current profile has opened with, once, and otherwise NULL. */
WickSavedView *wick_document_take_saved_view (WickDocument *self);

/* These return NULL until the first profile is current. The profile is in the measure of the
 * results. A change of measure gives another profile, in which all indexes stay valid. */
WickProfile *wick_document_get_profile (WickDocument *self);
const WickTrust *wick_document_get_trust (WickDocument *self);
WickAnalysis *wick_document_get_analysis (WickDocument *self);
WickCallTree *wick_document_get_tree (WickDocument *self);
/* These return NULL if there is no search. The matches have one flag for each function. */
const WickSearch *wick_document_get_search (WickDocument *self);
const guint8 *wick_document_get_matches (WickDocument *self);
/* Returns NULL from a change of file until WICK_CHANGE_MARKER_LANES is emitted. */
const WickMarkerLanes *wick_document_get_lanes (WickDocument *self);
/* If no sample passes the filter, returns the part of it that is the cause. See filter-parts.h. */
guint32 wick_document_get_part_hiding_all_samples (WickDocument *self);

const WickState *wick_document_get_state (WickDocument *self);

/* Each of these adds an undo step, unless it changes nothing. With `merge_undo` the edit joins the
 * previous step, so that a whole drag is undone at once. */
void wick_document_set_filter (WickDocument *self, const WickFilter *filter, gboolean merge_undo);
void wick_document_set_measure (WickDocument *self, guint32 measure);
void wick_document_set_inverted (WickDocument *self, gboolean inverted);
void wick_document_set_search (WickDocument *self, const char *text);

gboolean wick_document_can_undo (WickDocument *self);
gboolean wick_document_can_redo (WickDocument *self);
void wick_document_undo (WickDocument *self);
void wick_document_redo (WickDocument *self);

/* Returns the selected function's node in the tree, or WICK_NONE if it has none. */
guint32 wick_document_get_node (WickDocument *self);
/* WICK_NONE clears the selection. `path` says which node of the function to select; with NULL it is
 * the heaviest one. */
void wick_document_select_function (WickDocument *self, guint32 function, GArray *path);
void wick_document_select_node (WickDocument *self, guint32 node);
void wick_document_select_marker (WickDocument *self, guint32 marker);

/* The viewport is the span of time that the timeline and the charts show. */
WickTimeSpan wick_document_get_viewport (WickDocument *self);
/* Moves and shortens `span` as needed to keep it within the profile. */
void wick_document_set_viewport (WickDocument *self, WickTimeSpan span);

G_END_DECLS
