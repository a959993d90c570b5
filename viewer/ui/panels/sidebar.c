#include "config.h"

#include "ui/panels/sidebar.h"

#include <glib/gi18n.h>

#include "core/util/text.h"
#include "render/describe.h"
#include "ui/model/navigation.h"
#include "ui/model/worker.h"
#include "ui/panels/details.h"
#include "ui/widgets/table-view.h"

typedef struct
{
  WickSidebar *sidebar;
  WickSection id;
  GtkWidget *box, *heading;
  WickTableView *table;
  GArray *rows; /* of WickDetail */
} Section;

struct _WickSidebar
{
  GtkScrolledWindow parent_instance;

  GtkWidget *content, *header, *margin_note;
  GtkLabel *name_label, *place_label, *total_weight, *total_share, *self_weight, *self_share;

  WickDocument *document;
  WickWorker *worker;
  WickDetails *details;
  WickAnalysis *requested_analysis; /* It is only compared, and may have been freed. */
  Section sections[WICK_N_SECTIONS];
};

G_DEFINE_FINAL_TYPE (WickSidebar, wick_sidebar, GTK_TYPE_SCROLLED_WINDOW)

static guint line_activated_signal;

static const WickDetail *
detail_at (gpointer section, guint index)
{
  return &g_array_index (((Section *) section)->rows, WickDetail, index);
}

static void
get_row (gpointer section, guint index, WickRow *row)
{
  const WickDetail *detail = detail_at (section, index);
  WickSection id = ((Section *) section)->id;

  row->cells[0] = g_strdup (detail->name);
  row->cells[1] = g_strdup (detail->value);
  row->bar = detail->bar;
  row->hue = detail->hue;
  row->has_hue =
      id != WICK_SECTION_LINES && id != WICK_SECTION_THREADS && id != WICK_SECTION_STATES;
}

static char *
get_tooltip (gpointer section, guint index)
{
  return g_strdup (detail_at (section, index)->tooltip);
}

static void
activate_row (gpointer data, guint index)
{
  Section *section = data;
  WickDocument *document = section->sidebar->document;
  WickDetail detail = *detail_at (section, index);
  guint32 target = detail.target;

  if (target == WICK_NONE
      || wick_analysis_get_profile (section->sidebar->details->analysis)
             != wick_document_get_profile (document))
    return;
  if (section->id == WICK_SECTION_SLOW_MARKERS)
    wick_navigate_zoom_to_marker (document, target);
  else if (section->id == WICK_SECTION_THREADS)
    wick_navigate_choose_thread (document, target, FALSE);
  else if (target != wick_document_get_state (document)->function)
    wick_document_select_function (document, target, NULL);
  if (section->id == WICK_SECTION_LINES || section->id == WICK_SECTION_LIBRARY_CALLS)
    g_signal_emit (section->sidebar, line_activated_signal, 0, detail.file, detail.line);
}

static void
show_amount (WickSidebar *self, GtkLabel *weight_label, GtkLabel *share_label, WickAmount amount)
{
  WickAnalysis *analysis = self->details->analysis;
  g_autofree char *weight =
      wick_format_weight (wick_analysis_get_profile (analysis), amount.weight);
  g_autofree char *share = wick_describe_share (wick_analysis_get_profile (analysis), amount,
                                                wick_analysis_get_total (analysis));

  gtk_label_set_text (weight_label, weight);
  gtk_label_set_text (share_label, share);
  gtk_widget_set_tooltip_text (
      GTK_WIDGET (share_label),
      wick_measure_has_margins (wick_analysis_get_profile (analysis)->measure)
          ? _ ("The share of all samples shown, and its margin of error at a confidence of 95%")
          : _ ("The share of all samples shown"));
}

static void
show_header (WickSidebar *self)
{
  const WickDetails *details = self->details;
  const WickProfile *profile = wick_analysis_get_profile (details->analysis);
  const WickFunction *function = &profile->functions[details->function];
  g_autofree char *place = wick_describe_whereabouts (profile, details->function, FALSE);

  gtk_label_set_text (self->name_label, function->short_name);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->name_label), function->name);
  gtk_label_set_text (self->place_label, place);
  gtk_widget_set_visible (GTK_WIDGET (self->place_label), *place != '\0');
  show_amount (self, self->total_weight, self->total_share, details->total);
  show_amount (self, self->self_weight, self->self_share, details->self);
}

