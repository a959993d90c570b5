/* Finding a leak with the window alone: record, choose a measure, and save. */
#include "support/fixture.h"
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

/* `cache` is freed after the range, and `scratch` within it. */
static void
test_range_of_live_is_drawn (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  GtkWidget *timeline, *chart;
  WickWindow *window;
  GdkPoint at_cache;
  guint32 empty_color;

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ .interval = 16 });
  fixture_recording_block (recording, 1, "main;cache", 4096, 3, 9);
  fixture_recording_block (recording, 2, "main;scratch", 4096, 5, 6);
  fixture_recording_block (recording, 3, "main;leak", 4096, 9, 0);
  fixture_recording_sample (recording, 1, "main;work", 1, 10);
  window = ui_open_fixture_recording (recording);
  choose_measure (window, "live");
  ui_key ("4");
  timeline = ui_widget ("Timeline");
  chart = ui_widget ("Stack Chart");
  at_cache = ui_at_time (timeline, 2.5, "main");
  ui_assert_shows (chart, "leak");
  ui_assert_lacks (chart, "cache");

  ui_drag (ui_at_time (timeline, 1, "main"), ui_at_time (timeline, 8, "main"));
  ui_assert_shows (chart, "cache");
  ui_assert_lacks (chart, "scratch");
  empty_color = ui_color (ui_at_time (timeline, 4.5, "main"));
  g_assert_cmphex (ui_color (at_cache), !=, empty_color);
  ui_hover (at_cache);
  ui_assert_matches (ui_tooltip (window), "*cache*");
}

void
add_memory_tests (void)
{
  ui_add_test ("/memory/leak-is-found-and-saved", test_leak_is_found_and_saved);
  ui_add_test ("/memory/range-of-live-is-drawn", test_range_of_live_is_drawn);
}
