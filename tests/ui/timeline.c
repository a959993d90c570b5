#include "ui/harness.h"
#include "ui/suites.h"

static void
test_dragging_selects_a_range (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);
  GtkWidget *timeline = ui_widget ("Timeline"), *graph = ui_widget ("Flame Graph");

  ui_press (ui_at_time (timeline, 40.5, "indexer"));
  ui_hover (ui_at_time (timeline, 50.5, "indexer"));
  ui_assert_shows (window, "10 of 100 samples");
  ui_assert_flame (graph, "0 All 1 main 2 frame 3 collect");
  ui_hover (ui_at_time (timeline, 76.5, "indexer"));
  ui_release ();
  ui_assert_shows (window, "0.04?–0.07? s");
  ui_assert_shows (window, "36 of 100 samples");

  /* By its edge. */
  ui_drag (ui_at_time (timeline, 40.5, "indexer"), ui_at_time (timeline, 70.5, "indexer"));
  ui_assert_flame (graph, "0 All 1 main 2 frame 3 draw 4 render 5 blend");
  ui_key ("2");
  ui_assert_shows (ui_widget ("Call Tree"), "6.00 ms");

  /* Each drag is one step. */
  ui_key ("<Alt>Left");
  ui_assert_shows (window, "36 of 100 samples");
  ui_key ("<Alt>Left");
  ui_assert_shows (window, "100 samples");
}

static void
test_zooms_and_pans (void)
{
  ui_open_fixture (game_fixture);
  GtkWidget *timeline = ui_widget ("Timeline");
  GdkPoint middle = ui_at_time (timeline, 50, "indexer");
  int x_of_60 = ui_at_time (timeline, 60, "indexer").x;

  ui_click_with (middle, 4, GDK_CONTROL_MASK);
  g_assert_cmpint (ABS (ui_at_time (timeline, 50, "indexer").x - middle.x), <=, 1);
  g_assert_cmpint (ui_at_time (timeline, 60, "indexer").x, >, x_of_60 + 20);
  ui_click_with (middle, 5, GDK_SHIFT_MASK);
  g_assert_cmpint (ABS (ui_at_time (timeline, 50, "indexer").x - (middle.x - 80)), <=, 1);
  ui_assert_lacks (timeline, "0.00 s");

  ui_drag (ui_at_time (timeline, 40, "indexer"), ui_at_time (timeline, 50, "indexer"));
  ui_key ("z");
  ui_assert_shows (timeline, "0.044 s");
  ui_key ("Escape");
  ui_assert_shows (timeline, "0.00 s");
}

static void
test_chooses_threads (void)
{
  WickWindow *window = ui_open_fixture ("thread pool 11 1\na 200 at 1\nthread pool 12 1\nb 300\n"
                                        "thread idle 13 1\nc 1\nthread timer 14 1\nd 1\n"
                                        "thread child 21 2\ne 100");
  GtkWidget *timeline = ui_widget ("Timeline"), *graph = ui_widget ("Flame Graph");

  ui_assert_above (timeline, "app 1", "pool 12");
  ui_assert_above (timeline, "pool 12", "pool 11");
  ui_assert_above (timeline, "pool 11", "app 2");
  ui_assert_lacks (timeline, "idle");
  ui_click (ui_at (timeline, "pool 11"));
  ui_assert_shows (window, "Thread pool 11");
  ui_assert_flame (graph, "0 All 1 a");
  ui_click_with (ui_at (timeline, "child"), GDK_BUTTON_PRIMARY, GDK_CONTROL_MASK);
  ui_assert_flame (graph, "0 All 1 a 1 e");
  ui_click (ui_at (timeline, "app 1"));
  ui_assert_shows (window, "502 of 602 samples");
  ui_click (ui_at (timeline, "Show 2 quiet threads"));
  ui_assert_shows (timeline, "idle");
}

static void
test_shows_samples_and_counters (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);
  GtkWidget *timeline = ui_widget ("Timeline");
  GdkPoint in_sin = ui_at_time (timeline, 10, "main"),
           in_collect = ui_at_time (timeline, 55, "main");

  in_sin.y = in_collect.y += 15;
  g_assert_cmphex (ui_color (in_sin), ==, 0x8FB8E8);
  g_assert_cmphex (ui_color (in_collect), ==, 0xF5C26B);
  ui_click (in_collect);
  ui_assert_matches (ui_tooltip (window), "0.055 s\n\nStack\tcollect\n \tframe\n \tmain");
  ui_assert_matches (ui_selected (ui_widget ("Flame Graph")), "collect\n*");

  ui_hover (ui_at_time (timeline, 80, "heap"));
  ui_assert_matches (ui_tooltip (window), "heap\n\nValue\t42\n*");
  /* The selected function's samples stand out. */
  g_assert_cmphex (ui_color (in_collect), ==, 0x1C64C0);
  g_assert_cmphex (ui_color (in_sin), !=, 0x1C64C0);
}

static void
test_shows_resident_memory (void)
{
  WickWindow *window = ui_open_fixture ("thread app 1\nmain 100 at 0\n"
                                        "counter resident+memory 0 1048576\n"
                                        "counter resident+memory 50 52428800\n");
  GtkWidget *timeline = ui_widget ("Timeline");

  ui_assert_above (timeline, "app", "resident memory");
  ui_assert_shows (timeline, "up to 50.0 MiB");
  ui_hover (ui_at_time (timeline, 30, "resident memory"));
  ui_assert_matches (ui_tooltip (window), "resident memory\n\nValue\t1.0*MiB\n*");
}

static void
test_leads_to_the_slow_frame (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);
  GtkWidget *timeline = ui_widget ("Timeline");
  GdkPoint bar = ui_at_time (timeline, 60, "main");

  bar.y -= 18;
  g_assert_cmphex (ui_color (bar), ==, 0xD92B35);
  ui_double_click (bar);
  ui_assert_shows (window, "36 of 100 samples");
  ui_key ("Escape");
  ui_click (ui_at (ui_widget ("Unusually Slow"), "frame at 0.04 s"));
  ui_assert_shows (window, "36 of 100 samples");
  ui_assert_shows (ui_widget ("Flame Graph"), "83.3%");

  ui_key ("bracketleft");
  ui_assert_flame (ui_widget ("Flame Graph"), "0 All 1 main 2 frame 3 physics");
  ui_key ("bracketright");
  ui_assert_shows (window, "36 of 100 samples");
}

void
add_timeline_tests (void)
{
  ui_add_test ("/timeline/dragging-selects-a-range", test_dragging_selects_a_range);
  ui_add_test ("/timeline/zooms-and-pans", test_zooms_and_pans);
  ui_add_test ("/timeline/chooses-threads", test_chooses_threads);
  ui_add_test ("/timeline/shows-resident-memory", test_shows_resident_memory);
  ui_add_test ("/timeline/shows-samples-and-counters", test_shows_samples_and_counters);
  ui_add_test ("/timeline/leads-to-the-slow-frame", test_leads_to_the_slow_frame);
}
