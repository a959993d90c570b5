/* A tooltip is not a window of its own. Its text is painted once into an image, and the toplevel
 * window draws that image over its children, so following the pointer costs only a small redraw. */
#include "ui/widgets/tooltip.h"

#include <string.h>

#define PADDING_PX 10
#define SHADOW_PX 3
#define OFFSET_PX 16
#define MAX_WIDTH_PX 560
#define MAX_LINE_BYTES 1200

/* Each toplevel window has one of these. */
typedef struct
{
  GtkWidget *owner; /* It is only compared, and may point to a destroyed widget. */
  char *text;
  cairo_surface_t *image;
  GdkRectangle area;
} Tooltip;

static void
tooltip_free (gpointer data)
{
  Tooltip *tooltip = data;

  g_clear_pointer (&tooltip->image, cairo_surface_destroy);
  g_free (tooltip->text);
  g_free (tooltip);
}

static gboolean
on_draw (GtkWidget *toplevel, cairo_t *cr, Tooltip *tooltip)
{
  if (tooltip->image != NULL)
    {
      cairo_set_source_surface (cr, tooltip->image, tooltip->area.x, tooltip->area.y);
      cairo_paint (cr);
    }
  return GDK_EVENT_PROPAGATE;
}

static Tooltip *
get_tooltip (GtkWidget *toplevel)
{
  Tooltip *tooltip = g_object_get_data (G_OBJECT (toplevel), "wick-tooltip");

  if (tooltip == NULL)
    {
      tooltip = g_new0 (Tooltip, 1);
      g_object_set_data_full (G_OBJECT (toplevel), "wick-tooltip", tooltip, tooltip_free);
      g_signal_connect_after (toplevel, "draw", G_CALLBACK (on_draw), tooltip);
    }
  return tooltip;
}

static void
append_span (GString *markup, const char *attributes, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, strnlen (text, MAX_LINE_BYTES));
  g_autofree char *escaped = g_markup_escape_text (valid, -1);

  g_string_append_printf (markup, "<span %s>%s</span>", attributes, escaped);
}

static PangoLayout *
lay_out (WickPainter *painter, const char *text, int max_width_px)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (GString) markup = g_string_new (NULL);
  g_autofree char *dim = g_strdup_printf (
      "color='#%06x'", wick_color_to_rgb (wick_palette_dim_text (&painter->palette)));
  PangoLayout *layout = pango_layout_new (painter->context);
  g_autoptr (PangoTabArray) tabs = pango_tab_array_new (1, TRUE);
  double key_px = 0;

  for (char **line = lines; *line != NULL; line++)
    {
      char *tab = strchr (*line, '\t');

      if (line == lines)
        append_span (markup, "weight='bold' insert_hyphens='false'", *line);
      else if (**line == '\0')
        append_span (markup, "size='40%'", " ");
      else if (tab == NULL)
        append_span (markup, dim, *line);
      else
        {
          *tab = '\0';
          key_px = MAX (key_px, wick_painter_measure (painter, *line, WICK_TEXT_PLAIN));
          append_span (markup, dim, *line);
          g_string_append_c (markup, '\t');
          append_span (markup, "font_features='tnum'", tab + 1);
        }
      if (line[1] != NULL)
        g_string_append (markup, line[0][0] == '\0' ? "<span size='40%'>\n</span>" : "\n");
    }
  pango_tab_array_set_tab (tabs, 0, PANGO_TAB_LEFT, key_px + 14);
  pango_layout_set_tabs (layout, tabs);
  pango_layout_set_auto_dir (layout, FALSE);
  pango_layout_set_spacing (layout, PANGO_SCALE);
  pango_layout_set_wrap (layout, PANGO_WRAP_WORD_CHAR);
  pango_layout_set_width (layout, max_width_px * PANGO_SCALE);
  pango_layout_set_markup (layout, markup->str, markup->len);
  return layout;
}

