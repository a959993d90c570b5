/* The visible part of the graph is a span of fractions of its whole width. When the weights change,
 * the same fractions would show other functions. After a zoom to a node, the view therefore also
 * keeps the path of that node, and looks up its span again in each new tree. */
#include "ui/widgets/flame-view.h"

#include "core/analysis/translate.h"
#include "render/describe.h"

#define MARGIN_PX 6
#define MIN_VIEW_FRACTION 1e-9
#define MIN_REVEALED_PX 3

struct _WickFlameView
{
  WickCanvas parent_instance;

  WickCallTree *tree;
  WickFlameOptions options;
  guint32 selected;
  WickFlameSpan view;
  GArray *zoom_path; /* The path of the node that was zoomed to, or NULL. */
  WickFlameLayout *layout;
  WickFlameSpan view_before_drag;
};

G_DEFINE_FINAL_TYPE (WickFlameView, wick_flame_view, WICK_TYPE_CANVAS)

static guint selected_signal, activated_signal;

static double
graph_width (WickFlameView *self)
{
  return MAX (1, gtk_widget_get_allocated_width (GTK_WIDGET (self)) - 2 * MARGIN_PX);
}

static WickFlameLayout *
get_layout (WickFlameView *self)
{
  if (self->layout != NULL && self->layout->width_px != graph_width (self))
    g_clear_pointer (&self->layout, wick_flame_layout_free);
  if (self->layout == NULL && self->tree != NULL)
    self->layout =
        wick_flame_layout_new (self->tree, &self->options, self->view, graph_width (self));
  return self->layout;
}

static double
wick_flame_view_get_content_height (WickCanvas *canvas, WickPainter *painter)
{
  const WickFlameLayout *layout = get_layout (WICK_FLAME_VIEW (canvas));

  return layout != NULL ? layout->n_rows * painter->row_px + 2 * MARGIN_PX : 0;
}

static double
get_max_scroll_px (WickFlameView *self)
{
  WickCanvas *canvas = WICK_CANVAS (self);

  return MAX (0, wick_flame_view_get_content_height (canvas, wick_canvas_get_painter (canvas))
                     - gtk_widget_get_allocated_height (GTK_WIDGET (self)));
}

static WickFlameOrigin
get_origin (WickFlameView *self)
{
  double y = self->options.flipped ? gtk_widget_get_allocated_height (GTK_WIDGET (self))
                                         + get_max_scroll_px (self) - MARGIN_PX
                                   : MARGIN_PX;

  return (WickFlameOrigin){ MARGIN_PX, y - wick_canvas_get_scroll (WICK_CANVAS (self)),
                            wick_canvas_get_painter (WICK_CANVAS (self))->row_px };
}

/* Returns how far the root is scrolled out of view. This distance is kept when the graph's height
 * changes. */
static double
get_root_offset (WickFlameView *self)
{
  double scroll_px = wick_canvas_get_scroll (WICK_CANVAS (self));

  return self->options.flipped ? MAX (0, get_max_scroll_px (self) - scroll_px) : scroll_px;
}

static void
lay_out_again (WickFlameView *self, double root_offset_px)
{
  g_clear_pointer (&self->layout, wick_flame_layout_free);
  wick_canvas_set_scroll (WICK_CANVAS (self), self->options.flipped
                                                  ? get_max_scroll_px (self) - root_offset_px
                                                  : root_offset_px);
  wick_canvas_invalidate (WICK_CANVAS (self));
}

static void
set_view (WickFlameView *self, double from, double length)
{
  double root_offset_px = get_root_offset (self);

  length = CLAMP (length, MIN_VIEW_FRACTION, 1);
  from = CLAMP (from, 0, 1 - length);
  self->view = (WickFlameSpan){ from, from + length };
  g_clear_pointer (&self->zoom_path, g_array_unref);
  lay_out_again (self, root_offset_px);
}

void
wick_flame_view_zoom_to_node (WickFlameView *self, guint32 node)
{
  WickFlameSpan span = wick_flame_locate (self->tree, &self->options, node).span;

  set_view (self, span.from, span.to - span.from);
  self->zoom_path = wick_call_tree_get_path (self->tree, node);
}

static void
wick_flame_view_zoom (WickCanvas *canvas, double factor, double x)
{
  WickFlameView *self = WICK_FLAME_VIEW (canvas);
  double length = self->view.to - self->view.from;
  double x_fraction = x < 0 ? 0.5 : (x - MARGIN_PX) / graph_width (self);
  double anchor = self->view.from + x_fraction * length;

  if (x < 0 && self->selected != WICK_NONE)
    {
      WickFlameSpan span = wick_flame_locate (self->tree, &self->options, self->selected).span;

      anchor = (span.from + span.to) / 2;
    }
  length = factor > 0 ? length / factor : 1;
  set_view (self, anchor - x_fraction * length, length);
}

static void
pan_from (WickFlameView *self, WickFlameSpan view, double dx)
{
  set_view (self, view.from + dx / graph_width (self) * (view.to - view.from), view.to - view.from);
}

