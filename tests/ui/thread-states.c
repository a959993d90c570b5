/* What the window shows of the kernel, of waits, and of timers alone. */
#include "ui/harness.h"
#include "ui/suites.h"

/* 60 ms in user code and 20 in the kernel, of which `save` has 10 and 20. */
static WickWindow *
open_work (WickStatusFlags flags)
{
  FixtureRecording *recording = fixture_recording_new (7, 1000000);

  for (guint32 ms = 0; ms < 60; ms++)
    fixture_recording_sample (recording, 1, ms < 50 ? "main;parse" : "main;save", 1, ms);
  for (guint32 ms = 60; ms < 80; ms++)
    fixture_recording_kernel_sample (recording, "main;save", 1, ms);
  fixture_recording_no_stack (recording, WICK_NO_STACK_NOT_RECORDED, 20, 100);
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES | flags, 100, 100);
  return ui_open_fixture_recording (recording);
}

static void
assert_state (const char *name, const char *share)
{
  GtkWidget *states = ui_widget ("Thread States");

  g_assert_cmpint (ABS (ui_at (states, name).y - ui_at (states, share).y), <, 4);
}

static void
test_kernel_time (void)
{
  WickWindow *window = open_work (WICK_STATUS_PERF_USED);

  assert_state ("In user code", "60.0% ± *");
  assert_state ("In the kernel", "20.0% ± *");
  ui_assert_shows (window, "Not known");
  ui_assert_lacks (window, "Margins are lower bounds*");
  ui_click (ui_at (ui_widget ("Flame Graph"), "save"));
  assert_state ("In user code", "10.0% ± *");
  ui_key ("f");
  assert_state ("In the kernel", "66.7% ± *");
}

static void
test_file_without_states (void)
{
  ui_assert_lacks (ui_open_fixture (game_fixture), "Thread States");
}

static void
test_timers_alone (void)
{
  WickWindow *window = open_work (0);

  ui_assert_shows (window, "Margins are lower bounds*");
  ui_assert_shows (ui_widget ("Hottest Functions"), "50.0% ± ≥*");
  ui_hover (ui_at (ui_widget ("Flame Graph"), "parse"));
  ui_assert_matches (ui_tooltip (window), "*50.0% ± * or more*");
  ui_key ("<Control>i");
  ui_assert_shows (NULL, "From 80 stacks, * at best. With timers alone*");
}

/* Spans of 10 ms. Three of them are also blocked for 30 ms and wait for a CPU for 10. */
static WickWindow *
open_frames (void)
{
  FixtureRecording *recording = fixture_recording_new (7, 1000000);

  fixture_recording_use_wall_clock (recording);
  for (guint32 at = 0; at < 3000; at += 100)
    {
      gboolean is_slow = at % 1000 == 500;

      fixture_recording_sample (recording, 1, "main;draw", 10, at + 5);
      if (is_slow)
        {
          fixture_recording_wait (recording, "main;load", WICK_WIRE_STATE_PLAIN, at + 10, at + 40);
          fixture_recording_wait (recording, "main;load", WICK_WIRE_STATE_QUEUED, at + 40, at + 50);
        }
      fixture_recording_span (recording, "frame", at, at + (is_slow ? 50 : 10));
    }
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES | WICK_STATUS_PERF_USED, 300, 3000);
  return ui_open_fixture_recording (recording);
}

static void
test_explains_waits (void)
{
  open_frames ();
  ui_key ("w");
  ui_assert_shows (NULL, "*blocked for 30.0 ms and waits for a CPU for 10.0 ms*");
  ui_assert_matches (ui_selected (ui_widget ("Causes")),
                     "*75.0% blocked, 25.0% waiting for a CPU*");
  gtk_widget_destroy (gtk_grab_get_current ());
}

static void
test_markers_in_another_measure (void)
{
  WickWindow *window = open_frames ();

  ui_key ("5");
  ui_click (ui_at (ui_widget ("Markers"), "50.0 ms"));
  ui_assert_matches (ui_selected (ui_widget ("Marker Chart")), "*80.0%\tload*");
  ui_key ("<Shift>m");
  ui_assert_matches (ui_selected (ui_widget ("Marker Chart")), "*100.0%\tdraw");

  ui_key ("w");
  ui_assert_shows (ui_enter_dialog (window),
                   "*blocked for 30.0 ms*always explained in the measure “wall”.");
  gtk_widget_destroy (ui_find_dialog (window));
}

static void
test_range_within_a_wait (void)
{
  FixtureRecording *recording = fixture_recording_new (7, 1000000);

  fixture_recording_use_wall_clock (recording);
  fixture_recording_wait (recording, "main;sleep", WICK_WIRE_STATE_PLAIN, 0, 100);

  WickWindow *window = ui_open_fixture_recording (recording);
  GtkWidget *timeline = ui_widget ("Timeline");

  ui_drag (ui_at_time (timeline, 70, "main"), ui_at_time (timeline, 80, "main"));
  ui_assert_shows (window, "10 of 100 samples");
}

static void
test_only_start_up (void)
{
  FixtureRecording *recording = fixture_recording_new (7, 1000000);

  fixture_recording_no_stack (recording, WICK_NO_STACK_START_UP, 2, 0);
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES, 2, 2000);
  ui_assert_shows (ui_open_fixture_recording (recording),
                   "Ran 2.00 s but used 2.00 ms of CPU.*--wall*");
}

void
add_thread_state_tests (void)
{
  ui_add_test ("/thread-states/kernel-time", test_kernel_time);
  ui_add_test ("/thread-states/file-without-states", test_file_without_states);
  ui_add_test ("/thread-states/timers-alone", test_timers_alone);
  ui_add_test ("/thread-states/explains-waits", test_explains_waits);
  ui_add_test ("/thread-states/markers-in-another-measure", test_markers_in_another_measure);
  ui_add_test ("/thread-states/range-within-a-wait", test_range_within_a_wait);
  ui_add_test ("/thread-states/only-start-up", test_only_start_up);
}
