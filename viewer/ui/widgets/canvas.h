/* WickCanvas is the base class of every widget that Wick draws itself. It scrolls vertically in a
 * GtkScrolledWindow, follows the theme, turns pointer events into clicks, drags and zooms, shows
 * tooltips, and tells screen readers what is selected.
 *
 * All positions are relative to the widget's top left corner, whatever the scroll position is. */
#pragma once

#include <gtk/gtk.h>

#include "render/painter.h"

G_BEGIN_DECLS

#define WICK_TYPE_CANVAS (wick_canvas_get_type ())
G_DECLARE_DERIVABLE_TYPE (WickCanvas, wick_canvas, WICK, CANVAS, GtkDrawingArea)

typedef enum
{
  WICK_DRAG_BEGIN,
  WICK_DRAG_UPDATE,
  WICK_DRAG_END,
} WickDragPhase;

/* Every function except `paint` may be NULL. */
struct _WickCanvasClass
{
  GtkDrawingAreaClass parent_class;

  void (*paint) (WickCanvas *self, WickPainter *painter, int width, int height);
  /* Returns the height of the whole content, including what is scrolled out of view. */
  double (*get_content_height) (WickCanvas *self, WickPainter *painter);
  /* Returns the text of the tooltip (see tooltip.h) or NULL. It may set `outline` to the area that
   * the tooltip describes. */
  char *(*hover) (WickCanvas *self, double x, double y, WickRect *outline);
  /* Called when the first button is released without a drag, or is pressed twice. Before the
   * context menu opens, it is called with `n_presses` 1 and GDK_BUTTON3_MASK. */
  void (*click) (WickCanvas *self, double x, double y, int n_presses, GdkModifierType modifiers);
  void (*drag) (WickCanvas *self, WickDragPhase phase, double start_x, double x);
  /* Magnifies by `factor` around `x`, or around the middle if `x` is negative. A factor of 0 shows
   * the whole content. */
  void (*zoom) (WickCanvas *self, double factor, double x);
  void (*pan) (WickCanvas *self, double dx);
  /* Returns the text that a screen reader speaks for the selection, or NULL if there is none. */
  char *(*describe_selection) (WickCanvas *self);
};

/* Call this when the content, its height or the selection has changed. */
void wick_canvas_invalidate (WickCanvas *self);
WickPainter *wick_canvas_get_painter (WickCanvas *self);
double wick_canvas_get_scroll (WickCanvas *self);
void wick_canvas_set_scroll (WickCanvas *self, double scroll_px);
/* Scrolls by the smallest distance that shows the content from `top_px` to `bottom_px`. */
void wick_canvas_reveal (WickCanvas *self, double top_px, double bottom_px);
/* Returns FALSE if this canvas cannot zoom. */
gboolean wick_canvas_zoom (WickCanvas *self, double factor);
/* Sets the context menu. `id` names a menu in menus.ui. */
void wick_canvas_set_menu (WickCanvas *self, const char *id);
/* Sets the pointer's shape by CSS name, or back to the default with NULL. */
void wick_canvas_set_cursor (WickCanvas *self, const char *name);

G_END_DECLS
