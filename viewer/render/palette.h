#pragma once

#include "format/wait-records.h"

#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  double red, green, blue, alpha;
} WickColor;

/* Hue says what kind of code a frame is. Red is kept for outliers and regressions. */
typedef enum
{
  WICK_HUE_OWN,
  WICK_HUE_LIBRARY,
  WICK_HUE_SYSTEM,
  WICK_HUE_LABEL,
  WICK_HUE_SEARCH,
  WICK_HUE_OUTLIER,
  WICK_N_HUES
} WickHue;

typedef struct
{
  gboolean dark;
  WickColor background;
  WickColor text;
  WickColor accent; /* the selection */
} WickPalette;

/* Adwaita's colours. A window overwrites the fields with those of its theme. */
void wick_palette_init (WickPalette *palette, gboolean dark);

WickColor wick_palette_hue (const WickPalette *palette, WickHue hue);
/* The hue with a lightness that depends on @name alone, so that it is the same in every run. */
WickColor wick_palette_shade (const WickPalette *palette, WickHue hue, const char *name);
/* The hue for lines and small shapes, which need more contrast with the background than boxes. */
WickColor wick_palette_strong (const WickPalette *palette, WickHue hue);
/* The hue for areas that carry no text: graphs, bars and swatches. */
WickColor wick_palette_mark (const WickPalette *palette, WickHue hue);
/* For time off the CPU: paler than any mark, so that work stands out from waiting. */
WickColor wick_palette_wait (const WickPalette *palette, WickWaitKind kind);
/* The background with @amount (0 to 1) of the text colour: stripes, rules and headers. */
WickColor wick_palette_tint (const WickPalette *palette, double amount);
WickColor wick_palette_dim_text (const WickPalette *palette);

WickColor wick_color_from_rgb (guint32 rgb);
guint32 wick_color_to_rgb (WickColor color);
WickColor wick_color_mix (WickColor from, WickColor to, double amount);
WickColor wick_color_with_alpha (WickColor color, double alpha);
/* The WCAG contrast ratio, 1 to 21. */
double wick_color_contrast (WickColor a, WickColor b);
/* @wanted if its contrast on @fill is at least 4.5, else black or white. */
WickColor wick_color_readable_on (WickColor fill, WickColor wanted);

G_END_DECLS
