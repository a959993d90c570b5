/* The harness's hands. */
#include "ui/harness.h"

#include <X11/XKBlib.h>
#include <X11/extensions/XTest.h>
#include <gdk/gdkx.h>

#define DRAG_STEPS 3

static Display *
get_display (void)
{
  return gdk_x11_get_default_xdisplay ();
}

GdkPoint
ui_middle (GdkRectangle area)
{
  return (GdkPoint){ area.x + area.width / 2, area.y + area.height / 2 };
}

GdkPoint
ui_point (gpointer widget, int x, int y)
{
  GtkWidget *toplevel = gtk_widget_get_toplevel (widget);
  GdkPoint point;

  g_assert_true (gtk_widget_translate_coordinates (widget, toplevel, x, y, &x, &y));
  gdk_window_get_root_coords (gtk_widget_get_window (toplevel), x, y, &point.x, &point.y);
  return point;
}

void
ui_hover (GdkPoint point)
{
  XTestFakeMotionEvent (get_display (), -1, point.x, point.y, CurrentTime);
  ui_settle ();
}

static void
hold (GdkModifierType modifiers, gboolean down)
{
  static const struct
  {
    GdkModifierType modifier;
    KeySym key;
  } keys[] = { { GDK_SHIFT_MASK, XK_Shift_L },
               { GDK_CONTROL_MASK, XK_Control_L },
               { GDK_MOD1_MASK, XK_Alt_L } };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    if (modifiers & keys[i].modifier)
      XTestFakeKeyEvent (get_display (), XKeysymToKeycode (get_display (), keys[i].key), down,
                         CurrentTime);
}

/* Whether two presses are a double click must not depend on how busy the machine is. */
static void
press (guint button, gboolean is_second)
{
  static gint64 last_us;
  GdkDisplay *display = gdk_display_get_default ();

  /* The server counts in milliseconds, and no time apart always makes a double click. */
  ui_wait_until (g_get_monotonic_time () - last_us > 2000);
  gdk_display_set_double_click_time (display, is_second ? G_MAXINT / 4 : 0);
  XTestFakeButtonEvent (get_display (), button, True, CurrentTime);
  ui_settle ();
  last_us = g_get_monotonic_time ();
}

void
ui_click_with (GdkPoint point, guint button, GdkModifierType modifiers)
{
  ui_hover (point);
  hold (modifiers, TRUE);
  press (button, FALSE);
  XTestFakeButtonEvent (get_display (), button, False, CurrentTime);
  hold (modifiers, FALSE);
  ui_settle ();
}

void
ui_click (GdkPoint point)
{
  ui_click_with (point, GDK_BUTTON_PRIMARY, 0);
}

void
ui_double_click (GdkPoint point)
{
  ui_click (point);
  press (GDK_BUTTON_PRIMARY, TRUE);
  ui_release ();
}

void
ui_press (GdkPoint point)
{
  ui_hover (point);
  press (GDK_BUTTON_PRIMARY, FALSE);
}

void
ui_release (void)
{
  XTestFakeButtonEvent (get_display (), GDK_BUTTON_PRIMARY, False, CurrentTime);
  ui_settle ();
}

void
ui_drag (GdkPoint from, GdkPoint to)
{
  ui_press (from);
  for (int step = 1; step <= DRAG_STEPS; step++)
    ui_hover ((GdkPoint){ from.x + (to.x - from.x) * step / DRAG_STEPS,
                          from.y + (to.y - from.y) * step / DRAG_STEPS });
  ui_release ();
}

static void
strike (guint keyval, GdkModifierType modifiers)
{
  KeyCode code = XKeysymToKeycode (get_display (), keyval);

  g_assert_cmpuint (code, !=, 0);
  if (XkbKeycodeToKeysym (get_display (), code, 0, 0) != keyval)
    modifiers |= GDK_SHIFT_MASK;
  hold (modifiers, TRUE);
  XTestFakeKeyEvent (get_display (), code, True, CurrentTime);
  XTestFakeKeyEvent (get_display (), code, False, CurrentTime);
  hold (modifiers, FALSE);
}

void
ui_key (const char *accelerator)
{
  GdkModifierType modifiers;
  guint keyval;

  gtk_accelerator_parse (accelerator, &keyval, &modifiers);
  strike (keyval, modifiers);
  ui_settle ();
}

void
ui_type (const char *text)
{
  for (; *text != '\0'; text++)
    strike (gdk_unicode_to_keyval (*text), 0);
  ui_settle ();
}

void
ui_focus (gpointer window)
{
  GdkWindow *surface = gtk_widget_get_window (window);

  ui_wait_until (gdk_window_is_viewable (surface));
  ui_settle ();
  gdk_window_focus (surface, GDK_CURRENT_TIME);
  ui_wait_until (gtk_window_is_active (window));
}

void
ui_enter_path (const char *path)
{
  GtkWidget *dialog = gtk_grab_get_current ();

  g_assert_true (GTK_IS_FILE_CHOOSER (dialog));
  ui_focus (dialog);
  if (gtk_file_chooser_get_action (GTK_FILE_CHOOSER (dialog)) != GTK_FILE_CHOOSER_ACTION_SAVE)
    ui_key ("<Control>l");
  /* At once, since the entry completes what is typed whenever it has read the folder. */
  gtk_entry_set_text (GTK_ENTRY (gtk_window_get_focus (GTK_WINDOW (dialog))), path);
  ui_wait_until (gtk_widget_is_sensitive (
      gtk_dialog_get_widget_for_response (GTK_DIALOG (dialog), GTK_RESPONSE_ACCEPT)));
  ui_key ("Return");
}

void
ui_choose_file (const char *path)
{
  GtkWindow *parent = gtk_window_get_transient_for (GTK_WINDOW (gtk_grab_get_current ()));

  ui_enter_path (path);
  ui_wait_until (gtk_grab_get_current () == NULL);
  ui_focus (parent);
}
