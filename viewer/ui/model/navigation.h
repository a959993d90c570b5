/* Moves through a document that several views and actions share. */
#pragma once

#include "ui/model/document.h"

G_BEGIN_DECLS

void wick_navigate_set_range (WickDocument *document, WickTimeSpan range, gboolean continues);
/* Shows the range with a margin, if there is one. */
void wick_navigate_zoom_to_range (WickDocument *document);
/* Chooses that thread alone, or all again if it was; with `extend`, adds or removes it. */
void wick_navigate_choose_thread (WickDocument *document, guint32 thread, gboolean extend);
void wick_navigate_choose_process (WickDocument *document, guint32 process);
/* See filter-parts.h. */
void wick_navigate_remove_part (WickDocument *document, guint32 part);

/* Selects the marker, and pans to it if it is out of view. */
void wick_navigate_show_marker (WickDocument *document, guint32 marker);
/* Selects the marker, makes a span the range and zooms to it. */
void wick_navigate_zoom_to_marker (WickDocument *document, guint32 marker);
/* Whether the range is exactly the selected marker's. */
gboolean wick_navigate_range_is_marker (WickDocument *document);
/* Goes to the next (1) or previous (-1) marker of the selected one's name, taking the range along
 * if it is that marker's. */
void wick_navigate_step_marker (WickDocument *document, int direction);
/* The name of the selected marker; or else the name with the most time, of those with outliers if
 * there are any; or WICK_NONE. */
guint32 wick_navigate_get_marker_name (WickDocument *document);

/* Selects the next or previous node that matches the search, from the heaviest down. */
void wick_navigate_step_search (WickDocument *document, int direction);
/* Selects the function of a transformed stack, in the node that this stack belongs to. */
void wick_navigate_select_stack (WickDocument *document, guint32 stack);

G_END_DECLS
