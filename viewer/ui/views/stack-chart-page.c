/* The Stack Chart view shows one thread's stacks over time. The names of the other threads are
 * listed to the left of the chart, and a click on one shows that thread. */
#include "config.h"

#include <glib/gi18n.h>

#include "core/util/columns.h"
#include "render/describe.h"
#include "render/stack-chart.h"
#include "ui/model/filter-parts.h"
#include "ui/model/navigation.h"
#include "ui/views/pages.h"
#include "ui/widgets/time-canvas.h"

#define MARGIN_PX 4

#define WICK_TYPE_STACK_VIEW (wick_stack_view_get_type ())
G_DECLARE_FINAL_TYPE (WickStackView, wick_stack_view, WICK, STACK_VIEW, WickTimeCanvas)

struct _WickStackView
{
  WickTimeCanvas parent_instance;

  GArray *threads; /* The threads that pass the filter, busiest first. */
  guint32 thread;  /* The thread that is shown, or WICK_NONE. */
  WickStackChart *chart;
  guint32 n_rows;
};

G_DEFINE_FINAL_TYPE (WickStackView, wick_stack_view, WICK_TYPE_TIME_CANVAS)

static int
compare_threads (gconstpointer a, gconstpointer b, gpointer profile)
{
  const WickThread *left = &((WickProfile *) profile)->threads[*(const guint32 *) a];
  const WickThread *right = &((WickProfile *) profile)->threads[*(const guint32 *) b];
  int order =
      WICK_COMPARE (wick_thread_get_running_weight (right), wick_thread_get_running_weight (left));

  return order != 0 ? order : WICK_COMPARE (right->total.weight, left->total.weight);
}

static void
wick_stack_view_update (WickTimeCanvas *canvas, WickChange changes)
{
  WickStackView *self = WICK_STACK_VIEW (canvas);
  WickDocument *document = wick_time_canvas_get_document (self);
  WickProfile *profile = wick_document_get_profile (document);
  const WickState *state = wick_document_get_state (document);
  g_autofree guint8 *chosen = wick_choose_threads (profile, state->filter);
  gboolean shown_thread_is_listed = FALSE;

  if (changes & WICK_CHANGE_MARKER && state->marker != WICK_NONE)
    self->thread = profile->markers[state->marker].thread;
  if (!(changes & (WICK_CHANGE_STATE | WICK_CHANGE_MARKER)))
    return;
  g_array_set_size (self->threads, 0);
  for (guint32 thread = 0; thread < profile->n_threads; thread++)
    if (profile->threads[thread].total.weight > 0 && chosen[thread])
      {
        g_array_append_val (self->threads, thread);
        shown_thread_is_listed |= thread == self->thread;
      }
  g_array_sort_with_data (self->threads, compare_threads, profile);
  if (!shown_thread_is_listed)
    self->thread = self->threads->len > 0 ? g_array_index (self->threads, guint32, 0) : WICK_NONE;
}

static int
row_px (WickStackView *self)
{
  return wick_canvas_get_painter (WICK_CANVAS (self))->row_px;
}

static double
rows_top (WickStackView *self)
{
  return wick_time_canvas_get_top (self) + MARGIN_PX;
}

static double
wick_stack_view_get_content_height (WickCanvas *canvas, WickPainter *painter)
{
  return (WICK_STACK_VIEW (canvas)->n_rows + 1) * painter->row_px + 2 * MARGIN_PX;
}

static WickRect
name_row (WickStackView *self, guint position)
{
  double height = row_px (self) + 4;

  return (WickRect){ 0, row_px (self) + MARGIN_PX + position * height,
                     wick_time_canvas_get_axis (self).left_px - 1, height };
}

static void
paint_names (WickStackView *self, WickPainter *painter, int height)
{
  const WickProfile *profile = wick_document_get_profile (wick_time_canvas_get_document (self));
  const WickPalette *palette = &painter->palette;

  for (guint i = 0; i < self->threads->len && name_row (self, i + 1).y <= height; i++)
    {
      WickRect row = name_row (self, i);
      /* If the name of the shown thread would be out of view, it moves to the last visible row. */
      gboolean last = name_row (self, i + 2).y > height;
      guint32 thread = g_array_index (self->threads, guint32, i);

      for (guint later = i; last && later < self->threads->len; later++)
        if (g_array_index (self->threads, guint32, later) == self->thread)
          {
            g_array_index (self->threads, guint32, later) = thread;
            g_array_index (self->threads, guint32, i) = thread = self->thread;
          }

      g_autofree char *name = wick_describe_thread (profile, thread);

      if (thread == self->thread)
        wick_painter_box (painter, wick_rect_inset (row, 4, 1), wick_palette_tint (palette, 0.09));
      wick_painter_text (painter, wick_time_canvas_get_name_rect (self, row.y, row.height), name,
                         thread == self->thread ? WICK_TEXT_BOLD : WICK_TEXT_PLAIN,
                         thread == self->thread ? palette->text : wick_palette_dim_text (palette));
    }
}

static void
wick_stack_view_paint (WickTimeCanvas *canvas, WickPainter *painter, const WickTimeAxis *axis,
                       int height)
{
  WickStackView *self = WICK_STACK_VIEW (canvas);
  WickDocument *document = wick_time_canvas_get_document (self);
  double top = rows_top (self);

  g_clear_pointer (&self->chart, wick_stack_chart_free);
  if (self->thread == WICK_NONE)
    return;
  self->chart =
      wick_stack_chart_new (wick_document_get_analysis (document), self->thread, axis,
                            MAX (0, -top) / painter->row_px, (height - top) / painter->row_px + 1);
  wick_stack_chart_paint (self->chart, painter, top, wick_document_get_matches (document),
                          wick_document_get_state (document)->function);
  paint_names (self, painter, height);
  self->n_rows = self->chart->n_rows;
}

