#include "core/tests.h"

#include "core/profile/builder.h"
#include "core/profile/copy.h"
#include "core/util/columns.h"
#include "core/util/text.h"

static void
test_equal_stacks_are_one (void)
{
  g_autoptr (WickProfile) profile = fixture_profile ("a;b;c 1\na;d 1\na;b;c 1\na;d 1\na;b 1\n");

  g_assert_cmpuint (profile->n_tips, ==, 3);
  g_assert_cmpuint (profile->n_stacks, ==, 4 + 1);
  assert_folds_to (profile, "a;b 1\na;b;c 2\na;d 2\n");
}

static void
test_sorted_by_time (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("late 2 at 30\nspan inner 5 6\nspan outer 5 9\n"
                       "instant first 1\ncounter n 9 2\ncounter n 3 7\n"
                       "thread other\nearly 1 at 10\n");

  assert_sound (profile);
  g_assert_cmpuint (wick_profile_get_sample (profile, 0).thread, ==, 1);
  g_assert_cmpuint (wick_profile_find_sample (profile, 30 * FIXTURE_MS), ==, 1);
  g_assert_cmpstr (profile->marker_names[profile->markers[1].name], ==, "outer");
  g_assert_cmpfloat (profile->counters[0].points[0].value, ==, 7);
  g_assert_cmpfloat (profile->counters[0].min, ==, 2);
  g_assert_cmpuint (profile->threads[0].total.n_taken, ==, 2);
}

static void
test_order_is_stable (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);

  for (guint round = 0; round < 200; round++)
    {
      guint32 n_rows = g_rand_int_range (dice, 1, 600);
      g_autofree gint64 *times = g_new (gint64, n_rows);
      g_autofree guint32 *order = NULL;

      /* An outlier crowds all the others into one bucket. */
      for (guint32 i = 0; i < n_rows; i++)
        times[i] = g_rand_int_range (dice, 0, 1000) == 0 ? WICK_MAX_NS
                                                         : g_rand_int_range (dice, -5, 5 + round);
      order = wick_order_by_time (times, n_rows);
      for (guint32 i = 1; i < n_rows; i++)
        {
          guint32 a = order ? order[i - 1] : i - 1, b = order ? order[i] : i;

          g_assert_true (times[a] < times[b] || (times[a] == times[b] && a < b));
        }
    }
}

/* Enough samples for the sliding window and for threads, from nearly in order to not at all. */
static void
test_many_samples_sorted (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);

  for (guint32 disorder = 10; disorder <= 10000000; disorder *= 100)
    {
      g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
      g_autoptr (WickProfile) profile = NULL;
      guint32 thread = wick_profile_builder_get_default_thread (builder), stacks[2];

      for (guint i = 0; i < 2; i++)
        stacks[i] = wick_profile_builder_add_stack (
            builder, WICK_NONE,
            wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE, i ? "odd" : "even"));
      wick_profile_builder_add_time_range (builder, 0, 0, 0);
      for (guint32 i = 0; i < 120000; i++)
        {
          gint64 time = i + g_rand_int_range (dice, 0, disorder);

          wick_profile_builder_add_sample (
              builder, &(WickSample){
                           time, stacks[time % 2], thread, { 1 + time % 3, 1 }, .off_cpu = FALSE });
        }
      profile = wick_profile_builder_finish (builder, NULL);

      assert_sound (profile);
      for (guint32 i = 0; i < profile->n_samples; i++)
        {
          WickSample sample = wick_profile_get_sample (profile, i);

          g_assert_cmpuint (sample.amount.weight, ==, 1 + sample.time_ns % 3);
          g_assert_cmpstr (profile->functions[profile->stack_function[sample.stack]].name, ==,
                           sample.time_ns % 2 ? "odd" : "even");
        }
    }
}

static void
test_categories (void)
{
  g_autoptr (WickProfile) profile = fixture_profile (
      "_start;libc.so.6!start;main;#tag;+fill@/usr/include/c++/12/vector:9;libm.so.6!sin 1\n");
  const char *names[] = { "_start", "start", "main", "tag", "fill", "sin" };
  const WickCategory expected[] = { WICK_CATEGORY_SYSTEM,  WICK_CATEGORY_SYSTEM,
                                    WICK_CATEGORY_OWN,     WICK_CATEGORY_LABEL,
                                    WICK_CATEGORY_LIBRARY, WICK_CATEGORY_LIBRARY };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    g_assert_cmpint (profile->functions[fixture_function (profile, names[i])].category, ==,
                     expected[i]);
}

static void
test_python_categories (void)
{
  static const struct
  {
    const char *path;
    WickCategory category;
  } modules[] = {
    { "/srv/env/lib/libz.so.1", WICK_CATEGORY_LIBRARY },
    { "/srv/env/lib/python3.12/json/decoder.py", WICK_CATEGORY_LIBRARY },
    { "/srv/env/lib/python3.12/site-packages/numpy/_core.so", WICK_CATEGORY_LIBRARY },
    { "<frozen importlib._bootstrap>", WICK_CATEGORY_LIBRARY },
    { "/srv/app/lib/libfast.so", WICK_CATEGORY_OWN },
    { "<string>", WICK_CATEGORY_LIBRARY },
    { "/srv/app/main.py", WICK_CATEGORY_OWN },
  };

  for (guint has_script = 0; has_script < 2; has_script++)
    {
      g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
      g_autoptr (WickProfile) profile = NULL;
      guint32 functions[G_N_ELEMENTS (modules)];
      guint n_modules = G_N_ELEMENTS (modules) - !has_script;

      for (guint i = 0; i < n_modules; i++)
        functions[i] = wick_profile_builder_add_function (
            builder, &(WickFunction){ .name = "f",
                                      .module = wick_profile_builder_add_module (
                                          builder, &(WickModule){ .path = modules[i].path }),
                                      .kind = WICK_FUNCTION_CODE });
      profile = wick_profile_builder_finish (builder, NULL);
      for (guint i = 0; i < n_modules; i++)
        g_assert_cmpint (profile->functions[functions[i]].category, ==,
                         !has_script && g_str_equal (modules[i].path, "<string>")
                             ? WICK_CATEGORY_OWN
                             : modules[i].category);
    }
}

