#include <math.h>

#include "core/analysis/comparison.h"
#include "core/analysis/noise.h"
#include "core/profile/builder.h"
#include "exchange/support.h"

#define N_FUNCTIONS 200

static WickComparison *
compare_fixtures (const char *before, const char *after, gboolean as_shares)
{
  return compare (fixture_profile (before), fixture_profile (after), as_shares);
}

typedef struct
{
  guint period_ms;
  guint periods_per_stack; /* as with timers that tick more slowly than was asked */
} Clock;

/* 5 s of a program whose functions have a long tail, with 200 frames of skewed durations, and
 * `extra_ms` more in the function `planted`. */
static WickProfile *
simulate (GRand *rand, Clock clock, guint planted, guint extra_ms)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  guint stack_ms = clock.period_ms * clock.periods_per_stack;
  WickSample sample = { .thread = wick_profile_builder_get_default_thread (builder),
                        .amount = { stack_ms * FIXTURE_MS, 1 } };
  guint32 stacks[N_FUNCTIONS];

  wick_profile_builder_set_clock (builder, WICK_CLOCK_CPU, clock.period_ms * FIXTURE_MS);
  wick_profile_builder_add_time_range (builder, 0, 0, 0);
  for (guint i = 0; i < N_FUNCTIONS; i++)
    {
      g_autofree char *name = g_strdup_printf ("f%u", i);
      guint32 frame = wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE, name);

      stacks[i] =
          wick_profile_builder_add_stack (builder, i > 0 ? stacks[(i - 1) / 3] : WICK_NONE, frame);
    }
  for (double ms = 0; (ms -= log (1 - g_rand_double (rand)) * stack_ms) < 5000 + extra_ms;)
    {
      sample.time_ns = (gint64) (ms * FIXTURE_MS);
      sample.stack =
          stacks[ms > 5000 ? planted : (guint) pow (N_FUNCTIONS + 1, g_rand_double (rand)) - 1];
      wick_profile_builder_add_sample (builder, &sample);
    }
  for (gint64 i = 0; i < 200; i++)
    {
      WickMarker frame = { .start_ns = 25 * i * FIXTURE_MS,
                           .name = wick_profile_builder_add_marker_name (builder, "frame"),
                           .stack = WICK_NONE,
                           .kind = WICK_MARKER_SPAN };

      frame.end_ns = frame.start_ns + (gint64) (-log (1 - g_rand_double (rand)) * 5 * FIXTURE_MS);
      wick_profile_builder_add_marker (builder, &frame);
    }
  return wick_profile_builder_finish (builder, NULL);
}

static void
test_equal_runs_rarely_trip (void)
{
  const Clock clocks[][2] = { { { 1, 1 }, { 1, 1 } },
                              { { 1, 4 }, { 1, 4 } },
                              { { 50, 1 }, { 1, 1 } } };

  for (gsize i = 0; i < G_N_ELEMENTS (clocks); i++)
    for (int as_shares = 0; as_shares < 2; as_shares++)
      {
        guint n_tripped = 0;

        for (guint32 seed = 0; seed < 100; seed++)
          {
            g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
            WickProfile *before = simulate (rand, clocks[i][0], 0, 0);
            g_autoptr (WickComparison) comparison =
                compare (before, simulate (rand, clocks[i][1], 0, 0), as_shares);

            n_tripped += comparison->n_beyond_noise > 0;
          }
        g_test_message ("clocks %zu, shares %d: %u of 100 trip", i, as_shares, n_tripped);
        g_assert_cmpuint (n_tripped, <=, 5);
      }
}

static void
test_planted_regression_comes_first (void)
{
  for (guint32 seed = 0; seed < 100; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autofree char *name = g_strdup_printf ("f%u", seed);
      WickProfile *before = simulate (rand, (Clock){ 1, 1 }, 0, 0);
      g_autoptr (WickComparison) comparison =
          compare (before, simulate (rand, (Clock){ 1, 1 }, seed, 500), seed % 2);

      g_assert_cmpstr (get_row (comparison, 0)->name, ==, name);
      g_assert_nonnull (wick_delta_row_find_excess (get_row (comparison, 0), 0.05));
      g_assert_false (trips (comparison, 0.2));
    }
}

static void
test_score_bounds_the_binomial_tail (void)
{
  g_assert_cmpfloat_with_epsilon (wick_noise_threshold (1), 2.5758, 1e-3);
  for (guint n = 2; n < 300; n += 7)
    for (guint runs = 1; runs < 20; runs += 6)
      {
        double p = 1.0 / (runs + 1), tail = 0;

        for (guint k = n; k > n * p + 1; k--)
          {
            WickAmount whole = { 1000, 1000 };
            double score =
                wick_noise_score_time ((WickObservation){ { n - k, n - k }, .whole = whole }, runs,
                                       (WickObservation){ { k, k }, .whole = whole }, 1);

            tail += exp (lgamma (n + 1) - lgamma (k + 1) - lgamma (n - k + 1) + k * log (p)
                         + (n - k) * log (1 - p));
            g_assert_cmpfloat (tail, <=, erfc (score / M_SQRT2) / 2 + 1e-300);
          }
      }
}

