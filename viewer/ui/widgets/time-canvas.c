#include "config.h"

#include "ui/widgets/time-canvas.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/util/text.h"
#include "render/describe.h"
#include "ui/model/navigation.h"

#define EDGE_TOLERANCE_PX 4
#define NAME_PADDING_PX 10

typedef struct
{
  WickDocument *document;
  gint64 anchor_ns;       /* The end of the range that the drag does not move. */
  gboolean has_undo_step; /* The current drag has already added its undo step. */
  WickRect range_label;   /* It shows the range's length in the ruler. A click on it zooms. */
} WickTimeCanvasPrivate;

/* clang-format off */
G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (WickTimeCanvas, wick_time_canvas, WICK_TYPE_CANVAS)
/* clang-format on */

#define PRIVATE(self)                                                                              \
  ((WickTimeCanvasPrivate *) wick_time_canvas_get_instance_private (WICK_TIME_CANVAS (self)))

static gboolean
has_times (gpointer self)
{
  const WickProfile *profile = wick_document_get_profile (PRIVATE (self)->document);

  return profile != NULL && profile->has_times;
}

static const WickFilter *
get_filter (gpointer self)
{
  return wick_document_get_state (PRIVATE (self)->document)->filter;
}

WickDocument *
wick_time_canvas_get_document (gpointer self)
{
  return PRIVATE (self)->document;
}

WickTimeAxis
wick_time_canvas_get_axis (gpointer self)
{
  return wick_time_axis (wick_canvas_get_painter (self),
                         wick_document_get_viewport (PRIVATE (self)->document),
                         gtk_widget_get_allocated_width (self));
}

double
wick_time_canvas_get_top (gpointer self)
{
  return wick_canvas_get_painter (self)->row_px - wick_canvas_get_scroll (self);
}

WickRect
wick_time_canvas_get_name_rect (gpointer self, double y, double height)
{
  return wick_rect_inset ((WickRect){ 0, y, wick_time_canvas_get_axis (self).left_px, height },
                          NAME_PADDING_PX, 0);
}

static WickRect
paint_range_label (WickPainter *painter, const WickTimeAxis *axis, const WickFilter *filter)
{
  const WickPalette *palette = &painter->palette;
  WickRect range =
      wick_time_axis_get_rect (axis, filter->from_ns, filter->to_ns, 0, painter->row_px);

  if (!wick_filter_has_range (filter) || range.width <= 0)
    return (WickRect){ 0 };

  g_autofree char *length = wick_format_duration (filter->to_ns - filter->from_ns);
  double width = wick_painter_measure (painter, length, WICK_TEXT_SMALL | WICK_TEXT_BOLD) + 16;
  double x = range.x + (range.width - width) / 2;
  WickRect range_label = { CLAMP (x, axis->left_px, axis->left_px + axis->width_px - width), 1,
                           width, range.height - 2 };

  wick_time_axis_paint_ruler (axis, painter, range_label);
  wick_painter_fill (painter, (WickRect){ range.x, range.height - 2, range.width, 2 },
                     palette->accent);
  wick_painter_box (painter, range_label, palette->accent);
  wick_painter_text (painter, range_label, length,
                     WICK_TEXT_SMALL | WICK_TEXT_BOLD | WICK_TEXT_CENTER,
                     wick_color_readable_on (palette->accent, palette->background));
  return range_label;
}

static void
wick_time_canvas_paint (WickCanvas *canvas, WickPainter *painter, int width, int height)
{
  WickTimeCanvas *self = WICK_TIME_CANVAS (canvas);

  if (!has_times (self))
    return;

  WickTimeAxis axis = wick_time_canvas_get_axis (self);

  wick_time_axis_paint_grid (&axis, painter, height);
  WICK_TIME_CANVAS_GET_CLASS (self)->paint (self, painter, &axis, height);
  wick_time_axis_paint_range (&axis, painter, get_filter (self), 0, height);
  PRIVATE (self)->range_label = paint_range_label (painter, &axis, get_filter (self));
  if (PRIVATE (self)->range_label.width == 0)
    wick_time_axis_paint_ruler (&axis, painter, PRIVATE (self)->range_label);
}

