#include "render/painter.h"

#include <math.h>
#include <string.h>

#include "render/fit-name.h"

#define FONT_STYLES (WICK_TEXT_BOLD | WICK_TEXT_ITALIC | WICK_TEXT_SMALL)
#define MAX_CACHED_LAYOUTS 8192
#define MAX_TEXT_BYTES 600 /* more than any screen shows on a line */
#define CORNER_PX 3.
#define FAR_PX 1e6
#define FAR_DEVICE_PX (1 << 28)

static void
shown_text_clear (gpointer data)
{
  g_free (((WickShownText *) data)->text);
}

static PangoContext *
default_context (void)
{
  PangoContext *context = pango_font_map_create_context (pango_cairo_font_map_get_default ());
  g_autoptr (PangoFontDescription) font = pango_font_description_from_string ("Sans 12px");

  pango_context_set_font_description (context, font);
  return context;
}

static PangoLayout *
get_layout (WickPainter *painter, const char *text, WickTextStyle style)
{
  GHashTable *layouts = painter->layouts[style & FONT_STYLES];
  PangoLayout *layout = g_hash_table_lookup (layouts, text);

  if (layout != NULL)
    return layout;

  g_autofree char *valid = g_utf8_make_valid (text, strnlen (text, MAX_TEXT_BYTES));
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  pango_attr_list_insert (attributes, pango_attr_font_features_new ("tnum,-liga"));
  if (style & WICK_TEXT_BOLD)
    pango_attr_list_insert (attributes, pango_attr_weight_new (PANGO_WEIGHT_BOLD));
  if (style & WICK_TEXT_ITALIC)
    pango_attr_list_insert (attributes, pango_attr_style_new (PANGO_STYLE_ITALIC));
  if (style & WICK_TEXT_SMALL)
    pango_attr_list_insert (attributes, pango_attr_scale_new (0.88));
  layout = pango_layout_new (painter->context);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_auto_dir (layout, FALSE);
  pango_layout_set_attributes (layout, attributes);
  pango_layout_set_text (layout, valid, -1);
  g_hash_table_insert (layouts, g_strdup (text), layout);
  return layout;
}

WickPainter *
wick_painter_new (PangoContext *context, const WickPalette *palette, double scale)
{
  WickPainter *painter = g_new0 (WickPainter, 1);
  int text_px;

  painter->context = context != NULL ? g_object_ref (context) : default_context ();
  painter->palette = *palette;
  painter->scale = scale;
  painter->shown = g_array_new (FALSE, FALSE, sizeof (WickShownText));
  g_array_set_clear_func (painter->shown, shown_text_clear);
  for (int i = 0; i < WICK_N_FONT_STYLES; i++)
    painter->layouts[i] = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);
  pango_layout_get_pixel_size (get_layout (painter, "…", WICK_TEXT_PLAIN), NULL, &text_px);
  painter->row_px = text_px + 4;
  return painter;
}

void
wick_painter_free (WickPainter *painter)
{
  for (int i = 0; i < WICK_N_FONT_STYLES; i++)
    g_hash_table_unref (painter->layouts[i]);
  g_array_unref (painter->shown);
  g_object_unref (painter->context);
  g_free (painter);
}

void
wick_painter_begin (WickPainter *painter, cairo_surface_t *image)
{
  for (int i = 0; i < WICK_N_FONT_STYLES; i++)
    if (g_hash_table_size (painter->layouts[i]) > MAX_CACHED_LAYOUTS)
      g_hash_table_remove_all (painter->layouts[i]);
  g_array_set_size (painter->shown, 0);
  painter->cr = cairo_create (image);
  wick_painter_set_color (painter, painter->palette.background);
  cairo_paint (painter->cr);
  cairo_surface_flush (image);
  painter->pixels = (guint32 *) (gpointer) cairo_image_surface_get_data (image);
  painter->n_columns = cairo_image_surface_get_width (image);
  painter->n_lines = cairo_image_surface_get_height (image);
  painter->stride = cairo_image_surface_get_stride (image) / sizeof *painter->pixels;
}

void
wick_painter_end (WickPainter *painter)
{
  cairo_surface_mark_dirty (cairo_get_target (painter->cr));
  g_clear_pointer (&painter->cr, cairo_destroy);
  painter->pixels = NULL;
}