static void
test_time_and_shares (void)
{
  const char *before = "main;a 1000\nmain;b 1000\n", *after = "main;a 2000\nmain;b 2000\n";
  g_autoptr (WickComparison) time = compare_fixtures (before, after, FALSE);
  g_autoptr (WickComparison) shares = compare_fixtures (before, after, TRUE);
  g_autoptr (WickComparison) counts = compare (load_text (before), fixture_profile (after), FALSE);

  g_assert_cmpfloat (get_row (time, 0)->self.growth, ==, 0.5);
  g_assert_cmpfloat (get_row (time, 2)->total.growth, ==, 1);
  g_assert_cmpuint (shares->n_beyond_noise, ==, 0);
  g_assert_true (counts->as_shares);
  g_assert_cmpuint (counts->rows->len, ==, 3);
}

static void
test_rebuilt_functions_match (void)
{
  g_autoptr (WickComparison) comparison =
      compare_fixtures ("main@/old/m.c:1;walk@/old/a.c:5;walk@/old/a.c:6 500\n"
                        "main@/old/m.c:1;walk@/old/b.c:5 100\n"
                        "main@/old/m.c:1;libz.so.1!crc 300\nmain@/old/m.c:1;libz.so.1!0x10 400\n",
                        "main@/new/m.c:9;walk@/new/a.c:7;walk@/new/a.c:8 500\n"
                        "main@/new/m.c:9;walk@/new/b.c:1 400\n"
                        "main@/new/m.c:9;libz.so.2!crc 300\nmain@/new/m.c:9;libz.so.2!0x90 400\n",
                        FALSE);

  g_assert_cmpuint (comparison->rows->len, ==, 5);
  g_assert_cmpstr (get_row (comparison, 0)->name, ==, "walk");
  g_assert_cmpuint (get_row (comparison, 0)->total.before_weight, ==, 100 * FIXTURE_MS);
  g_assert_cmpuint (get_row (comparison, 0)->total.after_weight, ==, 400 * FIXTURE_MS);
  for (guint i = 1; i < 5; i++)
    g_assert_cmpfloat (get_row (comparison, i)->self.growth, ==, 0);
}

static void
test_thinly_spread_regression (void)
{
  g_autoptr (GString) before = g_string_new ("main;rest 3000\n");
  g_autoptr (GString) after = g_string_new (before->str);

  for (int i = 0; i < 50; i++)
    {
      g_string_append_printf (before, "main;#parse;f%d 20\n", i);
      g_string_append_printf (after, "main;#parse;f%d 30\n", i);
    }

  g_autoptr (WickComparison) comparison = compare_fixtures (before->str, after->str, FALSE);
  g_assert_cmpstr (get_row (comparison, 0)->name, ==, "parse");
  g_assert_cmpint (get_row (comparison, 0)->kind, ==, WICK_DELTA_LABEL);
  g_assert_true (trips (comparison, 0.12));
  g_assert_false (trips (comparison, 0.13));
}

static void
test_markers (void)
{
  g_autoptr (GString) before = g_string_new ("main 1000 at 0\nspan load 0 100\nspan quit 0 10\n");
  g_autoptr (GString) after = g_string_new ("main 1000 at 0\nspan load 0 300\nspan quit 0 14\n");

  for (int i = 0; i < 50; i++)
    {
      g_string_append_printf (before, "span frame %d %d\n", 20 * i, 20 * i + 9 + i % 3);
      g_string_append_printf (after, "span frame %d %d\n", 20 * i, 20 * i + 11 + i % 3);
    }

  g_autoptr (WickComparison) comparison = compare_fixtures (before->str, after->str, FALSE);
  g_assert_cmpuint (comparison->n_beyond_noise, ==, 2);
  g_assert_cmpstr (get_row (comparison, 0)->name, ==, "load");
  g_assert_cmpstr (get_row (comparison, 1)->name, ==, "frame");
  g_assert_cmpfloat_with_epsilon (get_row (comparison, 1)->total.growth, 0.1, 1e-9);
}

static void
test_nodes_of_two_ranges (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("main;gone 200 at 0\nmain;same 300\nmain;new 190\nmain;same 310\n");
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (GString) verdicts = g_string_new (NULL);
  GPtrArray *before = new_side (), *after = new_side ();

  filter->to_ns = 500 * FIXTURE_MS;
  g_ptr_array_add (before, wick_analysis_new (profile, filter, NULL));
  filter->from_ns = filter->to_ns;
  filter->to_ns = G_MAXINT64;
  g_ptr_array_add (after, wick_analysis_new (profile, filter, NULL));

  g_autoptr (WickComparison) comparison = compare_sides (before, after, FALSE);
  WickCallTree *tree = comparison->tree;

  for (guint32 node =
           wick_call_tree_get_first_child (tree, wick_call_tree_get_first_child (tree, 0));
       node != WICK_NONE; node = wick_call_tree_get_next_sibling (tree, node))
    {
      WickDelta change = wick_comparison_get_node (comparison, node);

      g_string_append_printf (verdicts, "%s ", wick_delta_describe (&change));
    }
  g_assert_cmpstr (verdicts->str, ==, "faster slower noise ");
}

void
add_comparison_tests (void)
{
  g_test_add_func ("/comparison/equal-runs-rarely-trip", test_equal_runs_rarely_trip);
  g_test_add_func ("/comparison/planted-regression", test_planted_regression_comes_first);
  g_test_add_func ("/comparison/binomial-tail", test_score_bounds_the_binomial_tail);
  g_test_add_func ("/comparison/time-and-shares", test_time_and_shares);
  g_test_add_func ("/comparison/rebuilt-functions-match", test_rebuilt_functions_match);
  g_test_add_func ("/comparison/thinly-spread-regression", test_thinly_spread_regression);
  g_test_add_func ("/comparison/markers", test_markers);
  g_test_add_func ("/comparison/nodes-of-two-ranges", test_nodes_of_two_ranges);
}
