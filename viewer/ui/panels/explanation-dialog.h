/* The dialog "Why Are These Slow?" compares the slowest spans of a marker name with the typical
 * ones, and ranks the causes of the difference. */
#pragma once

#include "ui/model/document.h"

#define WICK_TYPE_EXPLANATION_DIALOG (wick_explanation_dialog_get_type ())
G_DECLARE_FINAL_TYPE (WickExplanationDialog, wick_explanation_dialog, WICK, EXPLANATION_DIALOG,
                      GtkDialog)

/* `marker_name` is an index into the marker names of the document's profile. The dialog first
 * explains the marker `span` alone, unless that is WICK_NONE. */
GtkWindow *wick_explanation_dialog_new (GtkWindow *parent, WickDocument *document,
                                        guint32 marker_name, guint32 span);