static void
show_details (WickSidebar *self)
{
  WickDetails *details = self->details;
  const WickMarkerLanes *lanes = wick_document_get_lanes (self->document);
  const WickProfile *profile = wick_analysis_get_profile (details->analysis);

  gtk_widget_set_visible (self->margin_note, wick_margins_are_lower_bounds (profile));
  gtk_label_set_text (
      GTK_LABEL (self->margin_note),
      wick_has_timers_alone (profile)
          ? _ ("Margins are lower bounds: timers alone sample unfairly what repeats in step with "
               "the kernel’s tick.")
          : _ ("Margins are lower bounds: the time of [no stack] may belong to any function."));
  gtk_widget_set_visible (self->header, details->function != WICK_NONE);
  if (details->function != WICK_NONE)
    show_header (self);
  else if (lanes != NULL && lanes->profile == wick_analysis_get_profile (details->analysis))
    wick_details_list_slow_markers (details, lanes);
  for (Section *section = self->sections; section < self->sections + WICK_N_SECTIONS; section++)
    {
      gboolean loses_focus = gtk_widget_is_focus (GTK_WIDGET (section->table))
                             && details->sections[section->id]->len == 0;
      const char *title = _ (wick_section_get_title (
          section->id, wick_analysis_get_profile (details->analysis)->measure));

      /* Setting a label lays the sidebar out again, even if the text is the same. */
      if (!g_str_equal (title, gtk_label_get_text (GTK_LABEL (section->heading))))
        {
          gtk_label_set_text (GTK_LABEL (section->heading), title);
          atk_object_set_name (gtk_widget_get_accessible (GTK_WIDGET (section->table)), title);
        }
      section->rows = details->sections[section->id];
      wick_table_view_set_rows (section->table, section->rows->len, WICK_NONE);
      gtk_widget_set_visible (section->box, section->rows->len > 0);
      if (loses_focus)
        g_action_group_activate_action (G_ACTION_GROUP (gtk_widget_get_toplevel (section->box)),
                                        "focus-view", NULL);
    }
}

static void
on_computed (gpointer owner, gpointer job)
{
  WickSidebar *self = owner;
  WickDetails *details = job, before = *self->details;

  *self->details = *details;
  *details = before;
  if (before.function != self->details->function)
    gtk_adjustment_set_value (gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (self)), 0);
  show_details (self);
}

static void
update (gpointer widget, WickChange changes)
{
  WickSidebar *self = widget;
  WickAnalysis *analysis = wick_document_get_analysis (self->document);

  if (self->details == NULL)
    self->details = wick_details_new (analysis, WICK_NONE);
  /* A search or an inversion keeps the analysis, so the sidebar need not be computed again. */
  if (changes & WICK_CHANGE_SELECTION || analysis != self->requested_analysis)
    {
      self->requested_analysis = analysis;
      wick_worker_submit (
          self->worker,
          wick_details_new (analysis, wick_document_get_state (self->document)->function));
    }
  else if (changes & WICK_CHANGE_MARKER_LANES)
    show_details (self);
}

static void
on_close_clicked (WickSidebar *self)
{
  wick_document_select_function (self->document, WICK_NONE, NULL);
}

void
wick_sidebar_set_document (WickSidebar *self, WickDocument *document)
{
  self->document = document;
  wick_document_watch (document, self, update);
}

static void
add_section (WickSidebar *self, WickSection id)
{
  static const WickColumn columns[] = { { NULL, 1, WICK_COLUMN_NAME },
                                        { NULL, 5.5, WICK_COLUMN_NUMBER | WICK_COLUMN_BAR } };
  static const WickTableSource source = { .columns = columns,
                                          .n_columns = G_N_ELEMENTS (columns),
                                          .activates_on_click = TRUE,
                                          .get_row = get_row,
                                          .get_tooltip = get_tooltip,
                                          .activate = activate_row };
  Section *section = &self->sections[id];
  GtkWidget *heading = g_object_new (GTK_TYPE_LABEL, "xalign", 0., "ellipsize", PANGO_ELLIPSIZE_END,
                                     "visible", TRUE, NULL);

  *section = (Section){ self,
                        id,
                        gtk_box_new (GTK_ORIENTATION_VERTICAL, 2),
                        heading,
                        g_object_new (WICK_TYPE_TABLE_VIEW, "visible", TRUE, NULL),
                        NULL };
  gtk_style_context_add_class (gtk_widget_get_style_context (heading), "section-title");
  wick_table_view_set_source (section->table, &source, section);
  wick_table_view_request_full_height (section->table);
  gtk_container_add (GTK_CONTAINER (section->box), heading);
  gtk_container_add (GTK_CONTAINER (section->box), GTK_WIDGET (section->table));
  gtk_container_add (GTK_CONTAINER (self->content), section->box);
}

static void
wick_sidebar_destroy (GtkWidget *widget)
{
  WickSidebar *self = WICK_SIDEBAR (widget);

  g_clear_pointer (&self->worker, wick_worker_free);
  GTK_WIDGET_CLASS (wick_sidebar_parent_class)->destroy (widget);
  g_clear_pointer (&self->details, wick_details_free);
}

static void
wick_sidebar_class_init (WickSidebarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->destroy = wick_sidebar_destroy;
  line_activated_signal =
      g_signal_new ("line-activated", WICK_TYPE_SIDEBAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                    G_TYPE_NONE, 2, G_TYPE_POINTER, G_TYPE_UINT);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/sidebar.ui");
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, content);
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, header);
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, margin_note);
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, name_label);
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, place_label);
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, total_weight);
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, total_share);
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, self_weight);
  gtk_widget_class_bind_template_child (widget_class, WickSidebar, self_share);
  gtk_widget_class_bind_template_callback (widget_class, on_close_clicked);
}

static void
compute (gpointer details)
{
  wick_details_compute (details);
}

static void
wick_sidebar_init (WickSidebar *self)
{
  static const WickWorkerFuncs funcs = { compute, on_computed, (GDestroyNotify) wick_details_free };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->worker = wick_worker_new (&funcs, self);
  for (int id = 0; id < WICK_N_SECTIONS; id++)
    add_section (self, id);
}
