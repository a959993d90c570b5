#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

#define WICK_TYPE_APPLICATION (wick_application_get_type ())
G_DECLARE_FINAL_TYPE (WickApplication, wick_application, WICK, APPLICATION, GtkApplication)

WickApplication *wick_application_new (void);

G_END_DECLS
