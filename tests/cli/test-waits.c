/* A range or a span holds exactly the part of a wait that lies within it. */
#include "cli/tests.h"

/* `read` waits from 0 to 400 ms and `poll` from there to 1000 ms, in one sample each. */
static void
write_waits (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  fixture_recording_use_wall_clock (recording);
  fixture_recording_wait (recording, "main;read", WICK_WIRE_STATE_PLAIN, 0, 400);
  fixture_recording_wait (recording, "main;poll", WICK_WIRE_STATE_PLAIN, 400, 1000);
  fixture_recording_span (recording, "job", 100, 110);
  fixture_recording_span (recording, "job", 105, 120);
  fixture_recording_span (recording, "job", 395, 407);
  write_recording ("waits", recording, TRUE);
}

static void
assert_samples (const char *arguments, double n_samples)
{
  g_autofree char *json = run (0, NULL, "wick report --json %s", arguments);

  g_assert_cmpfloat (query_number (json, "$.samples"), ==, n_samples);
}

static void
assert_holds_everywhere (const char *arguments, double n_samples)
{
  g_autofree char *firefox = run (0, NULL, "wick export -f firefox %s", arguments);
  const char *const files[] = { "cut.cpuprofile", "cut.pb.gz", "cut.folded" };

  assert_samples (arguments, n_samples);
  g_assert_cmpfloat_with_epsilon (query_sum (firefox, "$.threads[0].samples.weight[*]"), n_samples,
                                  1e-3);
  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_free (run (0, NULL, "wick export -o %s %s", files[i], arguments));
      assert_samples (files[i], n_samples);
    }
}

static void
test_range (void)
{
  write_waits ();
  assert_holds_everywhere ("waits --from 10ms --to 20ms", 10);
  assert_holds_everywhere ("waits --from 990ms", 10);
  assert_holds_everywhere ("waits --to 400ms", 400);
  assert_holds_everywhere ("waits --from 397ms --to 407ms", 10);
  assert_prints ("wick export -f folded cut.cpuprofile", "main;poll 7\nmain;read 3\n");
  assert_prints ("wick export -f folded cut.cpuprofile --to 402ms", "main;poll 2\nmain;read 3\n");
}

static void
test_during (void)
{
  write_waits ();
  assert_holds_everywhere ("waits --during job --from 115ms --to 402ms", 5 + 7);
  assert_holds_everywhere ("waits --during job", 20 + 12);
  assert_prints ("wick export -f folded waits --during job", "main;poll 7\nmain;read 25\n");
  assert_prints ("wick export -f folded cut.cpuprofile --to 200ms", "main;read 20\n");
}

/* The recorder rounds each sample of a wait to whole periods, here of 10 ms. */
static void
test_seams (void)
{
  FixtureRecording *recording = fixture_recording_new (7, 10 * FIXTURE_MS);
  const guint32 starts_ms[] = { 0, 107, 196, 303, 450 };
  guint32 node;

  fixture_recording_use_wall_clock (recording);
  node = fixture_recording_stack (recording, "main;read");
  for (guint i = 0; i < G_N_ELEMENTS (starts_ms); i++)
    wick_stream_writer_add_sample (
        &recording->writer,
        &(WickWireSample){ 1, node, 10, true,
                           FIXTURE_START_NS / 1000 + (starts_ms[i] + 55) * 1000 });
  write_recording ("seams", recording, TRUE);
  assert_holds_everywhere ("seams --from 95ms --to 115ms", 2);
  assert_holds_everywhere ("seams --from 190ms --to 210ms", 2);
  assert_holds_everywhere ("seams --from 50ms --to 350ms", 30);
  assert_holds_everywhere ("seams --from 390ms --to 460ms", 2);
}

static void
assert_diff (const char *arguments, double before_ms, double after_ms)
{
  g_autofree char *json = run (0, NULL, "wick diff --json %s", arguments);

  g_assert_cmpfloat_with_epsilon (query_number (json, "$.total.before_ms"), before_ms, 1e-3);
  g_assert_cmpfloat_with_epsilon (query_number (json, "$.total.after_ms"), after_ms, 1e-3);
}

static void
test_diff (void)
{
  write_waits ();
  assert_diff ("--before-range 0.1:0.11 --after-range 0.39:0.42 waits", 10, 30);
  assert_diff ("--during job waits waits", 32, 32);
}

static void
test_sleep (void)
{
  g_free (run (0, NULL, "wick record -o sleep --wall sleep 1.5"));
  for (int from_ms = 700; from_ms < 900; from_ms += 9)
    {
      g_autofree char *arguments =
          g_strdup_printf ("sleep --from %dms --to %dms", from_ms, from_ms + 10);
      g_autofree char *json = run (0, NULL, "wick report --json %s", arguments);
      g_autofree char *firefox = run (0, NULL, "wick export -f firefox %s", arguments);
      g_autofree char *copy = NULL;

      g_free (run (0, NULL, "wick export -o cut.cpuprofile %s", arguments));
      copy = run (0, NULL, "wick report --json cut.cpuprofile");
      g_assert_cmpfloat (query_number (json, "$.samples"), ==, 10);
      g_assert_cmpfloat (query_number (copy, "$.samples"), ==, 10);
      g_assert_cmpfloat_with_epsilon (query_sum (firefox, "$.threads[0].samples.weight[*]"), 10,
                                      1e-3);
    }
}

void
add_wait_tests (void)
{
  g_test_add_func ("/waits/range", test_range);
  g_test_add_func ("/waits/during", test_during);
  g_test_add_func ("/waits/seams", test_seams);
  g_test_add_func ("/waits/diff", test_diff);
  g_test_add_func ("/waits/sleep", test_sleep);
}
