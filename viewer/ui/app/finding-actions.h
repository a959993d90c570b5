/* The actions that hand a finding to someone else: win.save and win.copy-command. It also shows the
 * page of a saved view when its file is opened. */
#pragma once

#include "ui/app/window.h"

/* Call it after wick_window_add_edit_actions(). */
void wick_window_add_finding_actions (WickWindow *self);
