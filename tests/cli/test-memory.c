/* The measures of `wick record --memory` in every command, on a file written by hand. */
#include "cli/tests.h"

#define KIB 1024

static void
add_block (FixtureRecording *recording, guint64 serial, const char *stack, guint64 size,
           guint32 from_ms, guint32 to_ms)
{
  WickWireHeapEvent end = { true, serial, .time_ns = FIXTURE_START_NS + to_ms * FIXTURE_MS };
  WickWireHeapEvent start = { false,
                              serial,
                              FIXTURE_START_NS + from_ms * FIXTURE_MS,
                              1,
                              fixture_recording_stack (recording, stack),
                              size };

  /* The free comes first, as it can from another thread. */
  if (to_ms != 0)
    wick_stream_writer_add_heap_event (&recording->writer, &end);
  wick_stream_writer_add_heap_event (&recording->writer, &start);
}

/* Every block is far larger than the interval, and so stands only for itself.
 *
 *   ms     10   20   30   40   50   60
 *   table  ├─────────────────────────┤      4 KiB
 *   image       ├─────────┤                 8 KiB
 *   leak             ├──────────────────    1 KiB
 *   leak                       ├────────    `last_leak` KiB, inside the span `job`
 */
static void
write_heap (const char *name, guint64 last_leak)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  WickWireHeapEvent inherited = { true, 99, .time_ns = FIXTURE_START_NS + FIXTURE_MS };

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ .interval = 16 });
  wick_stream_writer_add_heap_event (&recording->writer, &inherited);
  add_block (recording, 3, "main;leak;operator new(unsigned long)", 1 * KIB, 30, 0);
  add_block (recording, 1, "main;table", 4 * KIB, 10, 60);
  add_block (recording, 2, "main;image", 8 * KIB, 20, 40);
  add_block (recording, 4, "main;leak", last_leak * KIB, 50, 0);
  fixture_recording_span (recording, "job", 45, 55);
  fixture_recording_sample (recording, 1, "main;work", 3, 30);
  fixture_recording_sample (recording, 1, "main;work", 2, 70);
  write_recording (name, recording, TRUE);
}

/* Also after an export, in each format that Wick reads back with its measures. */
static void
assert_folds (const char *measure, const char *filters, const char *expected)
{
  const char *const files[] = { "cut.cpuprofile", "cut.pb.gz" };
  g_autofree char *direct =
      run (0, NULL, "wick export -f folded heap --measure %s %s", measure, filters);

  g_assert_cmpstr (direct, ==, expected);
  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_free (run (0, NULL, "wick export -o %s heap %s", files[i], filters));

      g_autofree char *again =
          run (0, NULL, "wick export -f folded %s --measure %s", files[i], measure);

      g_assert_cmpstr (again, ==, expected);
    }
}

static void
test_measures (void)
{
  g_autofree char *info = NULL;

  write_heap ("heap", 2);
  assert_folds ("cpu", "", "main;work 5\n");
  assert_folds ("allocated", "", "main;image 8192\nmain;leak 3072\nmain;table 4096\n");
  assert_folds ("allocations", "", "main;image 1\nmain;leak 2\nmain;table 1\n");
  assert_folds ("peak", "", "main;image 8192\nmain;leak 1024\nmain;table 4096\n");
  assert_folds ("live", "", "main;leak 3072\n");
  info = run (0, NULL, "wick info --json heap");
  assert_matches (info, "$.measures[*].name", "['cpu','allocated','allocations','peak','live']");
  assert_matches (info, "$.measures[*].unit", "['ns','bytes','count','bytes','bytes']");
  assert_matches (info, "$.counters[*].name", "['heap memory']");
  g_assert_cmpfloat (query_number (info, "$.counters[0].max"), ==, 13 * KIB);
}

static void
test_filters (void)
{
  write_heap ("heap", 2);
  assert_folds ("live", "--from 15ms --to 35ms", "main;image 8192\nmain;leak 1024\n");
  assert_folds ("live", "--to 45ms", "main;leak 1024\nmain;table 4096\n");
  assert_folds ("live", "--from 35ms", "main;leak 2048\n");
  assert_folds ("live", "--during job --to 58ms", "main;leak 2048\n");
  assert_folds ("peak", "--to 25ms", "main;image 8192\nmain;table 4096\n");
  assert_folds ("peak", "--from 25ms", "main;leak 1024\n");
  assert_folds ("cpu", "--from 25ms --to 35ms", "main;work 3\n");
}

static void
test_merged (void)
{
  write_heap ("heap", 2);
  write_heap ("other", 3);
  assert_prints ("wick export -f folded heap other --measure live --to 45ms",
                 "main;leak 2048\nmain;table 8192\n");
}

static void
test_report_and_diff (void)
{
  g_autofree char *report = NULL, *diff = NULL;

  write_heap ("heap", 2);
  write_heap ("more", 50);
  report = run (0, NULL, "wick report heap --measure live --to 35ms");
  assert_contains (report, "13.0 KiB not freed · ± ");
  diff = run (3, NULL, "wick diff heap more --measure live --fail-above 5");
  assert_contains (diff, "+48.0 KiB");
  g_free (run (0, NULL, "wick diff heap heap --measure live --fail-above 5"));
}

/* One block of 99 bytes has a chance of 1 − e^(−100/1000) to be sampled. */
static void
test_estimates (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ .interval = 1000 });
  for (guint32 i = 1; i <= 100; i++)
    add_block (recording, i, "main", 99, i, 0);
  write_recording ("heap", recording, TRUE);
  assert_prints ("wick export -f folded heap --measure allocated", "main 104000\n");

  g_autofree char *json = run (0, NULL, "wick report --json heap --measure allocations");

  g_assert_cmpfloat_with_epsilon (query_number (json, "$.samples"), 1050.8, 2);
  g_assert_cmpfloat_with_epsilon (query_number (json, "$.samples_margin"), 220, 10);
}

static void
test_losses (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  g_autofree char *errors = NULL;

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ 16, .n_lost = 3 });
  add_block (recording, 1, "main", KIB, 1, 0);
  write_recording ("heap", recording, TRUE);
  g_free (run (0, &errors, "wick report heap --measure live"));
  assert_contains (errors, "3 sampled allocations or frees were lost.");
}

static void
test_usage (void)
{
  assert_refused (2, "wick record --memory=0 true", "--memory takes a number of bytes");
  assert_refused (2, "wick record --memory=1k true", "not “1k”");
  assert_refused (2, "wick record --memory", "Name the program");
  assert_refused (1, "wick report game --measure live", "wick record --memory");
}

void
add_memory_tests (void)
{
  g_test_add_func ("/memory/measures", test_measures);
  g_test_add_func ("/memory/filters", test_filters);
  g_test_add_func ("/memory/merged", test_merged);
  g_test_add_func ("/memory/report-and-diff", test_report_and_diff);
  g_test_add_func ("/memory/estimates", test_estimates);
  g_test_add_func ("/memory/losses", test_losses);
  g_test_add_func ("/memory/usage", test_usage);
}
