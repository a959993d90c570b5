#include "config.h"

#include "render/picture.h"

#include <glib/gi18n.h>
#include <libdeflate.h>
#include <string.h>

#include "core/util/text.h"
#include "render/fit-name.h"

#define WIDTH_PX 1200
#define MARGIN_PX 10
#define TITLE_PX 26
#define SVG_ROW_PX 18
#define SVG_CHARACTER_PX 6.9 /* a generous mean for 12 px sans fonts */
#define PNG_SCALE 2
#define PNG_MAX_ROWS 800 /* cairo's images end at 32,767 pixels */

/* By these an export knows a picture that it may replace. */
#define SVG_STYLE "<style>svg svg:hover rect { stroke: #000; stroke-width: 2 }</style>\n"
static const char png_text[] = "tEXtSoftware\0Wick"; /* a chunk's type and data */
#define PNG_TEXT_BYTES (sizeof png_text - 1)
#define PNG_HEADER_BYTES 33 /* the signature and the IHDR chunk */

static WickFlameOrigin
place (const WickFlameLayout *layout, guint n_rows, double row_px, const char *title, int *height)
{
  double top = MARGIN_PX + (title != NULL ? TITLE_PX : 0);

  *height = top + n_rows * row_px + MARGIN_PX;
  return (WickFlameOrigin){ MARGIN_PX, layout->options.flipped ? *height - MARGIN_PX : top,
                            row_px };
}

static void
append_number (GString *svg, const char *before, const char *format, double value,
               const char *after)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf (svg, "%s%s%s", before,
                          g_ascii_formatd (digits, sizeof digits, format, value), after);
}

/* XML has no way to hold control characters, U+FFFE or U+FFFF. */
static void
append_text (GString *svg, const char *text)
{
  g_autofree char *printable = wick_escape_controls (text);
  g_autofree char *escaped = g_markup_escape_text (printable, -1);

  for (const char *at = escaped; *at != '\0'; at = g_utf8_next_char (at))
    g_string_append_unichar (svg,
                             (g_utf8_get_char (at) | 1) == 0xFFFF ? 0xFFFD : g_utf8_get_char (at));
}

static void
append_custom_title (GString *svg, const WickFlameLayout *layout, const WickFlameBox *box)
{
  g_autofree char *tooltip = wick_flame_layout_describe (layout, box);
  g_auto (GStrv) lines = g_strsplit (g_strdelimit (tooltip, "\t", ' '), "\n", -1);

  for (char **line = lines; *line != NULL; line++)
    {
      if (line != lines)
        g_string_append_c (svg, '\n');
      append_text (svg, *line);
    }
}

static void
append_title (GString *svg, WickCallTree *tree, guint32 node, const char *name)
{
  WickProfile *profile = wick_call_tree_get_profile (tree);
  WickAmount total = wick_call_tree_get_total (tree, node);
  g_autofree char *weight = wick_measure_format_plain (profile->measure, total.weight);

  append_text (svg, name);
  g_string_append (svg, " (");
  append_text (svg, weight);
  append_number (svg, ", ", "%.1f",
                 100 * wick_amount_share (total, wick_call_tree_get_total (tree, WICK_ROOT_NODE)),
                 "%)");
}

static void
append_label (GString *svg, const char *name, double width_px, WickFrameStyle style,
              WickColor color)
{
  glong room = (width_px - 8) / (SVG_CHARACTER_PX * (style.text & WICK_TEXT_BOLD ? 1.12 : 1));

  if (room < 3)
    return;

  g_autofree char *fitted =
      style.text & WICK_TEXT_NAME ? wick_fit_name (name, room) : g_strdup (name);
  gboolean cut = g_utf8_strlen (fitted, -1) > room;
  g_autofree char *shown = cut ? g_utf8_substring (fitted, 0, room - 1) : g_strdup (fitted);

  g_string_append_printf (svg, "<text x=\"4\" y=\"13\" fill=\"#%06x\"%s%s>",
                          wick_color_to_rgb (wick_color_readable_on (style.fill, color)),
                          style.text & WICK_TEXT_BOLD ? " font-weight=\"bold\"" : "",
                          style.text & WICK_TEXT_ITALIC ? " font-style=\"italic\"" : "");
  append_text (svg, shown);
  g_string_append (svg, cut ? "…</text>" : "</text>");
}

