/* Choosing a measure, and how the window shows weights that are not CPU time. */
#include "ui/harness.h"
#include "ui/suites.h"

#include "core/profile/builder.h"
#include "support/files.h"

#define MIB (G_GUINT64_CONSTANT (1) << 20)

/* `step` runs for 30 ms, `load` then runs for 10 ms and waits in `read` for `wait_ms`, and `draw`
 * runs for 20 ms. */
static FixtureRecording *
record_wall (guint32 wait_ms)
{
  FixtureRecording *recording = fixture_recording_new (7, 1000000);

  fixture_recording_use_wall_clock (recording);
  for (guint32 ms = 1; ms <= 40; ms++)
    fixture_recording_sample (recording, 1, ms <= 30 ? "main;step" : "main;load;parse", 1, ms);
  if (wait_ms > 0)
    fixture_recording_wait (recording, "main;load;read", WICK_WIRE_STATE_PLAIN, 40, 40 + wait_ms);
  for (guint32 ms = 1; ms <= 20; ms++)
    fixture_recording_sample (recording, 1, "main;draw", 1, 40 + wait_ms + ms);
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES | WICK_STATUS_PERF_USED, 60,
                            60 + wait_ms);
  return recording;
}

/* Writes an exact heap profile in pprof's format, and returns its path. `cache` holds `cache_mib`
 * in 3,000 objects, and `parse` holds 1 MiB in 9,876,543,210,000. */
static char *
write_heap (const char *name, guint64 cache_mib)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  const WickMeasure objects = { .name = "inuse_objects",
                                .unit = WICK_UNIT_COUNT,
                                .noise = WICK_NOISE_NONE };
  const WickMeasure space = { .name = "inuse_space",
                              .unit = WICK_UNIT_BYTES,
                              .noise = WICK_NOISE_NONE };
  const char *const functions[] = { "cache", "parse" };
  const WickAmount amounts[][2] = { { { 3000, 1 }, { cache_mib * MIB, 1 } },
                                    { { 9876543210000, 1 }, { MIB, 1 } } };
  g_autoptr (GError) error = NULL;
  char *path = ui_path (name);

  wick_profile_builder_add_measure (builder, &objects);
  wick_profile_builder_set_default_measure (builder,
                                            wick_profile_builder_add_measure (builder, &space));
  for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
    {
      guint32 frame =
          wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE, functions[i]);
      WickSample sample = { .stack = wick_profile_builder_add_stack (builder, WICK_NONE, frame),
                            .thread = wick_profile_builder_get_default_thread (builder) };

      wick_profile_builder_add_measured_sample (builder, &sample, amounts[i]);
    }

  g_autoptr (WickProfile) profile = wick_profile_builder_finish (builder, NULL);
  g_autoptr (GBytes) bytes = export_profile (profile, "pprof");
  g_file_set_contents (path, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), &error);
  g_assert_no_error (error);
  return path;
}

static void
choose_measure (WickWindow *window, const char *name)
{
  ui_click (ui_at (window, "Measure: *"));
  ui_click (ui_at (gtk_grab_get_current (), name));
}

static void
test_one_measure_has_no_selector (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);

  ui_assert_lacks (window, "Measure: *");
  ui_key ("<Shift>m");
  g_assert_false (wick_document_can_undo (wick_window_get_document (window)));
}

static void
test_wall_cpu_and_wait (void)
{
  WickWindow *window = ui_open_fixture_recording (record_wall (100));
  GtkWidget *graph = ui_widget ("Flame Graph"), *timeline = ui_widget ("Timeline");

  ui_assert_shows (window, "Measure: wall");
  ui_assert_shows (window, "*160 ms of thread time*");
  ui_assert_shows (timeline, "160 ms");

  choose_measure (window, "cpu");
  ui_assert_shows (window, "*60.0 ms of CPU time*");
  ui_assert_shows (timeline, "60.0 ms");
  ui_assert_flame (graph, "0 All 1 main 2 draw 2 load 3 parse 2 step");
  ui_assert_lacks (window, "Blocked");
  ui_hover (ui_at_time (timeline, 139.8, "main"));
  g_assert_null (strstr (ui_tooltip (window) != NULL ? ui_tooltip (window) : "", "read"));
  ui_key ("<Control>i");
  ui_assert_shows (NULL, "From 60 stacks*");
  ui_key ("Escape");

  choose_measure (window, "wait");
  ui_assert_shows (window, "*100 ms of waiting*");
  ui_assert_shows (timeline, "100 ms");
  ui_assert_flame (graph, "0 All 1 main 2 load 3 read");
  ui_hover (ui_at_time (timeline, 90, "main"));
  ui_assert_matches (ui_tooltip (window), "*Off the CPU*read*");
}

