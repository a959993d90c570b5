/* The record dialog asks which program to run or which process to attach to, and then shows the
 * output until the recording ends.
 *
 * After a recording it emits `recorded (WickRecordDialog *, GFile *profile, const WickRecordRequest
 * *request)` and destroys itself. */
#pragma once

#include <gtk/gtk.h>

#include "ui/record/recording.h"

#define WICK_TYPE_RECORD_DIALOG (wick_record_dialog_get_type ())
G_DECLARE_FINAL_TYPE (WickRecordDialog, wick_record_dialog, WICK, RECORD_DIALOG, GtkDialog)

/* The form is filled in from `request`, or from the last recording if `request` is NULL. */
WickRecordDialog *wick_record_dialog_new (GtkWindow *parent, const WickRecordRequest *request);
/* Starts recording `request`, or what the form says if `request` is NULL. */
void wick_record_dialog_start (WickRecordDialog *self, const WickRecordRequest *request);