/* Each box is an <svg> of its own, which clips its text whatever font the reader has. */
static void
append_box (GString *svg, const WickFlameLayout *layout, const WickFlameBox *box,
            WickFlameOrigin origin, const WickPalette *palette)
{
  WickRect rect = wick_flame_layout_get_rect (layout, box, origin);
  WickFrameStyle style = wick_flame_layout_get_style (layout, box, palette);
  guint32 index = wick_call_tree_get_function (layout->tree, box->node);
  const WickFunction *function =
      index != WICK_NONE ? &wick_call_tree_get_profile (layout->tree)->functions[index] : NULL;

  append_number (svg, "<svg x=\"", "%.1f", rect.x, "\"");
  append_number (svg, " y=\"", "%.0f", rect.y, "\"");
  append_number (svg, " width=\"", "%.1f", rect.width - (rect.width >= 3), "\"");
  g_string_append_printf (svg, " height=\"%d\"><title>", SVG_ROW_PX - 1);
  if (layout->options.get_tooltip != NULL)
    append_custom_title (svg, layout, box);
  else
    append_title (svg, layout->tree, box->node, function != NULL ? function->name : "all");
  g_string_append_printf (svg, "</title><rect width=\"100%%\" height=\"100%%\"%s fill=\"#%06x\"/>",
                          rect.width >= 18 ? " rx=\"3\"" : "", wick_color_to_rgb (style.fill));
  append_label (svg, function != NULL ? function->short_name : "all", rect.width, style,
                palette->text);
  g_string_append (svg, "</svg>\n");
}

/* A file has no tooltip that could list folded frames, so it shows them all. */
static WickFlameLayout *
lay_out (WickCallTree *tree, const WickFlameOptions *options)
{
  WickFlameOptions unfolded = options != NULL ? *options : (WickFlameOptions){ 0 };

  unfolded.show_startup = TRUE;
  return wick_flame_layout_new (tree, &unfolded, WICK_FLAME_WHOLE, WIDTH_PX - 2 * MARGIN_PX);
}

gboolean
wick_picture_write_svg (WickCallTree *tree, const WickFlameOptions *options, const char *title,
                        GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  g_autoptr (WickFlameLayout) layout = lay_out (tree, options);
  g_autoptr (GString) svg = g_string_new ("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
  WickPalette palette;
  int height;
  WickFlameOrigin origin = place (layout, layout->n_rows, SVG_ROW_PX, title, &height);

  wick_palette_init (&palette, FALSE);
  g_string_append_printf (
      svg,
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
      "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n" SVG_STYLE
      "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
      WIDTH_PX, height, WIDTH_PX, height);
  if (title != NULL)
    {
      g_string_append_printf (svg, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">", MARGIN_PX,
                              MARGIN_PX + 15);
      append_text (svg, title);
      g_string_append (svg, "</text>\n");
    }
  for (guint i = 0; i < layout->boxes->len; i++)
    append_box (svg, layout, &g_array_index (layout->boxes, WickFlameBox, i), origin, &palette);
  g_string_append (svg, "</svg>\n");
  return g_output_stream_write_all (stream, svg->str, svg->len, NULL, cancellable, error);
}

gboolean
wick_picture_is_svg (GBytes *content, const WickExportSource *source)
{
  return wick_has_near_start (content, "font-size=\"12\">\n" SVG_STYLE)
         && memcmp (g_bytes_get_data (content, NULL), "<?xml ", strlen ("<?xml ")) == 0;
}

static gboolean
is_own_png (GBytes *content, const WickExportSource *source)
{
  gsize size, offset = PNG_HEADER_BYTES + sizeof (guint32);
  const char *data = g_bytes_get_data (content, &size);

  return size > offset + PNG_TEXT_BYTES && memcmp (data + offset, png_text, PNG_TEXT_BYTES) == 0;
}

static void
insert_png_text (GByteArray *png)
{
  guint32 length = GUINT32_TO_BE (PNG_TEXT_BYTES - strlen ("tEXt"));
  guint32 crc = libdeflate_crc32 (0, png_text, PNG_TEXT_BYTES);
  guint n_rest = png->len - PNG_HEADER_BYTES;
  g_autofree guint8 *rest = g_memdup2 (png->data + PNG_HEADER_BYTES, n_rest);

  crc = GUINT32_TO_BE (crc);
  g_byte_array_set_size (png, PNG_HEADER_BYTES);
  g_byte_array_append (png, (const guint8 *) &length, sizeof length);
  g_byte_array_append (png, (const guint8 *) png_text, PNG_TEXT_BYTES);
  g_byte_array_append (png, (const guint8 *) &crc, sizeof crc);
  g_byte_array_append (png, rest, n_rest);
}

static cairo_status_t
append_png_bytes (void *bytes, const unsigned char *data, unsigned int length)
{
  g_byte_array_append (bytes, data, length);
  return CAIRO_STATUS_SUCCESS;
}

gboolean
wick_picture_write_png (WickCallTree *tree, const WickFlameOptions *options, const char *title,
                        GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  g_autoptr (WickFlameLayout) layout = lay_out (tree, options);
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  g_autoptr (WickPainter) painter = NULL;
  WickPalette palette;
  cairo_status_t status;
  int height;

  if (layout->n_rows > PNG_MAX_ROWS)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_LIMIT,
                   _ ("The flame graph has more than the %d rows that a PNG can hold. Export it as "
                      "SVG instead."),
                   PNG_MAX_ROWS);
      return FALSE;
    }
  wick_palette_init (&palette, FALSE);
  painter = wick_painter_new (NULL, &palette, PNG_SCALE);

  WickFlameOrigin origin = place (layout, layout->n_rows, SVG_ROW_PX + 1, title, &height);
  cairo_surface_t *surface =
      cairo_image_surface_create (CAIRO_FORMAT_RGB24, WIDTH_PX * PNG_SCALE, height * PNG_SCALE);

  cairo_surface_set_device_scale (surface, PNG_SCALE, PNG_SCALE);
  wick_painter_begin (painter, surface);
  if (title != NULL)
    wick_painter_text (painter, (WickRect){ MARGIN_PX, MARGIN_PX, layout->width_px, origin.row_px },
                       title, WICK_TEXT_BOLD, palette.text);
  wick_flame_layout_paint (layout, painter, origin, height, WICK_NONE);
  wick_painter_end (painter);
  status = cairo_surface_write_to_png_stream (surface, append_png_bytes, bytes);
  cairo_surface_destroy (surface);
  if (status != CAIRO_STATUS_SUCCESS)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("Cannot draw the flame graph: %s"),
                   cairo_status_to_string (status));
      return FALSE;
    }
  insert_png_text (bytes);
  return g_output_stream_write_all (stream, bytes->data, bytes->len, NULL, cancellable, error);
}

