/* WickWorkspace is what a window shows of an open profile: the breadcrumbs, the timeline, the
 * views, the sidebar and the source pane. */
#pragma once

#include "ui/model/loader.h"
#include "ui/views/pages.h"

G_BEGIN_DECLS

#define WICK_TYPE_WORKSPACE (wick_workspace_get_type ())
G_DECLARE_FINAL_TYPE (WickWorkspace, wick_workspace, WICK, WORKSPACE, GtkBox)

/* `document` and `loader` must outlive the workspace. */
void wick_workspace_bind (WickWorkspace *self, WickDocument *document, WickLoader *loader);

/* Returns FALSE if no view has that name. */
gboolean wick_workspace_show_view (WickWorkspace *self, const char *name);
void wick_workspace_focus_view (WickWorkspace *self);
/* Zooms the first of these that can zoom: the focused widget, the view, the timeline. A factor of 0
 * shows everything. */
void wick_workspace_zoom (WickWorkspace *self, double factor);
void wick_workspace_step_search (WickWorkspace *self, int direction);
/* Returns the view that is shown. */
const WickPage *wick_workspace_get_page (WickWorkspace *self);

/* Opens the source pane below the views. If it is open already, moves the focus into it. */
void wick_workspace_show_source (WickWorkspace *self);
gboolean wick_workspace_shows_source (WickWorkspace *self);
/* Opens or closes the source pane, and leaves the focus where it is. */
void wick_workspace_set_shows_source (WickWorkspace *self, gboolean shows_source);

G_END_DECLS
