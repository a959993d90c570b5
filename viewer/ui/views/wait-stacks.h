/* WickWaitStacks is a titled table of the stacks that waited for something, or that held it.
 * Activating a row shows that stack in the flame graph. */
#pragma once

#include "ui/model/document.h"

G_BEGIN_DECLS

#define WICK_TYPE_WAIT_STACKS (wick_wait_stacks_get_type ())
G_DECLARE_FINAL_TYPE (WickWaitStacks, wick_wait_stacks, WICK, WAIT_STACKS, GtkBox)

/* Sets the accessible name of the table. */
void wick_wait_stacks_set_name (WickWaitStacks *self, const char *name);
/* `rows` holds the WickWaitStackRow of `analysis`, and is NULL for none. If `analysis` is NULL, the
 * widget is hidden. */
void wick_wait_stacks_set (WickWaitStacks *self, WickDocument *document, const char *title,
                           WickAnalysis *analysis, GArray *rows);
/* Activates the first row, if there is one. */
void wick_wait_stacks_show_heaviest (WickWaitStacks *self);

G_END_DECLS
