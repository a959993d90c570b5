/* The measures of `wick record --memory` in every command, on a file written by hand. */
#include "cli/tests.h"

#include "format/jit-records.h"
#include "format/older-blocks.h"

#define KIB 1024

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
  fixture_recording_block (recording, 3, "main;leak;operator new(unsigned long)", 1 * KIB, 30, 0);
  fixture_recording_block (recording, 1, "main;table", 4 * KIB, 10, 60);
  fixture_recording_block (recording, 2, "main;image", 8 * KIB, 20, 40);
  fixture_recording_block (recording, 4, "main;leak", last_leak * KIB, 50, 0);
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

/* One block of `n_mib`, which is far larger than the interval. */
static void
write_large_block (const char *name, guint64 n_mib)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ .interval = 256 * KIB });
  fixture_recording_block (recording, 1, "main;image", n_mib * KIB * KIB, 10, 0);
  fixture_recording_sample (recording, 1, "main;work", 3, 30);
  write_recording (name, recording, TRUE);
}

static void
test_large_blocks (void)
{
  g_autofree char *report = NULL;

  write_large_block ("30", 30);
  write_large_block ("31", 31);
  write_large_block ("37", 37);
  report = run (0, NULL, "wick report 30 --measure live");
  /* 256 KiB × (1.96 × √2 + 1) */
  assert_contains (report, "30.0 MiB not freed · ± 966 KiB");
  g_free (run (3, NULL, "wick diff 30 37 --measure live --fail-above 5"));
  g_free (run (0, NULL, "wick diff 37 30 --measure live --fail-above 5"));
  /* Four more small blocks in the sample would give the same growth. */
  g_free (run (0, NULL, "wick diff 30 31 --measure live --fail-above 1"));
}

static void
test_diff_without_leak (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  g_autofree char *fixed = NULL, *broken = NULL, *errors = NULL, *same = NULL;

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ .interval = 16 });
  fixture_recording_block (recording, 1, "main;table", KIB, 10, 60);
  write_recording ("tight", recording, TRUE);
  write_heap ("heap", 2);
  fixed = run (0, NULL, "wick diff heap tight --measure live --fail-above 5");
  assert_contains (fixed, "3.00 KiB → 0 B (−100.0%)");
  broken = run (3, &errors, "wick diff tight heap --measure live --fail-above 5");
  assert_contains (broken, "Total: 0 B → 3.00 KiB.");
  assert_contains (errors, "“leak” leaks, and nothing leaked before.");
  same = run (0, NULL, "wick diff tight tight --measure live --fail-above 5 --svg same.svg");
  assert_contains (same, "0 B → 0 B (within noise)");
}

/* One block of 99 bytes has a chance of 1 − e^(−100/1000) to be sampled. */
static void
test_estimates (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ .interval = 1000 });
  for (guint32 i = 1; i <= 100; i++)
    fixture_recording_block (recording, i, "main", 99, i, 0);
  write_recording ("heap", recording, TRUE);
  assert_prints ("wick export -f folded heap --measure allocated", "main 104000\n");

  g_autofree char *json = run (0, NULL, "wick report --json heap --measure allocations");

  g_assert_cmpfloat_with_epsilon (query_number (json, "$.samples"), 1050.8, 2);
  g_assert_cmpfloat_with_epsilon (query_number (json, "$.samples_margin"), 220, 10);
}

/* Replaces all that has been written with the blocks that are alive, as the flight recorder does.
 */
static void
drop_generations (FixtureRecording *recording, guint32 now_ms)
{
  WickOlderBlocks *older = wick_older_blocks_new ();

  wick_stream_writer_flush (&recording->writer);
  wick_older_blocks_read (older, (WickBytes){ recording->lines->str, recording->lines->len });
  g_string_truncate (recording->lines, 0);
  recording->process.generation_start_ns = FIXTURE_START_NS + now_ms * FIXTURE_MS;
  wick_older_blocks_write (older, &recording->process, wick_append_line, recording->lines);
  wick_older_blocks_free (older);
}

static void
begin_generation (FixtureRecording *recording)
{
  fixture_recording_restart (recording);
  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ .interval = 16 });
}

#define N_STACKS 4
#define N_STEPS 300

/* Folds the blocks from `first` on that are alive after the step `last`. */
static char *
fold_alive (const char *const *stacks, const guint32 *freed_at, guint32 first, guint32 last)
{
  GString *text = g_string_new (NULL);

  for (guint32 stack = 0; stack < N_STACKS; stack++)
    {
      guint64 n_bytes = 0;

      for (guint32 i = first; i <= last; i++)
        n_bytes += i % N_STACKS == stack && (freed_at[i] == 0 || freed_at[i] > last) ? KIB + i : 0;
      if (n_bytes > 0)
        g_string_append_printf (text, "%s %" G_GUINT64_FORMAT "\n", stacks[stack], n_bytes);
    }
  return g_string_free (text, FALSE);
}

