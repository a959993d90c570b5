#include "core/analysis/explanation.h"
#include "exchange/support.h"
#include "support/files.h"
#include "support/recording.h"

/* 100 frames, 100 ms apart, that run `usual`; every 20th lasts `slow_ms` and runs `slow`. Both are
 * fixture lines. Another thread is busy throughout. */
static WickExplanation *
explain (const char *usual, int usual_ms, const char *slow, int slow_ms)
{
  g_autoptr (GString) text = g_string_new ("thread other 2 1\nrun 10000 at 0\nthread main 1 1\n");
  g_autoptr (GError) error = NULL;

  for (int i = 0; i < 100; i++)
    g_string_append_printf (text, "main;between 1 at %d\n%sspan frame %d %d\n", 100 * i,
                            i % 20 == 7 ? slow : usual, 100 * i + 1,
                            100 * i + 1 + (i % 20 == 7 ? slow_ms : usual_ms));

  g_autoptr (WickProfile) profile = fixture_profile (text->str);
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  WickExplanation *explanation = wick_explanation_new (analysis, 0, &error);
  g_assert_no_error (error);
  return explanation;
}

static void
assert_causes (WickExplanation *explanation, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < explanation->causes->len; i++)
    {
      const WickCause *cause = &g_array_index (explanation->causes, WickCause, i);
      g_autofree char *details = wick_cause_describe (cause);

      g_string_append_printf (text, "%s %.0f%% %s\n", wick_cause_get_name (cause),
                              100 * cause->share, details);
    }
  g_assert_cmpstr (text->str, ==, expected);
}

#define USUAL "main;update;physics 3\nmain;draw 5\n"

static void
test_new_work (void)
{
  g_autoptr (WickExplanation) explanation =
      explain (USUAL, 8,
               USUAL "main;update;rebuild;libc.so.6!qsort 28\nmain;update;rebuild 2\n"
                     "main;update;save 10\n",
               48);

  g_assert_cmpuint (explanation->n_slow, ==, 5);
  g_assert_cmpfloat (explanation->slow_ns - explanation->typical_ns, ==, 40 * FIXTURE_MS);
  assert_causes (explanation, "rebuild 75% under update, mostly in qsort\nsave 25% under update\n");
}

/* The one stack in each slow frame stands for more time than the frame has. */
static void
test_cause_fits_into_its_span (void)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (7, FIXTURE_MS);
  g_autoptr (WickExplanation) explanation = NULL;
  g_autoptr (WickAnalysis) analysis = NULL;
  g_autoptr (WickProfile) profile = NULL;
  g_autoptr (GBytes) file = NULL;

  for (guint32 start = 100; start <= 4000; start += 100)
    {
      gboolean is_slow = start % 1000 == 0;

      if (is_slow)
        fixture_recording_sample (recording, 1, "main;reindex", 40, start + 30);
      fixture_recording_span (recording, "frame", start, start + (is_slow ? 36 : 1));
    }
  file = fixture_recording_finish (recording, TRUE);
  profile = load_bytes (file, NULL);
  analysis = wick_analysis_new (profile, NULL, NULL);
  explanation = wick_explanation_new (analysis, 0, NULL);
  g_assert_cmpfloat_with_epsilon (g_array_index (explanation->causes, WickCause, 0).slow_ns,
                                  36 * FIXTURE_MS, 1);
  g_assert_cmpfloat (g_array_index (explanation->causes, WickCause, 0).share, <=, 1);
}

static void
test_more_of_the_same (void)
{
  g_autoptr (WickExplanation) explanation =
      explain ("main;physics;a 2\nmain;physics;b 2\nmain;physics;c 2\nmain;draw 2\n", 8,
               "main;physics;a 20\nmain;physics;b 20\nmain;physics;c 20\nmain;draw 2\n", 62);

  assert_causes (explanation, "physics 100% under main\n");
}

