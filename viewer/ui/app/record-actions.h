/* Adds the actions `win.record` and `win.record-again`, which run a program and open its
 * profile. */
#pragma once

#include "ui/app/window.h"

G_BEGIN_DECLS

void wick_window_add_record_actions (WickWindow *self);

G_END_DECLS