/* Returns whether `x` is at one end of the range, and sets `other_ns` to the other end. */
static gboolean
is_at_range_edge (gpointer self, double x, gint64 *other_ns)
{
  const WickFilter *filter = get_filter (self);
  WickTimeAxis axis = wick_time_canvas_get_axis (self);
  double to_start = fabs (x - wick_time_axis_to_x (&axis, filter->from_ns));
  double to_end = fabs (x - wick_time_axis_to_x (&axis, filter->to_ns));

  *other_ns = to_start < to_end ? filter->to_ns : filter->from_ns;
  return MIN (to_start, to_end) <= EDGE_TOLERANCE_PX;
}

static gboolean
in_ruler (WickCanvas *canvas, double y)
{
  return y < wick_canvas_get_painter (canvas)->row_px;
}

static char *
wick_time_canvas_hover (WickCanvas *canvas, double x, double y, WickRect *outline)
{
  WickTimeCanvas *self = WICK_TIME_CANVAS (canvas);
  gboolean on_range_label = wick_rect_contains (PRIVATE (self)->range_label, x, y);
  gint64 other_ns;

  if (!has_times (self))
    return NULL;
  wick_canvas_set_cursor (canvas, on_range_label                          ? "zoom-in"
                                  : is_at_range_edge (self, x, &other_ns) ? "ew-resize"
                                                                          : NULL);
  if (on_range_label)
    return g_strdup (_ ("Zoom to This Range"));
  return in_ruler (canvas, y) ? NULL
                              : WICK_TIME_CANVAS_GET_CLASS (self)->hover (self, x, y, outline);
}

static void
wick_time_canvas_click (WickCanvas *canvas, double x, double y, int n_presses,
                        GdkModifierType modifiers)
{
  WickTimeCanvas *self = WICK_TIME_CANVAS (canvas);

  if (!has_times (self))
    return;
  if (wick_rect_contains (PRIVATE (self)->range_label, x, y))
    wick_navigate_zoom_to_range (PRIVATE (self)->document);
  else if (!in_ruler (canvas, y))
    WICK_TIME_CANVAS_GET_CLASS (self)->click (self, x, y, n_presses, modifiers);
}

static void
wick_time_canvas_drag (WickCanvas *canvas, WickDragPhase phase, double start_x, double x)
{
  WickTimeCanvasPrivate *priv = PRIVATE (canvas);

  if (!has_times (canvas))
    return;

  WickTimeAxis axis = wick_time_canvas_get_axis (canvas);
  gint64 time_ns =
      wick_time_axis_to_ns (&axis, CLAMP (x, axis.left_px, axis.left_px + axis.width_px));

  if (phase == WICK_DRAG_BEGIN)
    {
      if (!is_at_range_edge (canvas, x, &priv->anchor_ns))
        priv->anchor_ns = time_ns;
      priv->has_undo_step = FALSE;
    }
  else if (time_ns != priv->anchor_ns)
    {
      wick_navigate_set_range (priv->document, (WickTimeSpan){ priv->anchor_ns, time_ns },
                               priv->has_undo_step);
      priv->has_undo_step = TRUE;
    }
}

static void
wick_time_canvas_zoom (WickCanvas *canvas, double factor, double x)
{
  if (!has_times (canvas))
    return;

  WickDocument *document = PRIVATE (canvas)->document;
  const WickFilter *filter = get_filter (canvas);
  WickTimeAxis axis = wick_time_canvas_get_axis (canvas);
  double x_fraction = x < 0 ? 0.5 : CLAMP ((x - axis.left_px) / axis.width_px, 0, 1);
  double length_ns = axis.view.to_ns - axis.view.from_ns;
  double fixed_ns = axis.view.from_ns + x_fraction * length_ns;
  double duration_ns = wick_document_get_profile (document)->duration_ns;

  if (x < 0 && wick_filter_has_range (filter))
    fixed_ns = filter->from_ns / 2. + filter->to_ns / 2.;
  length_ns =
      factor > 0 ? CLAMP (length_ns / factor, WICK_MIN_VIEWPORT_NS, duration_ns) : duration_ns;

  gint64 from_ns = fixed_ns - x_fraction * length_ns;
  wick_document_set_viewport (document, (WickTimeSpan){ from_ns, from_ns + (gint64) length_ns });
}

