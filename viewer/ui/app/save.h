/* The Save dialog writes the whole profile to a cpuprofile, with the window's view and with the
 * source files that the user ticks. */
#pragma once

#include "ui/app/window.h"

/* The window must show a profile. If that cannot hold a view, a message says why. */
void wick_save_show_dialog (WickWindow *window);
