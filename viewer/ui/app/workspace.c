#include "config.h"

#include "ui/app/workspace.h"

#include <glib/gi18n.h>

#include "core/analysis/waits.h"
#include "core/util/text.h"
#include "ui/model/filter-parts.h"
#include "ui/model/navigation.h"
#include "ui/model/settings.h"
#include "ui/panels/breadcrumbs.h"
#include "ui/panels/sidebar.h"
#include "ui/panels/source-pane.h"
#include "ui/views/timeline.h"
#include "ui/widgets/status-page.h"

/* The shares of the height that the panes get until the user moves their handles. */
#define TIMELINE_SHARE 0.3
#define SOURCE_PANE_SHARE 0.45

static const WickPage *const pages[] = { &wick_flame_page,     &wick_call_tree_page,
                                         &wick_functions_page, &wick_stack_chart_page,
                                         &wick_markers_page,   &wick_processes_page,
                                         &wick_waits_page };
#define N_PAGES G_N_ELEMENTS (pages)

struct _WickWorkspace
{
  GtkBox parent_instance;

  WickBreadcrumbs *breadcrumbs;
  GtkWidget *no_times_label, *timeline_window, *sidebar_button;
  GtkPaned *timeline_paned, *bottom_paned;
  WickTimeline *timeline;
  GtkContainer *tabs;
  GtkStack *views;
  WickStatusPage *status;
  WickSidebar *sidebar;

  WickDocument *document;
  WickLoader *loader;
  guint current_page;
  GtkWidget *view_widgets[N_PAGES]; /* Each is created when it is first shown. */
  WickCanvas *view_canvases[N_PAGES];
  GtkWidget *source_pane; /* It is created when it is first shown. */
  gboolean is_allocating;
};

G_DEFINE_FINAL_TYPE (WickWorkspace, wick_workspace, GTK_TYPE_BOX)

/* Returns the trust report's item about a lack of samples, or NULL if a sample was taken. An idle
 * program's profile can have weight without samples, from its start and its end. */
static const WickTrustItem *
find_no_samples_report (WickWorkspace *self, const WickProfile *profile)
{
  return profile->total.n_taken == 0 ? wick_trust_find_item (
             wick_document_get_trust (self->document), WICK_TRUST_NO_SAMPLES)
                                     : NULL;
}

static void
explain_no_samples (WickWorkspace *self, const WickTrustItem *item)
{
  g_autofree char *description = g_strjoin ("\n", item->finding, item->advice, NULL);
  WickStatus status = { .icon = "alarm-symbolic",
                        .title = _ ("No Samples"),
                        .description = description,
                        .code = "wick record --wall -- PROGRAM",
                        .button = _ ("Record…"),
                        .action = "win.record" };

  wick_status_page_set (self->status, &status);
}

/* Returns a measure that has weight if the profile's own has none, and WICK_NONE otherwise. */
static guint32
find_replacement_for_empty_measure (const WickProfile *profile)
{
  for (guint32 i = 0; profile->total.weight == 0 && i < profile->n_measures; i++)
    if (profile->measures[i].total.weight > 0)
      return i;
  return WICK_NONE;
}

static void
explain_empty_measure (WickWorkspace *self, const WickProfile *profile, guint32 replacement)
{
  const char *other = profile->measures[replacement].name;
  g_autofree char *name = wick_escape_controls (profile->measure->name);
  g_autofree char *other_name = wick_escape_controls (other);
  g_autofree char *description =
      g_strdup_printf (_ ("The total of “%s” is zero in this file."), name);
  /* Translators: the value is the name of a measure, such as “alloc_space”. */
  g_autofree char *button = g_strdup_printf (_ ("Show “%s”"), other_name);

  wick_status_page_set (self->status, &(WickStatus){ .icon = "edit-find-symbolic",
                                                     .title = _ ("Nothing in This Measure"),
                                                     .description = description,
                                                     .button = button,
                                                     .action = "win.measure",
                                                     .target = g_variant_new_string (other) });
}