static void
wick_time_canvas_pan (WickCanvas *canvas, double dx)
{
  if (!has_times (canvas))
    return;

  WickTimeAxis axis = wick_time_canvas_get_axis (canvas);
  gint64 shift_ns = wick_time_axis_to_ns (&axis, axis.left_px + dx) - axis.view.from_ns;

  wick_document_set_viewport (
      PRIVATE (canvas)->document,
      (WickTimeSpan){ axis.view.from_ns + shift_ns, axis.view.to_ns + shift_ns });
}

/* Left and Right move the range, or pan if there is none. With Shift they move its end. */
static gboolean
wick_time_canvas_key_press (GtkWidget *widget, GdkEventKey *event)
{
  int direction = (event->keyval == GDK_KEY_Right) - (event->keyval == GDK_KEY_Left);

  if (direction == 0 || event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK) || !has_times (widget))
    return GTK_WIDGET_CLASS (wick_time_canvas_parent_class)->key_press_event (widget, event);

  WickDocument *document = PRIVATE (widget)->document;
  const WickFilter *filter = get_filter (widget);
  WickTimeSpan view = wick_document_get_viewport (document);
  gboolean has_range = wick_filter_has_range (filter);
  gint64 step_ns = direction * ((view.to_ns - view.from_ns) / 20);
  WickTimeSpan range =
      has_range ? (WickTimeSpan){ filter->from_ns, filter->to_ns }
                : (WickTimeSpan){ view.from_ns, direction > 0 ? view.from_ns : view.to_ns };

  if (event->state & GDK_SHIFT_MASK)
    wick_navigate_set_range (document, (WickTimeSpan){ range.from_ns, range.to_ns + step_ns },
                             has_range);
  else if (has_range)
    {
      step_ns = CLAMP (step_ns, -range.from_ns,
                       wick_document_get_profile (document)->duration_ns - range.to_ns);
      wick_navigate_set_range (
          document, (WickTimeSpan){ range.from_ns + step_ns, range.to_ns + step_ns }, TRUE);
    }
  else
    wick_document_set_viewport (document,
                                (WickTimeSpan){ view.from_ns + step_ns, view.to_ns + step_ns });
  return GDK_EVENT_STOP;
}

static void
update (gpointer self, WickChange changes)
{
  if (WICK_TIME_CANVAS_GET_CLASS (self)->update != NULL)
    WICK_TIME_CANVAS_GET_CLASS (self)->update (self, changes);
  wick_canvas_invalidate (self);
}

void
wick_time_canvas_set_document (WickTimeCanvas *self, WickDocument *document)
{
  g_set_object (&PRIVATE (self)->document, document);
  wick_document_watch (document, self, update);
}

static void
wick_time_canvas_finalize (GObject *object)
{
  g_clear_object (&PRIVATE (object)->document);
  G_OBJECT_CLASS (wick_time_canvas_parent_class)->finalize (object);
}

static void
wick_time_canvas_class_init (WickTimeCanvasClass *klass)
{
  WickCanvasClass *canvas_class = WICK_CANVAS_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_time_canvas_finalize;
  GTK_WIDGET_CLASS (klass)->key_press_event = wick_time_canvas_key_press;
  canvas_class->paint = wick_time_canvas_paint;
  canvas_class->hover = wick_time_canvas_hover;
  canvas_class->click = wick_time_canvas_click;
  canvas_class->drag = wick_time_canvas_drag;
  canvas_class->zoom = wick_time_canvas_zoom;
  canvas_class->pan = wick_time_canvas_pan;
}

static void
wick_time_canvas_init (WickTimeCanvas *self)
{
}
