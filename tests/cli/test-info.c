#include "cli/tests.h"

static void
test_json (void)
{
  g_autofree char *json = run (0, NULL, "wick info --json game");

  assert_matches (json, "$.period_us", "[1000]");
  assert_matches (json, "$.clock", "['cpu']");
  assert_matches (json, "$.samples", "[10]");
  assert_matches (json, "$.stacks_taken", "[4]");
  assert_matches (json, "$.lost", "[0]");
  assert_matches (json, "$.markers", "[3]");
  assert_matches (json, "$.complete", "[true]");
  assert_matches (json, "$.threads[*].pid", "[7,7]");
  assert_matches (json, "$.threads[*].tid", "[7,8]");
  assert_matches (json, "$.threads[*].name", "['main','worker']");
  assert_matches (json, "$.threads[*].samples", "[9,1]");
  assert_matches (json, "$.processes[*].command", "[['./app','two words']]");
  assert_matches (json, "$.problems", "[[]]");
}

static void
test_text (void)
{
  g_autofree char *text = run (0, NULL, "wick info game");

  assert_contains (text, "Command    ./app two words\n"
                         "Duration   45.0 ms\n"
                         "Clock      CPU time, 1000 Hz\n"
                         "Samples    10\n");
  assert_contains (text, "\n\n"
                         "Share    Total  PID  TID  Thread  Process\n"
                         "90.0%  9.00 ms    7    7  main    app\n"
                         "10.0%  1.00 ms    7    8  worker  app\n");
}

static void
add_lone_frame (FixtureRecording *game, WickWireFrame frame, guint32 weight)
{
  WickWireSample sample = { 1, 0, weight, false, FIXTURE_START_NS / 1000 };

  sample.node = wick_stream_writer_add_node (&game->writer, 0,
                                             wick_stream_writer_add_frame (&game->writer, &frame));
  wick_stream_writer_add_sample (&game->writer, &sample);
}

static void
write_doubtful_game (void)
{
  FixtureRecording *game = start_game (FIXTURE_MS);

  add_lone_frame (game, (WickWireFrame){ .kind = WICK_WIRE_FRAME_TRUNCATED }, 4);
  add_lone_frame (game, (WickWireFrame){ .address = 0x1234 }, 6);
  wick_stream_writer_add_status (&game->writer, &(WickStatusRecord){
                                                    FIXTURE_START_NS,
                                                    .cpu_ns = 200 * FIXTURE_MS,
                                                    .lost_samples = 5,
                                                    .lost_weight = 15,
                                                    .flags = WICK_STATUS_PERF_REFUSED,
                                                });
  write_recording ("doubtful", game, TRUE);
}

static void
test_each_doubt_has_a_figure_and_advice (void)
{
  g_autofree char *text = NULL, *json = NULL, *errors = NULL;

  write_doubtful_game ();
  text = run (0, NULL, "wick info doubtful");
  assert_contains (text, "CPU time (!)    Sampled 20.0 ms; the kernel accounted 200 ms.\n"
                         "                Some time is in no sample.");
  assert_contains (text,
                   "Rate            Took 300 stacks per second of CPU time; 1000 were asked for.\n"
                   "                Times are right, but coarser. The kernel refused the perf");
  assert_contains (text, "Lost (!)        5 samples were lost, worth 15.0 ms.\n"
                         "                The recorder fell behind. Sample less often");
  assert_contains (text, "Cut stacks (!)  20.0% of samples lack their outer frames.\n"
                         "                Their callers’ totals are too low.");
  assert_contains (text, "Unnamed (!)     30.0% of samples have no symbol.\n"
                         "                The code is in no file, so a JIT");
  assert_contains (text, "Precision       From 6 stacks, shares are right to within 40.0 points.\n"
                         "                Record a longer run");

  json = run (0, &errors, "wick info --json doubtful");
  assert_contains (errors, "5 samples were lost");
  assert_matches (json, "$.problems[*].topic", "['cpu-time','lost','truncated','unnamed']");
  assert_matches (json, "$.lost", "[5]");
  assert_matches (json, "$.real_rate_hz", "[300]");
  assert_matches (json, "$.truncated_samples", "[4]");
  assert_matches (json, "$.unnamed_samples", "[6]");
  assert_matches (json, "$.sampled_cpu_ns", "[20000000]");
  assert_matches (json, "$.accounted_cpu_ns", "[200000000]");
}

static void
test_report_has_the_same_warnings (void)
{
  const char *const reports[] = { "", "--tree", "--json", "--markers", "--lines step" };

  write_doubtful_game ();
  for (gsize i = 0; i < G_N_ELEMENTS (reports); i++)
    {
      g_autofree char *errors = NULL;

      g_free (run (0, &errors, "wick report %s doubtful", reports[i]));
      assert_contains (errors, "wick: Sampled 20.0 ms; the kernel accounted 200 ms. Some time");
      assert_contains (errors, "wick: 5 samples were lost, worth 15.0 ms. The recorder fell");
      assert_contains (errors, "wick: 20.0% of samples lack their outer frames. Their callers");
      assert_contains (errors, "wick: 30.0% of samples have no symbol.");
      g_assert_null (strstr (errors, "shares are right to within"));
    }
}

static void
test_crash_is_a_warning (void)
{
  FixtureRecording *game = start_game (FIXTURE_MS);
  g_autofree char *text = NULL, *json = NULL, *errors = NULL;

  game->is_killed = TRUE;
  write_recording ("crashed", game, TRUE);
  text = run (0, NULL, "wick info crashed");
  assert_contains (text, "No exit (!)  “app” crashed, was killed or was still running.\n");
  json = run (0, NULL, "wick info --json crashed");
  assert_matches (json, "$.problems[*].topic", "['no-exit']");
  g_free (run (0, &errors, "wick report crashed"));
  assert_contains (errors, "wick: “app” crashed, was killed or was still running.");
}

static void
test_claims_nothing_unknown (void)
{
  g_autofree char *text = run (0, NULL, "wick info physics");

  assert_contains (text, "Samples    25\n");
  for (const char *const *row = (const char *[]){ "Duration", "Rate", "Lost", "Cut", NULL };
       *row != NULL; row++)
    g_assert_null (strstr (text, *row));
}

static void
test_public_samples (void)
{
  const struct
  {
    const char *name;
    double n_samples;
  } cases[] = {
    { "cppbench.cpu", 712 },         { "go.crc32.cpu", 211 },   { "sample.pb.gz", 176 },
    { "forks.linux-perf.txt", 561 }, { "simple-crlf.txt", 14 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = fixture_sample_path (cases[i].name);
      g_autofree char *json = NULL;

      if (path == NULL)
        return;
      json = run (0, NULL, "wick info --json '%s'", path);
      g_assert_cmpfloat (query_number (json, "$.samples"), ==, cases[i].n_samples);
    }
}

void
add_info_tests (void)
{
  g_test_add_func ("/info/json", test_json);
  g_test_add_func ("/info/text", test_text);
  g_test_add_func ("/info/each-doubt-has-a-figure-and-advice",
                   test_each_doubt_has_a_figure_and_advice);
  g_test_add_func ("/info/report-has-the-same-warnings", test_report_has_the_same_warnings);
  g_test_add_func ("/info/crash-is-a-warning", test_crash_is_a_warning);
  g_test_add_func ("/info/claims-nothing-unknown", test_claims_nothing_unknown);
  g_test_add_func ("/info/public-samples", test_public_samples);
}
