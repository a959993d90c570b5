#include "ui/app/edit-actions.h"

#include "render/describe.h"
#include "ui/model/filter-parts.h"
#include "ui/model/navigation.h"
#include "ui/model/settings.h"
#include "ui/panels/explanation-dialog.h"
#include "ui/widgets/actions.h"

#define ZOOM_STEP 1.6

static const struct
{
  const char *action;
  WickTransformKind kind;
} transforms[] = {
  { "focus-function", WICK_TRANSFORM_FOCUS_FUNCTION },
  { "focus-subtree", WICK_TRANSFORM_FOCUS_SUBTREE },
  { "merge-function", WICK_TRANSFORM_MERGE_FUNCTION },
  { "collapse-subtree", WICK_TRANSFORM_COLLAPSE_SUBTREE },
  { "collapse-library", WICK_TRANSFORM_COLLAPSE_LIBRARY },
  { "collapse-recursion", WICK_TRANSFORM_COLLAPSE_RECURSION },
  { "drop-function", WICK_TRANSFORM_DROP_FUNCTION },
};

static const WickState *
get_state (gpointer window)
{
  return wick_document_get_state (wick_window_get_document (window));
}

static void
apply_transform (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);
  WickCallTree *tree = wick_document_get_tree (document);
  g_autoptr (WickFilter) filter = wick_filter_copy (get_state (window)->filter);
  guint32 target = get_state (window)->function;
  WickTransformKind kind = WICK_TRANSFORM_FOCUS_FUNCTION;

  for (guint i = 0; i < G_N_ELEMENTS (transforms); i++)
    if (g_str_equal (transforms[i].action, g_action_get_name (G_ACTION (action))))
      kind = transforms[i].kind;
  if (kind == WICK_TRANSFORM_COLLAPSE_LIBRARY)
    target = wick_document_get_profile (document)->functions[target].module;

  if (kind == WICK_TRANSFORM_FOCUS_SUBTREE)
    {
      g_autoptr (GArray) path = wick_call_tree_get_path (tree, wick_document_get_node (document));

      wick_filter_add_path_transform (
          filter, wick_call_tree_is_inverted (tree) ? WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE : kind,
          path);
    }
  else
    wick_filter_add_transform (filter, kind, target);
  wick_document_set_filter (document, filter, FALSE);
  if (kind == WICK_TRANSFORM_MERGE_FUNCTION || kind == WICK_TRANSFORM_DROP_FUNCTION)
    wick_document_select_function (document, WICK_NONE, NULL);
}

static void
change_view (GSimpleAction *action, GVariant *name, gpointer window)
{
  if (wick_workspace_show_view (wick_window_get_workspace (window),
                                g_variant_get_string (name, NULL)))
    g_simple_action_set_state (action, name);
}

static void
change_measure (GSimpleAction *action, GVariant *name, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);
  guint32 measure = wick_profile_find_measure (wick_document_get_profile (document),
                                               g_variant_get_string (name, NULL));

  if (measure != WICK_NONE)
    wick_document_set_measure (document, measure);
}

static void
next_measure (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);
  const WickProfile *profile = wick_document_get_profile (document);

  wick_document_set_measure (document, (wick_state_get_measure (get_state (window), profile) + 1)
                                           % profile->n_measures);
}

static void
change_inverted (GSimpleAction *action, GVariant *value, gpointer window)
{
  wick_document_set_inverted (wick_window_get_document (window), g_variant_get_boolean (value));
}

static void
change_only_my_code (GSimpleAction *action, GVariant *value, gpointer window)
{
  g_autoptr (WickFilter) filter = wick_filter_copy (get_state (window)->filter);

  filter->only_my_code = g_variant_get_boolean (value);
  wick_document_set_filter (wick_window_get_document (window), filter, FALSE);
}

static void
change_during (GSimpleAction *action, GVariant *value, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);
  g_autoptr (WickFilter) filter = wick_filter_copy (get_state (window)->filter);

  filter->during =
      g_variant_get_boolean (value) ? wick_navigate_get_marker_name (document) : WICK_NONE;
  wick_document_set_filter (document, filter, FALSE);
}

