#include "ui/exchange/tests.h"

/* 40 frames of 8 ms, three of which collect for 40 ms more, inside two longer spans. */
static WickWindow *
open_frames (void)
{
  g_autoptr (GString) text = g_string_new ("span level 0 1000\nspan level 1000 2000\n");

  for (int i = 0; i < 40; i++)
    {
      gboolean is_slow = i % 13 == 5;

      g_string_append_printf (text, "main;draw 8 at %d\n%sspan frame %d %d\n", 50 * i,
                              is_slow ? "main;update;collect 40\n" : "", 50 * i,
                              50 * i + (is_slow ? 48 : 8) + (i == 18));
    }
  return ui_open_fixture (text->str);
}

static void
test_leads_to_the_cause (void)
{
  WickWindow *window = open_frames ();

  ui_key ("5");
  ui_click (ui_at (window, "Why Are These Slow?"));
  ui_assert_shows (ui_enter_dialog (window),
                   "The slowest 3 of 40 spans take 48.3 ms each, * 8.00 ms*");
  ui_assert_matches (ui_selected (ui_widget ("Causes")), "*update*mostly in collect*");

  ui_key ("Return");
  ui_wait_until (ui_find_dialog (window) == NULL);
  ui_focus (window);
  ui_assert_shows (window, "48 of 440 samples");
  ui_key ("1");
  ui_assert_matches (ui_selected (ui_widget ("Flame Graph")), "update*");

  /* One span is too few to compare, so the question is put to all. */
  ui_key ("w");
  ui_assert_shows (ui_enter_dialog (window), "The slowest 3 of 40 spans *");
}

static void
test_another_name (void)
{
  WickWindow *window = open_frames ();

  ui_key ("w");

  GtkWidget *dialog = ui_enter_dialog (window);
  ui_assert_shows (dialog, "update");
  ui_click_with (ui_point (ui_widget ("Marker"), 20, 10), 5, 0);
  ui_assert_shows (dialog, "“level” has 2 finished spans here*");
  ui_assert_lacks (dialog, "update");
}

/* Two stalls with different causes, among turns that only draw. */
static void
test_one_turn_in_two_clicks (void)
{
  g_autoptr (GString) text = g_string_new ("thread app 1\n");
  WickWindow *window;
  GtkWidget *dialog;
  GdkPoint turn;

  for (int i = 0; i < 40; i++)
    g_string_append_printf (text, "main;draw 2 at %d\n%sspan loop+turn %d %d\n", 100 * i,
                            i == 10   ? "main;load 80\n"
                            : i == 30 ? "main;save 60\n"
                                      : "",
                            100 * i,
                            100 * i
                                + (i == 10   ? 82
                                   : i == 30 ? 62
                                             : 2));
  window = ui_open_fixture (text->str);
  ui_assert_lacks (window, "Why slow?");
  turn = ui_at_time (ui_widget ("Timeline"), 3030, "app");
  turn.y -= 18;
  ui_click (turn);
  ui_click (ui_at (ui_widget ("Timeline"), "Why slow?"));
  dialog = ui_enter_dialog (window);
  ui_assert_shows (dialog, "This span takes 62.0 ms, and a typical one 2.00 ms.*");
  ui_assert_matches (ui_selected (ui_widget ("Causes")), "*save*");
  ui_assert_lacks (dialog, "load");

  ui_key ("Escape");
  ui_wait_until (ui_find_dialog (window) == NULL);
  ui_focus (window);
  ui_key ("<Shift>w");
  ui_assert_shows (ui_enter_dialog (window), "This span takes 62.0 ms*");
}

void
add_explaining_tests (void)
{
  ui_add_test ("/explaining/leads-to-the-cause", test_leads_to_the_cause);
  ui_add_test ("/explaining/one-turn-in-two-clicks", test_one_turn_in_two_clicks);
  ui_add_test ("/explaining/another-name", test_another_name);
}