static void
explain_empty_filter (WickWorkspace *self, WickAnalysis *analysis)
{
  guint32 part = wick_document_get_part_hiding_all_samples (self->document);
  g_autofree char *name = NULL, *description = NULL;

  if (part != WICK_ALL_PARTS)
    {
      name = wick_filter_describe_part (wick_analysis_get_filter (analysis),
                                        wick_analysis_get_profile (analysis), part);
      description = g_strdup_printf (_ ("“%s” leaves nothing to show."), name);
    }
  wick_status_page_set (
      self->status,
      &(WickStatus){ .icon = "edit-find-symbolic",
                     .title = _ ("No Samples Match"),
                     .description = name != NULL
                                        ? description
                                        : _ ("Together the filters leave nothing to show."),
                     .button = name != NULL ? _ ("Remove") : _ ("Remove All"),
                     .action = "win.remove-filter",
                     .target = g_variant_new_uint32 (part) });
}

/* Fills the status page and returns TRUE if `page` has nothing to show. */
static gboolean
explain_if_empty (WickWorkspace *self, const WickPage *page)
{
  WickAnalysis *analysis = wick_document_get_analysis (self->document);
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  guint32 replacement = find_replacement_for_empty_measure (profile);

  /* Blocks can be alive at the end of a range although none is at the end of the run. */
  if (page->needs_samples && profile->total.weight == 0
      && wick_analysis_get_total (analysis).weight > 0)
    return FALSE;
  if (page->needs_times && !profile->has_times)
    wick_status_page_set (
        self->status,
        &(WickStatus){ .icon = "alarm-symbolic",
                       .title = _ ("No Times in This File"),
                       .description = _ ("It holds only sums of stacks. Wick’s own recordings also "
                                         "keep when each sample was taken, and markers."),
                       .code = "wick record -- PROGRAM" });
  else if (page->needs_markers && profile->n_markers == 0)
    wick_status_page_set (
        self->status,
        &(WickStatus){ .icon = "user-bookmarks-symbolic",
                       .title = _ ("No Markers"),
                       .description = _ ("Mark frames, requests or events in your code to see them "
                                         "here. The header is all you need."),
                       .code = "#include <wick.h>\n"
                               "WICK_SPAN (\"frame\");\n"
                               "wick_marker (\"loaded\", path);" });
  else if (page->needs_waits && !wick_profile_has_waits (profile))
    wick_status_page_set (
        self->status,
        &(WickStatus){ .icon = "alarm-symbolic",
                       .title = _ ("No Waits in This File"),
                       .description = _ ("Record by the wall clock to see which locks, files and "
                                         "sockets the threads wait for."),
                       .code = "wick record --wall -- PROGRAM" });
  else if (page->needs_samples && replacement != WICK_NONE)
    explain_empty_measure (self, profile, replacement);
  else if (page->needs_samples && find_no_samples_report (self, profile) != NULL)
    explain_no_samples (self, find_no_samples_report (self, profile));
  else if (page->needs_samples && wick_analysis_get_total (analysis).weight == 0)
    explain_empty_filter (self, analysis);
  else
    return FALSE;
  return TRUE;
}

static void
show_current_view (WickWorkspace *self)
{
  const WickPage *page = pages[self->current_page];
  GtkWidget *shown = gtk_stack_get_visible_child (self->views);
  gboolean had_focus = gtk_container_get_focus_child (GTK_CONTAINER (self->views)) != NULL;
  gboolean has_sidebar = !page->needs_times && !page->needs_waits, empty;

  if (wick_document_get_profile (self->document) == NULL)
    return;
  empty = explain_if_empty (self, page);
  if (!empty && self->view_widgets[self->current_page] == NULL)
    {
      self->view_widgets[self->current_page] =
          page->create (self->document, &self->view_canvases[self->current_page]);
      gtk_container_add (GTK_CONTAINER (self->views), self->view_widgets[self->current_page]);
    }
  gtk_stack_set_visible_child (self->views, empty ? GTK_WIDGET (self->status)
                                                  : self->view_widgets[self->current_page]);
  if (had_focus && shown != gtk_stack_get_visible_child (self->views))
    wick_workspace_focus_view (self);

  /* The sidebar is hidden beside the charts, so that their time axis lines up with that of the
   * timeline. It is also hidden beside the waits, which are not in the chosen measure. */
  gtk_widget_set_sensitive (self->sidebar_button, has_sidebar);
  gtk_widget_set_visible (GTK_WIDGET (self->sidebar),
                          !empty && has_sidebar
                              && g_settings_get_boolean (wick_get_settings (), "show-sidebar"));
}

