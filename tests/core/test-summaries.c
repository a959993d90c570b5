/* Search, markers, the timeline's buckets, margins of error and trust. */
#include "core/tests.h"

#include "core/analysis/activity.h"
#include "core/analysis/marker-query.h"
#include "core/analysis/marker-stats.h"
#include "core/analysis/search.h"
#include "core/analysis/trust.h"
#include "core/util/columns.h"
#include "support/recording.h"

#include <math.h>

static void
test_search (void)
{
  g_autoptr (WickProfile) profile = fixture_profile (
      "m;operator[] 1\nm;Step@/src/physics.c:1 2\nm;libz.so!inflate 4\nm;'operator||' 8\n");
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  const char *texts[] = {
    "operator[]", "STEP", "physics", "libz", "^(st|inf)", "operator||", "src"
  };
  const guint expected[] = { 1, 2, 2, 4, 6, 8, 0 };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (WickSearch) search = wick_search_new (analysis, texts[i]);

      g_assert_cmpuint (search->total.n_taken, ==, expected[i]);
    }
}

static int
compare_ints (const void *a, const void *b)
{
  return WICK_COMPARE (*(const int *) a, *(const int *) b);
}

static void
test_marker_percentiles (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);

  for (guint n_spans = 1; n_spans < 120; n_spans++)
    {
      g_autoptr (GString) text = g_string_new ("instant frame 1\ninstant other 2\n");
      g_autoptr (WickProfile) profile = NULL;
      g_autoptr (GArray) rows = NULL;
      const WickMarkerStats *stats;
      int lengths[120], sum = 0;
      guint n_binned = 0;

      for (guint i = 0; i < n_spans; i++)
        {
          sum += lengths[i] = g_rand_int_range (dice, 1, n_spans % 2 ? 5 : 500);
          g_string_append_printf (text, "span frame %u %u\n", i, i + lengths[i]);
        }
      qsort (lengths, n_spans, sizeof *lengths, compare_ints);
      profile = fixture_profile (text->str);
      rows = wick_list_marker_stats (profile, NULL);
      stats = &g_array_index (rows, WickMarkerStats, 0);

      g_assert_cmpuint (stats->count, ==, n_spans + 1);
      g_assert_cmpint (stats->total_ns, ==, sum * FIXTURE_MS);
      g_assert_cmpint (stats->median_ns, ==, lengths[(int) ceil (n_spans / 2.0) - 1] * FIXTURE_MS);
      g_assert_cmpint (stats->p95_ns, ==,
                       lengths[(int) ceil (n_spans * 95 / 100.0) - 1] * FIXTURE_MS);
      g_assert_cmpint (stats->max_ns, ==, lengths[n_spans - 1] * FIXTURE_MS);
      for (guint bin = 0; bin < WICK_HISTOGRAM_BINS; bin++)
        n_binned += stats->histogram[bin];
      g_assert_cmpuint (n_binned, ==, n_spans);
    }
}

static void
test_markers_in_range (void)
{
  g_autoptr (WickProfile) profile = fixture_profile (
      "span a 0 10\nspan a 1 11\ninstant a 10\nspan a 20 21\nthread other\nspan a 12 13\n");
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (GArray) listed = NULL;
  const guint32 expected[] = { 1, 2 };

  filter->from_ns = 10 * FIXTURE_MS;
  filter->to_ns = 20 * FIXTURE_MS;
  g_array_append_vals (filter->threads, &(guint32){ 0 }, 1);
  listed = wick_list_markers (profile, filter);
  g_assert_cmpmem (listed->data, listed->len * sizeof (guint32), expected, sizeof expected);
}

static void
test_marker_search (void)
{
  static const char *const cases[][2] = {
    { "LOAD", "01" }, { "castle", "0" }, { "#1", "2" },  { "e.m", "0" },
    { "^f", "12" },   { "ÉTÉ", "3" },    { "none", "" },
  };
  g_autoptr (WickProfile) profile = fixture_profile (
      "span load 0 1 Castle.map\nspan load 2 3 forest\nspan frame 4 5 '#12'\ninstant été 6\n");

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GArray) rows =
          wick_query_markers (profile, NULL, cases[i][0], WICK_MARKERS_BY_START, FALSE);
      g_autoptr (GString) found = g_string_new (NULL);

      for (guint row = 0; row < rows->len; row++)
        g_string_append_printf (found, "%u", g_array_index (rows, guint32, row));
      g_assert_cmpstr (found->str, ==, cases[i][1]);
    }
}

static void
test_activity (void)
{
  g_autoptr (WickProfile) profile = fixture_profile (
      "thread idle\nx 1 at 1\nthread busy\nm;f 5 at 1\nm;libz.so!g 10\nm;wait 5 at 16 off\n");
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickActivity) activity = wick_activity_new (
      analysis, &(guint32){ 1 }, 1, 0, 20 * FIXTURE_MS, 2, fixture_function (profile, "f"));
  g_autoptr (WickActivity) zoomed =
      wick_activity_new (analysis, &(guint32){ 1 }, 1, 1200000, 1400000, 1, WICK_NONE);

  g_assert_cmpfloat_with_epsilon (activity->buckets[0].on_cpu[WICK_CATEGORY_OWN], 0.5, 1e-5);
  g_assert_cmpfloat_with_epsilon (activity->buckets[0].highlighted, 0.5, 1e-5);
  g_assert_cmpfloat_with_epsilon (activity->buckets[1].on_cpu[WICK_CATEGORY_LIBRARY], 0.5, 1e-5);
  g_assert_cmpfloat_with_epsilon (activity->buckets[1].off_cpu, 0.5, 1e-5);
  g_assert_cmpfloat_with_epsilon (zoomed->buckets[0].on_cpu[WICK_CATEGORY_OWN], 1, 1e-5);
}