static void
remove_filter (GSimpleAction *action, GVariant *part, gpointer window)
{
  wick_navigate_remove_part (wick_window_get_document (window), g_variant_get_uint32 (part));
}

static void
undo (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_document_undo (wick_window_get_document (window));
}

static void
redo (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_document_redo (wick_window_get_document (window));
}

/* Escape clears one thing at a time: a load, then the search, then the range, then the
 * selection. */
static void
escape (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);
  const WickState *state = get_state (window);

  if (wick_loader_get_status (wick_window_get_loader (window)) == WICK_LOADER_LOADING)
    wick_loader_cancel (wick_window_get_loader (window));
  else if (*state->search != '\0')
    wick_document_set_search (document, "");
  else if (wick_filter_has_range (state->filter))
    wick_navigate_remove_part (document, WICK_PART_RANGE);
  else if (wick_document_get_profile (document) != NULL)
    {
      wick_document_select_function (document, WICK_NONE, NULL);
      wick_document_select_marker (document, WICK_NONE);
    }
}

/* The parameter is 1 to zoom in, -1 to zoom out, and 0 to show everything. */
static void
zoom (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  int direction = g_variant_get_int32 (parameter);

  wick_workspace_zoom (wick_window_get_workspace (window), direction == 0  ? 0
                                                           : direction > 0 ? ZOOM_STEP
                                                                           : 1 / ZOOM_STEP);
}

static void
zoom_to_range (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_navigate_zoom_to_range (wick_window_get_document (window));
}

static void
zoom_to_marker (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_navigate_zoom_to_marker (wick_window_get_document (window), get_state (window)->marker);
}

static void
step_marker (GSimpleAction *action, GVariant *direction, gpointer window)
{
  wick_navigate_step_marker (wick_window_get_document (window), g_variant_get_int32 (direction));
}

static void
focus_view (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_workspace_focus_view (wick_window_get_workspace (window));
}

static void
show_source (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_workspace_show_source (wick_window_get_workspace (window));
}

static void
explain (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);
  guint32 name = wick_navigate_get_marker_name (document);

  if (name != WICK_NONE)
    gtk_window_present (wick_explanation_dialog_new (window, document, name, WICK_NONE));
}

static void
explain_span (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);

  gtk_window_present (wick_explanation_dialog_new (window, document,
                                                   wick_navigate_get_marker_name (document),
                                                   wick_document_get_state (document)->marker));
}

static void
copy_text (gpointer window, const char *text)
{
  gtk_clipboard_set_text (gtk_widget_get_clipboard (window, GDK_SELECTION_CLIPBOARD), text, -1);
}

static void
copy (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);
  const WickMarkerLanes *lanes = wick_document_get_lanes (document);
  const WickState *state = get_state (window);

  if (state->marker != WICK_NONE && lanes != NULL
      && (state->function == WICK_NONE
          || wick_workspace_get_page (wick_window_get_workspace (window))->needs_markers))
    {
      g_autofree char *description = wick_describe_marker (lanes, state->marker);

      copy_text (window, description);
    }
  else if (state->function != WICK_NONE)
    copy_text (window, wick_document_get_profile (document)->functions[state->function].name);
}

static void
copy_stack (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  WickDocument *document = wick_window_get_document (window);
  const WickProfile *profile = wick_document_get_profile (document);
  g_autoptr (GArray) path = wick_call_tree_get_path (wick_document_get_tree (document),
                                                     wick_document_get_node (document));
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < path->len; i++)
    g_string_append_printf (text, "%s\n",
                            profile->functions[g_array_index (path, guint32, i)].name);
  copy_text (window, text->str);
}

static const GActionEntry action_entries[] = {
  { .name = "view", .parameter_type = "s", .state = "'flame'", .change_state = change_view },
  { .name = "measure", .parameter_type = "s", .state = "''", .change_state = change_measure },
  { .name = "next-measure", .activate = next_measure },
  { .name = "invert", .state = "false", .change_state = change_inverted },
  { .name = "only-my-code", .state = "false", .change_state = change_only_my_code },
  { .name = "only-during", .state = "false", .change_state = change_during },
  { .name = "remove-filter", .activate = remove_filter, .parameter_type = "u" },
  { .name = "undo", .activate = undo },
  { .name = "redo", .activate = redo },
  { .name = "escape", .activate = escape },
  { .name = "zoom", .activate = zoom, .parameter_type = "i" },
  { .name = "zoom-to-range", .activate = zoom_to_range },
  { .name = "zoom-to-marker", .activate = zoom_to_marker },
  { .name = "step-marker", .activate = step_marker, .parameter_type = "i" },
  { .name = "focus-view", .activate = focus_view },
  { .name = "show-source", .activate = show_source },
  { .name = "explain", .activate = explain },
  { .name = "explain-span", .activate = explain_span },
  { .name = "copy", .activate = copy },
  { .name = "copy-stack", .activate = copy_stack },
};

