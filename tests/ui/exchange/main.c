/* Recording, comparing, explaining and other tools' formats, in the window. */
#include "ui/exchange/tests.h"

GtkWidget *
find_dialog (gpointer parent)
{
  g_autoptr (GList) windows = gtk_window_list_toplevels ();

  for (GList *item = windows; item != NULL; item = item->next)
    if (gtk_window_get_transient_for (item->data) == parent && gtk_widget_get_mapped (item->data)
        && gtk_window_get_window_type (item->data) == GTK_WINDOW_TOPLEVEL)
      return item->data;
  return NULL;
}

GtkWidget *
enter_dialog (gpointer parent)
{
  ui_wait_until (find_dialog (parent) != NULL);
  ui_focus (find_dialog (parent));
  return find_dialog (parent);
}

int
main (int argc, char **argv)
{
  ui_init (&argc, &argv);
  add_comparing_tests ();
  add_explaining_tests ();
  add_formats_tests ();
  add_recording_tests ();

  int status = g_test_run ();
  ui_finish ();
  return status;
}
