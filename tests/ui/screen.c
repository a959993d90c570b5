/* Reads the texts, the selections and the colours on the screen for the harness. */
#include "ui/harness.h"

#include <math.h>

#include "ui/widgets/time-canvas.h"
#include "ui/widgets/tooltip.h"

typedef struct
{
  GPtrArray *texts, *widgets;
  GArray *areas; /* of GdkRectangle, one for each text */
} Screen;

static void
screen_clear (Screen *screen)
{
  g_ptr_array_unref (screen->texts);
  g_ptr_array_unref (screen->widgets);
  g_array_unref (screen->areas);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Screen, screen_clear)

static void
add_text (Screen *screen, GtkWidget *widget, const char *text, WickRect rect)
{
  GdkPoint corner = ui_point (widget, rect.x, rect.y);
  GdkRectangle area = { corner.x, corner.y, rect.width, rect.height };

  g_ptr_array_add (screen->texts, (gpointer) text);
  g_array_append_val (screen->areas, area);
}

static void
read_widget (GtkWidget *widget, gpointer data)
{
  Screen *screen = data;
  WickRect whole = { 0, 0, gtk_widget_get_allocated_width (widget),
                     gtk_widget_get_allocated_height (widget) };

  if (!gtk_widget_get_mapped (widget))
    return;
  g_ptr_array_add (screen->widgets, widget);
  if (GTK_IS_LABEL (widget))
    add_text (screen, widget, gtk_label_get_text (GTK_LABEL (widget)), whole);
  else if (GTK_IS_ENTRY (widget))
    add_text (screen, widget, gtk_entry_get_text (GTK_ENTRY (widget)), whole);
  else if (GTK_IS_CONTAINER (widget))
    gtk_container_forall (GTK_CONTAINER (widget), read_widget, screen);
  else if (WICK_IS_CANVAS (widget))
    {
      GArray *shown = wick_canvas_get_painter (WICK_CANVAS (widget))->shown;

      for (guint i = 0; i < shown->len; i++)
        add_text (screen, widget, g_array_index (shown, WickShownText, i).text,
                  g_array_index (shown, WickShownText, i).rect);
    }
}

static gboolean
is_gtk_tooltip (GtkWindow *window)
{
  return gtk_window_get_type_hint (window) == GDK_WINDOW_TYPE_HINT_TOOLTIP;
}

static Screen
read_screen (gpointer within)
{
  Screen screen = { g_ptr_array_new (), g_ptr_array_new (),
                    g_array_new (FALSE, FALSE, sizeof (GdkRectangle)) };
  g_autoptr (GList) roots =
      within != NULL ? g_list_append (NULL, within) : gtk_window_list_toplevels ();

  for (GList *root = roots; root != NULL; root = root->next)
    if (within != NULL || !is_gtk_tooltip (root->data))
      read_widget (root->data, &screen);
  return screen;
}

gboolean
ui_find (gpointer within, const char *text, GdkRectangle *area)
{
  g_auto (Screen) screen = read_screen (within);

  for (guint i = 0; i < screen.texts->len; i++)
    if (g_pattern_match_simple (text, screen.texts->pdata[i]))
      {
        if (area != NULL)
          *area = g_array_index (screen.areas, GdkRectangle, i);
        return TRUE;
      }
  return FALSE;
}

char *
ui_read (gpointer within)
{
  g_auto (Screen) screen = read_screen (within);

  g_ptr_array_add (screen.texts, NULL);
  return g_strjoinv ("\n", (GStrv) screen.texts->pdata);
}

GdkRectangle
ui_locate (gpointer within, const char *text, const char *place)
{
  GdkRectangle area = { 0 };

  if (!ui_find (within, text, &area))
    g_error ("%s: “%s” is not among: %s", place, text, g_strdelimit (ui_read (within), "\n", '|'));
  return area;
}

void
ui_wait_for (gpointer within, const char *text)
{
  for (gint64 since_us = g_get_monotonic_time (); !ui_find (within, text, NULL);)
    ui_keep_waiting (since_us, text, G_STRLOC);
  ui_settle ();
}

GtkWidget *
ui_widget (const char *name)
{
  g_auto (Screen) screen = read_screen (NULL);
  GtkWidget *found = NULL;

  /* A view has the name of its tab, and comes after it. */
  for (guint i = 0; i < screen.widgets->len; i++)
    if (!GTK_IS_LABEL (screen.widgets->pdata[i]) && (found == NULL || !WICK_IS_CANVAS (found))
        && g_strcmp0 (atk_object_get_name (gtk_widget_get_accessible (screen.widgets->pdata[i])),
                      name)
               == 0)
      found = screen.widgets->pdata[i];
  if (found == NULL)
    g_error ("No widget is named “%s”", name);
  return found;
}

const char *
ui_selected (gpointer widget)
{
  g_autoptr (AtkObject) item =
      atk_selection_ref_selection (ATK_SELECTION (gtk_widget_get_accessible (widget)), 0);

  return item != NULL ? atk_object_get_name (item) : NULL;
}

void
ui_assert_matches (const char *text, const char *pattern)
{
  if (text == NULL || !g_pattern_match_simple (pattern, text))
    g_error ("“%s” does not match “%s”", text != NULL ? text : "(nothing)", pattern);
}

const char *
ui_tooltip (WickWindow *window)
{
  return wick_tooltip_get_text (GTK_WIDGET (window));
}

static gboolean
find_gtk_tooltip (const char *text)
{
  g_autoptr (GList) windows = gtk_window_list_toplevels ();

  for (GList *item = windows; item != NULL; item = item->next)
    if (is_gtk_tooltip (item->data) && ui_find (item->data, text, NULL))
      return TRUE;
  return FALSE;
}

void
ui_wait_for_gtk_tooltip (const char *text)
{
  ui_wait_until (find_gtk_tooltip (text));
}

void
ui_assert_clipboard (const char *pattern)
{
  g_autofree char *text = gtk_clipboard_wait_for_text (gtk_clipboard_get (GDK_SELECTION_CLIPBOARD));

  ui_assert_matches (text, pattern);
}

void
ui_assert_flame (gpointer graph, const char *expected)
{
  g_auto (Screen) screen = read_screen (graph);
  g_autoptr (GString) names = g_string_new (NULL);
  const GdkRectangle *areas = (GdkRectangle *) screen.areas->data;

  for (guint i = 0; i < screen.texts->len; i++)
    if (!g_ascii_isdigit (*(char *) screen.texts->pdata[i]))
      g_string_append_printf (names, "%s%d %s", names->len > 0 ? " " : "",
                              ABS (areas[i].y - areas[0].y)
                                  / wick_canvas_get_painter (graph)->row_px,
                              (char *) screen.texts->pdata[i]);
  g_assert_cmpstr (names->str, ==, expected);
}

GdkPoint
ui_at_time (gpointer canvas, double time_ms, const char *text)
{
  WickTimeAxis axis = wick_time_canvas_get_axis (canvas);

  return (GdkPoint){ ui_point (canvas, lround (wick_time_axis_to_x (&axis, time_ms * 1e6)), 0).x,
                     ui_at (canvas, text).y };
}

guint32
ui_color (GdkPoint point)
{
  g_autoptr (GdkPixbuf) pixel =
      gdk_pixbuf_get_from_window (gdk_get_default_root_window (), point.x, point.y, 1, 1);
  const guint8 *rgb = gdk_pixbuf_read_pixels (pixel);

  return rgb[0] << 16 | rgb[1] << 8 | rgb[2];
}