void
wick_painter_set_color (WickPainter *painter, WickColor color)
{
  cairo_set_source_rgba (painter->cr, color.red, color.green, color.blue, color.alpha);
}

/* Also keeps far-off edges within cairo's fixed-point range, and positive while they are rounded.
 */
static inline int
to_device (const WickPainter *painter, double position)
{
  return (int) (CLAMP (position, -FAR_PX, FAR_PX) * painter->scale + 0.5 + FAR_DEVICE_PX)
         - FAR_DEVICE_PX;
}

static double
snap (WickPainter *painter, double position)
{
  return to_device (painter, position) / painter->scale;
}

static WickRect
snap_rect (WickPainter *painter, WickRect rect)
{
  double x = snap (painter, rect.x), y = snap (painter, rect.y), pixel = 1 / painter->scale;
  double width = snap (painter, rect.x + rect.width) - x;
  double height = snap (painter, rect.y + rect.height) - y;

  return (WickRect){ x, y, MAX (width, pixel), MAX (height, pixel) };
}

/* A timeline is tens of thousands of thin rectangles, and cairo takes a microsecond for each. */
static void
set_pixels (WickPainter *painter, WickRect rect, guint32 rgb)
{
  int left = to_device (painter, rect.x), top = to_device (painter, rect.y);
  int right = to_device (painter, rect.x + rect.width),
      bottom = to_device (painter, rect.y + rect.height);

  right = MIN (MAX (right, left + 1), painter->n_columns);
  bottom = MIN (MAX (bottom, top + 1), painter->n_lines);
  for (int y = MAX (top, 0); y < bottom; y++)
    {
      guint32 *line = painter->pixels + y * painter->stride;

      for (int x = MAX (left, 0); x < right; x++)
        line[x] = 0xff000000 | rgb;
    }
}

void
wick_painter_fill (WickPainter *painter, WickRect rect, WickColor color)
{
  if (painter->pixels != NULL && color.alpha == 1)
    {
      set_pixels (painter, rect, wick_color_to_rgb (color));
      return;
    }
  rect = snap_rect (painter, rect);
  wick_painter_set_color (painter, color);
  cairo_rectangle (painter->cr, rect.x, rect.y, rect.width, rect.height);
  cairo_fill (painter->cr);
}

static void
rounded_path (cairo_t *cr, WickRect rect)
{
  double radius = MIN (CORNER_PX, MIN (rect.width, rect.height) / 2);
  double left = rect.x + radius, right = rect.x + rect.width - radius;
  double top = rect.y + radius, bottom = rect.y + rect.height - radius;

  cairo_new_sub_path (cr);
  cairo_arc (cr, right, top, radius, -G_PI_2, 0);
  cairo_arc (cr, right, bottom, radius, 0, G_PI_2);
  cairo_arc (cr, left, bottom, radius, G_PI_2, G_PI);
  cairo_arc (cr, left, top, radius, G_PI, 3 * G_PI_2);
  cairo_close_path (cr);
}

void
wick_painter_box (WickPainter *painter, WickRect rect, WickColor color)
{
  if (rect.width < 6 * CORNER_PX)
    {
      wick_painter_fill (painter, rect, color);
      return;
    }
  wick_painter_set_color (painter, color);
  rounded_path (painter->cr, snap_rect (painter, rect));
  cairo_fill (painter->cr);
}

void
wick_painter_outline (WickPainter *painter, WickRect rect, double line_px, WickColor color)
{
  if (rect.width <= 2 * line_px)
    {
      wick_painter_fill (painter, rect, color);
      return;
    }
  wick_painter_set_color (painter, color);
  cairo_set_line_width (painter->cr, line_px);
  rounded_path (painter->cr, wick_rect_inset (snap_rect (painter, rect), line_px / 2, line_px / 2));
  cairo_stroke (painter->cr);
}

void
wick_painter_diamond (WickPainter *painter, double x, double y, double radius, WickColor color)
{
  x = snap (painter, x);
  y = snap (painter, y);
  wick_painter_set_color (painter, color);
  cairo_move_to (painter->cr, x - radius, y);
  cairo_line_to (painter->cr, x, y - radius);
  cairo_line_to (painter->cr, x + radius, y);
  cairo_line_to (painter->cr, x, y + radius);
  cairo_fill (painter->cr);
}

