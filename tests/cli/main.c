#include "cli/tests.h"

FixtureRecording *
start_game (guint64 period_ns)
{
  FixtureRecording *game = fixture_recording_new (7, period_ns);
  WickWireEvent log = { .kind = WICK_EVENT_INSTANT,
                        .thread = 1,
                        .time_ns = FIXTURE_START_NS + 40 * FIXTURE_MS };

  wick_stream_writer_add_thread (
      &game->writer, &(WickThreadRecord){ 2, 8, FIXTURE_START_NS, 0, wick_bytes_of ("worker") });
  fixture_recording_sample (game, 1, "main:1;step:10/dot:3", 4, 10);
  fixture_recording_sample (game, 2, "start:50;leaf:40", 1, 12);
  fixture_recording_sample (game, 1, "main:1;step:11;#AI@step:11;think:20", 3, 20);
  fixture_recording_sample (game, 1, "main:2;walk:30;walk:31;leaf:40", 2, 30);
  fixture_recording_span (game, "frame", 5, 15);
  fixture_recording_span (game, "frame", 25, 45);
  log.name = wick_stream_writer_add_string (&game->writer, wick_bytes_of ("log"));
  wick_stream_writer_add_event (&game->writer, &log);
  return game;
}

void
write_recording (const char *name, FixtureRecording *recording, gboolean sealed)
{
  g_autoptr (GBytes) bytes = fixture_recording_finish (recording, sealed);

  write_bytes (name, bytes);
  fixture_recording_free (recording);
}

void
assert_prints (const char *command, const char *expected)
{
  g_autofree char *errors = NULL;
  g_autofree char *output = run (0, &errors, "%s", command);

  if (!g_str_equal (output, expected) || *errors != '\0')
    g_error ("`%s` printed\n%s%s\nand not\n%s", command, output, errors, expected);
}

void
assert_refused (int status, const char *command, const char *cause)
{
  g_autofree char *errors = NULL;
  g_autofree char *output = run (status, &errors, "%s", command);

  g_assert_cmpstr (output, ==, "");
  assert_contains (errors, cause);
}

void
assert_matches (const char *json, const char *path, const char *expected)
{
  g_autoptr (JsonNode) root = json_from_string (json, NULL);
  g_autoptr (JsonNode) matches = json_path_query (path, root, NULL);
  g_autofree char *text = json_to_string (matches, FALSE);

  g_assert_cmpstr (g_strdelimit (text, "\"", '\''), ==, expected);
}

static void
write_profiles (void)
{
  write_recording ("game", start_game (FIXTURE_MS), TRUE);
  write_fixture (
      "physics", "pprof",
      "libc.so.6!start;main@/src/main.c:3;move@/src/physics.c:16;libm.so.6!sin;libm.so.6!reduce 8\n"
      "libc.so.6!start;main@/src/main.c:3;move@/src/physics.c:16;libm.so.6!sin 4\n"
      "libc.so.6!start;main@/src/main.c:3;move@/src/physics.c:17;libm.so.6!sin 2\n"
      "libc.so.6!start;main@/src/main.c:4;libc.so.6!qsort 6\n"
      "libc.so.6!start;main@/src/main.c:4;libc.so.6!qsort;order@/src/main.c:9 4\n"
      "libc.so.6!start;libc.so.6!exit 1\n");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  /* meson.build lists the groups of these tests. */
  add_usage_tests ();
  add_finding_tests ();
  add_info_tests ();
  add_report_tests ();
  add_filter_tests ();
  add_export_tests ();
  add_file_tests ();
  add_name_tests ();
  add_limit_tests ();
  add_process_tests ();
  add_program_tests ();
  add_state_tests ();
  add_wait_tests ();
  add_measure_tests ();
  add_memory_tests ();
  add_trust_tests ();
  return run_command_tests (write_profiles);
}
