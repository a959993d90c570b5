#pragma once

#include "ui/app/workspace.h"
#include "ui/model/loader.h"

G_BEGIN_DECLS

#define WICK_TYPE_WINDOW (wick_window_get_type ())
G_DECLARE_FINAL_TYPE (WickWindow, wick_window, WICK, WINDOW, GtkApplicationWindow)

WickWindow *wick_window_new (GtkApplication *application);

/* These last as long as the window. Open files with wick_loader_open(). */
WickDocument *wick_window_get_document (WickWindow *self);
WickLoader *wick_window_get_loader (WickWindow *self);
WickWorkspace *wick_window_get_workspace (WickWindow *self);

/* Says something in passing, over the views: that a file was saved, or why it was not. */
void wick_window_notify (WickWindow *self, const char *message);

/* A modal file dialog, yet to be shown, that starts in the profile's folder. It calls `chosen` if
 * the user accepts, and destroys itself. */
typedef void (*WickChosenFunc) (WickWindow *window, GtkFileChooser *chooser);
GtkFileChooser *wick_window_choose_file (WickWindow *self, const char *title,
                                         GtkFileChooserAction action, const char *accept,
                                         WickChosenFunc chosen);

/* Opens the source pane at a line of the selected function. `file` is a string of the profile, or
 * NULL for the hottest line. */
void wick_window_show_line (WickWindow *self, const char *file, guint32 line);

void wick_window_set_action_enabled (WickWindow *self, const char *name, gboolean enabled);

/* Each adds a group of `win.` actions; see the file of its name. */
void wick_window_add_edit_actions (WickWindow *self);
void wick_window_add_file_actions (WickWindow *self);
void wick_window_add_record_actions (WickWindow *self);
void wick_window_add_source_actions (WickWindow *self);

G_END_DECLS