/* A function with 30% of the time, whose stacks each stand for four periods. */
static void
test_margin_covers_truth (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);
  double chance = 0.3 / 4 / (0.3 / 4 + 0.7);
  guint n_covered = 0;

  for (guint run = 0; run < 1000; run++)
    {
      WickAmount part = { 0 }, whole = { 0 };

      for (guint i = 0; i < 1000; i++)
        {
          gboolean is_hit = g_rand_double (dice) < chance;

          wick_amount_add (&part, (WickAmount){ 4 * is_hit, is_hit });
          wick_amount_add (&whole, (WickAmount){ is_hit ? 4 : 1, 1 });
        }
      n_covered += fabs (wick_amount_share (part, whole) - 0.3) <= wick_measure_get_margin (
                       &(WickMeasure){ .noise = WICK_NOISE_STACKS }, part, whole);
    }
  g_assert_cmpuint (n_covered, >=, 930);
  g_assert_cmpuint (n_covered, <=, 970);
}

static const WickTrustItem *
find_item (const WickTrust *trust, WickTrustTopic topic)
{
  for (guint i = 0; i < trust->items->len; i++)
    if (g_array_index (trust->items, WickTrustItem, i).topic == topic)
      return &g_array_index (trust->items, WickTrustItem, i);
  g_assert_not_reached ();
}

static void
test_trust_in_stacks (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("m;libz.so!0x10;#tag 33\n[truncated];f 7\nlibz.so!0x20;m 60\n");
  g_autoptr (WickTrust) trust = wick_trust_new (profile);

  g_assert_cmpuint (trust->truncated.n_taken, ==, 7);
  g_assert_true (find_item (trust, WICK_TRUST_TRUNCATED)->is_problem);
  g_assert_cmpstr (find_item (trust, WICK_TRUST_UNNAMED)->finding, ==,
                   "33.0% of samples have no symbol, mostly in libz.so.");
  g_assert_cmpstr (find_item (trust, WICK_TRUST_PRECISION)->finding, ==,
                   "From 100 stacks, shares are right to within 9.8 points.");
}

static void
test_trust_tells_why_stacks_lack (void)
{
  g_autoptr (WickProfile) cut = fixture_profile ("m 90\n[truncated];f 7\n'' 3\n");
  g_autoptr (WickProfile) unseen = fixture_profile ("m 90\n[truncated];f 3\n'' 7\n");
  g_autoptr (WickTrust) of_cut = wick_trust_new (cut), of_unseen = wick_trust_new (unseen);

  g_assert_nonnull (strstr (find_item (of_cut, WICK_TRUST_TRUNCATED)->advice, "unwind tables"));
  g_assert_cmpstr (find_item (of_unseen, WICK_TRUST_TRUNCATED)->finding, ==,
                   "10.0% of samples have no stack, or only part of one.");
  g_assert_nonnull (strstr (find_item (of_unseen, WICK_TRUST_TRUNCATED)->advice, "No tick saw"));
}

static WickTrust *
judge_recording (guint32 weight, WickStatusRecord status)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (WickProfile) profile = NULL;

  for (guint i = 0; i < 100; i++)
    fixture_recording_sample (recording, 1, "main", weight, i);
  status.time_ns = FIXTURE_START_NS + 2000 * FIXTURE_MS;
  wick_stream_writer_add_status (&recording->writer, &status);
  bytes = fixture_recording_finish (recording, TRUE);
  profile = load_well (bytes);
  return wick_trust_new (profile);
}

static void
test_trust_in_recorder (void)
{
  g_autoptr (WickTrust) good =
      judge_recording (1, (WickStatusRecord){ .cpu_ns = 101 * FIXTURE_MS });
  g_autoptr (WickTrust) idle = judge_recording (0, (WickStatusRecord){ .cpu_ns = 3 * FIXTURE_MS });
  g_autoptr (WickTrust) bad = judge_recording (
      4, (WickStatusRecord){ 0, 900 * FIXTURE_MS, 125, 500, 0, WICK_STATUS_PERF_REFUSED, 0, 0 });

  for (guint i = 0; i < good->items->len; i++)
    g_assert_null (g_array_index (good->items, WickTrustItem, i).advice);
  g_assert_cmpstr (find_item (idle, WICK_TRUST_NO_SAMPLES)->finding, ==,
                   "Ran 2.00 s but used 3.00 ms of CPU.");
  g_assert_cmpfloat (bad->real_rate_hz, ==, 250);
  assert_contains (find_item (bad, WICK_TRUST_RATE)->advice, "perf_event_paranoid");
  g_assert_true (find_item (bad, WICK_TRUST_COVERAGE)->is_problem);
  g_assert_cmpstr (find_item (bad, WICK_TRUST_LOST)->finding, ==,
                   "125 samples were lost, worth 500 ms.");
}

void
add_summary_tests (void)
{
  g_test_add_func ("/search/text-or-regex", test_search);
  g_test_add_func ("/markers/percentiles", test_marker_percentiles);
  g_test_add_func ("/markers/in-range", test_markers_in_range);
  g_test_add_func ("/markers/search", test_marker_search);
  g_test_add_func ("/activity/shares-by-category", test_activity);
  g_test_add_func ("/margin/covers-the-truth", test_margin_covers_truth);
  g_test_add_func ("/trust/stacks", test_trust_in_stacks);
  g_test_add_func ("/trust/why-stacks-lack", test_trust_tells_why_stacks_lack);
  g_test_add_func ("/trust/recorder", test_trust_in_recorder);
}
