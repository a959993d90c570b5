/* WickMeasureButton names the measure that the window shows, and opens a menu of the file's
 * measures. The menu activates `win.measure`. */
#pragma once

#include <gtk/gtk.h>

#include "core/profile/profile.h"

G_BEGIN_DECLS

#define WICK_TYPE_MEASURE_BUTTON (wick_measure_button_get_type ())
G_DECLARE_FINAL_TYPE (WickMeasureButton, wick_measure_button, WICK, MEASURE_BUTTON, GtkMenuButton)

/* Hides the button if the profile has only one measure. */
void wick_measure_button_set_profile (WickMeasureButton *self, const WickProfile *profile);

G_END_DECLS
