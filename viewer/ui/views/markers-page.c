/* The Markers view has a chart of the markers, a table of them, and the statistics of the current
 * marker name. A profile can have a million markers, so workers filter and sort the table and
 * compute the statistics. */
#include "config.h"

#include <glib/gi18n.h>

#include "core/analysis/marker-query.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "ui/model/filter-parts.h"
#include "ui/model/navigation.h"
#include "ui/model/worker.h"
#include "ui/views/marker-rows.h"
#include "ui/views/marker-summary.h"
#include "ui/views/pages.h"
#include "ui/widgets/table-view.h"

#define WICK_TYPE_MARKERS_VIEW (wick_markers_view_get_type ())
G_DECLARE_FINAL_TYPE (WickMarkersView, wick_markers_view, WICK, MARKERS_VIEW, GtkPaned)

typedef struct
{
  WickProfile *profile;
  WickFilter *filter;
  char *search;
  WickMarkerOrder order;
  gboolean descending;
  GArray *rows; /* Marker indexes for the table, or WickMarkerStats for the statistics. */
} Query;

struct _WickMarkersView
{
  GtkPaned parent_instance;

  WickTimeCanvas *chart;
  WickTableView *table;
  GtkLabel *name_label;
  WickMarkerSummary *summary;
  GtkWidget *slowest_button;

  WickDocument *document;
  WickMarkerOrder order;
  gboolean descending;
  Query list, stats;
  WickWorker *list_worker, *stats_worker;
};

G_DEFINE_FINAL_TYPE (WickMarkersView, wick_markers_view, GTK_TYPE_PANED)

static const WickColumn columns[] = {
  [WICK_MARKERS_BY_START] = { N_ ("Start"), 4.6, WICK_COLUMN_NUMBER | WICK_COLUMN_ASCENDING },
  [WICK_MARKERS_BY_DURATION] = { N_ ("Duration"), 6, WICK_COLUMN_NUMBER | WICK_COLUMN_BAR },
  [WICK_MARKERS_BY_NAME] = { N_ ("Name"), 7, WICK_COLUMN_TEXT },
  [WICK_MARKERS_BY_TEXT] = { N_ ("Text"), 6, WICK_COLUMN_NAME },
  [WICK_MARKERS_BY_THREAD] = { N_ ("Thread"), 6, WICK_COLUMN_OPTIONAL },
};

static gboolean
is_current (WickMarkersView *self, const Query *query)
{
  return query->profile == wick_document_get_profile (self->document);
}

static guint32
marker_at (WickMarkersView *self, guint index)
{
  return g_array_index (self->list.rows, guint32, index);
}

static const WickMarkerStats *
find_stats (WickMarkersView *self, guint32 name)
{
  for (guint i = 0; is_current (self, &self->stats) && i < self->stats.rows->len; i++)
    if (g_array_index (self->stats.rows, WickMarkerStats, i).name == name)
      return &g_array_index (self->stats.rows, WickMarkerStats, i);
  return NULL;
}

static void
show_summary (WickMarkersView *self)
{
  const WickProfile *profile = wick_document_get_profile (self->document);
  const WickMarkerLanes *lanes = wick_document_get_lanes (self->document);
  guint32 marker = wick_document_get_state (self->document)->marker;
  guint32 name = wick_navigate_get_marker_name (self->document);
  const WickMarkerStats *stats = find_stats (self, name);

  if (name == WICK_NONE || lanes == NULL || !is_current (self, &self->stats))
    return;
  gtk_label_set_text (self->name_label, profile->marker_names[name]);
  wick_marker_summary_set (self->summary, stats, lanes->outlier_ns[name],
                           marker != WICK_NONE
                               ? profile->markers[marker].end_ns - profile->markers[marker].start_ns
                               : -1);
  gtk_widget_set_sensitive (self->slowest_button, stats != NULL && stats->slowest != WICK_NONE);
}

static void
show_list (WickMarkersView *self, gboolean reveal)
{
  guint32 marker = wick_document_get_state (self->document)->marker;
  guint selected = marker != WICK_NONE ? 0 : WICK_NONE;

  if (!is_current (self, &self->list))
    return;
  while (selected < self->list.rows->len && marker_at (self, selected) != marker)
    selected++;
  wick_table_view_set_rows (self->table, self->list.rows->len, selected);
  if (reveal)
    wick_table_view_reveal_selected (self->table);
}

