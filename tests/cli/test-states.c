/* Time in the kernel, time blocked and time spent waiting for a CPU. */
#include "cli/tests.h"
#include "support/measured.h"

/* 30 ms in user code, 10 in the kernel and 60 of no known state. */
static void
write_mixed (const char *name)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  fixture_recording_no_stack (recording, WICK_NO_STACK_START_UP, 10, 1);
  fixture_recording_sample (recording, 1, "main;parse", 28, 40);
  fixture_recording_kernel_sample (recording, "main;parse", 4, 50);
  fixture_recording_sample (recording, 1, "main;save", 2, 60);
  fixture_recording_kernel_sample (recording, "main;save", 6, 70);
  fixture_recording_no_stack (recording, WICK_NO_STACK_UNSEEN, 20, 80);
  fixture_recording_no_stack (recording, WICK_NO_STACK_NOT_RECORDED, 30, 100);
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES, 100, 100);
  write_recording (name, recording, TRUE);
}

static void
assert_states (const char *command, double user, double kernel, double unknown)
{
  g_autofree char *json = run (0, NULL, "wick %s --json", command);

  g_assert_cmpfloat (query_number (json, "$.user_samples"), ==, user);
  g_assert_cmpfloat (query_number (json, "$.kernel_samples"), ==, kernel);
  g_assert_cmpfloat (query_number (json, "$.unknown_state_samples"), ==, unknown);
}

static void
test_kernel_time (void)
{
  write_mixed ("mixed");

  g_autofree char *report = run (0, NULL, "wick report mixed");
  g_autofree char *info = run (0, NULL, "wick info mixed");
  g_autofree char *folded = run (0, NULL, "wick export -f folded --focus main mixed");

  assert_contains (report, "100 ms of CPU time · 10.0 ms in the kernel, 30.0 ms in user code\n");
  assert_contains (info, " 25.0% (10.0 ms in the kernel, 30.0 ms in user code)\n");
  g_assert_cmpstr (folded, ==, "main;parse 32\nmain;save 8\n");
  assert_states ("info mixed", 30, 10, 60);
  assert_states ("report mixed", 30, 10, 60);
}

static void
test_kernel_time_follows_filters (void)
{
  write_mixed ("mixed");
  assert_states ("report mixed --focus save", 2, 6, 0);
  assert_states ("report mixed --from 45ms --to 65ms", 2, 4, 0);
  g_free (run (0, NULL, "wick export mixed --from 45ms --to 65ms -o part.cpuprofile"));
  assert_states ("report part.cpuprofile", 2, 4, 0);
  g_free (run (0, NULL, "wick export mixed --to 45ms -o early.cpuprofile"));
  assert_states ("report early.cpuprofile", 28, 0, 10);
}

static void
test_file_without_states (void)
{
  const char *const commands[] = {
    "report game",      "report --json game", "info game",
    "info --json game", "report physics",     "info --json physics"
  };

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *output = run (0, NULL, "wick %s", commands[i]);

      g_assert_false (g_regex_match_simple ("kernel|user", output, G_REGEX_CASELESS, 0));
    }
  write_mixed ("mixed");
  assert_states ("report mixed game", 30, 10, 70);
}

static void
test_kernel_time_of_a_program (void)
{
  g_free (run (0, NULL, "wick record -o kernel " WORKLOAD " kernel"));

  g_autofree char *reading = run (0, NULL, "wick report --json --focus read_zeros kernel");
  g_autofree char *computing = run (0, NULL, "wick report --json --focus compute kernel");

  assert_near (query_number (reading, "$.kernel_samples"), 500, 200);
  assert_measured (query_number (reading, "$.user_samples"), <, 150);
  assert_near (query_number (computing, "$.user_samples"), 500, 200);
  assert_measured (query_number (computing, "$.kernel_samples"), <, 150);
}

