/* Painting a large flame graph takes most of a frame, which is too slow to repeat whenever the
 * pointer moves. The canvas therefore paints its content into an image, and paints it again only
 * after wick_canvas_invalidate(), a scroll or a resize. A redraw copies that image and adds the
 * outlines for the hovered item and the focus. */
#include "ui/widgets/canvas.h"

#include <math.h>

#include "ui/widgets/canvas-accessible.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/tooltip.h"

#define ZOOM_PER_STEP 1.35
#define PAN_PER_STEP_PX 80

typedef struct
{
  WickPainter *painter;
  cairo_surface_t *cached_image;
  gboolean needs_repaint;
  GtkAdjustment *adjustments[2]; /* The index is a GtkOrientation. */
  GMenuModel *menu_model;        /* The application owns it. */
  GtkWidget *menu;
  const char *cursor;

  gboolean focused_by_keyboard; /* The focus outline is drawn only if this is set. */
  gboolean pointer_inside, pressed, dragging;
  double pointer_x, pointer_y, press_x, press_y;
  WickRect outline;
  guint after_paint_id;
} WickCanvasPrivate;

enum
{
  PROP_HADJUSTMENT = 1,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY,
};

/* clang-format off */
G_DEFINE_ABSTRACT_TYPE_WITH_CODE (WickCanvas, wick_canvas, GTK_TYPE_DRAWING_AREA,
                                  G_ADD_PRIVATE (WickCanvas)
                                  G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, NULL))
/* clang-format on */

#define PRIVATE(self) ((WickCanvasPrivate *) wick_canvas_get_instance_private (WICK_CANVAS (self)))

WickPainter *
wick_canvas_get_painter (WickCanvas *self)
{
  WickCanvasPrivate *priv = PRIVATE (self);

  if (priv->painter == NULL)
    priv->painter = wick_widget_create_painter (GTK_WIDGET (self));
  return priv->painter;
}

static void
set_outline (WickCanvas *self, WickRect outline)
{
  WickCanvasPrivate *priv = PRIVATE (self);
  const WickRect both[] = { priv->outline, outline };

  if (outline.x == priv->outline.x && outline.y == priv->outline.y
      && outline.width == priv->outline.width)
    return;
  for (guint i = 0; i < G_N_ELEMENTS (both); i++)
    if (both[i].width > 0)
      gtk_widget_queue_draw_area (GTK_WIDGET (self), both[i].x - 1, both[i].y - 1,
                                  both[i].width + 3, both[i].height + 3);
  priv->outline = outline;
}

static void
update_hover (WickCanvas *self)
{
  WickCanvasPrivate *priv = PRIVATE (self);
  WickCanvasClass *klass = WICK_CANVAS_GET_CLASS (self);
  g_autofree char *tooltip = NULL;
  WickRect outline = { 0 };

  /* A subclass can tell what is under the pointer only after it has painted its current content. */
  if (priv->pointer_inside && priv->needs_repaint)
    return;
  if (priv->pointer_inside && !priv->dragging && klass->hover != NULL)
    tooltip = klass->hover (self, priv->pointer_x, priv->pointer_y, &outline);
  set_outline (self, outline);
  if (tooltip != NULL)
    wick_tooltip_show (GTK_WIDGET (self), wick_canvas_get_painter (self), tooltip, priv->pointer_x,
                       priv->pointer_y);
  else
    wick_tooltip_hide (GTK_WIDGET (self));
}

static void
update_adjustment (WickCanvas *self)
{
  WickCanvasClass *klass = WICK_CANVAS_GET_CLASS (self);
  GtkAdjustment *adjustment = PRIVATE (self)->adjustments[GTK_ORIENTATION_VERTICAL];
  double page = gtk_widget_get_allocated_height (GTK_WIDGET (self));

  if (adjustment == NULL || klass->get_content_height == NULL)
    return;

  WickPainter *painter = wick_canvas_get_painter (self);
  double upper = klass->get_content_height (self, painter);

  upper = MAX (upper, page);
  /* Configuring an adjustment causes a redraw even if no value changes. */
  if (upper != gtk_adjustment_get_upper (adjustment)
      || page != gtk_adjustment_get_page_size (adjustment)
      || painter->row_px != gtk_adjustment_get_step_increment (adjustment))
    gtk_adjustment_configure (adjustment, gtk_adjustment_get_value (adjustment), 0, upper,
                              painter->row_px, page * 0.9, page);
}

