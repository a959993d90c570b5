/* What the commands say about timers alone, and about time in which nothing was sampled. */
#include "cli/tests.h"

static void
write_ticks (const char *name, guint32 n_stacks, WickStatusFlags flags)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  for (guint32 i = 0; i < n_stacks; i++)
    fixture_recording_sample (recording, 1, i % 2 ? "main;a" : "main;b", 4, 4 * i);
  fixture_recording_status (recording, flags, 4 * n_stacks, 4 * n_stacks);
  write_recording (name, recording, TRUE);
}

static void
assert_lower_bounds (const char *files, gboolean expected)
{
  g_autofree char *report = run (0, NULL, "wick report %s", files);
  g_autofree char *info = run (0, NULL, "wick info %s", files);
  g_autofree char *report_json = run (0, NULL, "wick report --json %s", files);
  g_autofree char *info_json = run (0, NULL, "wick info --json %s", files);

  g_assert_cmpint (strstr (report, "± is a lower bound") != NULL, ==, expected);
  g_assert_cmpint (strstr (info, "points at best. With timers alone") != NULL, ==, expected);
  g_assert_null (strstr (info, "Precision (!)"));
  assert_matches (report_json, "$.margins_are_lower_bounds", expected ? "[true]" : "[false]");
  assert_matches (info_json, "$.margins_are_lower_bounds", expected ? "[true]" : "[false]");
}

static void
test_timers_alone (void)
{
  write_ticks ("timers", 100, 0);
  write_ticks ("perf", 100, WICK_STATUS_PERF_USED);
  write_ticks ("brief", 3, 0);
  assert_lower_bounds ("timers", TRUE);
  assert_lower_bounds ("timers perf", TRUE);
  assert_lower_bounds ("perf", FALSE);
  assert_lower_bounds ("brief", FALSE);
  assert_lower_bounds ("physics", FALSE);
  g_free (run (0, NULL, "wick export --from 100ms -o timers.cpuprofile timers"));
  g_free (run (0, NULL, "wick export --from 100ms -o perf.cpuprofile perf"));
  assert_lower_bounds ("timers.cpuprofile", TRUE);
  assert_lower_bounds ("perf.cpuprofile", FALSE);
}

/* As for brief threads that run between two of the kernel's ticks. */
static void
test_much_time_without_stack (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  g_autofree char *report = NULL, *json = NULL, *warnings = NULL, *json_warnings = NULL;

  for (guint32 i = 0; i < 100; i++)
    fixture_recording_sample (recording, 1, i % 2 ? "main;a" : "main;b", 1, i);
  fixture_recording_no_stack (recording, WICK_NO_STACK_UNSEEN, 25, 120);
  fixture_recording_status (recording, WICK_STATUS_PERF_USED | WICK_STATUS_HAS_STATES, 125, 125);
  write_recording ("missed", recording, TRUE);
  report = run (0, &warnings, "wick report missed");
  json = run (0, &json_warnings, "wick report --json missed");
  assert_contains (report, "± is a lower bound: the time of [no stack]");
  assert_matches (json, "$.margins_are_lower_bounds", "[true]");
  /* Each function has 40% and is likely to have had 50%. Chance alone would give it 11 points. */
  g_assert_cmpfloat_with_epsilon (query_number (json, "$.functions[0].self_margin"), 0.21, 0.01);
}

static void
test_one_tick_in_a_sleeper (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  g_autofree char *info = NULL;

  fixture_recording_sample (recording, 1, "main", 4, 999);
  fixture_recording_status (recording, 0, 4, 1000);
  write_recording ("sleeper", recording, TRUE);
  info = run (0, NULL, "wick info sleeper");
  assert_contains (info, "Record with --wall to see where it waits.");
}

/* 1.96 × √(0.5 × 0.5 / 100) is 9.8 points, and the perf clock's is 1.2 times that. */
static void
test_margin_of_perf_clock (void)
{
  g_autofree char *of_timers = NULL, *of_perf = NULL;

  write_ticks ("timers", 100, 0);
  write_ticks ("perf", 100, WICK_STATUS_PERF_USED);
  of_timers = run (0, NULL, "wick report timers");
  of_perf = run (0, NULL, "wick report perf");
  assert_contains (of_timers, "50.0%  9.8");
  assert_contains (of_perf, "50.0%  11.8");
}

static void
test_program_with_timers_alone (void)
{
  g_setenv ("WICK_CLOCK", "timer", TRUE);
  g_free (run (0, NULL, "wick record -o ticks " WORKLOAD " kernel"));
  g_unsetenv ("WICK_CLOCK");
  assert_lower_bounds ("ticks", TRUE);
}

