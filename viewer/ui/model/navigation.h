/* Edits of the range, the threads, the viewport and the selection that several views and actions
 * share. */
#pragma once

#include "ui/model/document.h"

G_BEGIN_DECLS

void wick_navigate_set_range (WickDocument *document, WickTimeSpan range, gboolean merge_undo);
/* Sets the viewport to the selected range and a margin. Does nothing if no range is selected. */
void wick_navigate_zoom_to_range (WickDocument *document);
/* Filters to that thread alone, or removes the thread filter if that was already so. With `extend`,
 * adds the thread to the chosen ones or removes it. */
void wick_navigate_choose_thread (WickDocument *document, guint32 thread, gboolean extend);
void wick_navigate_choose_process (WickDocument *document, guint32 process);
/* Filters to those processes, or removes the filter of processes if that was already so. */
void wick_navigate_choose_processes (WickDocument *document, GArray *processes);
/* Removes a part of the filter. filter-parts.h explains the numbers. */
void wick_navigate_remove_part (WickDocument *document, guint32 part);

/* Selects the marker, and pans to it if it is out of view. */
void wick_navigate_show_marker (WickDocument *document, guint32 marker);
/* Selects the marker and zooms to it. If the marker is a span, it also becomes the range. */
void wick_navigate_zoom_to_marker (WickDocument *document, guint32 marker);
/* Returns whether the range is exactly the span of the selected marker. */
gboolean wick_navigate_range_is_marker (WickDocument *document);
/* Selects the next (1) or previous (-1) marker that has the current name. If the range is the span
 * of the selected marker, the range moves to the new one. */
void wick_navigate_step_marker (WickDocument *document, int direction);
/* Returns the current marker name: that of the selected marker, or else the name with the most
 * total time, preferring names that have outliers. Returns WICK_NONE if there are no markers. */
guint32 wick_navigate_get_marker_name (WickDocument *document);

/* Selects the next (1) or previous (-1) node that matches the search, in order of falling
 * weight. */
void wick_navigate_step_search (WickDocument *document, int direction);
/* Selects the innermost function of a transformed stack, at the node that has this stack. */
void wick_navigate_select_stack (WickDocument *document, guint32 stack);

G_END_DECLS