static void
query_clear (Query *query)
{
  g_clear_pointer (&query->rows, g_array_unref);
  g_clear_pointer (&query->filter, wick_filter_free);
  g_clear_pointer (&query->search, g_free);
  g_clear_object (&query->profile);
}

static void
query_free (gpointer query)
{
  query_clear (query);
  g_free (query);
}

static gboolean
replace_if_current (WickMarkersView *self, Query *shown, Query *query)
{
  Query before = *shown;

  if (!is_current (self, query))
    return FALSE;
  *shown = *query;
  *query = before;
  return TRUE;
}

static void
list_run (gpointer data)
{
  Query *query = data;

  query->rows = wick_query_markers (query->profile, query->filter, query->search, query->order,
                                    query->descending);
}

static void
list_done (gpointer owner, gpointer data)
{
  WickMarkersView *self = owner;
  Query *query = data;
  gboolean same_profile = self->list.profile == NULL || self->list.profile == query->profile;
  gboolean order_changed =
      self->list.order != query->order || self->list.descending != query->descending;

  if (!replace_if_current (self, &self->list, query))
    return;
  show_list (self, same_profile);
  if (order_changed)
    wick_canvas_set_scroll (WICK_CANVAS (self->table), 0);
}

static void
stats_run (gpointer data)
{
  Query *query = data;

  if (query->rows == NULL)
    query->rows = wick_list_marker_stats (query->profile, query->filter);
}

static void
stats_done (gpointer owner, gpointer query)
{
  WickMarkersView *self = owner;

  if (!replace_if_current (self, &self->stats, query))
    return;
  show_summary (self);
  /* The table's bars are scaled to the longest span of each name, which the statistics give. */
  wick_canvas_invalidate (WICK_CANVAS (self->table));
}

static void
submit_query (WickMarkersView *self, WickWorker *worker)
{
  const WickState *state = wick_document_get_state (self->document);
  Query query = { g_object_ref (wick_document_get_profile (self->document)),
                  wick_filter_copy (state->filter),
                  g_strdup (state->search),
                  self->order,
                  self->descending,
                  NULL };

  /* Zooming to a marker makes it the range. The table ignores that range, so that the user can
   * still compare the marker with the others. */
  if (wick_navigate_range_is_marker (self->document))
    wick_filter_remove_part (query.filter, WICK_PART_RANGE);
  /* The statistics do not depend on the search, so they are reused if the filter is the same. */
  if (worker == self->stats_worker && is_current (self, &self->stats)
      && wick_filter_equal (query.filter, self->stats.filter))
    query.rows = g_array_ref (self->stats.rows);
  wick_worker_submit (worker, g_memdup2 (&query, sizeof query));
}

static void
update (gpointer widget, WickChange changes)
{
  WickMarkersView *self = widget;

  if (changes & WICK_CHANGE_STATE)
    {
      submit_query (self, self->list_worker);
      submit_query (self, self->stats_worker);
    }
  if (changes & (WICK_CHANGE_MARKER | WICK_CHANGE_MARKER_LANES))
    {
      show_list (self, (changes & WICK_CHANGE_MARKER) != 0);
      show_summary (self);
    }
}

static void
get_row (gpointer data, guint index, WickRow *row)
{
  WickMarkersView *self = data;
  const WickProfile *profile = self->list.profile;
  const WickMarkerLanes *lanes = wick_document_get_lanes (self->document);
  const WickMarker *marker = &profile->markers[marker_at (self, index)];
  const WickMarkerStats *stats =
      is_current (self, &self->list) ? find_stats (self, marker->name) : NULL;

  row->cells[WICK_MARKERS_BY_START] = wick_describe_time (marker->start_ns, 1e5);
  if (marker->kind != WICK_MARKER_INSTANT)
    row->cells[WICK_MARKERS_BY_DURATION] = wick_format_duration (marker->end_ns - marker->start_ns);
  row->cells[WICK_MARKERS_BY_NAME] = g_strdup (profile->marker_names[marker->name]);
  row->cells[WICK_MARKERS_BY_TEXT] = g_strdup (marker->text);
  row->cells[WICK_MARKERS_BY_THREAD] = wick_describe_thread (profile, marker->thread);
  row->hue = WICK_HUE_LABEL;
  if (stats != NULL && stats->max_ns > 0)
    row->bar = (double) (marker->end_ns - marker->start_ns) / stats->max_ns;
  row->outlier = lanes != NULL && lanes->profile == profile
                 && wick_marker_lanes_is_outlier (lanes, marker_at (self, index));
}

