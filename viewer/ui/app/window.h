#pragma once

#include "ui/app/workspace.h"
#include "ui/model/loader.h"

G_BEGIN_DECLS

#define WICK_TYPE_WINDOW (wick_window_get_type ())
G_DECLARE_FINAL_TYPE (WickWindow, wick_window, WICK, WINDOW, GtkApplicationWindow)

/* The new window lacks most of its actions. Use wick_application_create_window(). */
WickWindow *wick_window_new (GtkApplication *application);

/* These last as long as the window. Open files with wick_loader_open(). */
WickDocument *wick_window_get_document (WickWindow *self);
WickLoader *wick_window_get_loader (WickWindow *self);
WickWorkspace *wick_window_get_workspace (WickWindow *self);

/* Says something in passing, over the views: that a file was saved, or why it was not. */
void wick_window_notify (WickWindow *self, const char *message);

G_END_DECLS