void
wick_painter_expander (WickPainter *painter, double x, double y, gboolean open, WickColor color)
{
  double size = painter->row_px / 6.;

  cairo_save (painter->cr);
  cairo_translate (painter->cr, snap (painter, x), snap (painter, y));
  if (!open)
    cairo_rotate (painter->cr, -G_PI_2);
  cairo_move_to (painter->cr, -size, -size / 2);
  cairo_line_to (painter->cr, 0, size / 2);
  cairo_line_to (painter->cr, size, -size / 2);
  cairo_set_line_width (painter->cr, 1.5);
  cairo_set_line_cap (painter->cr, CAIRO_LINE_CAP_ROUND);
  wick_painter_set_color (painter, color);
  cairo_stroke (painter->cr);
  cairo_restore (painter->cr);
}

double
wick_painter_measure (WickPainter *painter, const char *text, WickTextStyle style)
{
  int width;

  pango_layout_get_pixel_size (get_layout (painter, text, style), &width, NULL);
  return width;
}

/* Draws the glyphs that fit in @room_px and returns their width. Pango's own ellipsizing would
 * shape the text again for every width. */
static double
show_glyphs (cairo_t *cr, PangoLayout *layout, double x, double baseline, double room_px)
{
  int used = 0, room = MIN (room_px, 1e5) * PANGO_SCALE;

  for (GSList *item = pango_layout_get_line_readonly (layout, 0)->runs; item; item = item->next)
    {
      PangoGlyphItem *run = item->data;
      PangoGlyphString fitting = *run->glyphs;
      int n = 0;

      cairo_move_to (cr, x + (double) used / PANGO_SCALE, baseline);
      while (n < fitting.num_glyphs && used + fitting.glyphs[n].geometry.width <= room)
        used += fitting.glyphs[n++].geometry.width;
      fitting.num_glyphs = n;
      pango_cairo_show_glyph_string (cr, run->item->analysis.font, &fitting);
      if (n < run->glyphs->num_glyphs)
        break;
    }
  cairo_new_path (cr);
  return (double) used / PANGO_SCALE;
}

double
wick_painter_text (WickPainter *painter, WickRect rect, const char *text, WickTextStyle style,
                   WickColor color)
{
  PangoLayout *ellipsis = get_layout (painter, "…", style), *layout;
  int ellipsis_px, width, height;
  double baseline, drawn_px;

  pango_layout_get_pixel_size (ellipsis, &ellipsis_px, &height);
  if (*text == '\0' || rect.width < ellipsis_px)
    return 0;
  layout = get_layout (painter, text, style);
  pango_layout_get_pixel_size (layout, &width, NULL);
  if (width > rect.width && rect.width < ellipsis_px + height)
    return 0;
  if (width > rect.width && style & WICK_TEXT_NAME)
    {
      /* By the mean width of a character, so that only one more text is shaped. */
      g_autofree char *fitted =
          wick_fit_name (text, (rect.width - ellipsis_px / 2.)
                                   * pango_layout_get_character_count (layout) / width);

      layout = get_layout (painter, fitted, style);
      pango_layout_get_pixel_size (layout, &width, NULL);
    }

  /* The baseline is the plain font's, so that fallback fonts do not move the text. */
  baseline = snap (painter, rect.y + (rect.height - height) / 2
                                + (double) pango_layout_get_baseline (ellipsis) / PANGO_SCALE);
  wick_painter_set_color (painter, color);
  if (width <= rect.width)
    {
      if (style & (WICK_TEXT_RIGHT | WICK_TEXT_CENTER))
        rect.x += (rect.width - width) / (style & WICK_TEXT_RIGHT ? 1 : 2);
      drawn_px = show_glyphs (painter->cr, layout, snap (painter, rect.x), baseline, width + 1);
    }
  else
    {
      rect.x = snap (painter, rect.x);
      drawn_px = show_glyphs (painter->cr, layout, rect.x, baseline, rect.width - ellipsis_px);
      drawn_px += show_glyphs (painter->cr, ellipsis, rect.x + drawn_px, baseline, ellipsis_px + 1);
    }

  WickShownText shown = { g_strdup (text), { rect.x, rect.y, drawn_px, rect.height } };
  g_array_append_val (painter->shown, shown);
  return drawn_px;
}
