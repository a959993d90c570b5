/* What the window says when it has nothing, or not everything, to show. */
#include "ui/harness.h"
#include "ui/suites.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

static void
test_no_file (void)
{
  WickWindow *window = ui_open_file (NULL);

  ui_assert_shows (window, "Record…");
  ui_assert_shows (window, "Open…");
  ui_type ("2ifh[0");
  ui_click (ui_point (ui_widget ("Copy the Command"), 8, 8));
  ui_assert_clipboard ("wick record --view -- ./program");
}

static void
test_loading_can_be_cancelled (void)
{
  g_autofree char *path = ui_path ("pipe");
  WickWindow *window = ui_open_file (NULL);

  g_assert_no_errno (mkfifo (path, 0600));
  wick_loader_open (wick_window_get_loader (window), (const char *[]){ path, NULL }, FALSE);

  /* The load lasts for as long as this end stays open. */
  int writer = open (path, O_WRONLY);

  ui_wait_for (window, "Reading");
  ui_click (ui_at (window, "Cancel"));
  ui_assert_shows (window, "Find Where the Time Goes");
  close (writer);
}

static void
test_no_samples (void)
{
  FixtureRecording *recording = fixture_recording_new (7, 1000000);

  fixture_recording_span (recording, "nap", 0, 2000);

  WickWindow *window = ui_open_fixture_recording (recording);

  ui_assert_shows (window, "No Samples");
  ui_assert_shows (window, "Ran 2.00 s but used * of CPU.*--wall*");
}

static void
test_filters_match_nothing (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);

  ui_click (ui_at (ui_widget ("Flame Graph"), "physics"));
  ui_key ("f");
  ui_click (ui_at (ui_widget ("Timeline"), "indexer"));
  ui_assert_shows (window, "“Focus physics” leaves nothing to show.");
  ui_click (ui_at (window, "Remove"));
  ui_assert_flame (ui_widget ("Flame Graph"), "0 All 1 work 2 walk 3 walk 4 walk 5 read");
}

static void
test_no_times (void)
{
  WickWindow *window = ui_open_bytes ("main;a 3\nmain;b 1\n", -1);

  ui_assert_shows (window, "No timeline: *");
  ui_assert_flame (ui_widget ("Flame Graph"), "0 All 1 main 2 a 2 b");
  ui_type ("+-0[]z4");
  ui_assert_shows (window, "No Times in This File");
  ui_key ("2");
  ui_assert_shows (ui_widget ("Call Tree"), "75.0%");
}

static void
test_no_markers (void)
{
  WickWindow *window = ui_open_fixture ("main 5 at 1");

  ui_key ("5");
  ui_assert_shows (window, "#include <wick.h>\nWICK_SPAN*\nwick_marker*");
}

static void
test_unnamed_samples (void)
{
  WickWindow *window = ui_open_fixture ("main 200 at 1\nmain;libdb.so!0x4a2f0 100");

  ui_assert_shows (window, "33.3% of samples have no symbol, mostly in libdb.so.");
  ui_click (ui_at (window, "Details"));
  ui_assert_shows (window, "Install the debug symbols*");
  ui_assert_shows (window, "From 300 stacks, shares are right to within 5.7 points.");
  ui_key ("Escape");
  ui_click (ui_point (ui_widget ("Dismiss"), 8, 8));
  ui_assert_lacks (window, "33.3% of samples*");
}

static void
test_missing_binary_can_be_located (void)
{
  g_autofree char *folder = ui_path ("moved/");

  ui_run ("mkdir moved; echo 'int main () { for (volatile int i = 0; i < 5e7;) i++; }' "
          "| gcc -g -xc - -o spin\n" UI_WICK " record --no-symbols ./spin; mv spin moved");
  WickWindow *window = ui_open_recording ();

  ui_assert_shows (window, "*spin*%*");
  ui_assert_lacks (ui_widget ("Flame Graph"), "main");
  ui_click (ui_at (window, "Locate…"));
  ui_choose_file (folder);
  ui_wait_for (window, "main");
  ui_assert_lacks (window, "Locate…");
}

static void
test_cut_off_file (void)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (7, 1000000);
  g_autoptr (GBytes) file = NULL;

  fixture_recording_sample (recording, 1, "main:1;early:2", 5, 5);
  file = fixture_recording_finish (recording, TRUE);

  WickWindow *window = ui_open_bytes (g_bytes_get_data (file, NULL), g_bytes_get_size (file) - 10);

  ui_assert_shows (window, "*given*cut off*");
  ui_assert_shows (ui_widget ("Flame Graph"), "5.00 ms");
}

static void
test_other_formats (void)
{
  static const char *const cases[][2] = {
    { "PERFILE2\1\2\3\4\5\6\7\10", "*perf.data*cut off*" },
    { "{\"nodes\":[{\"id\":1,\"callFrame\":{}}]}", "*V8 CPU profile*startTime*" },
    { "\177ELF\2\1\1\3", "*ELF*wick record*" },
    { "", "*empty*" },
  };
  g_autofree char *path = ui_path ("given");
  WickWindow *window = ui_open_bytes ("No profile at all.\n", -1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_assert_true (g_file_set_contents (path, cases[i][0], -1, NULL));
      ui_key ("F5");
      ui_wait_for (window, cases[i][1]);
      ui_assert_shows (window, "Open Another File…");
    }
  g_assert_no_errno (g_remove (path));
  ui_key ("F5");
  ui_wait_for (window, "*given*No such file*");
}

void
add_state_tests (void)
{
  ui_add_test ("/states/no-file", test_no_file);
  ui_add_test ("/states/loading-can-be-cancelled", test_loading_can_be_cancelled);
  ui_add_test ("/states/no-samples", test_no_samples);
  ui_add_test ("/states/filters-match-nothing", test_filters_match_nothing);
  ui_add_test ("/states/no-times", test_no_times);
  ui_add_test ("/states/no-markers", test_no_markers);
  ui_add_test ("/states/unnamed-samples", test_unnamed_samples);
  ui_add_test ("/states/missing-binary-can-be-located", test_missing_binary_can_be_located);
  ui_add_test ("/states/cut-off-file", test_cut_off_file);
  ui_add_test ("/states/other-formats", test_other_formats);
}