static WickProfile *
make_one_sample (const char *name, guint64 period_ns, guint64 count, GError **error)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  guint32 frame = wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE, name);

  wick_profile_builder_set_clock (builder, WICK_CLOCK_CPU, period_ns);
  wick_profile_builder_add_sample (
      builder, &(WickSample){
                   .stack = wick_profile_builder_add_stack (builder, WICK_NONE, frame),
                   .thread = wick_profile_builder_get_default_thread (builder),
                   .amount = { period_ns * count, count },
               });
  return wick_profile_builder_finish (builder, error);
}

static void
test_names_become_utf8 (void)
{
  g_autoptr (WickProfile) profile = make_one_sample ("caf\xe9", 1000, 1, NULL);

  assert_folds_to (profile, "caf\uFFFD 1\n");
}

static void
test_weight_limit (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (make_one_sample ("f", WICK_MAX_NS, 2, &error));
  g_assert_error (error, WICK_ERROR, WICK_ERROR_LIMIT);
}

static void
test_merge_rates_exactly (void)
{
  g_autoptr (WickProfile) slow = make_one_sample ("f", 10000000, 7, NULL);
  g_autoptr (WickProfile) odd = make_one_sample ("f", 3333333, 5, NULL);
  g_autoptr (WickProfile) merged = wick_profile_merge ((WickProfile *[]){ slow, odd }, 2, NULL);

  g_assert_cmpuint (merged->total.weight, ==, 70000000 + 16666665);
  g_assert_cmpuint (merged->total.n_taken, ==, 12);
  g_assert_cmpuint (merged->period_ns, ==, 3333333);
  g_assert_cmpuint (merged->n_tips, ==, 1);
  g_assert_cmpuint (merged->n_notices, ==, 0);
}

static void
test_merge_keeps_events (void)
{
  g_autoptr (WickProfile) a = fixture_profile ("m;x 2 at 4\nspan frame 1 8\ncounter n 2 5\n");
  g_autoptr (WickProfile) b = fixture_profile ("m;y 1 at 2\ninstant hit 3 text m;z\n");
  g_autoptr (WickProfile) untimed = fixture_profile ("m;y 3\n");
  g_autoptr (WickProfile) both = wick_profile_merge ((WickProfile *[]){ a, b }, 2, NULL);
  g_autoptr (WickProfile) mixed = wick_profile_merge ((WickProfile *[]){ a, untimed }, 2, NULL);

  assert_sound (both);
  assert_folds_to (both, "m;x 2\nm;y 1\n");
  g_assert_cmpuint (both->n_processes, ==, 2);
  g_assert_cmpuint (both->n_counters, ==, 1);
  g_assert_cmpuint (both->markers[1].thread, ==, 1);
  g_assert_cmpuint (both->stack_function[both->markers[1].stack], ==, fixture_function (both, "z"));

  assert_sound (mixed);
  assert_folds_to (mixed, "m;x 2\nm;y 3\n");
  g_assert_false (mixed->has_times);
  g_assert_cmpuint (fixture_count_notices (mixed, WICK_NOTICE_OTHER), >, 0);
}

static void
test_text (void)
{
  const struct
  {
    double ns;
    const char *text;
  } durations[] = { { 0, "0 ms" },       { 12, "12 ns" },       { 9996, "10.0 µs" },
                    { 912e6, "912 ms" }, { 999.6e6, "1.00 s" }, { 12345e9, "12345 s" } };
  g_autofree char *escaped = wick_escape_controls ("é\033[2J\n\xc2\x9b");

  for (guint i = 0; i < G_N_ELEMENTS (durations); i++)
    {
      g_autofree char *text = wick_format_duration (durations[i].ns);

      g_assert_cmpstr (text, ==, durations[i].text);
    }
  g_assert_cmpstr (escaped, ==, "é\\x1b[2J\\x0a\\x9b");
}

void
add_profile_tests (void)
{
  g_test_add_func ("/profile/equal-stacks-are-one", test_equal_stacks_are_one);
  g_test_add_func ("/profile/sorted-by-time", test_sorted_by_time);
  g_test_add_func ("/profile/order-is-stable", test_order_is_stable);
  g_test_add_func ("/profile/many-samples-sorted", test_many_samples_sorted);
  g_test_add_func ("/profile/categories", test_categories);
  g_test_add_func ("/profile/python-categories", test_python_categories);
  g_test_add_func ("/profile/names-become-utf8", test_names_become_utf8);
  g_test_add_func ("/profile/weight-limit", test_weight_limit);
  g_test_add_func ("/merge/rates-add-up-exactly", test_merge_rates_exactly);
  g_test_add_func ("/merge/keeps-events", test_merge_keeps_events);
  g_test_add_func ("/text/durations-and-escapes", test_text);
}
