/* The Export dialog, which writes the window's profile to a file in a thread. */
#pragma once

#include "ui/app/window.h"

G_BEGIN_DECLS

/* Asks for a file name and a format, and then saves the samples that pass the window's filter. */
void wick_export_show_dialog (WickWindow *window);

G_END_DECLS
