/* WickProcessPicker is a search field above a list of the user's running processes.
 *
 * It emits `changed (WickProcessPicker *)` when another process or none is selected. Enter and a
 * double click activate the window's default button. */
#pragma once

#include <gtk/gtk.h>

#include "ui/record/running-processes.h"

#define WICK_TYPE_PROCESS_PICKER (wick_process_picker_get_type ())
G_DECLARE_FINAL_TYPE (WickProcessPicker, wick_process_picker, WICK, PROCESS_PICKER, GtkBox)

/* Returns NULL if none is selected. The result is valid until the main loop runs again. */
const WickRunningProcess *wick_process_picker_get_selected (WickProcessPicker *self);
/* Selects that process when the list is first filled, if it is still running. */
void wick_process_picker_preselect (WickProcessPicker *self, WickProcessId id);