static void
paint_image (Tooltip *tooltip, GtkWidget *owner, WickPainter *painter, int max_width_px)
{
  const WickPalette *palette = &painter->palette;
  g_autoptr (PangoLayout) layout = lay_out (painter, tooltip->text, max_width_px);
  const int margin = PADDING_PX + SHADOW_PX;
  GdkRectangle *area = &tooltip->area;

  pango_layout_get_pixel_size (layout, &area->width, &area->height);
  area->width += 2 * margin;
  area->height += 2 * margin - 4;
  tooltip->image = gdk_window_create_similar_image_surface (
      gtk_widget_get_window (owner), CAIRO_FORMAT_ARGB32, area->width * painter->scale,
      area->height * painter->scale, painter->scale);

  WickRect box =
      wick_rect_inset ((WickRect){ 0, 0, area->width, area->height }, SHADOW_PX, SHADOW_PX);

  painter->cr = cairo_create (tooltip->image);
  for (int spread = SHADOW_PX; spread > 0; spread--)
    wick_painter_box (painter,
                      (WickRect){ box.x - spread + 1, box.y - spread + 2,
                                  box.width + 2 * spread - 2, box.height + 2 * spread - 2 },
                      (WickColor){ 0, 0, 0, 0.08 });
  wick_painter_box (painter, box, wick_palette_tint (palette, palette->dark ? 0.05 : 0));
  wick_painter_outline (painter, box, 1, wick_palette_tint (palette, 0.28));
  wick_painter_set_color (painter, palette->text);
  cairo_move_to (painter->cr, margin, margin - 2);
  pango_cairo_show_layout (painter->cr, layout);
  g_clear_pointer (&painter->cr, cairo_destroy);
}

static void
queue_draw (GtkWidget *toplevel, const Tooltip *tooltip)
{
  if (tooltip->image != NULL)
    gtk_widget_queue_draw_area (toplevel, tooltip->area.x, tooltip->area.y, tooltip->area.width,
                                tooltip->area.height);
}

void
wick_tooltip_show (GtkWidget *owner, WickPainter *painter, const char *text, double x, double y)
{
  GtkWidget *toplevel = gtk_widget_get_toplevel (owner);
  GtkAllocation window_area;
  Tooltip *tooltip;
  int top_x = 0, top_y = 0;

  if (!GTK_IS_WINDOW (toplevel))
    return;
  tooltip = get_tooltip (toplevel);
  queue_draw (toplevel, tooltip);
  tooltip->owner = owner;
  if (g_strcmp0 (text, tooltip->text) != 0)
    {
      g_clear_pointer (&tooltip->image, cairo_surface_destroy);
      g_free (tooltip->text);
      tooltip->text = g_strdup (text);
    }

  gtk_widget_get_allocation (gtk_bin_get_child (GTK_BIN (toplevel)), &window_area);
  if (tooltip->image == NULL)
    paint_image (tooltip, owner, painter, MIN (MAX_WIDTH_PX, window_area.width - 4 * PADDING_PX));
  gtk_widget_translate_coordinates (owner, toplevel, x, y, &top_x, &top_y);
  tooltip->area.x =
      MIN (top_x + OFFSET_PX, window_area.x + window_area.width - tooltip->area.width);
  tooltip->area.y = top_y + OFFSET_PX;
  if (tooltip->area.y + tooltip->area.height > window_area.y + window_area.height)
    tooltip->area.y = MAX (window_area.y, top_y - OFFSET_PX / 2 - tooltip->area.height);
  queue_draw (toplevel, tooltip);
}

void
wick_tooltip_hide (GtkWidget *owner)
{
  GtkWidget *toplevel = gtk_widget_get_toplevel (owner);
  Tooltip *tooltip = GTK_IS_WINDOW (toplevel) ? get_tooltip (toplevel) : NULL;

  if (tooltip == NULL || tooltip->owner != owner)
    return;
  queue_draw (toplevel, tooltip);
  g_clear_pointer (&tooltip->image, cairo_surface_destroy);
  g_clear_pointer (&tooltip->text, g_free);
}

const char *
wick_tooltip_get_text (GtkWidget *toplevel)
{
  return get_tooltip (toplevel)->text;
}