static const WickStackBox *
find_box_at (WickStackView *self, double x, double y)
{
  if (self->chart == NULL || y < rows_top (self) || x < self->chart->axis.left_px)
    return NULL;
  return wick_stack_chart_pick (self->chart, (y - rows_top (self)) / row_px (self),
                                wick_time_axis_to_ns (&self->chart->axis, x));
}

static char *
wick_stack_view_hover (WickTimeCanvas *canvas, double x, double y, WickRect *outline)
{
  WickStackView *self = WICK_STACK_VIEW (canvas);
  const WickStackBox *box = find_box_at (self, x, y);

  if (box == NULL)
    return NULL;
  *outline = wick_stack_chart_get_rect (self->chart, box, rows_top (self), row_px (self));
  return wick_stack_chart_describe (self->chart, box);
}

static void
wick_stack_view_click (WickTimeCanvas *canvas, double x, double y, int n_presses,
                       GdkModifierType modifiers)
{
  WickStackView *self = WICK_STACK_VIEW (canvas);
  WickDocument *document = wick_time_canvas_get_document (self);
  const WickStackBox *box = find_box_at (self, x, y);

  if (box != NULL && self->chart->analysis == wick_document_get_analysis (document))
    {
      gint64 margin_ns = (box->span.to_ns - box->span.from_ns) / 20;

      if (n_presses == 1)
        wick_navigate_select_stack (document, box->stack);
      else
        wick_document_set_viewport (
            document, (WickTimeSpan){ box->span.from_ns - margin_ns, box->span.to_ns + margin_ns });
    }
  for (guint i = 0; i < self->threads->len && name_row (self, i).y <= y; i++)
    if (wick_rect_contains (name_row (self, i), x, y))
      self->thread = g_array_index (self->threads, guint32, i);
  wick_canvas_invalidate (WICK_CANVAS (self));
}

/* Up and Down go from the selected node to its caller and to its heaviest callee. */
static gboolean
wick_stack_view_key_press (GtkWidget *widget, GdkEventKey *event)
{
  WickDocument *document = wick_time_canvas_get_document (widget);
  WickCallTree *tree = wick_document_get_tree (document);
  guint32 node = wick_document_get_node (document);

  if (event->keyval != GDK_KEY_Up && event->keyval != GDK_KEY_Down)
    return GTK_WIDGET_CLASS (wick_stack_view_parent_class)->key_press_event (widget, event);
  if (node != WICK_NONE && event->keyval == GDK_KEY_Up)
    wick_document_select_node (document, wick_call_tree_get_parent (tree, node));
  else
    {
      g_autoptr (GArray) children =
          wick_call_tree_get_heaviest_children (tree, node != WICK_NONE ? node : WICK_ROOT_NODE);

      if (children->len > 0)
        wick_document_select_node (document, g_array_index (children, guint32, 0));
    }
  return GDK_EVENT_STOP;
}

static char *
wick_stack_view_describe_selection (WickCanvas *canvas)
{
  WickDocument *document = wick_time_canvas_get_document (canvas);
  guint32 node = wick_document_get_node (document);

  return node != WICK_NONE ? wick_describe_node (wick_document_get_tree (document), node) : NULL;
}

static void
wick_stack_view_finalize (GObject *object)
{
  g_clear_pointer (&WICK_STACK_VIEW (object)->chart, wick_stack_chart_free);
  g_array_unref (WICK_STACK_VIEW (object)->threads);
  G_OBJECT_CLASS (wick_stack_view_parent_class)->finalize (object);
}

static void
wick_stack_view_class_init (WickStackViewClass *klass)
{
  WickTimeCanvasClass *time_class = WICK_TIME_CANVAS_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_stack_view_finalize;
  GTK_WIDGET_CLASS (klass)->key_press_event = wick_stack_view_key_press;
  WICK_CANVAS_CLASS (klass)->get_content_height = wick_stack_view_get_content_height;
  WICK_CANVAS_CLASS (klass)->describe_selection = wick_stack_view_describe_selection;
  time_class->update = wick_stack_view_update;
  time_class->paint = wick_stack_view_paint;
  time_class->hover = wick_stack_view_hover;
  time_class->click = wick_stack_view_click;
}

static void
wick_stack_view_init (WickStackView *self)
{
  self->threads = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->thread = WICK_NONE;
  wick_canvas_set_menu (WICK_CANVAS (self), "function-menu");
}

static GtkWidget *
create (WickDocument *document, WickCanvas **main_canvas)
{
  *main_canvas = g_object_new (WICK_TYPE_STACK_VIEW, NULL);
  wick_time_canvas_set_document (WICK_TIME_CANVAS (*main_canvas), document);
  return wick_page_wrap_in_scrolled_window (*main_canvas, _ ("Stack Chart"));
}

const WickPage wick_stack_chart_page = { .name = "stacks",
                                         .title = N_ ("Stack Chart"),
                                         .needs_samples = TRUE,
                                         .needs_times = TRUE,
                                         .report_option = "--tree",
                                         .create = create };
