/* Holds the baseline that a window compares with, and shows it while there is one. */
#pragma once

#include "ui/app/window.h"

#define WICK_TYPE_BASELINE_BAR (wick_baseline_bar_get_type ())
G_DECLARE_FINAL_TYPE (WickBaselineBar, wick_baseline_bar, WICK, BASELINE_BAR, GtkBox)

/* Adds win.set-baseline, win.compare, win.compare-file and win.explain to the bar's window. */
void wick_baseline_bar_bind (WickBaselineBar *self, WickWindow *window);