gboolean
wick_workspace_show_view (WickWorkspace *self, const char *name)
{
  for (guint i = 0; i < N_PAGES; i++)
    if (g_str_equal (pages[i]->name, name))
      {
        self->current_page = i;
        show_current_view (self);
        wick_workspace_focus_view (self);
        return TRUE;
      }
  return FALSE;
}

static WickCanvas *
get_shown_canvas (WickWorkspace *self)
{
  return gtk_stack_get_visible_child (self->views) == self->view_widgets[self->current_page]
             ? self->view_canvases[self->current_page]
             : NULL;
}

void
wick_workspace_focus_view (WickWorkspace *self)
{
  if (get_shown_canvas (self) != NULL)
    gtk_widget_grab_focus (GTK_WIDGET (get_shown_canvas (self)));
  else
    gtk_widget_grab_focus (GTK_WIDGET (self->status));
}

void
wick_workspace_zoom (WickWorkspace *self, double factor)
{
  gpointer candidates[] = { gtk_window_get_focus (
                                GTK_WINDOW (gtk_widget_get_toplevel (GTK_WIDGET (self)))),
                            get_shown_canvas (self), self->timeline };

  for (guint i = 0; i < G_N_ELEMENTS (candidates); i++)
    if (WICK_IS_CANVAS (candidates[i]) && wick_canvas_zoom (candidates[i], factor))
      return;
}

void
wick_workspace_step_search (WickWorkspace *self, int direction)
{
  if (pages[self->current_page]->step_search == NULL)
    wick_navigate_step_search (self->document, direction);
  else if (get_shown_canvas (self) != NULL)
    pages[self->current_page]->step_search (self->view_widgets[self->current_page], direction);
}

const WickPage *
wick_workspace_get_page (WickWorkspace *self)
{
  return pages[self->current_page];
}

static void
on_source_pane_shown (WickWorkspace *self)
{
  int height = gtk_widget_get_allocated_height (GTK_WIDGET (self->bottom_paned));
  gboolean placed;

  g_object_get (self->bottom_paned, "position-set", &placed, NULL);
  /* A saved view can open the pane before the workspace has a size. */
  if (!placed && height <= 1)
    wick_paned_set_initial_split (self->bottom_paned, 100 * (1 - SOURCE_PANE_SHARE));
  else if (!placed)
    gtk_paned_set_position (self->bottom_paned, height * (1 - SOURCE_PANE_SHARE));
}

static void
on_source_pane_hidden (WickWorkspace *self)
{
  if (!gtk_widget_in_destruction (gtk_widget_get_toplevel (GTK_WIDGET (self))))
    wick_workspace_focus_view (self);
}

static GtkWidget *
get_source_pane (WickWorkspace *self)
{
  if (self->source_pane != NULL)
    return self->source_pane;
  self->source_pane = wick_source_pane_new (self->document, self->loader);
  gtk_paned_pack2 (self->bottom_paned, self->source_pane, TRUE, FALSE);
  wick_paned_focus_first_child_first (self->bottom_paned);
  g_signal_connect_swapped (self->source_pane, "show", G_CALLBACK (on_source_pane_shown), self);
  g_signal_connect_swapped (self->source_pane, "hide", G_CALLBACK (on_source_pane_hidden), self);
  return self->source_pane;
}

/* Opening the pane leaves the focus in the view, so that the arrow keys still select functions. */
void
wick_workspace_show_source (WickWorkspace *self)
{
  GtkWidget *pane = get_source_pane (self);

  if (gtk_widget_get_visible (pane))
    gtk_widget_grab_focus (pane);
  gtk_widget_show (pane);
}

gboolean
wick_workspace_shows_source (WickWorkspace *self)
{
  return self->source_pane != NULL && gtk_widget_get_visible (self->source_pane);
}

void
wick_workspace_set_shows_source (WickWorkspace *self, gboolean shows_source)
{
  if (shows_source != wick_workspace_shows_source (self))
    gtk_widget_set_visible (get_source_pane (self), shows_source);
}

