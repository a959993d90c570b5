#include "ui/widgets/theme.h"

#define FONT_SCALE 0.9

GdkRGBA
wick_color_to_rgba (WickColor color)
{
  return (GdkRGBA){ color.red, color.green, color.blue, 1 };
}

static void
lookup_color (GtkWidget *widget, const char *name, WickColor *color)
{
  GdkRGBA rgba;

  if (gtk_style_context_lookup_color (gtk_widget_get_style_context (widget), name, &rgba))
    *color = (WickColor){ rgba.red, rgba.green, rgba.blue, 1 };
}

void
wick_widget_get_palette (GtkWidget *widget, WickPalette *palette)
{
  WickColor background = { 1, 1, 1, 1 };

  lookup_color (widget, "theme_base_color", &background);
  wick_palette_init (palette, background.red + background.green + background.blue < 1.5);
  palette->background = background;
  lookup_color (widget, "theme_text_color", &palette->text);
}

WickPainter *
wick_widget_create_painter (GtkWidget *widget)
{
  PangoContext *context = gtk_widget_create_pango_context (widget);
  g_autoptr (PangoFontDescription) font =
      pango_font_description_copy (pango_context_get_font_description (context));
  WickPalette palette;
  WickPainter *painter;

  wick_widget_get_palette (widget, &palette);
  if (!pango_font_description_get_size_is_absolute (font))
    pango_font_description_set_size (font, pango_font_description_get_size (font) * FONT_SCALE);
  pango_context_set_font_description (context, font);
  pango_context_set_base_dir (context, PANGO_DIRECTION_LTR);
  painter = wick_painter_new (context, &palette, gtk_widget_get_scale_factor (widget));
  g_object_unref (context);
  return painter;
}
