#include "config.h"

#include "ui/app/finding-actions.h"

#include <glib/gi18n.h>

#include "core/analysis/filter-words.h"
#include "core/util/shell.h"
#include "ui/app/save.h"
#include "ui/model/filter-parts.h"
#include "ui/model/navigation.h"
#include "ui/widgets/actions.h"

static void
save (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  wick_save_show_dialog (window);
}

static void
add_option (GStrvBuilder *words, const char *option, const char *value)
{
  g_autofree char *word = g_strdup_printf ("--%s=%s", option, value);

  g_strv_builder_add (words, word);
}

static void
add_files (GStrvBuilder *words, WickLoader *loader)
{
  WickLoadOptions *options = wick_loader_copy_options (loader);

  if (options->sysroot != NULL)
    add_option (words, "sysroot", options->sysroot);
  for (guint i = 0; options->symbol_paths != NULL && options->symbol_paths[i] != NULL; i++)
    add_option (words, "symbol-path", options->symbol_paths[i]);
  g_strv_builder_addv (words, (const char **) wick_loader_get_paths (loader));
  wick_load_options_free (options);
}

static char *
write_report_command (WickWindow *window)
{
  WickDocument *document = wick_window_get_document (window);
  const WickPage *page = wick_workspace_get_page (wick_window_get_workspace (window));
  const WickProfile *profile = wick_document_get_profile (document);
  const WickState *state = wick_document_get_state (document);
  g_autoptr (WickFilter) filter = wick_filter_copy (state->filter);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;

  g_strv_builder_add_many (builder, "wick", "report", NULL);
  if (page->can_invert && state->inverted)
    g_strv_builder_add (builder, "--invert");
  else if (page->report_option != NULL)
    g_strv_builder_add (builder, page->report_option);
  if (state->measure != WICK_NONE)
    add_option (builder, "measure", profile->measures[state->measure].name);
  /* The Markers view ignores a range that is just the selected marker. */
  if (page->needs_markers && wick_navigate_range_is_marker (document))
    wick_filter_remove_part (filter, WICK_PART_RANGE);
  wick_filter_to_words (filter, profile, builder);
  add_files (builder, wick_window_get_loader (window));
  words = g_strv_builder_end (builder);
  return wick_shell_join ((const char *const *) words);
}

static void
copy_command (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  g_autofree char *command = write_report_command (window);

  gtk_clipboard_set_text (gtk_widget_get_clipboard (window, GDK_SELECTION_CLIPBOARD), command, -1);
  wick_window_show_message (window, _ ("Copied the “wick report” command for this view."));
}

/* The document has taken the rest of the view already. */
static void
show_saved_page (WickWindow *window)
{
  WickDocument *document = wick_window_get_document (window);
  g_autoptr (WickSavedView) view = wick_document_take_saved_view (document);

  if (view == NULL)
    return;
  g_action_group_activate_action (G_ACTION_GROUP (window), "view",
                                  g_variant_new_string (view->page));
  wick_workspace_set_shows_source (wick_window_get_workspace (window), view->shows_source);
  if (view->is_partial)
    wick_window_show_message (
        window, _ ("The saved view names something that is not in the profile, so it is shown "
                   "only in part."));
  else if (wick_document_can_undo (document))
    wick_window_show_message (
        window, _ ("This view was saved in the file. Alt+Left shows the whole profile."));
}

static void
on_loader_changed (WickWindow *window)
{
  gboolean ready = wick_loader_get_status (wick_window_get_loader (window)) == WICK_LOADER_READY;

  wick_action_set_enabled (window, "save", ready);
  wick_action_set_enabled (window, "copy-command", ready);
  if (ready)
    show_saved_page (window);
}

void
wick_window_add_finding_actions (WickWindow *self)
{
  static const GActionEntry entries[] = {
    { .name = "save", .activate = save },
    { .name = "copy-command", .activate = copy_command },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_signal_connect_swapped (wick_window_get_loader (self), "changed",
                            G_CALLBACK (on_loader_changed), self);
  on_loader_changed (self);
}
