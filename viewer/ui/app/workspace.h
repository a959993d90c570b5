/* What a window shows of an open profile: breadcrumbs, timeline, the views and the sidebar. */
#pragma once

#include "ui/model/loader.h"

G_BEGIN_DECLS

#define WICK_TYPE_WORKSPACE (wick_workspace_get_type ())
G_DECLARE_FINAL_TYPE (WickWorkspace, wick_workspace, WICK, WORKSPACE, GtkBox)

/* Both must outlive the widget. */
void wick_workspace_bind (WickWorkspace *self, WickDocument *document, WickLoader *loader);

/* FALSE if no view has that name. */
gboolean wick_workspace_show_view (WickWorkspace *self, const char *name);
void wick_workspace_focus_view (WickWorkspace *self);
/* Zooms what has the focus, or else the view, or else the timeline; 0 fits. */
void wick_workspace_zoom (WickWorkspace *self, double factor);
void wick_workspace_step_search (WickWorkspace *self, int direction);
/* Whether the view that is shown is the one of markers. */
gboolean wick_workspace_shows_markers (WickWorkspace *self);

/* Opens the source pane below the views. If it is open already, moves the focus into it. */
void wick_workspace_show_source (WickWorkspace *self);

G_END_DECLS
