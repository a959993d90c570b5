#include "config.h"

#include "ui/widgets/listing-view.h"

#include <glib/gi18n.h>
#include <gtksourceview/gtksource.h>
#include <math.h>

#include "core/util/text.h"
#include "render/palette.h"
#include "ui/widgets/theme.h"

#define CELL_PADDING_PX 8
#define MIN_CONTRAST 4.5

typedef enum
{
  COLUMN_TOTAL,
  COLUMN_SELF,
  COLUMN_LINE_OR_ADDRESS,
  N_COLUMNS
} Column;

struct _WickListingView
{
  GtkBox parent_instance;

  GtkContainer *heading_row;
  GtkTextView *view;
  GtkTextBuffer *buffer;
  GtkSourceGutterRenderer *cells[N_COLUMNS];
  GtkWidget *headings[N_COLUMNS];
  GtkTextTag *comment_tag, *hottest_tag;
  WickPalette palette;

  WickListing *listing;
  GArray *times;
  WickAmount whole;
  guint64 hottest_ns;
  guint32 first_row;              /* The row of the listing that is the buffer's first line. */
  gboolean scroll_when_allocated; /* The view had no size yet when it should have scrolled. */
  guint centering_id;             /* It is set until GTK has computed the height of all lines. */
};

G_DEFINE_FINAL_TYPE (WickListingView, wick_listing_view, GTK_TYPE_BOX)

static GdkRGBA
to_rgba (WickColor color)
{
  return (GdkRGBA){ color.red, color.green, color.blue, 1 };
}

static WickColor
from_rgba (const GdkRGBA *color)
{
  return (WickColor){ color->red, color->green, color->blue, 1 };
}

static guint32
get_row (WickListingView *self, const GtkTextIter *iter)
{
  return self->first_row + gtk_text_iter_get_line (iter);
}

static char *
format_line_or_address (WickListingView *self, guint32 index)
{
  const WickListingRow *row;

  if (index >= self->listing->rows->len)
    return g_strdup ("");
  if (self->listing->file != NULL)
    return g_strdup_printf ("%u", index + 1);
  row = &g_array_index (self->listing->rows, WickListingRow, index);
  return row->size > 0 ? g_strdup_printf ("%" G_GINT64_MODIFIER "x", row->address) : g_strdup ("");
}

static void
fill_cell (WickListingView *self, GtkTextIter *start, GtkTextIter *end,
           GtkSourceGutterRendererState state, GtkSourceGutterRenderer *cell)
{
  WickColor fill = wick_palette_tint (&self->palette, 0.04);
  WickColor text_color = self->palette.text;
  g_autofree char *markup = NULL;
  g_autofree char *text = NULL;
  const WickRowAmount *time;
  GdkRGBA background;
  guint64 ns = 0;

  if (self->listing == NULL)
    return;
  time = wick_row_amounts_find (self->times, get_row (self, start));
  if (cell == self->cells[COLUMN_LINE_OR_ADDRESS])
    {
      text = format_line_or_address (self, get_row (self, start));
      text_color = wick_palette_dim_text (&self->palette);
    }
  else if (time != NULL)
    ns = cell == self->cells[COLUMN_TOTAL] ? time->total.weight : time->self.weight;
  if (ns > 0)
    {
      text = wick_format_weight (self->listing->profile, ns);
      fill = wick_color_mix (fill, wick_palette_hue (&self->palette, WICK_HUE_OWN),
                             0.15 + 0.85 * (double) ns / (double) self->hottest_ns);
    }

  markup = g_markup_printf_escaped ("<span foreground='#%06x'>%s</span>",
                                    wick_color_to_rgb (wick_color_readable_on (fill, text_color)),
                                    text != NULL ? text : "");
  background = to_rgba (fill);
  gtk_source_gutter_renderer_set_background (cell, &background);
  gtk_source_gutter_renderer_text_set_markup (GTK_SOURCE_GUTTER_RENDERER_TEXT (cell), markup, -1);
}

static char *
describe_amount (WickListingView *self, const char *format, WickAmount amount)
{
  g_autofree char *weight = wick_format_weight (self->listing->profile, amount.weight);
  g_autofree char *share = wick_format_share (wick_amount_share (amount, self->whole));
  g_autofree char *margin = wick_format_share (
      wick_measure_get_margin (self->listing->profile->measure, amount, self->whole));
  /* Translators: a margin of error that is a lower bound. */
  g_autofree char *least = g_strdup_printf (_ ("%s or more"), margin);

  return g_strdup_printf (format, weight, share,
                          wick_margins_are_lower_bounds (self->listing->profile) ? least : margin);
}