static void
test_longest_wait_comes_first (void)
{
  FixtureRecording *recording = record_wall (100);

  fixture_recording_sample (recording, 2, "work", 150, 150);

  WickWindow *window = ui_open_fixture_recording (recording);
  GtkWidget *timeline = ui_widget ("Timeline");

  ui_assert_above (timeline, "150 ms", "160 ms");
  choose_measure (window, "wait");
  ui_assert_above (timeline, "100 ms", "0 ms");
}

static void
test_keeps_the_choices (void)
{
  WickWindow *window = ui_open_fixture_recording (record_wall (100));
  WickDocument *document = wick_window_get_document (window);
  GtkWidget *graph = ui_widget ("Flame Graph"), *timeline = ui_widget ("Timeline");

  ui_click (ui_at (timeline, "main"));
  ui_drag (ui_at_time (timeline, 10, "main"), ui_at_time (timeline, 100, "main"));
  ui_key ("z");
  ui_click (ui_at (graph, "main"));
  ui_key ("m");
  ui_key ("slash");
  ui_type ("pars");
  ui_double_click (ui_at (graph, "load"));
  ui_assert_flame (graph, "0 All 1 load 2 parse 2 read");

  g_autoptr (WickState) before = wick_state_copy (wick_document_get_state (document));

  choose_measure (window, "cpu");

  const WickState *after = wick_document_get_state (document);

  g_assert_true (wick_filter_equal (after->filter, before->filter));
  g_assert_cmpint (before->viewport.to_ns, >, 0);
  g_assert_cmpint (after->viewport.from_ns, ==, before->viewport.from_ns);
  g_assert_cmpint (after->viewport.to_ns, ==, before->viewport.to_ns);
  ui_assert_shows (window, "pars");
  ui_assert_shows (window, "3?.?% ± * match");
  ui_assert_flame (graph, "0 All 1 load 2 parse");
  ui_assert_matches (ui_selected (graph), "load\n*Total\t10.0 ms*");

  ui_key ("<Alt>Left");
  ui_assert_shows (window, "Measure: wall");
  ui_assert_flame (graph, "0 All 1 load 2 parse 2 read");
  ui_key ("<Alt>Right");
  ui_assert_shows (window, "Measure: cpu");
}

static void
test_selection_outlasts_a_measure_without_it (void)
{
  WickWindow *window = ui_open_fixture_recording (record_wall (100));
  GtkWidget *graph = ui_widget ("Flame Graph");

  ui_double_click (ui_at (graph, "step"));
  choose_measure (window, "wait");
  g_assert_null (ui_selected (graph));
  ui_assert_flame (graph, "0 All 1 main 2 load 3 read");
  choose_measure (window, "cpu");
  ui_assert_matches (ui_selected (graph), "step\n*");
  ui_assert_flame (graph, "0 All 1 main 2 step");
}

static void
test_keyboard_and_reload (void)
{
  WickWindow *window = ui_open_fixture_recording (record_wall (100));

  ui_key ("<Shift>m");
  gtk_widget_grab_focus (ui_widget ("Measure: cpu"));
  ui_key ("space");
  ui_key ("End");
  ui_key ("Return");
  ui_assert_shows (window, "Measure: wait");

  ui_key ("F5");
  ui_wait_for (window, "*100 ms of waiting*");
  ui_key ("<Shift>m");
  ui_assert_shows (window, "Measure: wall");

  /* The new file has no such measure. */
  ui_key ("<Shift>m");
  g_free (ui_write_file ("given", "main;a 3\n"));
  ui_key ("F5");
  ui_wait_for (window, "3 samples");
  ui_assert_lacks (window, "Measure: *");
}

