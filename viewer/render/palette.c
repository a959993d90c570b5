#include "render/palette.h"

#include <math.h>

#define MIN_CONTRAST 4.5

static const WickColor black = { 0, 0, 0, 1 };
static const WickColor white = { 1, 1, 1, 1 };

static const struct
{
  guint32 light, dark;
} hues[WICK_N_HUES] = {
  [WICK_HUE_OWN] = { 0xF5C26B, 0x8A6420 },    [WICK_HUE_LIBRARY] = { 0x8FB8E8, 0x35608F },
  [WICK_HUE_SYSTEM] = { 0xC5CBD3, 0x4B525C }, [WICK_HUE_LABEL] = { 0x8FD3B0, 0x2C7353 },
  [WICK_HUE_SEARCH] = { 0xC77DFF, 0xC77DFF }, [WICK_HUE_OUTLIER] = { 0xD92B35, 0xF66151 },
};

WickColor
wick_color_from_rgb (guint32 rgb)
{
  return (WickColor){ (rgb >> 16 & 0xff) / 255., (rgb >> 8 & 0xff) / 255., (rgb & 0xff) / 255., 1 };
}

static guint32
to_byte (double channel)
{
  return (guint32) (channel * 255 + 0.5); /* NOLINT: never negative, and lround() is a call */
}

guint32
wick_color_to_rgb (WickColor color)
{
  return to_byte (color.red) << 16 | to_byte (color.green) << 8 | to_byte (color.blue);
}

WickColor
wick_color_mix (WickColor from, WickColor to, double amount)
{
  return (WickColor){ from.red + (to.red - from.red) * amount,
                      from.green + (to.green - from.green) * amount,
                      from.blue + (to.blue - from.blue) * amount, from.alpha };
}

WickColor
wick_color_with_alpha (WickColor color, double alpha)
{
  color.alpha = alpha;
  return color;
}

static double
linear (double channel)
{
  return channel <= 0.04045 ? channel / 12.92 : pow ((channel + 0.055) / 1.055, 2.4);
}

static double
luminance (WickColor color)
{
  return 0.2126 * linear (color.red) + 0.7152 * linear (color.green) + 0.0722 * linear (color.blue);
}

double
wick_color_contrast (WickColor a, WickColor b)
{
  double ratio = (luminance (a) + 0.05) / (luminance (b) + 0.05);

  return MAX (ratio, 1 / ratio);
}

WickColor
wick_color_readable_on (WickColor fill, WickColor wanted)
{
  if (wick_color_contrast (fill, wanted) >= MIN_CONTRAST)
    return wanted;
  return wick_color_contrast (fill, white) >= MIN_CONTRAST ? white : black;
}

void
wick_palette_init (WickPalette *palette, gboolean dark)
{
  palette->dark = dark;
  palette->background = wick_color_from_rgb (dark ? 0x2D2D2D : 0xFFFFFF);
  palette->text = wick_color_from_rgb (dark ? 0xFFFFFF : 0x1E2226);
  palette->accent = wick_color_from_rgb (dark ? 0x78AEED : 0x1C64C0);
}

WickColor
wick_palette_hue (const WickPalette *palette, WickHue hue)
{
  return wick_color_from_rgb (palette->dark ? hues[hue].dark : hues[hue].light);
}

WickColor
wick_palette_shade (const WickPalette *palette, WickHue hue, const char *name)
{
  /* The multiplication spreads names that differ only in their last character. */
  double shift = (g_str_hash (name) * 2654435761u >> 24) / 255.;

  if (palette->dark)
    return wick_color_mix (wick_palette_hue (palette, hue), black, shift * 0.2);
  return wick_color_mix (wick_palette_hue (palette, hue), white, shift * 0.32);
}

WickColor
wick_palette_strong (const WickPalette *palette, WickHue hue)
{
  if (hue == WICK_HUE_OUTLIER)
    return wick_palette_hue (palette, hue);
  return wick_color_mix (wick_color_from_rgb (hues[hue].light),
                         wick_color_from_rgb (hues[hue].dark), palette->dark ? 0.4 : 0.6);
}

WickColor
wick_palette_mark (const WickPalette *palette, WickHue hue)
{
  return palette->dark ? wick_palette_strong (palette, hue) : wick_palette_hue (palette, hue);
}

WickColor
wick_palette_wait (const WickPalette *palette, WickWaitKind kind)
{
  /* Threads that have nothing to do are in the kinds with little strength. */
  static const struct
  {
    guint32 rgb;
    double strength;
  } waits[WICK_N_WAIT_KINDS] = {
    [WICK_WAITS_FOR_LOCK] = { 0xE8489C, 0.4 },   [WICK_WAITS_FOR_CONDITION] = { 0xA070E0, 0.16 },
    [WICK_WAITS_FOR_FILE] = { 0xE06A30, 0.34 },  [WICK_WAITS_FOR_PIPE] = { 0x98B020, 0.3 },
    [WICK_WAITS_FOR_SOCKET] = { 0x10B0C0, 0.3 }, [WICK_WAITS_FOR_POLL] = { 0x4890F0, 0.14 },
    [WICK_WAITS_FOR_SLEEP] = { 0xB09860, 0.16 }, [WICK_WAITS_FOR_CHILD] = { 0x30B060, 0.22 },
    [WICK_WAITS_FOR_THREAD] = { 0x6858F0, 0.3 }, [WICK_WAITS_FOR_CPU] = { 0xE8DC20, 0.36 },
  };

  if (kind == WICK_WAITS_FOR_OTHER)
    return wick_palette_tint (palette, 0.08);
  return wick_color_mix (palette->background, wick_color_from_rgb (waits[kind].rgb),
                         waits[kind].strength);
}

WickColor
wick_palette_tint (const WickPalette *palette, double amount)
{
  return wick_color_mix (palette->background, palette->text, amount);
}

WickColor
wick_palette_dim_text (const WickPalette *palette)
{
  return wick_palette_tint (palette, 0.74);
}
