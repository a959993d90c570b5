/* Finding a leak with the window alone: record, choose a measure, and save. */
#include "ui/exchange/tests.h"

/* Blocks of 20 MiB are always sampled, so the amounts are exact. */
#define PROGRAM                                                                                    \
  "#include <stdlib.h>\n"                                                                          \
  "#include <unistd.h>\n"                                                                          \
  "void *scratch (void) { return malloc (60 << 20); }\n"                                           \
  "void *forget (void) { return malloc (20 << 20); }\n"                                            \
  "int main (void) {\n"                                                                            \
  "  void *block = scratch ();\n"                                                                  \
  "  usleep (200000);\n"                                                                           \
  "  free (block);\n"                                                                              \
  "  forget ();\n"                                                                                 \
  "  usleep (20000);\n"                                                                            \
  "}\n"

static void
choose_measure (WickWindow *window, const char *name)
{
  ui_click (ui_at (window, "Measure: *"));
  ui_click (ui_at (gtk_grab_get_current (), name));
}

static void
record_with_memory (WickWindow *window)
{
  g_free (ui_write_file ("leaky.c", PROGRAM));
  ui_run ("gcc -g leaky.c -o leaky");
  ui_click (ui_at (window, "Record"));
  ui_enter_dialog (window);
  ui_type ("~/leaky");
  ui_key ("<Alt>m");
  ui_key ("<Alt>r");
  ui_wait_until (ui_find_dialog (window) == NULL);
  ui_wait_for (window, "Measure: cpu");
  ui_focus (window);
}

static void
test_leak_is_found_and_saved (void)
{
  g_autofree char *path = ui_path ("leak.cpuprofile");
  WickWindow *window = ui_open_file (NULL);
  GtkWidget *graph, *timeline, *dialog;

  record_with_memory (window);
  choose_measure (window, "live");
  graph = ui_widget ("Flame Graph");
  timeline = ui_widget ("Timeline");
  ui_assert_shows (timeline, "heap memory");
  ui_assert_shows (timeline, "◆ peak 60.* MiB");
  ui_assert_shows (graph, "forget");
  ui_assert_lacks (graph, "scratch");

  ui_drag (ui_at_time (timeline, 0.01, "leaky"), ui_at_time (timeline, 150, "leaky"));
  ui_assert_lacks (NULL, "forget");
  ui_key ("<Alt>Left");

  ui_key ("<Control>s");
  dialog = ui_enter_dialog (window);
  ui_key ("<Alt>i");
  gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (dialog), "leak.cpuprofile");
  ui_key ("<Alt>n");
  ui_enter_path (path);
  ui_wait_for (window, "Saved leak.cpuprofile with this view and 1 source file.");
  gtk_widget_destroy (GTK_WIDGET (window));

  window = ui_open_file (path);
  ui_wait_for (window, "Measure: live");
  ui_assert_shows (ui_widget ("Flame Graph"), "forget");
  choose_measure (window, "peak");
  ui_assert_shows (ui_widget ("Flame Graph"), "scratch");
  ui_assert_lacks (ui_widget ("Flame Graph"), "forget");
  ui_key ("6");
  ui_assert_shows (ui_widget ("Processes"), "60.* MiB");
}

void
add_memory_tests (void)
{
  ui_add_test ("/memory/leak-is-found-and-saved", test_leak_is_found_and_saved);
}