static WickCallTree *
make_tree (const WickPictureSource *source)
{
  return source->inverted ? wick_call_tree_new_inverted (source->base.analysis)
                          : wick_call_tree_new (source->base.analysis);
}

/* A picture has no other place to say what its widths mean, unless that is the recorded time. */
static char *
make_title (const WickExportSource *source)
{
  const WickProfile *profile = wick_analysis_get_profile (source->analysis);
  g_autofree char *name = wick_escape_controls (profile->measure->name);

  if (wick_measure_grows_with_time (profile->measure)
      && wick_profile_get_measure_index (profile) == profile->default_measure)
    return g_strdup (source->title);
  return source->title != NULL ? g_strdup_printf ("%s (%s)", source->title, name)
                               : g_steal_pointer (&name);
}

static gboolean
export_svg (const WickExportSource *base, GOutputStream *stream, GCancellable *cancellable,
            GError **error)
{
  const WickPictureSource *source = (const WickPictureSource *) base;
  g_autoptr (WickCallTree) tree = make_tree (source);
  g_autofree char *title = make_title (base);

  return wick_picture_write_svg (tree, &source->options, title, stream, cancellable, error);
}

static gboolean
export_png (const WickExportSource *base, GOutputStream *stream, GCancellable *cancellable,
            GError **error)
{
  const WickPictureSource *source = (const WickPictureSource *) base;
  g_autoptr (WickCallTree) tree = make_tree (source);
  g_autofree char *title = make_title (base);

  return wick_picture_write_png (tree, &source->options, title, stream, cancellable, error);
}

GPtrArray *
wick_list_export_formats (void)
{
  static const WickExportFormat pictures[] = {
    { "svg", "svg", N_ ("Flame graph with hover titles"), export_svg, wick_picture_is_svg, FALSE },
    { "png", "png", N_ ("Flame graph as an image"), export_png, is_own_png, FALSE },
  };
  GPtrArray *formats = g_ptr_array_new ();
  guint n_others;
  const WickExportFormat *others = wick_export_get_formats (&n_others);

  for (guint i = 0; i < G_N_ELEMENTS (pictures); i++)
    g_ptr_array_add (formats, (gpointer) &pictures[i]);
  for (guint i = 0; i < n_others; i++)
    g_ptr_array_add (formats, (gpointer) &others[i]);
  return formats;
}
