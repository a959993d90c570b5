/* Adds the `win.` actions that open, reload and export profiles, and lets files be dropped on the
 * window. */
#pragma once

#include "ui/app/window.h"

G_BEGIN_DECLS

void wick_window_add_file_actions (WickWindow *self);

G_END_DECLS