static char *
describe_row (WickListingView *self, guint32 row)
{
  const WickRowAmount *time = self->times != NULL ? wick_row_amounts_find (self->times, row) : NULL;
  g_autofree char *total = NULL;
  g_autofree char *own = NULL;

  if (time == NULL)
    return NULL;
  total = describe_amount (self, _ ("Total %s, %s ± %s"), time->total);
  own = describe_amount (self, _ ("Self %s, %s ± %s"), time->self);
  return g_strjoin ("\n", total, own, NULL);
}

static gboolean
fill_tooltip (WickListingView *self, GtkTextIter *iter, GdkRectangle *area, int x, int y,
              GtkTooltip *tooltip)
{
  g_autofree char *text = describe_row (self, get_row (self, iter));

  gtk_tooltip_set_text (tooltip, text);
  return text != NULL;
}

/* A screen reader cannot read the gutter, so the figures of the cursor's row become the view's
 * accessible description. */
static void
describe_cursor (WickListingView *self)
{
  g_autofree char *text = NULL;
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_mark (self->buffer, &iter, gtk_text_buffer_get_insert (self->buffer));
  text = describe_row (self, get_row (self, &iter));
  atk_object_set_description (gtk_widget_get_accessible (GTK_WIDGET (self->view)),
                              text != NULL ? text : "");
}

static void
fit_column (WickListingView *self, Column column, const char *widest)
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

static void
fit_columns (WickListingView *self)
{
  g_autofree char *place = NULL;
  g_autofree char *weight = NULL;

  if (self->listing == NULL)
    return;
  place = format_line_or_address (self, self->listing->rows->len - 1);
  weight = self->listing->profile->has_period
               ? wick_format_duration (88.8e6)
               : wick_format_weight (self->listing->profile, self->hottest_ns);
  gtk_label_set_text (GTK_LABEL (self->headings[COLUMN_LINE_OR_ADDRESS]),
                      self->listing->file != NULL ? _ ("Line") : _ ("Address"));
  fit_column (self, COLUMN_TOTAL, weight);
  fit_column (self, COLUMN_SELF, weight);
  fit_column (self, COLUMN_LINE_OR_ADDRESS, place);
}

static void
dim_comments (WickListingView *self, guint32 n_rows)
{
  for (guint32 i = 0; i < n_rows; i++)
    {
      const char *text =
          g_array_index (self->listing->rows, WickListingRow, self->first_row + i).text;
      const char *comment = strchr (text, ';');
      GtkTextIter start, end;

      if (comment == NULL)
        continue;
      gtk_text_buffer_get_iter_at_line_index (self->buffer, &start, i, comment - text);
      end = start;
      gtk_text_iter_forward_to_line_end (&end);
      gtk_text_buffer_apply_tag (self->buffer, self->comment_tag, &start, &end);
    }
}

static GtkSourceLanguage *
guess_language (const char *file)
{
  GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default ();
  g_autofree char *name = g_path_get_basename (file);

  /* The C++ library's headers have no extension. */
  if (strchr (name, '.') == NULL || g_str_has_suffix (name, ".tcc"))
    return gtk_source_language_manager_get_language (languages, "cpp");
  return gtk_source_language_manager_guess_language (languages, name, NULL);
}

/* GtkTextView computes the heights of its lines in several steps, and each step moves the cursor's
 * line. This scrolls it back to the middle. */
static void
keep_cursor_centered (WickListingView *self)
{
  GtkAdjustment *scroll = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->view));
  GtkTextIter cursor;
  int y, height;

  if (self->centering_id == 0)
    return;
  gtk_text_buffer_get_iter_at_mark (self->buffer, &cursor,
                                    gtk_text_buffer_get_insert (self->buffer));
  gtk_text_view_get_line_yrange (self->view, &cursor, &y, &height);
  if (height > 0)
    gtk_adjustment_set_value (
        scroll, y - height * floor (gtk_adjustment_get_page_size (scroll) / height / 2));
}

static gboolean
stop_centering (gpointer data)
{
  WickListingView *self = data;

  keep_cursor_centered (self);
  self->centering_id = 0;
  return G_SOURCE_REMOVE;
}

/* The idle callback has a low priority, so it runs after GtkTextView has finished those steps. */
static void
start_centering (WickListingView *self)
{
  if (self->centering_id == 0)
    self->centering_id = g_idle_add_full (G_PRIORITY_LOW, stop_centering, self, NULL);
  keep_cursor_centered (self);
}

static void
on_view_allocated (WickListingView *self)
{
  if (self->scroll_when_allocated)
    start_centering (self);
  self->scroll_when_allocated = FALSE;
}

