/* The base of the widgets on the time axis. They share the document's viewport, and dragging in any
 * of them selects a range. The top row is the ruler, and the rest scrolls below it. */
#pragma once

#include "ui/model/document.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_TIME_CANVAS (wick_time_canvas_get_type ())
G_DECLARE_DERIVABLE_TYPE (WickTimeCanvas, wick_time_canvas, WICK, TIME_CANVAS, WickCanvas)

/* These stand in for those of WickCanvas, and are called only for a profile with times. */
struct _WickTimeCanvasClass
{
  WickCanvasClass parent_class;

  /* May be NULL. The canvas is invalidated afterwards. */
  void (*update) (WickTimeCanvas *self, WickChange changes);
  void (*paint) (WickTimeCanvas *self, WickPainter *painter, const WickTimeAxis *axis, int height);
  char *(*hover) (WickTimeCanvas *self, double x, double y, WickRect *outline);
  void (*click) (WickTimeCanvas *self, double x, double y, int n_presses,
                 GdkModifierType modifiers);
};

void wick_time_canvas_set_document (WickTimeCanvas *self, WickDocument *document);
WickDocument *wick_time_canvas_get_document (gpointer self);
WickTimeAxis wick_time_canvas_get_axis (gpointer self);
/* Where the content begins: below the ruler, less what is scrolled. */
double wick_time_canvas_get_top (gpointer self);
/* The room for a name, left of the axis. */
WickRect wick_time_canvas_get_name_rect (gpointer self, double y, double height);

G_END_DECLS
