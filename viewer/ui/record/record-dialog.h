/* Asks what to record, then shows the program's output until it ends. */
#pragma once

#include <gtk/gtk.h>

#include "ui/record/recording.h"

/* Emits "recorded" (GFile *profile, const WickRecordRequest *request), then destroys itself. */
#define WICK_TYPE_RECORD_DIALOG (wick_record_dialog_get_type ())
G_DECLARE_FINAL_TYPE (WickRecordDialog, wick_record_dialog, WICK, RECORD_DIALOG, GtkDialog)

/* Filled in with `request`, or if that is NULL with the last run. */
WickRecordDialog *wick_record_dialog_new (GtkWindow *parent, const WickRecordRequest *request);
/* As if Record had been pressed. */
void wick_record_dialog_start (WickRecordDialog *self);
