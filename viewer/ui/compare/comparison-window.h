/* Shows what changed between two sides, as a differential flame graph and a table. */
#pragma once

#include "ui/app/window.h"
#include "ui/compare/comparison-side.h"

#define WICK_TYPE_COMPARISON_WINDOW (wick_comparison_window_get_type ())
G_DECLARE_FINAL_TYPE (WickComparisonWindow, wick_comparison_window, WICK, COMPARISON_WINDOW,
                      GtkWindow)

GtkWindow *wick_comparison_window_new (WickWindow *parent, const WickComparisonSide *before,
                                       const WickComparisonSide *after);