static void
go_to_row (WickListingView *self, guint32 row)
{
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_line (self->buffer, &iter, row - self->first_row);
  gtk_text_buffer_place_cursor (self->buffer, &iter);
  self->scroll_when_allocated = gtk_widget_get_allocated_height (GTK_WIDGET (self->view)) <= 1;
  start_centering (self);
}

static void
fill_buffer (WickListingView *self, guint32 middle_row)
{
  const WickListing *listing = self->listing;
  guint32 n_rows = MIN (listing->rows->len, WICK_LISTING_VIEW_MAX_ROWS);
  g_autoptr (GString) text = g_string_new (NULL);

  self->first_row = MIN (middle_row - MIN (middle_row, n_rows / 2), listing->rows->len - n_rows);
  for (guint32 i = 0; i < n_rows; i++)
    {
      if (i > 0)
        g_string_append_c (text, '\n');
      g_string_append (text,
                       g_array_index (listing->rows, WickListingRow, self->first_row + i).text);
    }
  gtk_source_buffer_set_language (GTK_SOURCE_BUFFER (self->buffer),
                                  listing->file != NULL ? guess_language (listing->file) : NULL);
  gtk_text_buffer_set_text (self->buffer, text->str, text->len);
  if (listing->file == NULL)
    dim_comments (self, n_rows);

  go_to_row (self, middle_row);
}

static void
mark_hottest (WickListingView *self, guint32 row)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds (self->buffer, &start, &end);
  gtk_text_buffer_remove_tag (self->buffer, self->hottest_tag, &start, &end);
  if (self->hottest_ns == 0 || row - self->first_row >= WICK_LISTING_VIEW_MAX_ROWS)
    return;
  gtk_text_buffer_get_iter_at_line (self->buffer, &start, row - self->first_row);
  end = start;
  gtk_text_iter_forward_line (&end);
  gtk_text_buffer_apply_tag (self->buffer, self->hottest_tag, &start, &end);
}

/* Each reload of a growing recording gives a new listing. If its text is the same, the view must
 * keep its scroll position. */
static gboolean
have_same_text (const WickListing *a, const WickListing *b)
{
  if (a->rows->len != b->rows->len
      || !g_str_equal (a->profile->functions[a->function].name,
                       b->profile->functions[b->function].name))
    return FALSE;
  for (guint i = 0; a != b && i < a->rows->len; i++)
    if (!g_str_equal (g_array_index (a->rows, WickListingRow, i).text,
                      g_array_index (b->rows, WickListingRow, i).text))
      return FALSE;
  return TRUE;
}

void
wick_listing_view_show (WickListingView *self, WickListing *listing, GArray *times,
                        WickAmount whole)
{
  g_autoptr (WickListing) before = self->listing;
  guint32 line = listing->profile->functions[listing->function].line;
  guint32 hottest_row = listing->file != NULL && line - 1 < listing->rows->len ? line - 1 : 0;

  g_clear_pointer (&self->times, g_array_unref);
  self->times = g_array_ref (times);
  self->listing = wick_listing_ref (listing);
  self->whole = whole;
  self->hottest_ns = 0;
  for (guint i = 0; i < times->len; i++)
    {
      const WickRowAmount *time = &g_array_index (times, WickRowAmount, i);

      if (time->total.weight > self->hottest_ns)
        {
          self->hottest_ns = time->total.weight;
          hottest_row = time->row;
        }
    }

  if (before == NULL || !have_same_text (before, listing))
    fill_buffer (self, hottest_row);
  mark_hottest (self, hottest_row);
  fit_columns (self);
  describe_cursor (self);
  gtk_widget_queue_draw (GTK_WIDGET (self->view));
}

void
wick_listing_view_reveal (WickListingView *self, guint32 row)
{
  if (row >= self->listing->rows->len)
    return;
  if (row - self->first_row < WICK_LISTING_VIEW_MAX_ROWS)
    go_to_row (self, row);
  else
    fill_buffer (self, row);
}

static WickColor
get_hottest_fill (WickListingView *self)
{
  return wick_color_mix (self->palette.background, wick_palette_hue (&self->palette, WICK_HUE_OWN),
                         0.22);
}

/* No style scheme is readable on every theme, so this mixes a tag's colour with the text colour
 * until the contrast is high enough. Setting the colour calls this function again, and that call
 * changes nothing. */
