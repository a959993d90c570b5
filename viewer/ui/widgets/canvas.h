#pragma once

#include <gtk/gtk.h>

#include "render/painter.h"

G_BEGIN_DECLS

/* The base of every drawn widget. It scrolls vertically in a GtkScrolledWindow, follows the
 * theme, keeps its picture so that hovering repaints nothing, shows tooltips at once and tells
 * ATK what is selected. All positions are the widget's own, not scrolled. */
#define WICK_TYPE_CANVAS (wick_canvas_get_type ())
G_DECLARE_DERIVABLE_TYPE (WickCanvas, wick_canvas, WICK, CANVAS, GtkDrawingArea)

typedef enum
{
  WICK_DRAG_BEGIN,
  WICK_DRAG_UPDATE,
  WICK_DRAG_END,
} WickDragPhase;

/* All but paint may be NULL. */
struct _WickCanvasClass
{
  GtkDrawingAreaClass parent_class;

  void (*paint) (WickCanvas *self, WickPainter *painter, int width, int height);
  /* The height of all there is to scroll through. */
  double (*measure) (WickCanvas *self, WickPainter *painter);
  /* Returns the tooltip (see tooltip.h) or NULL, and may set @outline to what it describes. */
  char *(*hover) (WickCanvas *self, double x, double y, WickRect *outline);
  /* The first button was released without a drag, or pressed twice. The third button selects
   * with @n_presses 1 and GDK_BUTTON3_MASK, and then opens the menu. */
  void (*click) (WickCanvas *self, double x, double y, int n_presses, GdkModifierType modifiers);
  void (*drag) (WickCanvas *self, WickDragPhase phase, double start_x, double x);
  /* Magnifies by @factor around @x, or around the middle if @x is negative; 0 fits everything. */
  void (*zoom) (WickCanvas *self, double factor, double x);
  void (*pan) (WickCanvas *self, double dx);
  /* What a screen reader says of the selection, or NULL if there is none. */
  char *(*describe_selection) (WickCanvas *self);
};

/* Call when the picture, its height or the selection has changed. */
void wick_canvas_invalidate (WickCanvas *self);
WickPainter *wick_canvas_get_painter (WickCanvas *self);
double wick_canvas_get_scroll (WickCanvas *self);
void wick_canvas_set_scroll (WickCanvas *self, double scroll_px);
/* Scrolls as little as shows the content from @top_px to @bottom_px. */
void wick_canvas_reveal (WickCanvas *self, double top_px, double bottom_px);
/* FALSE if this canvas does not zoom. */
gboolean wick_canvas_zoom (WickCanvas *self, double factor);
/* The menu of the third button and the Menu key, by its id in menus.ui. */
void wick_canvas_set_menu (WickCanvas *self, const char *id);
/* Sets the pointer's shape by CSS name, or back to the default with NULL. */
void wick_canvas_set_cursor (WickCanvas *self, const char *name);

G_END_DECLS
