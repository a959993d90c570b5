/* WickTimeCanvas is the base class of the widgets that have a time axis. They all show the
 * document's viewport, and a drag in any of them selects a range. The top row is a ruler, and the
 * content scrolls below it. */
#pragma once

#include "ui/model/document.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_TIME_CANVAS (wick_time_canvas_get_type ())
G_DECLARE_DERIVABLE_TYPE (WickTimeCanvas, wick_time_canvas, WICK, TIME_CANVAS, WickCanvas)

/* A subclass implements these instead of the functions of WickCanvas that have the same names.
 * `paint`, `hover` and `click` are called only if the profile has times. */
struct _WickTimeCanvasClass
{
  WickCanvasClass parent_class;

  /* This is called when the document changes, before the canvas is invalidated. It may be NULL. */
  void (*update) (WickTimeCanvas *self, WickChange changes);
  void (*paint) (WickTimeCanvas *self, WickPainter *painter, const WickTimeAxis *axis, int height);
  char *(*hover) (WickTimeCanvas *self, double x, double y, WickRect *outline);
  void (*click) (WickTimeCanvas *self, double x, double y, int n_presses,
                 GdkModifierType modifiers);
};

void wick_time_canvas_set_document (WickTimeCanvas *self, WickDocument *document);
WickDocument *wick_time_canvas_get_document (gpointer self);
WickTimeAxis wick_time_canvas_get_axis (gpointer self);
/* Returns the y position of the top of the content: the height of the ruler minus the scroll
 * position. */
double wick_time_canvas_get_top (gpointer self);
/* Returns the area for a row's name, to the left of the axis. */
WickRect wick_time_canvas_get_name_rect (gpointer self, double y, double height);

G_END_DECLS