static char *
get_tooltip (gpointer data, guint index)
{
  WickMarkersView *self = data;
  const WickMarkerLanes *lanes = wick_document_get_lanes (self->document);

  return lanes != NULL && lanes->profile == self->list.profile
             ? wick_describe_marker (lanes, marker_at (self, index))
             : NULL;
}

static void
select_row (gpointer data, guint index)
{
  WickMarkersView *self = data;

  if (is_current (self, &self->list))
    wick_navigate_show_marker (self->document, marker_at (self, index));
}

static void
activate_row (gpointer data, guint index)
{
  WickMarkersView *self = data;

  if (is_current (self, &self->list))
    wick_navigate_zoom_to_marker (self->document, marker_at (self, index));
}

static void
sort_rows (gpointer data, guint column, gboolean descending)
{
  WickMarkersView *self = data;

  self->order = column;
  self->descending = descending;
  submit_query (self, self->list_worker);
}

static void
on_slowest_clicked (WickMarkersView *self)
{
  const WickMarkerStats *stats = find_stats (self, wick_navigate_get_marker_name (self->document));

  if (stats != NULL && stats->slowest != WICK_NONE)
    wick_navigate_zoom_to_marker (self->document, stats->slowest);
}

static void
wick_markers_view_destroy (GtkWidget *widget)
{
  WickMarkersView *self = WICK_MARKERS_VIEW (widget);

  g_clear_pointer (&self->list_worker, wick_worker_free);
  g_clear_pointer (&self->stats_worker, wick_worker_free);
  GTK_WIDGET_CLASS (wick_markers_view_parent_class)->destroy (widget);
  query_clear (&self->list);
  query_clear (&self->stats);
}

static void
wick_markers_view_class_init (WickMarkersViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->destroy = wick_markers_view_destroy;
  g_type_ensure (WICK_TYPE_TABLE_VIEW);
  g_type_ensure (WICK_TYPE_MARKER_ROWS);
  g_type_ensure (WICK_TYPE_MARKER_SUMMARY);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/markers-page.ui");
  gtk_widget_class_bind_template_child (widget_class, WickMarkersView, chart);
  gtk_widget_class_bind_template_child (widget_class, WickMarkersView, table);
  gtk_widget_class_bind_template_child (widget_class, WickMarkersView, name_label);
  gtk_widget_class_bind_template_child (widget_class, WickMarkersView, summary);
  gtk_widget_class_bind_template_child (widget_class, WickMarkersView, slowest_button);
  gtk_widget_class_bind_template_callback (widget_class, on_slowest_clicked);
}

static void
wick_markers_view_init (WickMarkersView *self)
{
  static const WickWorkerFuncs list_funcs = { list_run, list_done, query_free };
  static const WickWorkerFuncs stats_funcs = { stats_run, stats_done, query_free };
  static const WickTableSource source = { .columns = columns,
                                          .n_columns = G_N_ELEMENTS (columns),
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .select = select_row,
                                          .activate = activate_row,
                                          .sort = sort_rows };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->list_worker = wick_worker_new (&list_funcs, self);
  self->stats_worker = wick_worker_new (&stats_funcs, self);
  wick_table_view_set_source (self->table, &source, self);
  wick_canvas_set_menu (WICK_CANVAS (self->table), "marker-menu");
  wick_paned_set_initial_split (GTK_PANED (self), 38);
}

static GtkWidget *
create (WickDocument *document, WickCanvas **main_canvas)
{
  WickMarkersView *self = g_object_new (WICK_TYPE_MARKERS_VIEW, NULL);

  self->document = document;
  wick_time_canvas_set_document (self->chart, document);
  wick_document_watch (document, self, update);
  *main_canvas = WICK_CANVAS (self->table);
  return GTK_WIDGET (self);
}

static void
step_search (GtkWidget *view, int direction)
{
  wick_table_view_step (WICK_MARKERS_VIEW (view)->table, direction);
}

const WickPage wick_markers_page = { .name = "markers",
                                     .title = N_ ("Markers"),
                                     .needs_times = TRUE,
                                     .needs_markers = TRUE,
                                     .report_option = "--markers",
                                     .create = create,
                                     .step_search = step_search };