static void
update_actions (WickWindow *window)
{
  WickDocument *document = wick_window_get_document (window);
  const WickState *state = get_state (window);
  gboolean ready = wick_loader_get_status (wick_window_get_loader (window)) == WICK_LOADER_READY;
  const WickProfile *profile = wick_document_get_profile (document);
  gboolean has_measures = ready && profile->n_measures > 1;
  gboolean has_function = ready && state->function != WICK_NONE;
  gboolean has_node = ready && wick_document_get_node (document) != WICK_NONE;
  guint32 name = ready ? wick_navigate_get_marker_name (document) : WICK_NONE;
  const struct
  {
    const char *action;
    gboolean enabled;
  } rules[] = {
    { "view", ready },
    { "measure", has_measures },
    { "next-measure", has_measures },
    { "invert", ready },
    { "only-my-code", ready },
    { "only-during", name != WICK_NONE },
    { "remove-filter", ready },
    { "undo", ready && wick_document_can_undo (document) },
    { "redo", ready && wick_document_can_redo (document) },
    { "zoom", ready },
    { "zoom-to-range", ready && wick_filter_has_range (state->filter) },
    { "zoom-to-marker", ready && state->marker != WICK_NONE },
    { "step-marker", name != WICK_NONE },
    { "show-source", ready },
    { "explain", ready && profile->n_markers > 0 },
    { "explain-span", ready && state->marker != WICK_NONE
                          && profile->markers[state->marker].kind != WICK_MARKER_INSTANT },
    { "copy", has_function || (ready && state->marker != WICK_NONE) },
    { "copy-stack", has_node },
    { "focus-function", has_function },
    { "focus-subtree", has_node },
    { "merge-function", has_function },
    { "collapse-subtree", has_function },
    { "collapse-library", has_function && profile->functions[state->function].module != WICK_NONE },
    { "collapse-recursion", has_function },
    { "drop-function", has_function },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rules); i++)
    wick_action_set_enabled (window, rules[i].action, rules[i].enabled);
  if (ready)
    wick_action_set_state (
        window, "measure",
        g_variant_new_string (profile->measures[wick_state_get_measure (state, profile)].name));
  wick_action_set_state (window, "invert", g_variant_new_boolean (state->inverted));
  wick_action_set_state (window, "only-my-code",
                         g_variant_new_boolean (state->filter->only_my_code));
  wick_action_set_state (
      window, "only-during",
      g_variant_new_boolean (name != WICK_NONE && state->filter->during == name));
}

void
wick_window_add_edit_actions (WickWindow *self)
{
  static const char *const setting_keys[] = { "show-sidebar", "root-at-bottom", "heaviest-first" };

  g_action_map_add_action_entries (G_ACTION_MAP (self), action_entries,
                                   G_N_ELEMENTS (action_entries), self);
  for (guint i = 0; i < G_N_ELEMENTS (transforms); i++)
    g_action_map_add_action_entries (
        G_ACTION_MAP (self),
        &(GActionEntry){ .name = transforms[i].action, .activate = apply_transform }, 1, self);
  for (guint i = 0; i < G_N_ELEMENTS (setting_keys); i++)
    {
      g_autoptr (GAction) action = g_settings_create_action (wick_get_settings (), setting_keys[i]);

      g_action_map_add_action (G_ACTION_MAP (self), action);
    }
  g_signal_connect_swapped (wick_window_get_document (self), "changed", G_CALLBACK (update_actions),
                            self);
  g_signal_connect_swapped (wick_window_get_loader (self), "changed", G_CALLBACK (update_actions),
                            self);
  update_actions (self);
}
