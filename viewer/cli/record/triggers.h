/* Finds spans that take longer than their --trigger budget, while the program runs.
 *
 * The begin and the end of a span are separate events, which can arrive in different chunks and in
 * either order. Begins with a watched name are kept in a table until their end arrives. An end is
 * kept for one more batch of chunks, in case its begin comes later. A span whose end is overdue by
 * a second counts as too slow, so that a hang is saved too. */
#pragma once

#include "format/cursor.h"

#include <glib.h>

typedef struct _WickTriggers WickTriggers;

/* Each is `NAME:DURATION`, such as `frame:20ms`. Fails with G_OPTION_ERROR. */
WickTriggers *wick_triggers_new (const char *const *specifications, GError **error);
void wick_triggers_free (WickTriggers *triggers);
/* The smallest budget for spans of that name, or G_MAXUINT64 if they have none. */
guint64 wick_triggers_get_budget (const WickTriggers *triggers, const char *name);

void wick_triggers_read (WickTriggers *triggers, WickCursor *cursor);
/* After each batch of chunks: describes the first overrun in it, or returns NULL. */
char *wick_triggers_check (WickTriggers *triggers, guint64 now_ns);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickTriggers, wick_triggers_free)
