/* The peer of wick-viewer's start: an application with one empty window of the same size.
 * With --controls it has stock widgets for the viewer's header bar and tabs, and still no data. */
#include <gtk/gtk.h>

static gboolean has_controls;

static void
add_controls (GtkWindow *window)
{
  static const char *const titles[] = { "Flame Graph", "Call Tree", "Functions", "Stack Chart",
                                        "Markers" };
  GtkHeaderBar *bar = g_object_new (GTK_TYPE_HEADER_BAR, "title", "wick.cpuprofile",
                                    "show-close-button", TRUE, NULL);
  GtkNotebook *tabs = GTK_NOTEBOOK (gtk_notebook_new ());

  gtk_header_bar_pack_start (bar, gtk_button_new_with_label ("Open"));
  gtk_header_bar_pack_start (bar, gtk_button_new_with_label ("Record"));
  gtk_header_bar_pack_end (
      bar, gtk_button_new_from_icon_name ("open-menu-symbolic", GTK_ICON_SIZE_BUTTON));
  gtk_header_bar_pack_end (bar, gtk_search_entry_new ());
  gtk_window_set_titlebar (window, GTK_WIDGET (bar));
  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    gtk_notebook_append_page (tabs, gtk_drawing_area_new (), gtk_label_new (titles[i]));
  gtk_container_add (GTK_CONTAINER (window), GTK_WIDGET (tabs));
  gtk_widget_show_all (GTK_WIDGET (bar));
  gtk_widget_show_all (GTK_WIDGET (tabs));
}

static void
on_activate (GtkApplication *application)
{
  GtkWindow *window = GTK_WINDOW (gtk_application_window_new (application));

  if (has_controls)
    add_controls (window);
  gtk_window_set_default_size (window, 1280, 800);
  gtk_window_present (window);
}

int
main (int argc, char **argv)
{
  g_autoptr (GtkApplication) application = gtk_application_new (NULL, G_APPLICATION_NON_UNIQUE);

  has_controls = g_strcmp0 (argv[1], "--controls") == 0;
  /* Like the viewer, it finds the fonts while the theme is read. */
  if (has_controls)
    pango_cairo_font_map_get_default ();
  g_signal_connect (application, "activate", G_CALLBACK (on_activate), NULL);
  return g_application_run (G_APPLICATION (application), 1, argv);
}
