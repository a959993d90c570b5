/* Usage: screenshots FOLDER
 * Records the example and takes the pictures of the manual. See build-aux/take-screenshots. */
#include "ui/harness.h"

#define BUILD_EXAMPLE                                                                              \
  "cc -D_GNU_SOURCE -g -O2 -fdebug-prefix-map=\"$PWD\"=. -I\"$WICK_SOURCE/runtime/include\" "      \
  "example.c -o wick-example -lm\n"

static const char *folder;
static WickWindow *window;

/* Saves the window without the frame that GTK draws when there is no window manager. */
static void
save_window (gpointer shown, const char *name)
{
  GtkWidget *content = gtk_bin_get_child (GTK_BIN (shown));
  GdkPoint top = ui_point (gtk_window_get_titlebar (GTK_WINDOW (shown)), 0, 0);
  GdkPoint end = ui_point (content, gtk_widget_get_allocated_width (content),
                           gtk_widget_get_allocated_height (content));
  g_autoptr (GdkPixbuf) picture = gdk_pixbuf_get_from_window (gdk_get_default_root_window (), top.x,
                                                              top.y, end.x - top.x, end.y - top.y);
  g_autofree char *path = g_strdup_printf ("%s/%s.png", folder, name);
  g_autoptr (GError) error = NULL;

  gdk_pixbuf_save (picture, path, "png", &error, "compression", "9", NULL);
  g_assert_no_error (error);
}

static void
save_without_tooltip (const char *name)
{
  ui_hover (ui_point (window, 400, 20));
  save_window (window, name);
}

static void
set_dark (gboolean dark)
{
  g_object_set (gtk_settings_get_default (), "gtk-application-prefer-dark-theme", dark, NULL);
  ui_settle ();
}

/* The second run checks twice as many neighbours for collisions, and blurs a quarter of the rows.
 */
static void
save_comparison_and_explanation (void)
{
  ui_key ("w");
  save_window (gtk_grab_get_current (), "explanation");
  gtk_widget_destroy (gtk_grab_get_current ());
  ui_focus (window);

  ui_click (ui_at (ui_widget ("Timeline"), "main"));
  ui_run ("sed -i 's/j < i + 9/j < i + 17/; s/y < HEIGHT - 1/y < HEIGHT \\/ 4/' "
          "example.c\n" BUILD_EXAMPLE);
  ui_key ("<Control>r");
  ui_focus (gtk_grab_get_current ());
  ui_key ("Return");
  ui_wait_for (window, "See what has changed since *");
  ui_click (ui_at (window, "Compare"));

  GtkWidget *comparison = gtk_widget_get_toplevel (ui_widget ("Changes"));
  ui_hover (ui_point (comparison, 400, 20));
  save_window (comparison, "comparison");
}

/* The paths of the sources are relative, as in the example. */
static void
save_processes (void)
{
  ui_run (
      "cp -r \"$WICK_SOURCE/runtime\" .\n"
      "printf '%s\\n' 'all: $(patsubst %.c,%.o,$(wildcard runtime/format/*.c))' >Makefile\n" UI_WICK
      " record make -j2 CFLAGS=\"-O2 -D_GNU_SOURCE -Iruntime $(pkg-config --cflags glib-2.0)\"");
  window = ui_open_recording ();
  gtk_window_resize (GTK_WINDOW (window), 1200, 720);
  ui_settle ();
  ui_key ("6");
  save_without_tooltip ("viewer-processes");
  gtk_widget_destroy (GTK_WIDGET (window));
}

int
main (int argc, char **argv)
{
  ui_init (&argc, &argv);
  folder = argv[1];
  g_object_set (gtk_settings_get_default (), "gtk-decoration-layout", ":close", NULL);
  g_assert_no_errno (chdir (g_get_home_dir ()));
  save_processes ();
  /* The example is built from a copy and with a relative source path, so that no picture shows a
   * folder of this machine. */
  ui_run ("cp \"$WICK_SOURCE/data/example/example.c\" .\n" BUILD_EXAMPLE UI_WICK
          " record ./wick-example");
  window = ui_open_recording ();
  gtk_window_resize (GTK_WINDOW (window), 1200, 720);
  ui_settle ();

  GtkWidget *graph = ui_widget ("Flame Graph");

  ui_hover (ui_at (graph, "move_particles"));
  save_window (window, "viewer");

  ui_click (ui_at (ui_widget ("Unusually Slow"), "frame at *"));
  ui_click (ui_at (ui_widget ("Timeline"), "main"));
  ui_click (ui_at (graph, "rebuild_navigation_mesh"));
  save_without_tooltip ("viewer-slow-frame");
  ui_key ("4");
  save_without_tooltip ("viewer-stack-chart");
  ui_key ("Escape");
  ui_click (ui_at (window, "Thread main"));
  ui_key ("Escape");

  ui_key ("5");
  ui_click (ui_at (ui_widget ("Markers"), "Duration"));
  save_without_tooltip ("viewer-markers");

  set_dark (TRUE);
  ui_key ("3");
  ui_click (ui_at (ui_widget ("Functions"), "relax_distances"));
  save_without_tooltip ("viewer-functions");
  set_dark (FALSE);

  ui_key ("Escape");
  ui_key ("2");
  ui_key ("h");
  ui_click (ui_at (ui_widget ("Library Time by Your Line"), "* → *sin*"));
  save_without_tooltip ("viewer-source");

  gtk_widget_destroy (GTK_WIDGET (window));
  window = ui_open_recording ();
  save_comparison_and_explanation ();
  ui_finish ();
  return EXIT_SUCCESS;
}
