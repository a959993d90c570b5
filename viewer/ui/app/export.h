#pragma once

#include "ui/app/window.h"

G_BEGIN_DECLS

/* Asks for a file and a format, and saves what passes the window's filter there. */
void wick_export_ask (WickWindow *window);

G_END_DECLS
