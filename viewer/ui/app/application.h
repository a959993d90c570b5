/* WickApplication parses the viewer's command line, sets up the shortcuts and the style, and
 * creates the windows. */
#pragma once

#include "ui/app/window.h"

G_BEGIN_DECLS

#define WICK_TYPE_APPLICATION (wick_application_get_type ())
G_DECLARE_FINAL_TYPE (WickApplication, wick_application, WICK, APPLICATION, GtkApplication)

WickApplication *wick_application_new (void);
/* Returns a window that has all its actions, has no file and is not shown yet. */
WickWindow *wick_application_create_window (WickApplication *self);

G_END_DECLS
