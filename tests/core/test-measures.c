/* One file in several measures. */
#include "core/analysis/activity.h"
#include "core/analysis/call-tree.h"
#include "core/analysis/translate.h"
#include "core/formats/load.h"
#include "core/tests.h"
#include "support/asserts.h"
#include "support/recording.h"

#include <math.h>

/* `step` runs from 0 to 30 ms, `read` waits until 130 ms, and `step` runs until 140 ms. */
static WickProfile *
make_wall_profile (void)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (7, FIXTURE_MS);
  g_autoptr (GBytes) bytes = NULL;

  fixture_recording_use_wall_clock (recording);
  fixture_recording_sample (recording, 1, "main;step", 30, 30);
  fixture_recording_wait (recording, "main;read", WICK_WIRE_STATE_PLAIN, 30, 130);
  fixture_recording_sample (recording, 1, "main;step", 10, 140);
  bytes = fixture_recording_finish (recording, TRUE);
  return wick_load_bytes (bytes, "wall", NULL, NULL, NULL);
}

static guint64
sum_range (WickAnalysis *previous, guint32 measure, gint64 from_ms, gint64 to_ms)
{
  g_autoptr (WickProfile) profile =
      wick_profile_with_measure (wick_analysis_get_profile (previous), measure);
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (WickAnalysis) analysis = NULL;

  filter->from_ns = from_ms * FIXTURE_MS;
  filter->to_ns = to_ms * FIXTURE_MS;
  analysis = wick_analysis_new (profile, filter, previous);
  return wick_analysis_get_total (analysis).weight;
}

static void
test_cpu_and_wait_add_up (void)
{
  g_autoptr (WickProfile) profile = make_wall_profile ();
  g_autoptr (WickAnalysis) all = wick_analysis_new (profile, NULL, NULL);

  g_assert_cmpuint (sum_range (all, 2, 20, 50), ==, 20 * FIXTURE_MS);
  for (gint64 from_ms = 0; from_ms < 150; from_ms += 7)
    for (gint64 to_ms = from_ms + 1; to_ms < 150; to_ms += 11)
      g_assert_cmpuint (sum_range (all, 1, from_ms, to_ms) + sum_range (all, 2, from_ms, to_ms), ==,
                        sum_range (all, 0, from_ms, to_ms));
}

static void
test_rows_are_shared (void)
{
  g_autoptr (WickProfile) wall = make_wall_profile ();
  g_autoptr (WickProfile) wait = wick_profile_with_named_measure (wall, "wait", NULL);
  g_autoptr (WickAnalysis) before = wick_analysis_new (wall, NULL, NULL);
  g_autoptr (WickAnalysis) after = wick_analysis_new (wait, NULL, before);
  g_autoptr (WickCallTree) wall_tree = wick_call_tree_new (before);
  g_autoptr (WickCallTree) wait_tree = wick_call_tree_new (after);
  guint32 read = fixture_function (wall, "read");

  g_assert_true (wick_call_trees_have_same_shape (wall_tree, wait_tree));
  g_assert_cmpuint (wick_call_tree_find_heaviest (wait_tree, read), ==,
                    wick_call_tree_find_heaviest (wall_tree, read));
  g_assert_cmpuint (wick_call_tree_find_heaviest (wait_tree, fixture_function (wall, "step")), ==,
                    WICK_NONE);
  g_assert_cmpuint (wait->threads[0].total.weight, ==, 100 * FIXTURE_MS);
  g_assert_cmpuint (wall->threads[0].total.weight, ==, 140 * FIXTURE_MS);
}

static void
test_outlives_the_first (void)
{
  WickProfile *wall = make_wall_profile ();
  g_autoptr (WickProfile) cpu = wick_profile_with_named_measure (wall, "cpu", NULL);
  g_autoptr (WickAnalysis) analysis = NULL;
  g_autoptr (WickActivity) activity = NULL;

  g_object_unref (wall);
  analysis = wick_analysis_new (cpu, NULL, NULL);
  activity = wick_activity_new (analysis, (guint32[]){ 0 }, 1, 0, 140 * FIXTURE_MS, 1, WICK_NONE);
  g_assert_cmpfloat (activity->buckets[0].off_cpu, ==, 0);
  g_assert_cmpuint (wick_analysis_get_total (analysis).weight, ==, 40 * FIXTURE_MS);
}

static void
test_bytes_as_text (void)
{
  const struct
  {
    guint64 bytes;
    const char *text;
  } cases[] = {
    { 0, "0 B" },
    { 1023, "1023 B" },
    { 1024, "1.00 KiB" },
    { 1048575, "1.00 MiB" },
    { 13107200, "12.5 MiB" },
    { G_GUINT64_CONSTANT (300) << 30, "300 GiB" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text =
          wick_measure_format (&(WickMeasure){ .unit = WICK_UNIT_BYTES }, cases[i].bytes);

      g_assert_cmpstr (text, ==, cases[i].text);
    }
}

/* Picks blocks as a heap profiler does, and returns the bytes that the picked ones stand for. */
static guint64
estimate_bytes (GRand *rand, guint n_blocks, double size, double period)
{
  double chance = -expm1 (-size / period), sum = 0;

  for (guint i = 0; i < n_blocks; i++)
    sum += g_rand_double (rand) < chance ? size / chance : 0;
  return (guint64) sum;
}

/* The part is 1 MB in small blocks and 1 MB in large ones. The rest is 3 MB. */
static void
test_margin_of_sampled_bytes (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  WickMeasure measure = { .noise = WICK_NOISE_STEPS, .noise_step = 20000 };
  guint n_within = 0;

  for (guint i = 0; i < 400; i++)
    {
      WickAmount part = { estimate_bytes (rand, 500, 2000, measure.noise_step)
                              + estimate_bytes (rand, 10, 100000, measure.noise_step),
                          0 };
      WickAmount whole = { part.weight + estimate_bytes (rand, 1000, 3000, measure.noise_step), 0 };

      n_within += fabs (wick_amount_share (part, whole) - 0.4)
                  <= wick_measure_get_margin (&measure, part, whole);
    }
  g_assert_cmpuint (n_within, >=, 380);
}

void
add_measure_tests (void)
{
  g_test_add_func ("/measures/cpu-and-wait-add-up", test_cpu_and_wait_add_up);
  g_test_add_func ("/measures/rows-are-shared", test_rows_are_shared);
  g_test_add_func ("/measures/outlives-the-first", test_outlives_the_first);
  g_test_add_func ("/measures/bytes-as-text", test_bytes_as_text);
  g_test_add_func ("/measures/margin-of-sampled-bytes", test_margin_of_sampled_bytes);
}
