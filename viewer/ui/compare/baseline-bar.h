/* The baseline bar remembers the profile and filter that a window's user has set as the baseline,
 * and opens comparison windows. It is visible only while there is a baseline.
 *
 * It emits `message (WickBaselineBar *, const char *text)` with an error or a notice about the
 * files that it loads. */
#pragma once

#include "ui/model/loader.h"

#define WICK_TYPE_BASELINE_BAR (wick_baseline_bar_get_type ())
G_DECLARE_FINAL_TYPE (WickBaselineBar, wick_baseline_bar, WICK, BASELINE_BAR, GtkBox)

/* Adds the actions `set-baseline`, `compare` and `compare-file` to `actions`. All three arguments
 * must outlive the bar. */
void wick_baseline_bar_bind (WickBaselineBar *self, GActionMap *actions, WickDocument *document,
                             WickLoader *loader);
