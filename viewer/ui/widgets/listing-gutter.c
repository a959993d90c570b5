#include "config.h"

#include "ui/widgets/listing-gutter.h"

#include <glib/gi18n.h>
#include <gtksourceview/gtksource.h>

#include "core/util/text.h"
#include "render/describe.h"
#include "ui/widgets/theme.h"

#define CELL_PADDING_PX 8

typedef enum
{
  COLUMN_TOTAL,
  COLUMN_SELF,
  COLUMN_LINE_OR_ADDRESS,
  N_COLUMNS
} Column;

struct _WickListingGutter
{
  GtkTextView *view;
  GtkContainer *heading_row;
  GtkSourceGutterRenderer *cells[N_COLUMNS];
  GtkWidget *headings[N_COLUMNS];
  const WickShownListing *shown;
};

static guint32
get_row (WickListingGutter *self, const GtkTextIter *iter)
{
  return self->shown->first_row + gtk_text_iter_get_line (iter);
}

static char *
format_line_or_address (WickListingGutter *self, guint32 index)
{
  const WickListingRow *row;

  if (index >= self->shown->listing->rows->len)
    return g_strdup ("");
  if (self->shown->listing->file != NULL)
    return g_strdup_printf ("%u", index + 1);
  row = &g_array_index (self->shown->listing->rows, WickListingRow, index);
  return row->size > 0 ? g_strdup_printf ("%" G_GINT64_MODIFIER "x", row->address) : g_strdup ("");
}

static void
fill_cell (WickListingGutter *self, GtkTextIter *start, GtkTextIter *end,
           GtkSourceGutterRendererState state, GtkSourceGutterRenderer *cell)
{
  WickColor fill = wick_palette_tint (&self->shown->palette, 0.04);
  WickColor text_color = self->shown->palette.text;
  g_autofree char *markup = NULL;
  g_autofree char *text = NULL;
  const WickRowAmount *amount;
  GdkRGBA background;
  guint64 weight = 0;

  if (self->shown->listing == NULL)
    return;
  amount = wick_row_amounts_find (self->shown->amounts, get_row (self, start));
  if (cell == self->cells[COLUMN_LINE_OR_ADDRESS])
    {
      text = format_line_or_address (self, get_row (self, start));
      text_color = wick_palette_dim_text (&self->shown->palette);
    }
  else if (amount != NULL)
    weight = cell == self->cells[COLUMN_TOTAL] ? amount->total.weight : amount->self.weight;
  if (weight > 0)
    {
      text = wick_format_weight (self->shown->listing->profile, weight);
      fill = wick_color_mix (fill, wick_palette_hue (&self->shown->palette, WICK_HUE_OWN),
                             0.15 + 0.85 * (double) weight / (double) self->shown->hottest_weight);
    }

  markup = g_markup_printf_escaped ("<span foreground='#%06x'>%s</span>",
                                    wick_color_to_rgb (wick_color_readable_on (fill, text_color)),
                                    text != NULL ? text : "");
  background = wick_color_to_rgba (fill);
  gtk_source_gutter_renderer_set_background (cell, &background);
  gtk_source_gutter_renderer_text_set_markup (GTK_SOURCE_GUTTER_RENDERER_TEXT (cell), markup, -1);
}

static char *
describe_amount (WickListingGutter *self, const char *title, WickAmount amount)
{
  g_autofree char *figures =
      wick_describe_amount (self->shown->listing->profile, amount, self->shown->whole);

  return g_strjoin (" ", title, figures, NULL);
}

char *
wick_listing_gutter_describe_line (WickListingGutter *self, const GtkTextIter *iter)
{
  const WickRowAmount *amount =
      self->shown->amounts != NULL
          ? wick_row_amounts_find (self->shown->amounts, get_row (self, iter))
          : NULL;
  g_autofree char *total = NULL;
  g_autofree char *own = NULL;

  if (amount == NULL)
    return NULL;
  total = describe_amount (self, _ ("Total"), amount->total);
  own = describe_amount (self, _ ("Self"), amount->self);
  return g_strjoin ("\n", total, own, NULL);
}

