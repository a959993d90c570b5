/* The Flame Graph view connects a WickFlameView to the document's tree and selection. */
#include "config.h"

#include <glib/gi18n.h>

#include "ui/model/settings.h"
#include "ui/views/pages.h"
#include "ui/widgets/flame-view.h"

static void
update (gpointer graph, WickChange changes)
{
  WickDocument *document = g_object_get_data (graph, "document");
  WickFlameOptions options = wick_settings_get_flame_options ();

  options.matches = wick_document_get_matches (document);
  if (changes & WICK_CHANGE_ANALYSIS)
    wick_flame_view_set_tree (graph, wick_document_get_tree (document), &options);
  if (changes & (WICK_CHANGE_ANALYSIS | WICK_CHANGE_SELECTION))
    wick_flame_view_set_selected (graph, wick_document_get_node (document),
                                  (changes & WICK_CHANGE_SELECTION)
                                      && !(changes & WICK_CHANGE_PROFILE));
}

static void
on_setting_changed (gpointer graph)
{
  update (graph, WICK_CHANGE_ANALYSIS);
}

static GtkWidget *
create (WickDocument *document, WickCanvas **main_canvas)
{
  *main_canvas = g_object_new (WICK_TYPE_FLAME_VIEW, NULL);
  g_object_set_data (G_OBJECT (*main_canvas), "document", document);
  wick_canvas_set_menu (*main_canvas, "function-menu");
  wick_document_watch (document, *main_canvas, update);
  g_signal_connect_swapped (*main_canvas, "selected", G_CALLBACK (wick_document_select_node),
                            document);
  g_signal_connect_object (wick_get_settings (), "changed::root-at-bottom",
                           G_CALLBACK (on_setting_changed), *main_canvas, G_CONNECT_SWAPPED);
  g_signal_connect_object (wick_get_settings (), "changed::heaviest-first",
                           G_CALLBACK (on_setting_changed), *main_canvas, G_CONNECT_SWAPPED);
  return wick_page_wrap_in_scrolled_window (*main_canvas, _ ("Flame Graph"));
}

const WickPage wick_flame_page = { .name = "flame",
                                   .title = N_ ("Flame Graph"),
                                   .needs_samples = TRUE,
                                   .report_option = "--tree",
                                   .can_invert = TRUE,
                                   .create = create };
