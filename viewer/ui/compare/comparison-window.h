/* The comparison window shows what changed between two sides, as a differential flame graph and a
 * table. */
#pragma once

#include "ui/compare/comparison-side.h"
#include "ui/model/loader.h"

#define WICK_TYPE_COMPARISON_WINDOW (wick_comparison_window_get_type ())
G_DECLARE_FINAL_TYPE (WickComparisonWindow, wick_comparison_window, WICK, COMPARISON_WINDOW,
                      GtkWindow)

/* The window is destroyed with `parent`, which owns `loader`. The loader tells where to look for
 * binaries when the user adds runs. */
GtkWindow *wick_comparison_window_new (GtkWindow *parent, WickLoader *loader,
                                       const WickComparisonSide *before,
                                       const WickComparisonSide *after);
