/* The Processes view, on the build of support/build.h. */
#include "support/build.h"
#include "ui/harness.h"
#include "ui/suites.h"

static WickWindow *
open_build (guint n_files, guint slow_file)
{
  g_autoptr (GBytes) bytes = fixture_build (n_files, slow_file);

  return ui_open_bytes (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

static void
test_slowest_file_in_two_clicks (void)
{
  open_build (200, 150);
  ui_click (ui_at (NULL, "Processes"));
  GtkWidget *table = ui_widget ("Processes");

  ui_assert_lacks (table, "*file150*");
  ui_click (ui_at (table, "CPU"));
  ui_assert_above (table, "cc1 … src/file150.c …", "cc1 … src/file0.c …");
  ui_key ("Home");
  ui_assert_matches (ui_selected (table), "cc1 … src/file150.c …, PID 401, Status exit 0, "
                                          "CPU 40.0 ms, Elapsed 40.0 ms, Start 1.501 s");
}

static void
test_tree_by_keys (void)
{
  open_build (3, 1);
  ui_key ("6");
  GtkWidget *table = ui_widget ("Processes");

  ui_assert_above (table, "make -k", "cc -c src/file0.c");
  ui_assert_above (table, "cc1 … src/file0.c …", "cc -c src/file1.c");
  g_assert_cmpint (ui_assert_shows (table, "cc1 … src/file1.c …").x, >,
                   ui_assert_shows (table, "cc -c src/file1.c").x);
  ui_key ("Home");
  ui_key ("Down");
  ui_assert_matches (ui_selected (table), "cc -c src/file0.c, PID 100, Status exit 4, *");
  ui_key ("Left");
  ui_assert_lacks (table, "SIGSEGV");
  ui_key ("Return");
  ui_assert_shows (NULL, "2 processes");
  ui_key ("Right");
  ui_assert_shows (table, "SIGSEGV");

  /* With the latest first, children still follow their parents. */
  ui_key ("<Shift>s");
  ui_assert_above (table, "cc -c src/file2.c", "cc1 … src/file2.c …");
  ui_assert_above (table, "cc1 … src/file2.c …", "cc -c src/file1.c");
  ui_assert_matches (ui_selected (table), "cc -c src/file0.c, *");
}

static void
test_filters_the_other_views (void)
{
  WickWindow *window = open_build (3, 1);

  ui_key ("6");
  GtkWidget *table = ui_widget ("Processes");

  ui_hover (ui_at (table, "cc1 … src/file2.c …"));
  ui_assert_matches (ui_tooltip (window), "cc1\ncc1 -quiet -I include *-Wall*Started by\tcc");
  ui_double_click (ui_at (table, "cc1 … src/file2.c …"));
  ui_assert_shows (NULL, "Process cc1 105");
  ui_assert_shows (table, "40.0 ms");
  ui_key ("1");
  ui_assert_flame (ui_widget ("Flame Graph"), "0 All 1 main 2 parse2");
  ui_key ("<Alt>Left");
  ui_assert_lacks (NULL, "Process cc1 105");
  ui_assert_shows (ui_widget ("Flame Graph"), "parse1");

  /* A process without samples leaves nothing, and not everything. */
  ui_key ("6");
  ui_double_click (ui_at (table, "make -k"));
  ui_key ("1");
  ui_assert_shows (NULL, "“Process make 1” leaves nothing to show.");
  ui_click (ui_at (NULL, "Process make 1"));
  ui_assert_shows (ui_widget ("Flame Graph"), "parse1");
}

static void
test_search (void)
{
  open_build (3, 1);
  ui_key ("6");
  GtkWidget *table = ui_widget ("Processes");

  ui_key ("slash");
  ui_type ("segv");
  ui_wait_for (NULL, "1 of 7 processes.*");
  ui_assert_shows (table, "cc1 … src/file0.c …");
  ui_key ("Escape");
  ui_key ("slash");
  ui_type ("gnu");
  ui_wait_for (NULL, "3 of 7 processes.*");
  ui_assert_lacks (table, "make -k");
}

/* The colour of a row's bar, `share` of the way from the start to the end of the build. */
static guint32
get_bar_color (GtkWidget *table, const char *row, double share)
{
  int left = ui_assert_shows (table, "Start*").x;
  int right = ui_point (table, gtk_widget_get_allocated_width (table), 0).x;

  return ui_color ((GdkPoint){ left + share * (right - left), ui_at (table, row).y });
}

/* The build takes 80 ms. File 0 crashes at 6 ms, and file 1 is compiled from 11 to 51 ms. */
static void
test_bars (void)
{
  open_build (3, 1);
  ui_key ("6");
  GtkWidget *table = ui_widget ("Processes");
  guint32 bar = get_bar_color (table, "make -k", 0.5);
  guint32 failed = get_bar_color (table, "cc1 … src/file0.c …", 0.04);

  g_assert_cmphex (get_bar_color (table, "cc1 … src/file1.c …", 0.10), !=, bar);
  g_assert_cmphex (get_bar_color (table, "cc1 … src/file1.c …", 0.17), ==, bar);
  g_assert_cmphex (get_bar_color (table, "cc1 … src/file1.c …", 0.59), ==, bar);
  g_assert_cmphex (get_bar_color (table, "cc1 … src/file1.c …", 0.67), !=, bar);
  g_assert_cmpuint (failed >> 16, >, (failed & 0xff) + 40);
}

void
add_process_tests (void)
{
  ui_add_test ("/processes/slowest-file-in-two-clicks", test_slowest_file_in_two_clicks);
  ui_add_test ("/processes/tree-by-keys", test_tree_by_keys);
  ui_add_test ("/processes/filters-the-other-views", test_filters_the_other_views);
  ui_add_test ("/processes/search", test_search);
  ui_add_test ("/processes/bars", test_bars);
}