static void
wick_flame_view_pan (WickCanvas *canvas, double dx)
{
  pan_from (WICK_FLAME_VIEW (canvas), WICK_FLAME_VIEW (canvas)->view, dx);
}

static void
wick_flame_view_drag (WickCanvas *canvas, WickDragPhase phase, double start_x, double x)
{
  WickFlameView *self = WICK_FLAME_VIEW (canvas);

  if (phase == WICK_DRAG_BEGIN)
    self->view_before_drag = self->view;
  pan_from (self, self->view_before_drag, start_x - x);
}

static void
reveal_node (WickFlameView *self, guint32 node)
{
  WickFlameBox box = wick_flame_locate (self->tree, &self->options, node);
  double size = box.span.to - box.span.from, length = self->view.to - self->view.from;
  gboolean narrow = size / length * graph_width (self) < MIN_REVEALED_PX;
  WickRect rect;

  if (graph_width (self) <= 1)
    return;
  if (narrow || box.span.to <= self->view.from + MIN_VIEW_FRACTION
      || box.span.from >= self->view.to - MIN_VIEW_FRACTION)
    {
      length = narrow ? size * 12 : MAX (length, size);
      set_view (self, box.span.from + (size - length) / 2, length);
    }
  rect = wick_flame_layout_get_rect (get_layout (self), &box, get_origin (self));
  rect.y += wick_canvas_get_scroll (WICK_CANVAS (self));
  wick_canvas_reveal (WICK_CANVAS (self), rect.y - MARGIN_PX, rect.y + rect.height + MARGIN_PX);
}

void
wick_flame_view_set_selected (WickFlameView *self, guint32 node, gboolean reveal)
{
  gboolean changed = node != self->selected;

  self->selected = node;
  if (reveal && changed && node != WICK_NONE)
    reveal_node (self, node);
  wick_canvas_invalidate (WICK_CANVAS (self));
}

void
wick_flame_view_set_tree (WickFlameView *self, WickCallTree *tree, const WickFlameOptions *options)
{
  double root_offset_px = options->flipped == self->options.flipped ? get_root_offset (self) : 0;

  if (tree == NULL || self->tree == NULL || options->hide_root
      || !wick_call_trees_have_same_shape (self->tree, tree))
    {
      self->view = WICK_FLAME_WHOLE;
      root_offset_px = 0;
      g_clear_pointer (&self->zoom_path, g_array_unref);
    }
  else if (wick_call_tree_get_profile (tree) != wick_call_tree_get_profile (self->tree)
           && self->zoom_path != NULL
           && !wick_path_translate (self->zoom_path, wick_call_tree_get_profile (self->tree),
                                    wick_call_tree_get_profile (tree)))
    g_clear_pointer (&self->zoom_path, g_array_unref);
  g_set_object (&self->tree, tree);
  self->options = *options;
  self->selected = WICK_NONE;
  if (self->zoom_path != NULL)
    self->view =
        wick_flame_locate (tree, options, wick_call_tree_find_path (tree, self->zoom_path, NULL))
            .span;
  lay_out_again (self, root_offset_px);
}

WickCallTree *
wick_flame_view_get_tree (WickFlameView *self)
{
  return self->tree;
}

static void
wick_flame_view_paint (WickCanvas *canvas, WickPainter *painter, int width, int height)
{
  WickFlameView *self = WICK_FLAME_VIEW (canvas);

  if (self->tree != NULL)
    wick_flame_layout_paint (get_layout (self), painter, get_origin (self), height, self->selected);
}

static const WickFlameBox *
find_box_at (WickFlameView *self, double x, double y)
{
  return self->tree != NULL ? wick_flame_layout_pick (get_layout (self), get_origin (self), x, y)
                            : NULL;
}

static char *
wick_flame_view_hover (WickCanvas *canvas, double x, double y, WickRect *outline)
{
  WickFlameView *self = WICK_FLAME_VIEW (canvas);
  const WickFlameBox *box = find_box_at (self, x, y);

  if (box == NULL)
    return NULL;
  *outline =
      wick_frame_get_shape (wick_flame_layout_get_rect (self->layout, box, get_origin (self)));
  return wick_flame_layout_describe (self->layout, box);
}

static void
select_and_emit (WickFlameView *self, guint32 node, gboolean reveal)
{
  wick_flame_view_set_selected (self, node != WICK_ROOT_NODE ? node : WICK_NONE, reveal);
  g_signal_emit (self, selected_signal, 0, self->selected);
}

static void
wick_flame_view_click (WickCanvas *canvas, double x, double y, int n_presses,
                       GdkModifierType modifiers)
{
  WickFlameView *self = WICK_FLAME_VIEW (canvas);
  const WickFlameBox *box = find_box_at (self, x, y);
  guint32 node = box != NULL ? box->node : WICK_ROOT_NODE;

  if (self->tree == NULL)
    return;
  if (n_presses == 1)
    {
      select_and_emit (self, node, FALSE);
      return;
    }
  wick_flame_view_zoom_to_node (self, node);
  g_signal_emit (self, activated_signal, 0, node);
}

