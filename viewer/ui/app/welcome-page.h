/* WickWelcomePage is what a window shows while it has no file: how to record or open a profile, and
 * the recent files. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

#define WICK_TYPE_WELCOME_PAGE (wick_welcome_page_get_type ())
G_DECLARE_FINAL_TYPE (WickWelcomePage, wick_welcome_page, WICK, WELCOME_PAGE, GtkScrolledWindow)

G_END_DECLS