static void
test_empty_measure (void)
{
  WickWindow *window = ui_open_fixture_recording (record_wall (0));

  choose_measure (window, "wait");
  ui_assert_shows (window, "The total of “wait” is zero in this file.");
  ui_click (ui_at (window, "Show “wall”"));
  ui_assert_shows (ui_widget ("Flame Graph"), "step");
}

static void
test_bytes_and_counts (void)
{
  g_autofree char *path = write_heap ("heap", 3);
  WickWindow *window = ui_open_file (path);

  ui_assert_shows (window, "4.00 MiB of inuse_space");
  ui_assert_lacks (window, "*Time*Goes*");
  ui_assert_lacks (window, "* ± *");
  ui_hover (ui_at (ui_widget ("Flame Graph"), "cache"));
  g_assert_cmpstr (ui_tooltip (window), ==,
                   "cache\n\nTotal\t3.00 MiB · 75.0%\nSelf\t3.00 MiB · 75.0%");
  ui_hover (ui_at (ui_widget ("Heaviest Functions"), "cache"));
  g_assert_cmpstr (ui_tooltip (window), ==, "cache\n\nSelf\t3.00 MiB · 75.0%");
  ui_key ("2");
  ui_assert_shows (ui_widget ("Call Tree"), "3.00 MiB");

  choose_measure (window, "inuse_objects");
  ui_assert_shows (ui_widget ("Call Tree"), "9*876*543*210*000");
  ui_click (ui_at (ui_widget ("Call Tree"), "cache"));
  ui_key ("f");
  ui_assert_shows (window, "3*000 of 9*876*543*213*000 inuse_objects");
  g_free (ui_export (window, "folded", "objects.folded"));
  ui_assert_file ("objects.folded", "cache 3000\n");
}

static void
test_compares_files (void)
{
  g_autofree char *before = write_heap ("small-heap", 3), *after = write_heap ("large-heap", 5);
  g_autofree char *folded = ui_write_file ("stacks", "cache 3\n");
  WickWindow *window = ui_open_file (after);

  g_action_group_activate_action (G_ACTION_GROUP (window), "compare-file", NULL);
  ui_choose_file (before);

  GtkWidget *comparison = ui_enter_dialog (window);
  ui_wait_for (comparison, "Total: 4.00 MiB → 6.00 MiB (+50.0%).*");
  ui_assert_shows (comparison, "Amounts");
  ui_assert_lacks (comparison, "*slower*");
  ui_key ("Escape");
  ui_focus (window);

  choose_measure (window, "inuse_objects");
  g_action_group_activate_action (G_ACTION_GROUP (window), "compare-file", NULL);
  ui_choose_file (folded);
  ui_wait_for (window, "stacks: There is no measure “inuse_objects”.*");
}

static void
test_baseline_follows_the_measure (void)
{
  WickWindow *window = ui_open_fixture_recording (record_wall (100));

  ui_key ("<Control>b");
  choose_measure (window, "cpu");
  ui_assert_shows (window, "The baseline is *");
  ui_click (ui_at (ui_widget ("Flame Graph"), "load"));
  ui_key ("d");
  ui_key ("<Control>d");
  ui_assert_shows (ui_enter_dialog (window), "Total: 60.0 ms → 50.0 ms *“cpu”*");
}

void
add_measure_tests (void)
{
  ui_add_test ("/measures/one-measure-has-no-selector", test_one_measure_has_no_selector);
  ui_add_test ("/measures/wall-cpu-and-wait", test_wall_cpu_and_wait);
  ui_add_test ("/measures/longest-wait-comes-first", test_longest_wait_comes_first);
  ui_add_test ("/measures/keeps-the-choices", test_keeps_the_choices);
  ui_add_test ("/measures/selection-outlasts-a-measure-without-it",
               test_selection_outlasts_a_measure_without_it);
  ui_add_test ("/measures/keyboard-and-reload", test_keyboard_and_reload);
  ui_add_test ("/measures/empty-measure", test_empty_measure);
  ui_add_test ("/measures/bytes-and-counts", test_bytes_and_counts);
  ui_add_test ("/measures/compares-files", test_compares_files);
  ui_add_test ("/measures/baseline-follows-the-measure", test_baseline_follows_the_measure);
}