static void
test_one_cause_with_two_callers (void)
{
  g_autoptr (WickExplanation) explanation =
      explain (USUAL, 8, USUAL "main;update;physics;collect 21\nmain;draw;collect 19\n", 48);

  assert_causes (explanation, "collect 100% under physics\n");
}

static void
test_waiting_with_the_cpu_clock (void)
{
  g_autoptr (WickExplanation) explanation = explain (USUAL, 8, USUAL "main;save 10\n", 48);

  assert_causes (explanation, "[off the CPU] 75% blocked or preempted; the wall clock shows where\n"
                              "save 25% under main\n");
}

static void
test_waiting_on_a_busy_machine (void)
{
  g_autoptr (WickExplanation) explanation = explain (USUAL, 24, USUAL "main;save 20\n", 84);

  assert_causes (explanation,
                 "save 33% under main\n"
                 "[off the CPU] 67% grew in step with the CPU time, as on a busy machine\n");
}

static void
test_waiting_with_stacks (void)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (int i = 0; i < 10; i++)
    g_string_append_printf (text,
                            "main;draw 8 at %d\nmain;%s;libc.so.6!read 42 at %d off\n"
                            "span frame %d %d\n",
                            50 * i, i == 4 ? "load" : "idle", 50 * i + 8, 50 * i,
                            50 * i + (i == 4 ? 49 : 7));

  g_autoptr (WickProfile) profile = fixture_profile (text->str);
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickExplanation) explanation = wick_explanation_new (analysis, 0, NULL);
  assert_causes (explanation, "load 100% under main, mostly in read, 100.0% off the CPU\n");
}

static void
test_nothing_stands_out (void)
{
  g_autoptr (WickExplanation) explanation = explain (USUAL, 8, USUAL, 8);
  g_autofree char *summary = wick_explanation_describe (explanation);

  assert_causes (explanation, "");
  assert_contains (summary, "None of them stands out");
}

static void
test_slight_outliers_do_not_dilute (void)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (int i = 0; i < 200; i++)
    g_string_append_printf (text, "span frame %d %d\n", 100 * i,
                            100 * i
                                + (i % 50 == 0   ? 70
                                   : i % 10 == 1 ? 17
                                                 : 10));

  g_autoptr (WickProfile) profile = fixture_profile (text->str);
  g_autoptr (WickAnalysis) all = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickExplanation) explanation = wick_explanation_new (all, 0, NULL);
  g_assert_cmpuint (explanation->n_slow, ==, 4);
}

static void
test_few_spans (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("span frame 0 1\nspan frame 2 3\nspan frame 4 40\n");
  g_autoptr (WickAnalysis) all = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickExplanation) explanation = wick_explanation_new (all, 0, NULL);
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (GError) error = NULL;

  g_assert_null (g_array_index (explanation->causes, WickCause, 0).function);
  filter->to_ns = 30 * FIXTURE_MS;
  g_autoptr (WickAnalysis) part = wick_analysis_new (profile, filter, NULL);
  g_assert_null (wick_explanation_new (part, 0, &error));
  assert_contains (error->message, "2 finished spans");
}

void
add_explanation_tests (void)
{
  g_test_add_func ("/explanation/new-work", test_new_work);
  g_test_add_func ("/explanation/cause-fits-into-its-span", test_cause_fits_into_its_span);
  g_test_add_func ("/explanation/more-of-the-same", test_more_of_the_same);
  g_test_add_func ("/explanation/one-cause-with-two-callers", test_one_cause_with_two_callers);
  g_test_add_func ("/explanation/waiting-with-the-cpu-clock", test_waiting_with_the_cpu_clock);
  g_test_add_func ("/explanation/waiting-on-a-busy-machine", test_waiting_on_a_busy_machine);
  g_test_add_func ("/explanation/waiting-with-stacks", test_waiting_with_stacks);
  g_test_add_func ("/explanation/nothing-stands-out", test_nothing_stands_out);
  g_test_add_func ("/explanation/slight-outliers", test_slight_outliers_do_not_dilute);
  g_test_add_func ("/explanation/few-spans", test_few_spans);
}
