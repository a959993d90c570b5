#include "ui/widgets/actions.h"

static GSimpleAction *
find_action (gpointer action_map, const char *name)
{
  return G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (action_map), name));
}

void
wick_action_set_enabled (gpointer action_map, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled (find_action (action_map, name), enabled);
}

void
wick_action_set_state (gpointer action_map, const char *name, GVariant *state)
{
  g_simple_action_set_state (find_action (action_map, name), state);
}
