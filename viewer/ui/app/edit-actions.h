/* Adds the `win.` actions that change what a window shows of its profile: the view, the filter, the
 * selection and the zoom. */
#pragma once

#include "ui/app/window.h"

G_BEGIN_DECLS

void wick_window_add_edit_actions (WickWindow *self);

G_END_DECLS
