#include "ui/exchange/tests.h"

static const char before[] = "main;draw 3000\nmain;parse 1000\nmain;gone 300\nother 700\n";
static const char after[] = "main;draw 3020\nmain;parse 1500\nother 690\n";

static void
assert_table (const char *pattern)
{
  g_autofree char *text = ui_read (ui_widget ("Changes"));

  ui_assert_matches (g_strdelimit (text, "\n", '|'), pattern);
}

static GtkWidget *
compare_files (WickWindow *window)
{
  g_autofree char *path = ui_write_file ("before", before);

  ui_click (ui_point (ui_widget ("Main Menu"), 10, 10));
  ui_click (ui_at (NULL, "Compare with File…"));
  ui_choose_file (path);
  return enter_dialog (window);
}

static void
test_two_files (void)
{
  g_autofree char *path = ui_write_file ("after", after), *svg_path = ui_path ("diff.svg");
  g_autofree char *svg = NULL;
  GtkWidget *comparison = compare_files (ui_open_file (path));
  GtkWidget *graph = ui_widget ("Differential flame graph");

  ui_assert_shows (comparison, "before → after");
  assert_table ("*slower|+500|+500|*parse|*faster|−300|−300|300|0|gone|*noise|+20|*draw*");
  ui_assert_shows (graph, "+500");
  ui_assert_lacks (graph, "+20");
  ui_click (ui_at (graph, "draw"));
  ui_assert_matches (ui_selected (ui_widget ("Changes")), "*draw*");

  ui_click (ui_at (comparison, "Shares"));
  assert_table ("*slower|+8.8%|+8.8%|20.0%|28.8%|parse*");
  ui_click (ui_at (comparison, "Swap Sides"));
  ui_assert_shows (comparison, "after → before");
  assert_table ("*slower|+6.0%|+6.0%|0.0%|6.0%|gone|*faster|−8.8%*");

  ui_key ("<Control>e");
  ui_choose_file (svg_path);
  g_assert_true (g_file_get_contents (svg_path, &svg, NULL, NULL));
  ui_assert_matches (svg, "*<title>gone (0.0% → 6.0%, slower)</title>*");
}

static void
test_file_gets_the_filters (void)
{
  g_autofree char *path = ui_write_file ("after", after);
  WickWindow *window = ui_open_file (path);

  ui_click (ui_at (ui_widget ("Flame Graph"), "parse"));
  ui_key ("f");

  GtkWidget *comparison = compare_files (window);
  ui_assert_shows (comparison, "Total: 1*000 → 1*500 (+50.0%).");
  ui_assert_lacks (comparison, "draw");
}

static void
test_two_threads (void)
{
  WickWindow *window = ui_open_fixture ("thread left 1 1\nrun;hash 300 at 0\n"
                                        "thread right 2 1\nrun;hash 310 at 0\nrun;lock 200\n");

  ui_click (ui_at (ui_widget ("Timeline"), "left"));
  ui_key ("<Control>b");
  ui_assert_shows (window, "The baseline is * › Thread left. *");
  ui_key ("<Control>d");
  g_assert_null (find_dialog (window));

  ui_click (ui_at (ui_widget ("Timeline"), "right"));
  ui_click (ui_at (window, "Compare"));
  ui_assert_shows (enter_dialog (window), "Total: 300 ms → 510 ms (+70.0%).");
  assert_table ("*slower|+200 ms|+200 ms|0 ms|200 ms|lock|*|noise|+10.0 ms|*hash*");
  ui_key ("Escape");
  g_assert_null (find_dialog (window));

  ui_click (ui_point (ui_widget ("Forget the Baseline"), 10, 10));
  ui_assert_lacks (window, "Compare");
}

static void
drag_range (double from, double to)
{
  GtkWidget *timeline = ui_widget ("Timeline");
  int width = gtk_widget_get_allocated_width (timeline), y = ui_at (timeline, "main").y;

  ui_drag ((GdkPoint){ ui_point (timeline, from * width, 0).x, y },
           (GdkPoint){ ui_point (timeline, to * width, 0).x, y });
}

static void
test_two_ranges (void)
{
  WickWindow *window = ui_open_fixture ("main;start 1000 at 0\nmain;serve 1000\n");

  drag_range (0.25, 0.45);
  ui_key ("<Control>b");
  drag_range (0.7, 0.9);
  ui_key ("<Control>d");
  ui_assert_shows (enter_dialog (window), "Total: * within noise).");
  assert_table ("*slower|+*|0 ms|*|serve|*|faster|−*|0 ms|start|*|noise|*|main*");
}

void
add_comparing_tests (void)
{
  ui_add_test ("/comparing/two-files", test_two_files);
  ui_add_test ("/comparing/file-gets-the-filters", test_file_gets_the_filters);
  ui_add_test ("/comparing/two-threads", test_two_threads);
  ui_add_test ("/comparing/two-ranges", test_two_ranges);
}
