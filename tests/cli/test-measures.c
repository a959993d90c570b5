/* --measure, on a wall-clock recording and on files whose weights are not time. */
#include "cli/tests.h"
#include "core/profile/builder.h"

#define MIB (G_GUINT64_CONSTANT (1) << 20)

/* `step` runs until 30 ms, `read` waits for `wait_ms`, and `draw` runs for 10 ms more. */
static void
write_wall (const char *name, guint32 wait_ms)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  fixture_recording_use_wall_clock (recording);
  fixture_recording_sample (recording, 1, "main;step", 30, 30);
  fixture_recording_wait (recording, "main;read", WICK_WIRE_STATE_PLAIN, 30, 30 + wait_ms);
  fixture_recording_sample (recording, 1, "main;draw", 10, 40 + wait_ms);
  fixture_recording_span (recording, "job", 0, 40 + wait_ms);
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES, 40, 40 + wait_ms);
  write_recording (name, recording, TRUE);
}

/* A heap profile: `cache` holds `cache_bytes` in blocks of 1 KiB, and `parse` 1 MiB in one block.
 * A period of 1 makes it exact, and a period of 0 leaves its noise unknown. */
static void
write_heap (const char *name, guint64 period, guint64 cache_bytes)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  WickNoise noise = period > 1 ? WICK_NOISE_STEPS : period ? WICK_NOISE_NONE : WICK_NOISE_UNKNOWN;
  const char *const functions[] = { "cache", "parse" };
  const WickAmount amounts[][2] = { { { cache_bytes / 1024, 1 }, { cache_bytes, 1 } },
                                    { { 1, 1 }, { MIB, 1 } } };

  wick_profile_builder_add_measure (
      builder, &(WickMeasure){ "inuse_objects", WICK_UNIT_COUNT, noise, .noise_step = 1 });
  wick_profile_builder_set_default_measure (
      builder,
      wick_profile_builder_add_measure (
          builder, &(WickMeasure){ "inuse_space", WICK_UNIT_BYTES, noise, .noise_step = period }));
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
  write_bytes (name, bytes);
}

static void
assert_json (const char *command, const char *path, const char *expected)
{
  g_autofree char *json = run (0, NULL, "%s", command);

  assert_matches (json, path, expected);
}

static void
assert_says (const char *command, const char *part)
{
  g_autofree char *text = run (0, NULL, "%s", command);

  assert_contains (text, part);
}

static void
test_listed (void)
{
  write_wall ("wall", 100);
  assert_json ("wick info --json game", "$.measures[*]",
               "[{'name':'cpu','unit':'ns','total':10000000}]");
  assert_json ("wick info --json wall", "$.measures[*].name", "['wall','cpu','wait']");
  assert_json ("wick info --json wall", "$.measures[*].total", "[140000000,40000000,100000000]");
  assert_says ("wick info wall", "wall: 140 ms (default)\n");
  assert_says ("wick info wall", "wait: 100 ms\n");
}

static void
test_unknown_name (void)
{
  const char *const commands[] = { "report wall", "export -f folded wall", "diff wall wall" };

  write_wall ("wall", 100);
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *command = g_strdup_printf ("wick %s --measure heat", commands[i]);

      assert_refused (1, command, "no measure “heat”. The profile has: wall, cpu, wait.");
    }
  assert_refused (1, "wick report game --measure wait", "The profile has: cpu.");
}

static void
test_parts_of_wall (void)
{
  write_wall ("wall", 100);
  assert_prints ("wick export -f folded wall --measure cpu", "main;draw 10\nmain;step 30\n");
  assert_prints ("wick export -f folded wall --measure wait", "main;read 100\n");
  assert_prints ("wick export -f folded wall --measure wait --to 55ms", "main;read 25\n");
  assert_prints ("wick export -f folded wall --measure cpu --to 55ms", "main;step 30\n");
  assert_says ("wick report wall --measure wait", "100 samples · 100 ms of waiting\n");
  assert_says ("wick report wall --measure cpu", "40 samples · 40.0 ms of CPU time");
  assert_json ("wick report --json wall --measure wait", "$.measure", "['wait']");
  assert_json ("wick export -f firefox wall --measure cpu", "$.threads[0].samples.weight[*]",
               "[30,10]");
  assert_says ("wick export -f svg wall --measure wait", ">wall (wait)</text>");
  assert_refused (1, "wick report wall --measure cpu --explain job", "only in the measure “wall”");
}

