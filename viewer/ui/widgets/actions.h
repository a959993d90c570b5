/* Changes the GSimpleActions of a window or another GActionMap by their names. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

void wick_action_set_enabled (gpointer action_map, const char *name, gboolean enabled);
/* Sets the state without calling the action's handler. `state` may be floating. */
void wick_action_set_state (gpointer action_map, const char *name, GVariant *state);

G_END_DECLS