static void
ensure_tag_contrast (WickListingView *self, GtkTextTag *tag)
{
  g_autoptr (GdkRGBA) wanted = NULL;
  gboolean is_set;
  GdkRGBA readable;
  WickColor color;
  int n_steps = 0;

  g_object_get (tag, "foreground-set", &is_set, "foreground-rgba", &wanted, NULL);
  if (!is_set || wanted == NULL)
    return;
  color = from_rgba (wanted);
  /* Wick uses red only for outliers, so red syntax gets the text colour. */
  if (color.red > 3 * MAX (color.green, color.blue))
    color = self->palette.text;
  for (; n_steps < 20 && wick_color_contrast (color, get_hottest_fill (self)) < MIN_CONTRAST;
       n_steps++)
    color = wick_color_mix (color, self->palette.text, 0.1);
  readable = to_rgba (n_steps < 20 ? color : self->palette.text);
  if (wick_color_to_rgb (from_rgba (&readable)) != wick_color_to_rgb (from_rgba (wanted)))
    g_object_set (tag, "foreground-rgba", &readable, NULL);
}

static void
apply_theme (WickListingView *self)
{
  GtkSourceBuffer *buffer = GTK_SOURCE_BUFFER (self->buffer);
  GdkRGBA comment, hottest;

  wick_widget_get_palette (GTK_WIDGET (self), &self->palette);
  comment = to_rgba (wick_palette_dim_text (&self->palette));
  hottest = to_rgba (get_hottest_fill (self));
  g_object_set (self->comment_tag, "foreground-rgba", &comment, NULL);
  g_object_set (self->hottest_tag, "paragraph-background-rgba", &hottest, NULL);

  /* The Tango scheme sets no background, so it suits any theme. Setting it again undoes the changes
   * of ensure_tag_contrast(). */
  gtk_source_buffer_set_style_scheme (buffer, NULL);
  gtk_source_buffer_set_style_scheme (buffer,
                                      gtk_source_style_scheme_manager_get_scheme (
                                          gtk_source_style_scheme_manager_get_default (), "tango"));
  fit_columns (self);
}

static void
wick_listing_view_style_updated (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (wick_listing_view_parent_class)->style_updated (widget);
  if (WICK_LISTING_VIEW (widget)->view != NULL && WICK_LISTING_VIEW (widget)->cells[0] != NULL)
    apply_theme (WICK_LISTING_VIEW (widget));
}

static void
wick_listing_view_grab_focus (GtkWidget *widget)
{
  gtk_widget_grab_focus (GTK_WIDGET (WICK_LISTING_VIEW (widget)->view));
}

static void
add_column (WickListingView *self, Column column, const char *title)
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

static void
wick_listing_view_destroy (GtkWidget *widget)
{
  g_clear_handle_id (&WICK_LISTING_VIEW (widget)->centering_id, g_source_remove);
  GTK_WIDGET_CLASS (wick_listing_view_parent_class)->destroy (widget);
}

static void
wick_listing_view_finalize (GObject *object)
{
  WickListingView *self = WICK_LISTING_VIEW (object);

  g_clear_pointer (&self->listing, wick_listing_unref);
  g_clear_pointer (&self->times, g_array_unref);
  G_OBJECT_CLASS (wick_listing_view_parent_class)->finalize (object);
}

static void
wick_listing_view_class_init (WickListingViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_listing_view_finalize;
  widget_class->destroy = wick_listing_view_destroy;
  widget_class->style_updated = wick_listing_view_style_updated;
  widget_class->grab_focus = wick_listing_view_grab_focus;
  gtk_source_init ();
  g_type_ensure (GTK_SOURCE_TYPE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/listing-view.ui");
  gtk_widget_class_bind_template_child (widget_class, WickListingView, heading_row);
  gtk_widget_class_bind_template_child (widget_class, WickListingView, view);
}

static void
wick_listing_view_init (WickListingView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  atk_object_set_name (gtk_widget_get_accessible (GTK_WIDGET (self->view)), _ ("Code"));
  self->buffer = gtk_text_view_get_buffer (self->view);
  gtk_source_buffer_set_max_undo_levels (GTK_SOURCE_BUFFER (self->buffer), 0);
  gtk_source_buffer_set_highlight_matching_brackets (GTK_SOURCE_BUFFER (self->buffer), FALSE);
  self->comment_tag = gtk_text_buffer_create_tag (self->buffer, NULL, NULL);
  self->hottest_tag = gtk_text_buffer_create_tag (self->buffer, NULL, NULL);
  g_signal_connect_object (gtk_text_buffer_get_tag_table (self->buffer), "tag-changed",
                           G_CALLBACK (ensure_tag_contrast), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->buffer, "notify::cursor-position", G_CALLBACK (describe_cursor),
                           self, G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->view)), "changed",
                           G_CALLBACK (keep_cursor_centered), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->view, "size-allocate", G_CALLBACK (on_view_allocated), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  add_column (self, COLUMN_TOTAL, _ ("Total"));
  add_column (self, COLUMN_SELF, _ ("Self"));
  add_column (self, COLUMN_LINE_OR_ADDRESS, "");
  apply_theme (self);
}