/* `wait` holds none of the CPU time that the kernel accounted, and that is no fault. */
static void
test_no_false_warning (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  g_autofree char *errors = NULL;

  fixture_recording_use_wall_clock (recording);
  fixture_recording_sample (recording, 1, "main;step", 900, 900);
  fixture_recording_wait (recording, "main;read", WICK_WIRE_STATE_PLAIN, 900, 910);
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES, 900, 910);
  write_recording ("busy", recording, TRUE);
  g_free (run (0, &errors, "wick report busy --measure wait"));
  g_assert_cmpstr (errors, ==, "");
}

static void
test_saved_files_keep_every_measure (void)
{
  write_wall ("wall", 100);
  g_free (run (0, NULL, "wick export -o cut.pb.gz wall --measure cpu --to 55ms"));
  assert_json ("wick info --json cut.pb.gz", "$.measures[*].name",
               "['samples','wall','cpu','wait']");
  assert_json ("wick info --json cut.pb.gz", "$.measures[*].total",
               "[55,55000000,30000000,25000000]");
  assert_json ("wick info --json cut.pb.gz", "$.measure", "['cpu']");
  g_free (run (0, NULL, "wick export -o again.pb.gz cut.pb.gz"));
  assert_json ("wick info --json again.pb.gz", "$.measures[*].total",
               "[55,55000000,30000000,25000000]");

  g_free (run (0, NULL, "wick export -o cut.cpuprofile wall --measure cpu --to 55ms"));
  assert_json ("wick info --json cut.cpuprofile", "$.measures[*].total",
               "[55000000,30000000,25000000]");
}

static void
test_bytes (void)
{
  write_heap ("heap", 1, 3 * MIB);
  assert_prints ("wick report heap", "4.00 MiB of inuse_space\n"
                                     "\n"
                                     "Self %      Self  Total %     Total  Function  Module\n"
                                     " 75.0%  3.00 MiB    75.0%  3.00 MiB  cache\n"
                                     " 25.0%  1.00 MiB    25.0%  1.00 MiB  parse\n");
  assert_says ("wick report heap --measure inuse_objects --focus parse",
               "1 of 3073 inuse_objects\n");
  assert_prints ("wick export -f folded heap", "cache 3145728\nparse 1048576\n");
  assert_prints ("wick export -f folded heap --measure inuse_objects", "cache 3072\nparse 1\n");
  assert_json ("wick report --json heap", "$.functions[*].self", "[3145728,1048576]");
  assert_json ("wick report --json heap", "$.period_ns", "[0]");
  assert_says ("wick export -f svg heap", "cache (3145728 bytes, 75.0%)");
  assert_json ("wick export -f firefox heap", "$.threads[0].samples.weightType", "['bytes']");
  assert_says ("wick export -f firefox heap --measure inuse_objects", "are inuse_objects)");
  assert_json ("wick export -f firefox heap --measure inuse_objects",
               "$.threads[0].samples.weight[*]", "[3072,1]");
  assert_refused (1, "wick export -f cpuprofile heap", "pprof format can hold it");
}

static void
test_margins (void)
{
  g_autofree char *json = NULL;

  write_heap ("heap", 1, 3 * MIB);
  assert_json ("wick report --json heap", "$.functions[*].self_margin", "[0,0]");
  assert_says ("wick info heap", "the amounts are exact");

  write_heap ("heap", 0, 3 * MIB);
  assert_json ("wick report --json heap", "$.functions[*].self_margin", "[null,null]");
  assert_says ("wick info heap", "no margins of error");

  /* 4 MiB in steps of 4 KiB are 1,024 draws, and 1.96 sqrt (0.75 * 0.25 / 1024) is 0.0265. */
  write_heap ("heap", 4096, 3 * MIB);
  json = run (0, NULL, "wick report --json heap");
  g_assert_cmpfloat_with_epsilon (query_number (json, "$.functions[0].self_margin"), 0.0265, 1e-4);
}