/* Returns the box that an arrow key selects. For Up and Down it is the box of the adjacent row that
 * overlaps the selected one most. For Left and Right it is the nearest box in the same row. */
static const WickFlameBox *
find_neighbour (WickFlameView *self, int rows, int columns)
{
  WickFlameBox from = wick_flame_locate (
      self->tree, &self->options, self->selected != WICK_NONE ? self->selected : WICK_ROOT_NODE);
  GArray *boxes = get_layout (self)->boxes;
  const WickFlameBox *best = NULL;
  double best_score = -G_MAXDOUBLE;

  if (self->selected == WICK_NONE)
    {
      rows = !self->options.hide_root;
      columns = 0;
    }
  for (guint i = 0; i < boxes->len; i++)
    {
      const WickFlameBox *box = &g_array_index (boxes, WickFlameBox, i);
      double overlap = MIN (box->span.to, from.span.to) - MAX (box->span.from, from.span.from);
      gboolean fits = columns == 0
                          ? overlap > MIN_VIEW_FRACTION
                          : columns * (box->span.from - from.span.from) > MIN_VIEW_FRACTION;

      if (box->row == from.row + rows && fits && overlap > best_score)
        {
          best = box;
          best_score = overlap;
        }
    }
  return best;
}

static gboolean
wick_flame_view_key_press (GtkWidget *widget, GdkEventKey *event)
{
  WickFlameView *self = WICK_FLAME_VIEW (widget);
  int rows = (event->keyval == GDK_KEY_Down) - (event->keyval == GDK_KEY_Up);
  int columns = (event->keyval == GDK_KEY_Right) - (event->keyval == GDK_KEY_Left);
  const WickFlameBox *box;

  if (self->tree == NULL || event->state & gtk_accelerator_get_default_mod_mask ()
      || (rows == 0 && columns == 0 && event->keyval != GDK_KEY_space))
    return GTK_WIDGET_CLASS (wick_flame_view_parent_class)->key_press_event (widget, event);
  if (event->keyval == GDK_KEY_space)
    {
      guint32 node = self->selected != WICK_NONE ? self->selected : WICK_ROOT_NODE;

      wick_flame_view_zoom_to_node (self, node);
      g_signal_emit (self, activated_signal, 0, node);
    }
  else if ((box = find_neighbour (self, self->options.flipped ? -rows : rows, columns)) != NULL)
    select_and_emit (self, box->node, TRUE);
  return GDK_EVENT_STOP;
}

static char *
wick_flame_view_describe_selection (WickCanvas *canvas)
{
  WickFlameView *self = WICK_FLAME_VIEW (canvas);

  return self->selected != WICK_NONE ? wick_describe_node (self->tree, self->selected) : NULL;
}

static void
wick_flame_view_size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  WickFlameView *self = WICK_FLAME_VIEW (widget);
  gboolean root_is_in_view =
      self->options.flipped && (graph_width (self) <= 1 || get_root_offset (self) < 1);

  GTK_WIDGET_CLASS (wick_flame_view_parent_class)->size_allocate (widget, allocation);
  if (root_is_in_view)
    wick_canvas_set_scroll (WICK_CANVAS (self), get_max_scroll_px (self));
}

static void
wick_flame_view_finalize (GObject *object)
{
  WickFlameView *self = WICK_FLAME_VIEW (object);

  g_clear_pointer (&self->layout, wick_flame_layout_free);
  g_clear_pointer (&self->zoom_path, g_array_unref);
  g_clear_object (&self->tree);
  G_OBJECT_CLASS (wick_flame_view_parent_class)->finalize (object);
}

static void
wick_flame_view_class_init (WickFlameViewClass *klass)
{
  WickCanvasClass *canvas_class = WICK_CANVAS_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_flame_view_finalize;
  GTK_WIDGET_CLASS (klass)->key_press_event = wick_flame_view_key_press;
  GTK_WIDGET_CLASS (klass)->size_allocate = wick_flame_view_size_allocate;
  canvas_class->paint = wick_flame_view_paint;
  canvas_class->get_content_height = wick_flame_view_get_content_height;
  canvas_class->hover = wick_flame_view_hover;
  canvas_class->click = wick_flame_view_click;
  canvas_class->drag = wick_flame_view_drag;
  canvas_class->zoom = wick_flame_view_zoom;
  canvas_class->pan = wick_flame_view_pan;
  canvas_class->describe_selection = wick_flame_view_describe_selection;

  selected_signal = g_signal_new ("selected", WICK_TYPE_FLAME_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  activated_signal = g_signal_new ("activated", WICK_TYPE_FLAME_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                   NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void
wick_flame_view_init (WickFlameView *self)
{
  self->selected = WICK_NONE;
  self->view = WICK_FLAME_WHOLE;
}
