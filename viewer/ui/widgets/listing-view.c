#include "config.h"

#include "ui/widgets/listing-view.h"

#include <glib/gi18n.h>
#include <gtksourceview/gtksource.h>
#include <math.h>

#include "ui/widgets/listing-gutter.h"
#include "ui/widgets/theme.h"

#define MIN_CONTRAST 4.5

struct _WickListingView
{
  GtkBox parent_instance;

  GtkContainer *heading_row;
  GtkTextView *view;
  GtkTextBuffer *buffer;
  WickListingGutter *gutter;
  GtkTextTag *comment_tag, *hottest_tag;

  WickShownListing shown;
  gboolean scroll_when_allocated; /* The view had no size yet when it should have scrolled. */
  guint centering_id;             /* It is set until GTK has computed the height of all lines. */
};

G_DEFINE_FINAL_TYPE (WickListingView, wick_listing_view, GTK_TYPE_BOX)

static WickColor
from_rgba (const GdkRGBA *color)
{
  return (WickColor){ color->red, color->green, color->blue, 1 };
}

/* A screen reader cannot read the gutter, so the figures of the cursor's row become the view's
 * accessible description. */
static void
describe_cursor (WickListingView *self)
{
  g_autofree char *text = NULL;
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_mark (self->buffer, &iter, gtk_text_buffer_get_insert (self->buffer));
  text = wick_listing_gutter_describe_line (self->gutter, &iter);
  atk_object_set_description (gtk_widget_get_accessible (GTK_WIDGET (self->view)),
                              text != NULL ? text : "");
}

static void
dim_comments (WickListingView *self, guint32 n_rows)
{
  for (guint32 i = 0; i < n_rows; i++)
    {
      const char *text =
          g_array_index (self->shown.listing->rows, WickListingRow, self->shown.first_row + i).text;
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

  gtk_text_buffer_get_iter_at_line (self->buffer, &iter, row - self->shown.first_row);
  gtk_text_buffer_place_cursor (self->buffer, &iter);
  self->scroll_when_allocated = gtk_widget_get_allocated_height (GTK_WIDGET (self->view)) <= 1;
  start_centering (self);
}

static void
fill_buffer (WickListingView *self, guint32 middle_row)
{
  const WickListing *listing = self->shown.listing;
  guint32 n_rows = MIN (listing->rows->len, WICK_LISTING_VIEW_MAX_ROWS);
  g_autoptr (GString) text = g_string_new (NULL);

  self->shown.first_row =
      MIN (middle_row - MIN (middle_row, n_rows / 2), listing->rows->len - n_rows);
  for (guint32 i = 0; i < n_rows; i++)
    {
      if (i > 0)
        g_string_append_c (text, '\n');
      g_string_append (
          text, g_array_index (listing->rows, WickListingRow, self->shown.first_row + i).text);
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
  if (self->shown.hottest_weight == 0 || row - self->shown.first_row >= WICK_LISTING_VIEW_MAX_ROWS)
    return;
  gtk_text_buffer_get_iter_at_line (self->buffer, &start, row - self->shown.first_row);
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
wick_listing_view_show (WickListingView *self, WickListing *listing, GArray *amounts,
                        WickAmount whole)
{
  g_autoptr (WickListing) before = self->shown.listing;
  guint32 line = listing->profile->functions[listing->function].line;
  guint32 hottest_row = listing->file != NULL && line - 1 < listing->rows->len ? line - 1 : 0;

  g_clear_pointer (&self->shown.amounts, g_array_unref);
  self->shown.amounts = g_array_ref (amounts);
  self->shown.listing = wick_listing_ref (listing);
  self->shown.whole = whole;
  self->shown.hottest_weight = 0;
  for (guint i = 0; i < amounts->len; i++)
    {
      const WickRowAmount *amount = &g_array_index (amounts, WickRowAmount, i);

      if (amount->total.weight > self->shown.hottest_weight)
        {
          self->shown.hottest_weight = amount->total.weight;
          hottest_row = amount->row;
        }
    }

  if (before == NULL || !have_same_text (before, listing))
    fill_buffer (self, hottest_row);
  mark_hottest (self, hottest_row);
  wick_listing_gutter_fit_columns (self->gutter);
  describe_cursor (self);
  gtk_widget_queue_draw (GTK_WIDGET (self->view));
}

void
wick_listing_view_reveal (WickListingView *self, guint32 row)
{
  if (row >= self->shown.listing->rows->len)
    return;
  if (row - self->shown.first_row < WICK_LISTING_VIEW_MAX_ROWS)
    go_to_row (self, row);
  else
    fill_buffer (self, row);
}

static WickColor
get_hottest_fill (WickListingView *self)
{
  return wick_color_mix (self->shown.palette.background,
                         wick_palette_hue (&self->shown.palette, WICK_HUE_OWN), 0.22);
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
    color = self->shown.palette.text;
  for (; n_steps < 20 && wick_color_contrast (color, get_hottest_fill (self)) < MIN_CONTRAST;
       n_steps++)
    color = wick_color_mix (color, self->shown.palette.text, 0.1);
  readable = wick_color_to_rgba (n_steps < 20 ? color : self->shown.palette.text);
  if (wick_color_to_rgb (from_rgba (&readable)) != wick_color_to_rgb (from_rgba (wanted)))
    g_object_set (tag, "foreground-rgba", &readable, NULL);
}

static void
apply_theme (WickListingView *self)
{
  GtkSourceBuffer *buffer = GTK_SOURCE_BUFFER (self->buffer);
  GdkRGBA comment, hottest;

  wick_widget_get_palette (GTK_WIDGET (self), &self->shown.palette);
  comment = wick_color_to_rgba (wick_palette_dim_text (&self->shown.palette));
  hottest = wick_color_to_rgba (get_hottest_fill (self));
  g_object_set (self->comment_tag, "foreground-rgba", &comment, NULL);
  g_object_set (self->hottest_tag, "paragraph-background-rgba", &hottest, NULL);

  /* The Tango scheme sets no background, so it suits any theme. Setting it again undoes the changes
   * of ensure_tag_contrast(). */
  gtk_source_buffer_set_style_scheme (buffer, NULL);
  gtk_source_buffer_set_style_scheme (buffer,
                                      gtk_source_style_scheme_manager_get_scheme (
                                          gtk_source_style_scheme_manager_get_default (), "tango"));
  wick_listing_gutter_fit_columns (self->gutter);
}

static void
wick_listing_view_style_updated (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (wick_listing_view_parent_class)->style_updated (widget);
  if (WICK_LISTING_VIEW (widget)->view != NULL && WICK_LISTING_VIEW (widget)->gutter != NULL)
    apply_theme (WICK_LISTING_VIEW (widget));
}

static void
wick_listing_view_grab_focus (GtkWidget *widget)
{
  gtk_widget_grab_focus (GTK_WIDGET (WICK_LISTING_VIEW (widget)->view));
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

  g_free (self->gutter);
  g_clear_pointer (&self->shown.listing, wick_listing_unref);
  g_clear_pointer (&self->shown.amounts, g_array_unref);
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
  self->gutter = wick_listing_gutter_new (self->view, self->heading_row, &self->shown);
  apply_theme (self);
}
