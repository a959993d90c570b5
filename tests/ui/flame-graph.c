#include "ui/harness.h"
#include "ui/suites.h"

static void
test_opens_fitted (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);
  GtkWidget *graph = ui_widget ("Flame Graph");

  ui_assert_shows (window, "app · 100 ms of CPU time · 2 threads · 1000 Hz");
  ui_assert_shows (window, "100 samples");
  ui_assert_flame (graph, GAME_FLAME);
  ui_assert_shows (graph, "36.0%");
  g_assert_cmpfloat_with_epsilon (
      (ui_assert_shows (graph, "work").x - ui_assert_shows (graph, "main").x)
          / (double) gtk_widget_get_allocated_width (graph),
      0.9, 0.02);
}

static void
test_hover_and_click_explain_a_frame (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);
  GtkWidget *graph = ui_widget ("Flame Graph");

  ui_assert_above (ui_widget ("Hottest Functions"), "collect", "sin");
  ui_hover (ui_at (graph, "physics"));
  ui_assert_matches (ui_tooltip (window), "physics\napp · physics.c*Total\t36.0 ms · 36.0% ± 9.?\n"
                                          "Self\t16.0 ms · 16.0% ± 7.?\nSamples\t36");
  ui_click (ui_at (graph, "physics"));
  ui_assert_shows (ui_widget ("Callers"), "frame");
  ui_assert_shows (ui_widget ("Callees"), "20.0% ± *");
  ui_assert_above (ui_widget ("Hot Lines"), "physics.c:16", "physics.c:17");
  ui_assert_shows (ui_widget ("Threads"), "main");

  ui_click (ui_at (ui_widget ("Callees"), "sin"));
  ui_assert_matches (ui_selected (graph), "sin\nlibm.so.6*");
  ui_key ("<Control>c");
  ui_assert_clipboard ("sin");
  ui_key ("<Control><Shift>c");
  ui_assert_clipboard ("main\nframe\nphysics\nsin\n");
  ui_key ("F9");
  ui_assert_lacks (window, "Callers");
}

static void
test_zooms_to_a_frame (void)
{
  ui_open_fixture (game_fixture);
  GtkWidget *graph = ui_widget ("Flame Graph");

  ui_double_click (ui_at (graph, "physics"));
  ui_assert_flame (graph, "0 All 1 main 2 frame 3 physics 4 sin");
  ui_key ("minus");
  ui_assert_shows (graph, "draw");
  ui_key ("0");
  ui_assert_flame (graph, GAME_FLAME);

  int left = ui_assert_shows (graph, "physics").x;

  ui_key ("plus");
  g_assert_cmpint (ui_assert_shows (graph, "physics").x, <, left);
}

static void
test_wheel_zooms_pans_and_scrolls (void)
{
  g_autoptr (GString) fixture = g_string_new ("left 5\nright");

  for (int depth = 1; depth <= 60; depth++)
    g_string_append_printf (fixture, ";level%d", depth);
  ui_open_fixture (g_string_append (fixture, " 5")->str);

  GtkWidget *graph = ui_widget ("Flame Graph");
  GdkRectangle right = ui_assert_shows (graph, "right");
  GdkPoint edge = { right.x - 5, right.y };

  ui_click_with (edge, 4, GDK_CONTROL_MASK);
  g_assert_cmpint (ABS (ui_assert_shows (graph, "right").x - right.x), <=, 1);
  ui_click_with (edge, 5, GDK_SHIFT_MASK);
  g_assert_cmpint (ABS (ui_assert_shows (graph, "right").x - (right.x - 80)), <=, 1);
  ui_click_with (edge, 5, 0);
  ui_assert_lacks (graph, "All");
}

static void
test_order_and_direction (void)
{
  ui_open_fixture ("main;a 1 at 1\nmain;b 3");
  GtkWidget *graph = ui_widget ("Flame Graph");

  ui_assert_above (graph, "main", "a");
  ui_assert_flame (graph, "0 All 1 main 2 a 2 b");
  ui_key ("F10");
  ui_click (ui_at (NULL, "Heaviest First"));
  ui_click (ui_at (NULL, "Root at the Bottom"));
  ui_assert_flame (graph, "0 All 1 main 2 b 2 a");
  ui_assert_above (graph, "a", "main");
}

static void
test_names_stay_text (void)
{
  WickWindow *window = ui_open_fixture ("thread '<b>&t' 1 1\n'main;<i>a&b</u>%s' 5 at 1\n"
                                        "thread other\nmain 1");

  ui_click (ui_at (ui_widget ("Flame Graph"), "<i>a&b</u>%s"));
  ui_assert_matches (ui_tooltip (window), "<i>a&b</u>%s\n*");
  ui_key ("f");
  ui_click (ui_at (ui_widget ("Timeline"), "<b>&t"));
  ui_assert_shows (window, "Focus <i>a&b</u>%s");
  ui_assert_shows (window, "Thread <b>&t");
}

static void
test_follows_the_theme (void)
{
  ui_open_fixture (game_fixture);
  GtkWidget *graph = ui_widget ("Flame Graph");
  GdkPoint empty = ui_point (graph, 20, 300);
  int row_px = ui_assert_shows (graph, "main").height;

  g_assert_cmphex (ui_color (empty), ==, 0xffffff);
  g_object_set (gtk_settings_get_default (), "gtk-application-prefer-dark-theme", TRUE,
                "gtk-font-name", "Cantarell 15", NULL);
  ui_settle ();
  g_assert_cmphex (ui_color (ui_point (graph, 20, 300)), <, 0x404040);
  g_assert_cmpint (ui_assert_shows (graph, "main").height, >, row_px + 3);
  g_object_set (gtk_settings_get_default (), "gtk-application-prefer-dark-theme", FALSE,
                "gtk-font-name", "Cantarell 11", NULL);
}

void
add_flame_graph_tests (void)
{
  ui_add_test ("/flame-graph/opens-fitted", test_opens_fitted);
  ui_add_test ("/flame-graph/hover-and-click-explain-a-frame",
               test_hover_and_click_explain_a_frame);
  ui_add_test ("/flame-graph/zooms-to-a-frame", test_zooms_to_a_frame);
  ui_add_test ("/flame-graph/wheel-zooms-pans-and-scrolls", test_wheel_zooms_pans_and_scrolls);
  ui_add_test ("/flame-graph/order-and-direction", test_order_and_direction);
  ui_add_test ("/flame-graph/names-stay-text", test_names_stay_text);
  ui_add_test ("/flame-graph/follows-the-theme", test_follows_the_theme);
}