static void
on_line_activated (WickWorkspace *self, const char *file, guint line)
{
  gtk_widget_show (get_source_pane (self));
  wick_source_pane_show_line (WICK_SOURCE_PANE (self->source_pane), file, line);
}

static void
wick_workspace_size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  WickWorkspace *self = WICK_WORKSPACE (widget);
  int timeline_px = g_settings_get_int (wick_get_settings (), "timeline-height");

  if (timeline_px == 0 && wick_document_get_profile (self->document) != NULL)
    timeline_px =
        wick_timeline_round_height_to_track (self->timeline, allocation->height * TIMELINE_SHARE);
  self->is_allocating = TRUE;
  gtk_paned_set_position (self->timeline_paned, timeline_px);
  GTK_WIDGET_CLASS (wick_workspace_parent_class)->size_allocate (widget, allocation);
  self->is_allocating = FALSE;
}

static void
on_timeline_handle_moved (WickWorkspace *self)
{
  if (!self->is_allocating)
    g_settings_set_int (wick_get_settings (), "timeline-height",
                        gtk_paned_get_position (self->timeline_paned));
}

static void
update (gpointer widget, WickChange changes)
{
  WickWorkspace *self = widget;
  gboolean has_times = wick_document_get_profile (self->document)->has_times;

  if (changes & WICK_CHANGE_PROFILE)
    {
      gtk_widget_set_visible (self->timeline_window, has_times);
      gtk_widget_set_visible (self->no_times_label, !has_times);
      gtk_widget_queue_resize (widget);
    }
  if (changes & WICK_CHANGE_ANALYSIS)
    show_current_view (self);
}

void
wick_workspace_bind (WickWorkspace *self, WickDocument *document, WickLoader *loader)
{
  self->document = document;
  self->loader = loader;
  wick_document_watch (document, self, update);
  wick_breadcrumbs_set_document (self->breadcrumbs, document);
  wick_time_canvas_set_document (WICK_TIME_CANVAS (self->timeline), document);
  wick_sidebar_set_document (self->sidebar, document);
  g_signal_connect_swapped (self->sidebar, "line-activated", G_CALLBACK (on_line_activated), self);
  g_signal_connect_object (wick_get_settings (), "changed::show-sidebar",
                           G_CALLBACK (show_current_view), self, G_CONNECT_SWAPPED);
}

static void
wick_workspace_destroy (GtkWidget *widget)
{
  g_signal_handlers_disconnect_by_data (wick_get_settings (), widget);
  GTK_WIDGET_CLASS (wick_workspace_parent_class)->destroy (widget);
}

static void
wick_workspace_class_init (WickWorkspaceClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->size_allocate = wick_workspace_size_allocate;
  widget_class->destroy = wick_workspace_destroy;
  g_type_ensure (WICK_TYPE_BREADCRUMBS);
  g_type_ensure (WICK_TYPE_TIMELINE);
  g_type_ensure (WICK_TYPE_STATUS_PAGE);
  g_type_ensure (WICK_TYPE_SIDEBAR);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/workspace.ui");
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, breadcrumbs);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, no_times_label);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, timeline_window);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, sidebar_button);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, timeline_paned);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, bottom_paned);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, timeline);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, tabs);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, views);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, status);
  gtk_widget_class_bind_template_child (widget_class, WickWorkspace, sidebar);
  gtk_widget_class_bind_template_callback (widget_class, on_timeline_handle_moved);
}

static void
wick_workspace_init (WickWorkspace *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  wick_paned_focus_first_child_first (self->timeline_paned);
  wick_paned_focus_first_child_first (
      GTK_PANED (gtk_widget_get_parent (GTK_WIDGET (self->sidebar))));
  for (guint i = 0; i < N_PAGES; i++)
    {
      GtkWidget *tab = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", _ (pages[i]->title),
                                     "focus-on-click", FALSE, "visible", TRUE, NULL);

      gtk_actionable_set_action_target (GTK_ACTIONABLE (tab), "s", pages[i]->name);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (tab), "win.view");
      /* The tabs would otherwise keep the window wider than a small screen. */
      gtk_label_set_ellipsize (GTK_LABEL (gtk_bin_get_child (GTK_BIN (tab))), PANGO_ELLIPSIZE_END);
      gtk_container_add (self->tabs, tab);
    }
}
