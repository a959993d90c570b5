#include "import/support.h"

#define FRAMES                                                                                     \
  "'shared':{'frames':[{'name':'f0'},{'name':'f1'},{'name':'f2'},{'name':'f3'},{'name':'f4'}]}"
#define SAMPLED(rest) "{" FRAMES ",'profiles':[{'type':'sampled'," rest "}]}"
#define EVENTED(events)                                                                            \
  "{" FRAMES ",'profiles':[{'type':'evented','unit':'none','events':[" events "]}]}"
#define EVENT(type, at, frame) "{'type':'" type "','at':" #at ",'frame':" #frame "}"

static void
test_sample (void)
{
  g_autoptr (WickProfile) profile = load_sample ("two.speedscope.json");

  if (profile == NULL)
    return;
  g_assert_cmpuint (profile->n_threads, ==, 2);
  g_assert_cmpstr (profile->threads[1].name, ==, "two");
  for (guint32 i = 0; i < 2; i++)
    g_assert_cmpuint (profile->threads[i].total.weight, ==, 14000 * FIXTURE_MS);
}

static void
test_each_unit_is_a_measure (void)
{
  g_autoptr (WickProfile) profile = load_seed (seed_speedscope ());

  g_assert_cmpstr (profile->measure->name, ==, "bytes");
  assert_text (fold_exactly (profile, "bytes"), "[no stack] 1\na;b 8\n");
  assert_text (fold_exactly (profile, "wall"), "a 1500000000\na;b 1000000000\n");
  g_assert_cmpuint (profile->measures[1].total.weight, ==, WICK_NOMINAL_PERIOD_NS / 2);
  g_assert_cmpint (profile->duration_ns, ==, 2500 * FIXTURE_MS + 1);
}

static WickProfile *
load_two_lines (const char *exporter)
{
  return load_json ("{'exporter':'%s','shared':{'frames':[{'name':'f','file':'a.py','line':3},"
                    "{'name':'f','file':'a.py','line':8}]},'profiles':[{'type':'sampled',"
                    "'unit':'none','samples':[[0],[1]],'weights':[1,2]}]}",
                    exporter);
}

static void
test_lines_of_one_function (void)
{
  g_autoptr (WickProfile) sampler = load_two_lines ("py-spy@0.4.0");
  g_autoptr (WickProfile) other = load_two_lines ("speedscope@1.25.0");
  const WickFrame *second = &sampler->frames[sampler->stack_frame[sampler->sample_stack[1]]];

  g_assert_cmpuint (other->n_functions, ==, sampler->n_functions + 1);
  g_assert_cmpuint (second->line, ==, 8);
}

static void
test_minified_functions_stay_apart (void)
{
  g_autoptr (WickProfile) profile =
      load_json ("{'shared':{'frames':[{'name':'t','file':'a.js','line':1,'col':5},"
                 "{'name':'t','file':'a.js','line':1,'col':90}]},"
                 "'profiles':[{'type':'sampled','unit':'none','samples':[[0,1]],'weights':[1]}]}");

  assert_folds_to (profile, "t;t:1:90 1\n");
}

static void
test_refusals (void)
{
  assert_refused ("{'shared':{'frames':[]},'profiles':[{'type':'Sampled','unit':'none'}]}",
                  WICK_ERROR_CORRUPT, "The type “Sampled” is unknown");
  const char *const cases[][2] = {
    { SAMPLED ("'unit':'none','samples':[[5]],'weights':[1]"), "file: “samples” refers to" },
    { SAMPLED ("'unit':'none','samples':[[0]],'weights':[1,1]"), "differ in length" },
    { SAMPLED ("'unit':'none','samples':[[0]],'weights':[-1]"), "negative" },
    { SAMPLED ("'unit':'none','samples':[0],'weights':[1]"), "wrong type" },
    { SAMPLED ("'unit':'hours','samples':[],'weights':[]"), "“hours” is unknown" },
    { EVENTED (EVENT ("O", 2, 0) "," EVENT ("C", 1, 0)), "Event 2 is earlier" },
    { EVENTED (EVENT ("O", 0, 0) "," EVENT ("C", 1, 1)), "Event 2 closes" },
    { EVENTED (EVENT ("O", 0, 0)), "still open" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (cases[i][0], WICK_ERROR_CORRUPT, cases[i][1]);
}

static void
append_sampled (GString *text, const GArray *steps)
{
  g_string_append (text, "{'type':'sampled','unit':'milliseconds','weights':[");
  for (guint i = 0; i < steps->len; i++)
    append_item (text, "%" G_GINT64_FORMAT "e-3", g_array_index (steps, Step, i).duration_us);
  g_string_append (text, "],'samples':[");
  for (guint i = 0; i < steps->len; i++)
    {
      append_item (text, "[");
      for (guint level = 0; level < g_array_index (steps, Step, i).depth; level++)
        append_item (text, "%u", g_array_index (steps, Step, i).functions[level]);
      g_string_append (text, "]");
    }
  g_string_append (text, "]}");
}

static void
append_evented (GString *text, const GArray *steps)
{
  const Step *first = &g_array_index (steps, Step, 0);

  g_string_append (text, "{'type':'evented','unit':'microseconds','events':[");
  for (guint i = 0; i <= steps->len; i++)
    {
      const Step *before = i > 0 ? first + i - 1 : NULL, *step = i < steps->len ? first + i : NULL;
      gint64 us = get_boundary_us (steps, i);
      guint n_shared = count_shared_frames (before, step);

      for (guint level = before != NULL ? before->depth : 0; level-- > n_shared;)
        append_item (text, "{'type':'C','at':%" G_GINT64_FORMAT ",'frame':%u}", us,
                     before->functions[level]);
      for (guint level = n_shared; step != NULL && level < step->depth; level++)
        append_item (text, "{'type':'O','at':%" G_GINT64_FORMAT ",'frame':%u}", us,
                     step->functions[level]);
    }
  g_string_append_printf (text, "],'startValue':%" G_GINT64_FORMAT "}", get_boundary_us (steps, 0));
}

static void
test_random_profiles (void)
{
  for (guint32 seed = 0; seed < 2 * N_SEEDS; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (GArray) steps = make_random_steps (rand);
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree char *expected = fold_steps (steps, 1000);
      g_autoptr (WickProfile) profile = NULL;

      (seed % 2 ? append_sampled : append_evented) (text, steps);
      profile = load_json ("{'profiles':[%s]," FRAMES "}", text->str);
      assert_text (fold_exactly (profile, NULL), expected);
      g_assert_cmpuint (profile->duration_ns, ==, profile->total.weight + 1);
      g_assert_cmpuint (weigh_range (profile, 500, 1700, NULL), ==, 1200);
    }
}

void
add_speedscope_tests (void)
{
  g_test_add_func ("/speedscope/sample", test_sample);
  g_test_add_func ("/speedscope/each-unit-is-a-measure", test_each_unit_is_a_measure);
  g_test_add_func ("/speedscope/lines-of-one-function", test_lines_of_one_function);
  g_test_add_func ("/speedscope/minified-functions-stay-apart", test_minified_functions_stay_apart);
  g_test_add_func ("/speedscope/refusals", test_refusals);
  g_test_add_func ("/speedscope/random-profiles", test_random_profiles);
}
