/* Sends pointer and key events to the X server for the harness. */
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
set_modifiers (GdkModifierType modifiers, gboolean down)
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

/* GDK's limit for a double click is set for each press, so that the result does not depend on how
 * busy the machine is. */
static void
send_press (guint button, gboolean is_double_click)
{
  gdk_display_set_double_click_time (gdk_display_get_default (),
                                     is_double_click ? G_MAXINT / 4 : 0);
  /* Two presses in the same millisecond are a double click under any limit, so the server is asked
   * to delay this one. */
  XTestFakeButtonEvent (get_display (), button, True, 2);
}

void
ui_click_with (GdkPoint point, guint button, GdkModifierType modifiers)
{
  ui_hover (point);
  set_modifiers (modifiers, TRUE);
  /* The release follows at once. GTK closes a menu if the button that opened it is held too long.
   */
  send_press (button, FALSE);
  XTestFakeButtonEvent (get_display (), button, False, CurrentTime);
  set_modifiers (modifiers, FALSE);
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
  send_press (GDK_BUTTON_PRIMARY, TRUE);
  ui_release ();
}

void
ui_press (GdkPoint point)
{
  ui_hover (point);
  send_press (GDK_BUTTON_PRIMARY, FALSE);
  ui_settle ();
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
send_key (guint keyval, GdkModifierType modifiers)
{
  KeyCode code = XKeysymToKeycode (get_display (), keyval);

  g_assert_cmpuint (code, !=, 0);
  if (XkbKeycodeToKeysym (get_display (), code, 0, 0) != keyval)
    modifiers |= GDK_SHIFT_MASK;
  set_modifiers (modifiers, TRUE);
  XTestFakeKeyEvent (get_display (), code, True, CurrentTime);
  XTestFakeKeyEvent (get_display (), code, False, CurrentTime);
  set_modifiers (modifiers, FALSE);
}

void
ui_key (const char *accelerator)
{
  GdkModifierType modifiers;
  guint keyval;

  gtk_accelerator_parse (accelerator, &keyval, &modifiers);
  send_key (keyval, modifiers);
  ui_settle ();
}

void
ui_type (const char *text)
{
  for (; *text != '\0'; text++)
    send_key (gdk_unicode_to_keyval (*text), 0);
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

GtkWidget *
ui_find_dialog (gpointer parent)
{
  g_autoptr (GList) windows = gtk_window_list_toplevels ();

  for (GList *item = windows; item != NULL; item = item->next)
    if (gtk_window_get_transient_for (item->data) == parent && gtk_widget_get_mapped (item->data)
        && gtk_window_get_window_type (item->data) == GTK_WINDOW_TOPLEVEL)
      return item->data;
  return NULL;
}

GtkWidget *
ui_enter_dialog (gpointer parent)
{
  ui_wait_until (ui_find_dialog (parent) != NULL);
  ui_focus (ui_find_dialog (parent));
  return ui_find_dialog (parent);
}

void
ui_enter_path (const char *path)
{
  GtkWidget *dialog = gtk_grab_get_current ();

  g_assert_true (GTK_IS_FILE_CHOOSER (dialog));
  ui_focus (dialog);
  if (gtk_file_chooser_get_action (GTK_FILE_CHOOSER (dialog)) != GTK_FILE_CHOOSER_ACTION_SAVE)
    ui_key ("<Control>l");
  /* The text is set in one step, because the entry may complete a half-typed name at any moment. */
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

void
ui_start_export (WickWindow *window, const char *format, const char *name)
{
  g_autofree char *path = ui_path (name);

  ui_focus (window);
  ui_key ("<Control>e");

  GtkComboBox *formats = g_object_get_data (G_OBJECT (ui_enter_dialog (window)), "formats");
  g_assert_true (gtk_combo_box_set_active_id (formats, format));
  ui_enter_path (path);
}

char *
ui_export (WickWindow *window, const char *format, const char *name)
{
  g_autofree char *saved = g_strconcat ("Saved ", name, NULL);

  ui_start_export (window, format, name);
  ui_wait_for (window, saved);
  ui_focus (window);
  return ui_path (name);
}
