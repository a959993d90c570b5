#pragma once

#include <pango/pangocairo.h>

#include "render/palette.h"

G_BEGIN_DECLS

/* In logical pixels. */
typedef struct
{
  double x, y, width, height;
} WickRect;

typedef enum
{
  WICK_TEXT_PLAIN = 0,
  WICK_TEXT_BOLD = 1 << 0,
  WICK_TEXT_ITALIC = 1 << 1,
  WICK_TEXT_SMALL = 1 << 2,
  WICK_TEXT_RIGHT = 1 << 3,
  WICK_TEXT_CENTER = 1 << 4,
  WICK_TEXT_NAME = 1 << 5, /* of a function; see fit-name.h */
} WickTextStyle;

/* A text that the last picture shows, whole even where the picture cuts it short. */
typedef struct
{
  char *text;
  WickRect rect;
} WickShownText;

#define WICK_N_FONT_STYLES 8

/* Draws shapes on whole device pixels, and single lines of text. It keeps shaped text from one
 * picture to the next, since shaping costs far more than drawing. For one thread. */
typedef struct
{
  cairo_t *cr; /* set between begin and end; otherwise it may be set to draw elsewhere */
  WickPalette palette;
  double scale;  /* device pixels in a logical one */
  int row_px;    /* the height of a row of text with its padding; other sizes derive from it */
  GArray *shown; /* of WickShownText */

  /*< private >*/
  guint32 *pixels; /* of the image, between begin and end */
  int n_columns, n_lines;
  gsize stride;
  PangoContext *context;
  GHashTable *layouts[WICK_N_FONT_STYLES];
} WickPainter;

/* Takes the font from @context, or uses a default sans font if that is NULL. */
WickPainter *wick_painter_new (PangoContext *context, const WickPalette *palette, double scale);
void wick_painter_free (WickPainter *painter);

/* Starts a picture on @image, which is RGB24 and has the painter's scale, and fills it with the
 * background. */
void wick_painter_begin (WickPainter *painter, cairo_surface_t *image);
void wick_painter_end (WickPainter *painter);

void wick_painter_set_color (WickPainter *painter, WickColor color);
/* A thin rectangle still gets one device pixel. */
void wick_painter_fill (WickPainter *painter, WickRect rect, WickColor color);
/* Rounded where it is wide enough for that to show. */
void wick_painter_box (WickPainter *painter, WickRect rect, WickColor color);
/* Inside the edge of a box. */
void wick_painter_outline (WickPainter *painter, WickRect rect, double line_px, WickColor color);
void wick_painter_diamond (WickPainter *painter, double x, double y, double radius,
                           WickColor color);
/* A chevron that points down when @open and right otherwise. */
void wick_painter_expander (WickPainter *painter, double x, double y, gboolean open,
                            WickColor color);

/* Draws @text centred on the height of @rect, ending in an ellipsis if it is too wide, or not at
 * all if hardly anything fits. It is never taken for markup. Returns the width drawn. */
double wick_painter_text (WickPainter *painter, WickRect rect, const char *text,
                          WickTextStyle style, WickColor color);
double wick_painter_measure (WickPainter *painter, const char *text, WickTextStyle style);

static inline gboolean
wick_rect_contains (WickRect rect, double x, double y)
{
  return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

static inline WickRect
wick_rect_inset (WickRect rect, double dx, double dy)
{
  return (WickRect){ rect.x + dx, rect.y + dy, rect.width - 2 * dx, rect.height - 2 * dy };
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPainter, wick_painter_free)

G_END_DECLS
