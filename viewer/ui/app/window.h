/* WickWindow is the main window. It owns a document and a loader, and shows the welcome page, the
 * progress of loading, an error or the workspace, depending on the loader's status. */
#pragma once

#include "ui/app/workspace.h"
#include "ui/model/loader.h"

G_BEGIN_DECLS

#define WICK_TYPE_WINDOW (wick_window_get_type ())
G_DECLARE_FINAL_TYPE (WickWindow, wick_window, WICK, WINDOW, GtkApplicationWindow)

/* The new window lacks most of its actions. Use wick_application_create_window(). */
WickWindow *wick_window_new (GtkApplication *application);

/* The window owns these. Use wick_loader_open() to open a file in it. */
WickDocument *wick_window_get_document (WickWindow *self);
WickLoader *wick_window_get_loader (WickWindow *self);
WickWorkspace *wick_window_get_workspace (WickWindow *self);

/* Shows a message over the views for a few seconds, for example that a file was saved. */
void wick_window_show_message (WickWindow *self, const char *message);

G_END_DECLS
