/* "Why are these slow?": ranks what accounts for the extra time of a marker's slowest spans. */
#pragma once

#include "ui/model/document.h"

#define WICK_TYPE_EXPLANATION_DIALOG (wick_explanation_dialog_get_type ())
G_DECLARE_FINAL_TYPE (WickExplanationDialog, wick_explanation_dialog, WICK, EXPLANATION_DIALOG,
                      GtkDialog)

/* `marker_name` is of the document's profile. */
GtkWindow *wick_explanation_dialog_new (GtkWindow *parent, WickDocument *document,
                                        guint32 marker_name);