static gboolean
fill_tooltip (WickListingGutter *self, GtkTextIter *iter, GdkRectangle *area, int x, int y,
              GtkTooltip *tooltip)
{
  g_autofree char *text = wick_listing_gutter_describe_line (self, iter);

  gtk_tooltip_set_text (tooltip, text);
  return text != NULL;
}

static void
fit_column (WickListingGutter *self, Column column, const char *widest)
{
  GtkSourceGutterRenderer *cell = self->cells[column];
  GtkWidget *heading = self->headings[column];
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self->view), widest);
  int text_px, heading_px;

  pango_layout_get_pixel_size (layout, &text_px, NULL);
  pango_layout_get_pixel_size (gtk_label_get_layout (GTK_LABEL (heading)), &heading_px, NULL);
  gtk_source_gutter_renderer_set_size (cell, MAX (text_px, heading_px));
  gtk_widget_set_size_request (heading, MAX (text_px, heading_px), -1);
}

/* Times and sizes are rounded, so one width fits them all. A count is written in full. */
static char *
format_widest_weight (const WickShownListing *shown)
{
  const guint64 widest[] = { [WICK_UNIT_NS] = 88800000,
                             [WICK_UNIT_BYTES] = 1022 << 20,
                             [WICK_UNIT_COUNT] = shown->hottest_weight };
  const WickMeasure *measure = shown->listing->profile->measure;

  return wick_measure_format (measure, widest[measure->unit]);
}

void
wick_listing_gutter_fit_columns (WickListingGutter *self)
{
  g_autofree char *place = NULL;
  g_autofree char *weight = NULL;

  if (self->shown->listing == NULL)
    return;
  place = format_line_or_address (self, self->shown->listing->rows->len - 1);
  weight = format_widest_weight (self->shown);
  gtk_label_set_text (GTK_LABEL (self->headings[COLUMN_LINE_OR_ADDRESS]),
                      self->shown->listing->file != NULL ? _ ("Line") : _ ("Address"));
  fit_column (self, COLUMN_TOTAL, weight);
  fit_column (self, COLUMN_SELF, weight);
  fit_column (self, COLUMN_LINE_OR_ADDRESS, place);
}

static void
add_column (WickListingGutter *self, Column column, const char *title)
{
  GtkSourceGutterRenderer *cell = gtk_source_gutter_renderer_text_new ();
  GtkWidget *heading =
      g_object_new (GTK_TYPE_LABEL, "label", title, "visible", TRUE, "xalign", 1.0, "margin-start",
                    CELL_PADDING_PX, "margin-end", CELL_PADDING_PX, NULL);

  g_object_set (cell, "text", "", "xalign", 1.0, "yalign", 0.5, "xpad", CELL_PADDING_PX, NULL);
  g_signal_connect_swapped (cell, "query-data", G_CALLBACK (fill_cell), self);
  g_signal_connect_swapped (cell, "query-tooltip", G_CALLBACK (fill_tooltip), self);
  gtk_source_gutter_insert (
      gtk_source_view_get_gutter (GTK_SOURCE_VIEW (self->view), GTK_TEXT_WINDOW_LEFT), cell,
      column);
  gtk_container_add (self->heading_row, heading);
  self->cells[column] = cell;
  self->headings[column] = heading;
}

WickListingGutter *
wick_listing_gutter_new (GtkTextView *view, GtkContainer *heading_row,
                         const WickShownListing *shown)
{
  WickListingGutter *self = g_new (WickListingGutter, 1);

  *self = (WickListingGutter){ .view = view, .heading_row = heading_row, .shown = shown };
  add_column (self, COLUMN_TOTAL, _ ("Total"));
  add_column (self, COLUMN_SELF, _ ("Self"));
  add_column (self, COLUMN_LINE_OR_ADDRESS, "");
  return self;
}