static void
assert_no_samples (const char *file)
{
  g_autofree char *json = run (0, NULL, "wick info --json %s", file);
  g_autofree char *of_report = NULL, *of_export = NULL;

  g_free (run (0, &of_report, "wick report %s", file));
  g_free (run (0, &of_export, "wick export -f folded %s", file));
  assert_query (json, "$.problems[0].topic", "no-samples");
  assert_contains (of_report, "Record with --wall");
  assert_contains (of_export, "Record with --wall");
}

static void
test_only_start_up (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  fixture_recording_no_stack (recording, WICK_NO_STACK_START_UP, 2, 0);
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES, 2, 2000);
  write_recording ("idle", recording, TRUE);
  assert_no_samples ("idle");
}

/* Now and then a tick does find `sleep` on the CPU, and then there is a sample. */
static void
test_idle_program (void)
{
  for (int attempt = 0; attempt < 20; attempt++)
    {
      g_free (run (0, NULL, "wick record -o asleep sleep 0.3"));

      g_autofree char *folded = run (0, NULL, "wick export -f folded asleep");

      if (g_regex_match_simple ("\\A(\\[(start-up|not recorded)\\] \\d+\n)*\\z", folded, 0, 0))
        break;
    }
  assert_no_samples ("asleep");
}

/* The `wick info` of 5 ms of start-up, stacks of 1 ms each, and a time that was not recorded. */
static char *
describe_gap (guint32 n_stacks, guint32 not_recorded_ms, const char *options)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  guint32 total_ms = 5 + n_stacks + not_recorded_ms;

  fixture_recording_no_stack (recording, WICK_NO_STACK_START_UP, 5, 0);
  for (guint32 i = 0; i < n_stacks; i++)
    fixture_recording_sample (recording, 1, "main", 1, i);
  fixture_recording_no_stack (recording, WICK_NO_STACK_NOT_RECORDED, not_recorded_ms, total_ms);
  fixture_recording_status (recording, WICK_STATUS_PERF_USED, total_ms, total_ms);
  write_recording ("gap", recording, TRUE);
  return run (0, NULL, "wick info %s gap", options);
}

static void
test_not_recorded (void)
{
  g_autofree char *text = describe_gap (100, 395, "");
  g_autofree char *json = describe_gap (100, 395, "--json");
  g_autofree char *at_both_limits = describe_gap (445, 50, "--json");
  g_autofree char *small_share = describe_gap (446, 50, "--json");
  g_autofree char *brief = describe_gap (10, 49, "--json");
  g_autofree char *nothing_else = describe_gap (0, 500, "--json");

  assert_contains (text, "79.0% of the time (395 ms) is under [not recorded]");
  assert_contains (text, "Took 1000 stacks per second");
  assert_contains (text, "From 100 stacks, shares are right to within 11.8 points.");
  assert_matches (json, "$.stacks_taken", "[100]");
  assert_matches (json, "$.not_recorded_samples", "[395]");
  assert_matches (json, "$.problems[*].topic", "['not-recorded']");
  assert_matches (at_both_limits, "$.problems[*].topic", "['not-recorded']");
  assert_matches (small_share, "$.problems[*].topic", "[]");
  assert_matches (brief, "$.problems[*].topic", "[]");
  assert_matches (nothing_else, "$.problems[*].topic", "['not-recorded']");
}

static void
test_static_child (void)
{
  g_free (run (0, NULL, "wick record -o child sh -c '" STATIC_WORKLOAD " kernel; true'"));

  g_autofree char *json = run (0, NULL, "wick info --json child");
  g_autofree char *text = run (0, NULL, "wick info child");

  g_assert_cmpfloat_with_epsilon (query_number (json, "$.samples"), 1000, 300);
  g_assert_null (strstr (text, "Not recorded (!)"));
}

void
add_trust_tests (void)
{
  g_test_add_func ("/trust/timers-alone", test_timers_alone);
  g_test_add_func ("/trust/much-time-without-stack", test_much_time_without_stack);
  g_test_add_func ("/trust/one-tick-in-a-sleeper", test_one_tick_in_a_sleeper);
  g_test_add_func ("/trust/margin-of-perf-clock", test_margin_of_perf_clock);
  g_test_add_func ("/trust/program-with-timers-alone", test_program_with_timers_alone);
  g_test_add_func ("/trust/only-start-up", test_only_start_up);
  g_test_add_func ("/trust/idle-program", test_idle_program);
  g_test_add_func ("/trust/not-recorded", test_not_recorded);
  g_test_add_func ("/trust/static-child", test_static_child);
}