static gboolean
after_paint (gpointer self)
{
  PRIVATE (self)->after_paint_id = 0;
  update_adjustment (self);
  update_hover (self);
  return G_SOURCE_REMOVE;
}

static void
end_hover (GtkWidget *widget)
{
  PRIVATE (widget)->pointer_inside = FALSE;
  update_hover (WICK_CANVAS (widget));
}

static void
queue_repaint (WickCanvas *self)
{
  PRIVATE (self)->needs_repaint = TRUE;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
announce_selection (WickCanvas *self)
{
  WickCanvasClass *klass = WICK_CANVAS_GET_CLASS (self);
  AtkObject *accessible = gtk_widget_get_accessible (GTK_WIDGET (self));

  /* The accessible object of a destroyed widget has no widget. */
  if (klass->describe_selection == NULL
      || gtk_accessible_get_widget (GTK_ACCESSIBLE (accessible)) == NULL)
    return;

  g_autofree char *name = klass->describe_selection (self);
  wick_canvas_accessible_set_selection (accessible, name);
}

void
wick_canvas_invalidate (WickCanvas *self)
{
  update_adjustment (self);
  queue_repaint (self);
  announce_selection (self);
}

double
wick_canvas_get_scroll (WickCanvas *self)
{
  GtkAdjustment *adjustment = PRIVATE (self)->adjustments[GTK_ORIENTATION_VERTICAL];

  return adjustment != NULL ? round (gtk_adjustment_get_value (adjustment)) : 0;
}

void
wick_canvas_set_scroll (WickCanvas *self, double scroll_px)
{
  GtkAdjustment *adjustment = PRIVATE (self)->adjustments[GTK_ORIENTATION_VERTICAL];

  update_adjustment (self);
  if (adjustment != NULL)
    gtk_adjustment_set_value (adjustment, scroll_px);
}

void
wick_canvas_reveal (WickCanvas *self, double top_px, double bottom_px)
{
  int height = gtk_widget_get_allocated_height (GTK_WIDGET (self));
  double scroll_px = MAX (wick_canvas_get_scroll (self), bottom_px - height);

  if (height > 1)
    wick_canvas_set_scroll (self, MIN (scroll_px, top_px));
}

gboolean
wick_canvas_zoom (WickCanvas *self, double factor)
{
  if (WICK_CANVAS_GET_CLASS (self)->zoom == NULL)
    return FALSE;
  WICK_CANVAS_GET_CLASS (self)->zoom (self, factor, -1);
  return TRUE;
}

void
wick_canvas_set_menu (WickCanvas *self, const char *id)
{
  PRIVATE (self)->menu_model = G_MENU_MODEL (
      gtk_application_get_menu_by_id (GTK_APPLICATION (g_application_get_default ()), id));
}

void
wick_canvas_set_cursor (WickCanvas *self, const char *name)
{
  GdkWindow *window = gtk_widget_get_window (GTK_WIDGET (self));
  g_autoptr (GdkCursor) cursor = NULL;

  if (window == NULL || g_strcmp0 (name, PRIVATE (self)->cursor) == 0)
    return;
  PRIVATE (self)->cursor = g_intern_string (name);
  if (name != NULL)
    cursor = gdk_cursor_new_from_name (gdk_window_get_display (window), name);
  gdk_window_set_cursor (window, cursor);
}

static void
paint_cached_image (WickCanvas *self, int width, int height)
{
  WickCanvasPrivate *priv = PRIVATE (self);
  WickPainter *painter = wick_canvas_get_painter (self);
  int scale = painter->scale;

  if (priv->cached_image == NULL)
    priv->cached_image = gdk_window_create_similar_image_surface (
        gtk_widget_get_window (GTK_WIDGET (self)), CAIRO_FORMAT_RGB24, width * scale,
        height * scale, scale);
  wick_painter_begin (painter, priv->cached_image);
  WICK_CANVAS_GET_CLASS (self)->paint (self, painter, width, height);
  wick_painter_end (painter);
  priv->needs_repaint = FALSE;
  priv->outline = (WickRect){ 0 };
  /* Some canvases know their height only after painting, so the scroll bar is updated
   * afterwards. */
  if (priv->after_paint_id == 0)
    priv->after_paint_id = g_idle_add_full (G_PRIORITY_HIGH_IDLE, after_paint, self, NULL);
}

static gboolean
wick_canvas_draw (GtkWidget *widget, cairo_t *cr)
{
  WickCanvasPrivate *priv = PRIVATE (widget);
  int width = gtk_widget_get_allocated_width (widget);
  int height = gtk_widget_get_allocated_height (widget);

  if (priv->needs_repaint || priv->cached_image == NULL)
    paint_cached_image (WICK_CANVAS (widget), width, height);
  cairo_set_source_surface (cr, priv->cached_image, 0, 0);
  cairo_paint (cr);

  priv->painter->cr = cr;
  if (priv->outline.width > 0)
    wick_painter_outline (priv->painter, priv->outline, 1,
                          wick_color_with_alpha (priv->painter->palette.text, 0.55));
  if (priv->focused_by_keyboard && gtk_widget_has_focus (widget))
    wick_painter_outline (priv->painter, (WickRect){ 0, 0, width, height }, 2,
                          wick_color_with_alpha (priv->painter->palette.accent, 0.6));
  priv->painter->cr = NULL;
  return GDK_EVENT_PROPAGATE;
}

static gboolean
wick_canvas_focus (GtkWidget *widget, GtkDirectionType direction)
{
  GdkEvent *event = gtk_get_current_event ();
  gboolean taken = GTK_WIDGET_CLASS (wick_canvas_parent_class)->focus (widget, direction);
  guint key = 0;

  /* A GtkStack also calls this when a digit key switches the view. That must not show the
   * outline. */
  if (event != NULL)
    gdk_event_get_keyval (event, &key);
  PRIVATE (widget)->focused_by_keyboard =
      taken && key != 0 && !g_unichar_isprint (gdk_keyval_to_unicode (key));
  g_clear_pointer (&event, gdk_event_free);
  return taken;
}

static gboolean
open_menu (GtkWidget *widget, const GdkEvent *event)
{
  WickCanvasPrivate *priv = PRIVATE (widget);

  if (priv->menu_model == NULL)
    return FALSE;
  if (priv->menu == NULL)
    {
      priv->menu = gtk_menu_new_from_model (priv->menu_model);
      gtk_menu_attach_to_widget (GTK_MENU (priv->menu), widget, NULL);
    }
  end_hover (widget);
  if (event != NULL)
    gtk_menu_popup_at_pointer (GTK_MENU (priv->menu), event);
  else
    gtk_menu_popup_at_widget (GTK_MENU (priv->menu), widget, GDK_GRAVITY_CENTER, GDK_GRAVITY_CENTER,
                              NULL);
  return TRUE;
}

static gboolean
wick_canvas_popup_menu (GtkWidget *widget)
{
  return open_menu (widget, NULL);
}

static void
dispatch_click (GtkWidget *widget, const GdkEventButton *event, int n_presses)
{
  WickCanvas *self = WICK_CANVAS (widget);

  if (WICK_CANVAS_GET_CLASS (self)->click != NULL && PRIVATE (self)->cached_image != NULL)
    WICK_CANVAS_GET_CLASS (self)->click (
        self, event->x, event->y, n_presses,
        event->state | (event->button == GDK_BUTTON_SECONDARY ? GDK_BUTTON3_MASK : 0));
}

static gboolean
wick_canvas_button_press (GtkWidget *widget, GdkEventButton *event)
{
  WickCanvasPrivate *priv = PRIVATE (widget);

  priv->focused_by_keyboard = FALSE;
  gtk_widget_grab_focus (widget);
  if (gdk_event_triggers_context_menu ((GdkEvent *) event))
    {
      if (priv->menu_model != NULL)
        dispatch_click (widget, event, 1);
      return open_menu (widget, (GdkEvent *) event);
    }
  if (event->button != GDK_BUTTON_PRIMARY)
    return GDK_EVENT_PROPAGATE;

  priv->pressed = event->type == GDK_BUTTON_PRESS;
  priv->press_x = event->x;
  priv->press_y = event->y;
  if (event->type == GDK_2BUTTON_PRESS)
    dispatch_click (widget, event, 2);
  return GDK_EVENT_STOP;
}

static gboolean
wick_canvas_button_release (GtkWidget *widget, GdkEventButton *event)
{
  WickCanvas *self = WICK_CANVAS (widget);
  WickCanvasPrivate *priv = PRIVATE (self);
  gboolean dragged = priv->dragging;

  if (event->button != GDK_BUTTON_PRIMARY || !priv->pressed)
    return GDK_EVENT_PROPAGATE;
  priv->pressed = priv->dragging = FALSE;
  if (dragged)
    WICK_CANVAS_GET_CLASS (self)->drag (self, WICK_DRAG_END, priv->press_x, event->x);
  else
    dispatch_click (widget, event, 1);
  return GDK_EVENT_STOP;
}

static gboolean
wick_canvas_motion (GtkWidget *widget, GdkEventMotion *event)
{
  WickCanvas *self = WICK_CANVAS (widget);
  WickCanvasClass *klass = WICK_CANVAS_GET_CLASS (self);
  WickCanvasPrivate *priv = PRIVATE (self);

  priv->pointer_inside = TRUE;
  priv->pointer_x = event->x;
  priv->pointer_y = event->y;
  if (priv->pressed && !priv->dragging && klass->drag != NULL
      && fabs (event->x - priv->press_x) > 3)
    {
      priv->dragging = TRUE;
      update_hover (self);
      klass->drag (self, WICK_DRAG_BEGIN, priv->press_x, priv->press_x);
    }
  if (priv->dragging)
    klass->drag (self, WICK_DRAG_UPDATE, priv->press_x, event->x);
  else
    update_hover (self);
  return GDK_EVENT_STOP;
}

static gboolean
wick_canvas_enter (GtkWidget *widget, GdkEventCrossing *event)
{
  PRIVATE (widget)->pointer_inside = TRUE;
  PRIVATE (widget)->pointer_x = event->x;
  PRIVATE (widget)->pointer_y = event->y;
  update_hover (WICK_CANVAS (widget));
  return GDK_EVENT_PROPAGATE;
}

static gboolean
wick_canvas_leave (GtkWidget *widget, GdkEventCrossing *event)
{
  end_hover (widget);
  return GDK_EVENT_PROPAGATE;
}

static gboolean
wick_canvas_scroll (GtkWidget *widget, GdkEventScroll *event)
{
  WickCanvas *self = WICK_CANVAS (widget);
  WickCanvasClass *klass = WICK_CANVAS_GET_CLASS (self);
  double dx = (event->direction == GDK_SCROLL_RIGHT) - (event->direction == GDK_SCROLL_LEFT);
  double dy = (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);

  if (event->direction == GDK_SCROLL_SMOOTH)
    gdk_event_get_scroll_deltas ((GdkEvent *) event, &dx, &dy);
  if (event->state & GDK_CONTROL_MASK && klass->zoom != NULL)
    klass->zoom (self, pow (ZOOM_PER_STEP, -dy), event->x);
  else if ((event->state & GDK_SHIFT_MASK || fabs (dx) > fabs (dy)) && klass->pan != NULL)
    klass->pan (self, (dx + dy) * PAN_PER_STEP_PX);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static void
wick_canvas_size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  gboolean resized = allocation->width != gtk_widget_get_allocated_width (widget)
                     || allocation->height != gtk_widget_get_allocated_height (widget);

  GTK_WIDGET_CLASS (wick_canvas_parent_class)->size_allocate (widget, allocation);
  if (resized)
    {
      g_clear_pointer (&PRIVATE (widget)->cached_image, cairo_surface_destroy);
      PRIVATE (widget)->needs_repaint = TRUE;
      update_adjustment (WICK_CANVAS (widget));
    }
}

static void
reload_theme (WickCanvas *self)
{
  g_clear_pointer (&PRIVATE (self)->painter, wick_painter_free);
  g_clear_pointer (&PRIVATE (self)->cached_image, cairo_surface_destroy);
  queue_repaint (self);
  if (gtk_widget_get_realized (GTK_WIDGET (self)))
    update_adjustment (self);
}

static void
wick_canvas_style_updated (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (wick_canvas_parent_class)->style_updated (widget);
  reload_theme (WICK_CANVAS (widget));
}

static void
wick_canvas_unmap (GtkWidget *widget)
{
  g_clear_handle_id (&PRIVATE (widget)->after_paint_id, g_source_remove);
  end_hover (widget);
  GTK_WIDGET_CLASS (wick_canvas_parent_class)->unmap (widget);
}

static void
wick_canvas_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_HADJUSTMENT || id == PROP_VADJUSTMENT)
    g_value_set_object (value, PRIVATE (object)->adjustments[id == PROP_VADJUSTMENT]);
  else
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
}