static void
test_merged (void)
{
  write_wall ("wall", 100);
  write_heap ("heap", 1, 3 * MIB);
  assert_json ("wick info --json wall wall", "$.measures[*].total",
               "[280000000,80000000,200000000]");
  assert_json ("wick info --json game wall", "$.measures[*].total", "[150000000,50000000]");
  assert_json ("wick info --json heap heap", "$.measures[*].total", "[6146,8388608]");
  assert_refused (1, "wick report game heap", "no measure in common");
}

static void
test_diff_of_waits (void)
{
  write_wall ("short", 100);
  write_wall ("long", 900);
  g_free (run (3, NULL, "wick diff short long --fail-above 5 --measure wait"));
  g_free (run (0, NULL, "wick diff short long --fail-above 5 --measure cpu"));
  assert_json ("wick diff --json short long --measure wait", "$.total.after_ms", "[900]");
}

/* A slower machine allocates no more, so a change of 3% is not excused as it is for time. */
static void
test_diff_of_bytes (void)
{
  g_autofree char *errors = NULL, *table = NULL;

  write_heap ("small", 1, 3 * MIB);
  write_heap ("large", 1, 3 * MIB + MIB / 8);
  table = run (3, &errors, "wick diff small large --fail-above 2");
  assert_contains (table, "Total: 4.00 MiB → 4.12 MiB (+3.1%). The measure is “inuse_space”.");
  assert_contains (table, "more        +128 KiB");
  assert_contains (errors, "“cache” grew by 3.1%");
  g_free (run (0, NULL, "wick diff small large --fail-above 4"));
  g_free (run (0, NULL, "wick diff large small --fail-above 0"));
  g_free (run (0, NULL, "wick diff small small --fail-above 0"));
  assert_json ("wick diff --json small large", "$.total.after_samples", "[4325376]");
  assert_json ("wick diff --json small large", "$.total.after_ms", "[]");
  assert_refused (1, "wick diff small game", "“inuse_space” before cannot be compared with “cpu”");

  /* The runs of each side differ as much as the sides do. */
  write_heap ("larger", 1, 3 * MIB + MIB / 4);
  g_free (run (0, NULL,
               "wick diff --fail-above 2 --before small --before large --after large "
               "--after larger"));
}

static void
test_diff_of_sampled_bytes (void)
{
  write_heap ("small", MIB / 2, 30 * MIB);
  write_heap ("large", MIB / 2, 36 * MIB);
  write_heap ("huge", MIB / 2, 90 * MIB);
  g_free (run (0, NULL, "wick diff small large --fail-above 2"));
  g_free (run (0, NULL, "wick diff small large --fail-above 2 --measure inuse_objects"));
  g_free (run (3, NULL, "wick diff small huge --fail-above 2"));
  g_free (run (3, NULL, "wick diff small huge --fail-above 2 --measure inuse_objects"));
}

void
add_measure_tests (void)
{
  g_test_add_func ("/measures/listed", test_listed);
  g_test_add_func ("/measures/unknown-name", test_unknown_name);
  g_test_add_func ("/measures/parts-of-wall", test_parts_of_wall);
  g_test_add_func ("/measures/no-false-warning", test_no_false_warning);
  g_test_add_func ("/measures/saved-files-keep-every-measure", test_saved_files_keep_every_measure);
  g_test_add_func ("/measures/bytes", test_bytes);
  g_test_add_func ("/measures/margins", test_margins);
  g_test_add_func ("/measures/merged", test_merged);
  g_test_add_func ("/measures/diff-of-waits", test_diff_of_waits);
  g_test_add_func ("/measures/diff-of-bytes", test_diff_of_bytes);
  g_test_add_func ("/measures/diff-of-sampled-bytes", test_diff_of_sampled_bytes);
}