/* Spans of 10 ms. In three, `load` is also blocked for 30 ms and waits for a CPU for 10. */
static void
write_frames (const char *name, gboolean has_states)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  fixture_recording_use_wall_clock (recording);
  for (guint32 at = 0; at < 3000; at += 100)
    {
      gboolean is_slow = at % 1000 == 500;

      fixture_recording_sample (recording, 1, "main;draw", 10, at + 5);
      if (is_slow)
        {
          fixture_recording_wait (recording, "main;load", WICK_WIRE_STATE_PLAIN, at + 10, at + 40);
          fixture_recording_wait (recording, "main;load",
                                  has_states ? WICK_WIRE_STATE_QUEUED : WICK_WIRE_STATE_PLAIN,
                                  at + 40, at + 50);
        }
      fixture_recording_wait (recording, "main;idle", WICK_WIRE_STATE_PLAIN,
                              at + (is_slow ? 50 : 10), at + 100);
      fixture_recording_span (recording, "frame", at, at + (is_slow ? 50 : 10));
    }
  fixture_recording_status (recording, has_states ? WICK_STATUS_HAS_STATES : 0, 300, 3000);
  write_recording (name, recording, TRUE);
}

static void
test_explain_tells_waits_apart (void)
{
  write_frames ("frames", TRUE);

  g_autofree char *text = run (0, NULL, "wick report --explain frame frames");
  g_autofree char *json = run (0, NULL, "wick report --explain frame --json frames");

  assert_contains (text, "75.0% blocked, 25.0% waiting for a CPU\n");
  assert_contains (text, "blocked for 30.0 ms and waits for a CPU for 10.0 ms; a typical one, for "
                         "0 ms and 0 ms.");
  assert_matches (json, "$.tells_waits_apart", "[true]");
  assert_matches (json, "$.causes[*].name", "['load']");
  g_assert_cmpfloat (query_number (json, "$.causes[0].slow_off_cpu_ms"), ==, 40);
  g_assert_cmpfloat (query_number (json, "$.causes[0].slow_blocked_ms"), ==, 30);
  g_assert_cmpfloat (query_number (json, "$.causes[0].slow_queued_ms"), ==, 10);
  g_assert_cmpfloat (query_number (json, "$.slow_queued_ms"), ==, 10);
  g_assert_cmpfloat (query_number (json, "$.typical_blocked_ms"), ==, 0);
}

static void
test_explain_without_states (void)
{
  write_frames ("frames", FALSE);

  g_autofree char *text = run (0, NULL, "wick report --explain frame frames");
  g_autofree char *json = run (0, NULL, "wick report --explain frame --json frames");

  assert_contains (text, "100.0% off the CPU\n");
  assert_matches (json, "$.tells_waits_apart", "[false]");
  g_assert_null (strstr (text, "blocked"));
  g_assert_null (strstr (json, "blocked"));
}

static char *
explain_workload (const char *record_options, const char *mode, const char *report_options)
{
  g_free (run (0, NULL, "wick record -o jobs %s " WORKLOAD " %s", record_options, mode));
  return run (0, NULL, "wick report --explain job %s jobs", report_options);
}

/* A busy machine adds waits for a CPU to either program, but blocks neither. */
static void
test_explain_programs (void)
{
  g_autofree char *blocked = explain_workload ("--wall", "blocked", "--json");
  g_autofree char *queued = explain_workload ("--wall", "queued", "--json");
  g_autofree char *by_cpu_clock = explain_workload ("", "blocked", "");

  assert_near (query_number (blocked, "$.slow_blocked_ms"), 300, 150);
  assert_measured (query_number (queued, "$.slow_queued_ms"), >, 100);
  assert_measured (query_number (queued, "$.slow_blocked_ms"), <,
                   query_number (queued, "$.slow_queued_ms") / 4);
  assert_contains (by_cpu_clock, "Record with --wall to tell time blocked from time spent waiting");
}

void
add_state_tests (void)
{
  g_test_add_func ("/states/kernel-time", test_kernel_time);
  g_test_add_func ("/states/kernel-time-follows-filters", test_kernel_time_follows_filters);
  g_test_add_func ("/states/file-without-states", test_file_without_states);
  add_measuring_test ("/states/kernel-time-of-a-program", test_kernel_time_of_a_program);
  g_test_add_func ("/states/explain-tells-waits-apart", test_explain_tells_waits_apart);
  g_test_add_func ("/states/explain-without-states", test_explain_without_states);
  add_measuring_test ("/states/explain-programs", test_explain_programs);
}