static void
wick_canvas_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (id != PROP_HADJUSTMENT && id != PROP_VADJUSTMENT)
    return;

  GtkAdjustment **adjustment = &PRIVATE (object)->adjustments[id == PROP_VADJUSTMENT];

  if (*adjustment != NULL)
    g_signal_handlers_disconnect_by_data (*adjustment, object);
  g_set_object (adjustment, g_value_get_object (value));
  if (*adjustment != NULL)
    g_signal_connect_object (*adjustment, "value-changed", G_CALLBACK (queue_repaint), object,
                             G_CONNECT_SWAPPED);
}

static void
wick_canvas_finalize (GObject *object)
{
  WickCanvasPrivate *priv = PRIVATE (object);

  g_clear_pointer (&priv->painter, wick_painter_free);
  g_clear_pointer (&priv->cached_image, cairo_surface_destroy);
  g_clear_object (&priv->adjustments[GTK_ORIENTATION_HORIZONTAL]);
  g_clear_object (&priv->adjustments[GTK_ORIENTATION_VERTICAL]);
  G_OBJECT_CLASS (wick_canvas_parent_class)->finalize (object);
}

static void
wick_canvas_class_init (WickCanvasClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->get_property = wick_canvas_get_property;
  object_class->set_property = wick_canvas_set_property;
  object_class->finalize = wick_canvas_finalize;
  widget_class->draw = wick_canvas_draw;
  widget_class->focus = wick_canvas_focus;
  widget_class->size_allocate = wick_canvas_size_allocate;
  widget_class->style_updated = wick_canvas_style_updated;
  widget_class->unmap = wick_canvas_unmap;
  widget_class->button_press_event = wick_canvas_button_press;
  widget_class->button_release_event = wick_canvas_button_release;
  widget_class->motion_notify_event = wick_canvas_motion;
  widget_class->enter_notify_event = wick_canvas_enter;
  widget_class->leave_notify_event = wick_canvas_leave;
  widget_class->scroll_event = wick_canvas_scroll;
  widget_class->popup_menu = wick_canvas_popup_menu;
  gtk_widget_class_set_accessible_type (widget_class, WICK_TYPE_CANVAS_ACCESSIBLE);

  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
}

static void
wick_canvas_init (WickCanvas *self)
{
  gtk_widget_set_can_focus (GTK_WIDGET (self), TRUE);
  gtk_widget_add_events (GTK_WIDGET (self), GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK
                                                | GDK_POINTER_MOTION_MASK | GDK_ENTER_NOTIFY_MASK
                                                | GDK_LEAVE_NOTIFY_MASK | GDK_SCROLL_MASK
                                                | GDK_SMOOTH_SCROLL_MASK);
  g_signal_connect (self, "notify::scale-factor", G_CALLBACK (reload_theme), NULL);
}