/* Step i allocates block i at i ms, and may free any earlier block. */
static void
test_older_blocks (gconstpointer seed)
{
  static const char *const stacks[] = { "main;a", "main;a;b", "main;c;#job@c;d", "main;e" };
  static const char *const folded[] = { "main;a", "main;a;b", "main;c;job;d", "main;e" };
  g_autoptr (GRand) random = g_rand_new_with_seed (GPOINTER_TO_UINT (seed));
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  guint32 freed_at[N_STEPS + 1] = { 0 }, never_freed[N_STEPS + 1] = { 0 };

  begin_generation (recording);
  for (guint32 i = 1; i <= N_STEPS; i++)
    {
      guint32 victim = g_rand_int_range (random, 0, (gint32) i);

      if (i == 100 || i == 200)
        drop_generations (recording, i);
      if (i == 100 || i == 200 || g_rand_int_range (random, 0, 20) == 0)
        begin_generation (recording);
      fixture_recording_block (recording, i, stacks[i % N_STACKS], KIB + i, i, 0);
      if (victim == 0 || freed_at[victim] != 0)
        continue;
      freed_at[victim] = i;
      wick_stream_writer_add_heap_event (
          &recording->writer,
          &(WickWireHeapEvent){ true, victim, .time_ns = FIXTURE_START_NS + i * FIXTURE_MS });
    }
  write_recording ("heap", recording, TRUE);

  g_autofree char *allocated = fold_alive (folded, never_freed, 200, N_STEPS);
  g_autofree char *live = fold_alive (folded, freed_at, 1, N_STEPS);
  g_autofree char *until = fold_alive (folded, freed_at, 1, 250);
  g_autofree char *between = fold_alive (folded, freed_at, 211, 250);

  assert_folds ("allocated", "", allocated);
  assert_folds ("live", "", live);
  assert_folds ("live", "--to 50.5ms", until);
  assert_folds ("live", "--from 10.5ms --to 50.5ms", between);
}

static void
add_jit_block (FixtureRecording *recording, guint64 serial, const char *name, guint32 time_ms)
{
  guint64 time_ns = FIXTURE_START_NS + time_ms * FIXTURE_MS;
  WickStreamWriter *writer = &recording->writer;
  guint32 frame = wick_stream_writer_add_frame (writer, &(WickWireFrame){ .address = 0x7000 });
  guint32 node =
      wick_stream_writer_add_node (writer, fixture_recording_stack (recording, "main"), frame);
  WickJitCodeRecord code = { time_ns, time_ns, wick_bytes_of (name), wick_bytes_of ("") };
  guint8 bytes[256], *end = wick_encode_jit_code (bytes, &code);

  end = wick_encode_jit_address (end, &(WickWireJitAddress){ 0x7000, .file = code.file }, 0);
  wick_chunk_writer_add (&writer->chunks, WICK_TAG_JIT_CODE, bytes, end - bytes);
  wick_stream_writer_add_heap_event (
      writer, &(WickWireHeapEvent){ false, serial, time_ns + 1, 1, node, serial * KIB });
}

/* All three functions have the same address in turn. The name of the oldest was dropped. */
static void
test_generated_code (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  begin_generation (recording);
  add_jit_block (recording, 1, "oldest", 5);
  drop_generations (recording, 10);
  begin_generation (recording);
  add_jit_block (recording, 2, "first", 10);
  add_jit_block (recording, 3, "second", 20);
  write_recording ("heap", recording, TRUE);
  assert_prints ("wick export -f folded heap --measure live",
                 "[truncated] 1024\nmain;first 2048\nmain;second 3072\n");
}

/* The heap always holds 2,000 blocks of 100 bytes, and replaces the oldest 200,000 times. The
 * highest estimate of it is then far above its true size. */
static void
test_margin_of_steady_peak (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree char *json = NULL, *errors = NULL;

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ .interval = 20000 });
  for (guint32 i = 1; i <= 200000; i++)
    if (g_rand_double (random) < 0.005037)
      fixture_recording_block (recording, i, "main", 100, i, i + 2000);
  write_recording ("heap", recording, TRUE);
  json = run (0, &errors, "wick report --json heap --measure peak");
  g_assert_cmpfloat (query_number (json, "$.samples"), >, 1.5 * 200000);
  g_assert_cmpfloat (query_number (json, "$.samples") - query_number (json, "$.samples_margin"), <,
                     200000);
  assert_contains (errors, "the peak may be much too high");
}

static void
test_other_exports (void)
{
  g_autofree char *svg = NULL;

  write_heap ("heap", 2);
  g_free (run (0, NULL, "wick export -f firefox -o heap.json heap --measure live --to 35ms"));
  assert_prints ("wick export -f folded heap.json",
                 "main;image 8192\nmain;leak 1024\nmain;table 4096\n");
  svg = run (0, NULL, "wick export -f svg heap --measure peak");
  assert_contains (svg, "image (8192 bytes");
}

static void
test_losses (void)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);
  g_autofree char *errors = NULL;

  wick_stream_writer_add_heap (&recording->writer, &(WickHeapRecord){ 16, .n_lost = 3 });
  fixture_recording_block (recording, 1, "main", KIB, 1, 0);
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
  assert_refused (2, "wick record --memory --outside true", "cannot be used with --outside");
  assert_refused (2, "wick record --memory -p 4194304", "cannot be used with --pid");
  assert_refused (1, "wick report game --measure live", "wick record --memory");
}

void
add_memory_tests (void)
{
  g_test_add_func ("/memory/measures", test_measures);
  g_test_add_func ("/memory/filters", test_filters);
  g_test_add_func ("/memory/merged", test_merged);
  g_test_add_func ("/memory/report-and-diff", test_report_and_diff);
  g_test_add_func ("/memory/diff-without-leak", test_diff_without_leak);
  g_test_add_func ("/memory/large-blocks", test_large_blocks);
  g_test_add_func ("/memory/estimates", test_estimates);
  g_test_add_data_func ("/memory/older-blocks/1", GUINT_TO_POINTER (1), test_older_blocks);
  if (g_test_thorough ())
    g_test_add_data_func ("/memory/older-blocks/random", GUINT_TO_POINTER (g_test_rand_int ()),
                          test_older_blocks);
  g_test_add_func ("/memory/generated-code", test_generated_code);
  g_test_add_func ("/memory/margin-of-steady-peak", test_margin_of_steady_peak);
  g_test_add_func ("/memory/other-exports", test_other_exports);
  g_test_add_func ("/memory/losses", test_losses);
  g_test_add_func ("/memory/usage", test_usage);
}
