#include "import/support.h"

#define X(name, ts, dur) "{'ph':'X','name':'" name "','ts':" #ts ",'dur':" #dur "}"
#define EDGE(phase, name, ts) "{'ph':'" phase "','name':'" name "','ts':" #ts "}"

static void
test_sample (void)
{
  g_autoptr (WickProfile) profile = load_sample ("trace-events.json");

  if (profile != NULL)
    assert_text (fold_exactly (profile, NULL), "alpha 2000\nalpha;beta 3000\n"
                                               "alpha;beta;epsilon 4000\nalpha;beta;gamma 5000\n");
}

static void
test_list_without_bracket (void)
{
  const char *const ends[] = { "", ",", ",\n", "\r\n", "]", ",{}]" };

  for (gsize i = 0; i < G_N_ELEMENTS (ends); i++)
    {
      g_autoptr (WickProfile) profile =
          load_json ("[" X ("a", 0, 5) ",\n" X ("b", 1, 2) "%s", ends[i]);

      assert_text (fold_exactly (profile, NULL), "a 3000\na;b 2000\n");
      g_assert_cmpuint (profile->n_notices, ==, 0);
    }
}

static void
test_cut_event_is_left_out (void)
{
  g_autoptr (WickProfile) profile = load_json ("[" X ("a", 0, 5) ",{'ph':'X','ts':1,'dur':2,'na");

  assert_text (fold_exactly (profile, NULL), "a 5000\n");
  g_assert_cmpuint (fixture_count_notices (profile, WICK_NOTICE_CUT_OFF), ==, 1);
}

static void
test_overlap_keeps_lengths (void)
{
  g_autoptr (WickProfile) whole = load_json ("[" X ("a", 0, 4) "," X ("b", 2, 5) "]");
  g_autoptr (WickProfile) edges =
      load_json ("[%s,%s,%s,%s]", EDGE ("B", "a", 0), EDGE ("B", "b", 2), EDGE ("E", "a", 4),
                 EDGE ("E", "b", 7));
  g_autoptr (GString) staggered = g_string_new ("[");

  assert_text (fold_exactly (whole, NULL), "a 2000\na;b 2000\nb 3000\n");
  assert_text (fold_exactly (edges, NULL), "a 2000\na;b 2000\nb 3000\n");
  for (int i = 0; i < 1000; i++)
    append_item (staggered, "{'ph':'X','ts':%d,'dur':5000}", i);
  assert_refused (staggered->str, WICK_ERROR_LIMIT, "overlap without nesting");
}

static void
test_misnamed_ends (void)
{
#define IN_A(first, second) "[" EDGE ("B", "a", 0) "," first "," second "," EDGE ("E", "a", 9) "]"
  g_autoptr (WickProfile) any_name = load_json (IN_A (EDGE ("B", "b", 1), EDGE ("E", "done", 3)));
  g_autoptr (WickProfile) lone = load_json (IN_A (EDGE ("E", "x", 1), EDGE ("E", "y", 3)));
  g_autoptr (WickProfile) swapped = load_json (IN_A (EDGE ("E", "b", 2), EDGE ("B", "b", 2)));

  assert_text (fold_exactly (any_name, NULL), "a 7000\na;b 2000\n");
  g_assert_cmpuint (any_name->n_notices, ==, 0);
  assert_text (fold_exactly (lone, NULL), "a 9000\n");
  assert_contains (lone->notices[0].message, "2 events end but never began");
  assert_text (list_markers (swapped), "0 a 0 9000 span\n0 b 2000 2000 span\n");
  g_assert_cmpuint (swapped->n_notices, ==, 0);
#undef IN_A
}

static void
test_damage_is_reported (void)
{
  g_autoptr (WickProfile) profile =
      load_json ("[%s,%s,%s,%s,{'ph':'X','dur':1},7]", EDGE ("E", "lone", 0), EDGE ("B", "open", 1),
                 X ("a", 2, 3), X ("back", 2, -7));

  assert_text (fold_exactly (profile, NULL), "open 1000\nopen;a 3000\n");
  assert_text (list_markers (profile), "0 open 0 4000 open\n0 a 1000 4000 span\n");
  g_assert_cmpuint (profile->n_notices, ==, 3);
  assert_contains (profile->notices[0].message, "Skipped 3 events");
  assert_contains (profile->notices[0].message, "first event 4");
  assert_contains (profile->notices[1].message, "never began");
  assert_contains (profile->notices[2].message, "never ends");
}

static void
test_threads_markers_and_counters (void)
{
  g_autoptr (WickProfile) profile = load_json (
      "[{'ph':'X','name':'a','ts':0,'dur':9,'pid':1,'tid':2,'args':{'n':1.5,'data':{'url':'u'}}},"
      "{'ph':'b','name':'get','cat':'net','id':'0x1','ts':1,'pid':1,'tid':2},"
      "{'ph':'b','name':'get','cat':'net','id':'0x2','ts':2,'pid':1,'tid':2},"
      "{'ph':'e','name':'get','cat':'net','id':'0x1','ts':3,'pid':1,'tid':8},"
      "{'ph':'e','name':'get','cat':'net','id':'0x2','ts':7,'pid':1,'tid':2},"
      "{'ph':'i','name':'tick','ts':4,'pid':'GPU','tid':'stream 7'},"
      "{'ph':'C','name':'heap','ts':5,'pid':1,'args':{'used':3,'free':4.5}},"
      "{'ph':'M','name':'thread_name','pid':1,'tid':2,'args':{'name':'main'}},"
      "{'ph':'M','name':'thread_name','pid':1,'tid':3,'args':{'name':'idle'}},"
      "{'ph':'M','name':'process_name','pid':1,'args':{'name':'app'}}]");

  assert_text (fold_exactly (profile, NULL), "a 9000\n");
  assert_text (list_markers (profile), "2 a 0 9000 span n: 1.5, url: u\n2 get 1000 3000 span\n"
                                       "2 get 2000 7000 span\n0 tick 4000 4000 instant\n");
  g_assert_cmpuint (profile->n_threads, ==, 2);
  g_assert_cmpstr (profile->threads[0].name, ==, "stream 7");
  g_assert_cmpstr (profile->processes[profile->threads[0].process].name, ==, "GPU");
  g_assert_cmpstr (profile->threads[1].name, ==, "main");
  g_assert_cmpstr (profile->processes[profile->threads[1].process].name, ==, "app");
  g_assert_cmpuint (profile->n_counters, ==, 2);
  g_assert_cmpstr (profile->counters[1].name, ==, "heap free");
  g_assert_cmpfloat (profile->counters[1].points[0].value, ==, 4.5);
}

/* LLVM writes an event when it ends, so the inner of two equal ones comes first. */
static void
test_llvm (void)
{
  g_autoptr (WickProfile) profile =
      load_json ("{'traceEvents':[{'ph':'b','name':'Source','ts':0,'args':{'detail':'b.h'}},"
                 "{'ph':'e','name':'Source','ts':2},"
                 "{'ph':'b','name':'Source','ts':0,'args':{'detail':'a.h'}},"
                 "{'ph':'e','name':'Source','ts':3},%s,%s,"
                 "{'ph':'X','name':'Total Source','tid':1,'ts':0,'dur':3,'args':{'avg ms':0}}]}",
                 X ("Frontend", 0, 4), X ("Compile", 0, 4));

  assert_text (fold_exactly (profile, NULL),
               "Compile;Frontend 1000\nCompile;Frontend;Source;a.h 1000\n"
               "Compile;Frontend;Source;a.h;Source;b.h 2000\n");
  g_assert_cmpuint (profile->n_threads, ==, 1);
}

static void
test_samples_beside_events (void)
{
  g_autoptr (WickProfile) profile = load_seed (seed_trace ());
  g_autoptr (WickProfile) events = wick_profile_with_named_measure (profile, "events", NULL);

  g_assert_false (wick_profile_counts_samples (events));
  g_assert_cmpuint (wick_profile_to_count (events, events->total.weight), ==, 10000);
  g_assert_cmpstr (profile->measure->name, ==, "wall");
  assert_text (fold_exactly (profile, "samples"), "(anonymous) 1\n[no stack] 1\np;q 1\n");
  assert_text (fold_exactly (profile, "events"), "a 1000\na;b 7500\nb 1500\n");
}

/* A profile of the thread 1 that samples one function four times, 10 µs apart. */
static char *
make_v8_profile (const char *function, int start_us, const char *start_data)
{
  return g_strdup_printf (
      "{'ph':'P','name':'Profile','id':'%s','tid':1,'ts':%d,'args':{%s}},"
      "{'ph':'P','name':'ProfileChunk','id':'%s','tid':2,'ts':%d,'args':{'data':{'cpuProfile':{"
      "'nodes':[{'id':1,'callFrame':{'functionName':'%s'}}],'samples':[1,1,1,1]},"
      "'timeDeltas':[0,10,10,10]}}}",
      function, start_us, start_data, function, start_us + 40, function);
}

static void
test_two_samplers_count_once (void)
{
  g_autofree char *first = make_v8_profile ("a", 0, ""), *second = make_v8_profile ("b", 20, "");
  g_autoptr (WickProfile) profile = load_json ("[%s,%s]", second, first);

  assert_text (fold_exactly (profile, "wall"), "a 40000\nb 20000\n");
}

/* V8's clock stops while the machine sleeps, and that of the trace does not. */
static void
test_samples_are_on_clock_of_trace (void)
{
  g_autofree char *samples = make_v8_profile ("a", 5000, "'data':{'startTime':7}");
  g_autoptr (WickProfile) profile =
      load_json ("[%s,{'ph':'X','name':'task','tid':1,'ts':5005,'dur':20}]", samples);

  g_assert_cmpuint (weigh_range (profile, 0, G_MAXINT64, "task"), ==, 20000);
}

static void
test_deep_stack (void)
{
  g_autoptr (GString) text = g_string_new ("[");
  g_autoptr (WickProfile) profile = NULL;

  for (int i = 0; i < 50000; i++)
    append_item (text, "{'ph':'X','ts':%d,'dur':%d}", i, 100000 - 2 * i);
  profile = load_json ("%s]", text->str);
  g_assert_cmpuint (profile->total.weight, ==, 100000000);
  g_assert_cmpuint (profile->n_stacks, >, 50000);
}

typedef enum
{
  AS_EDGES,
  AS_WHOLE_BY_END,
  AS_WHOLE_SHUFFLED,
  N_STYLES,
} Style;

static void
add_events (GPtrArray *events, const GArray *steps, Style style, guint tid)
{
  const Step *first = &g_array_index (steps, Step, 0);
  gint64 starts[MAX_DEPTH] = { 0 };

  for (guint i = 0; i <= steps->len; i++)
    {
      const Step *before = i > 0 ? first + i - 1 : NULL, *step = i < steps->len ? first + i : NULL;
      gint64 us = get_boundary_us (steps, i);
      guint n_shared = count_shared_frames (before, step);

      for (guint level = before != NULL ? before->depth : 0; level-- > n_shared;)
        g_ptr_array_add (
            events, style == AS_EDGES
                        ? g_strdup_printf ("{'ph':'E','tid':%u,'ts':%" G_GINT64_FORMAT "}", tid, us)
                        : g_strdup_printf ("{'ph':'X','tid':%u,'name':'f%u','ts':%" G_GINT64_FORMAT
                                           ",'dur':%" G_GINT64_FORMAT "}",
                                           tid, before->functions[level], starts[level],
                                           us - starts[level]));
      for (guint level = n_shared; step != NULL && level < step->depth; level++)
        {
          starts[level] = us;
          if (style == AS_EDGES)
            g_ptr_array_add (events, g_strdup_printf ("{'ts':%" G_GINT64_FORMAT
                                                      ",'name':'f%u','tid':%u,'ph':'B'}",
                                                      us, step->functions[level], tid));
        }
    }
}

static WickProfile *
load_steps (const GArray *steps, Style style, GRand *rand)
{
  g_autoptr (GPtrArray) events = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *text = NULL;

  add_events (events, steps, style, 1);
  add_events (events, steps, style, 2);
  for (guint i = events->len; style == AS_WHOLE_SHUFFLED && i > 1; i--)
    g_ptr_array_add (events, g_ptr_array_steal_index (events, g_rand_int_range (rand, 0, (int) i)));
  g_ptr_array_add (events, NULL);
  text = g_strjoinv (",", (char **) events->pdata);
  return load_json ("{'traceEvents':[%s]%s}", text,
                    style == AS_WHOLE_BY_END ? ",'beginningOfTime':0" : "");
}

/* The time within the range in which the function is on the stack. -1 stands for any. */
static guint64
weigh_steps (const GArray *steps, gint64 from_ns, gint64 to_ns, int function)
{
  guint64 sum = 0;

  for (guint i = 0; i < steps->len; i++)
    {
      const Step *step = &g_array_index (steps, Step, i);
      gint64 start_ns = (step->start_us - g_array_index (steps, Step, 0).start_us) * 1000;
      gint64 ns = MIN (to_ns, start_ns + step->duration_us * 1000) - MAX (from_ns, start_ns);
      gboolean counts = function < 0;

      for (guint level = 0; level < step->depth; level++)
        counts |= (int) step->functions[level] == function;
      sum += counts ? MAX (ns, 0) : 0;
    }
  return sum;
}

static void
test_random_traces (void)
{
  for (guint32 seed = 0; seed < N_SEEDS * N_STYLES; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (GArray) steps = make_random_steps (rand);
      g_autoptr (WickProfile) profile = load_steps (steps, seed % N_STYLES, rand);
      g_autofree char *expected = fold_steps (steps, 2 * 1000);
      int function = (int) g_array_index (steps, Step, 0).functions[0];
      g_autofree char *name = g_strdup_printf ("f%d", function);
      gint64 from_ns = g_rand_int_range (rand, 0, (int) profile->duration_ns);
      gint64 to_ns = g_rand_int_range (rand, (int) from_ns, (int) profile->duration_ns) + 1;

      /* Of two shuffled slices with the same times, nothing tells which is the outer. */
      if (seed % N_STYLES != AS_WHOLE_SHUFFLED)
        assert_text (fold_exactly (profile, NULL), expected);
      g_assert_cmpuint (get_total_periods (profile, name), ==,
                        2 * weigh_steps (steps, 0, G_MAXINT64, function));
      g_assert_cmpuint (weigh_range (profile, from_ns, to_ns, NULL), ==,
                        2 * weigh_steps (steps, from_ns, to_ns, -1));
      g_assert_cmpuint (weigh_range (profile, from_ns, to_ns, name), ==,
                        2 * weigh_steps (steps, from_ns, to_ns, function));
      g_assert_cmpuint (profile->n_notices, ==, 0);
    }
}

static void
test_ids_keep_things_apart (void)
{
  g_autoptr (WickProfile) profile =
      load_json ("[{'ph':'C','name':'c','id':1,'ts':0,'args':{'v':1}},{'ph':'C','name':'c','id':2,'"
                 "ts':1,'args':{'v':9}},"
                 "{'ph':'b','id':1,'scope':'x','name':'a','ts':0},{'ph':'b','id':1,'scope':'y','"
                 "name':'a','ts':5},"
                 "{'ph':'e','id':1,'scope':'x','name':'a','ts':10},{'ph':'e','id':1,'scope':'y','"
                 "name':'a','ts':100}]");

  g_assert_cmpuint (profile->n_counters, ==, 2);
  g_assert_cmpstr (profile->counters[1].name, ==, "c 2 v");
  g_assert_cmpint (profile->markers[0].end_ns, ==, 10000);
  g_assert_cmpint (profile->markers[1].end_ns, ==, 100000);
}

static void
test_weighted_samples (void)
{
  g_autoptr (WickProfile) profile = load_json (
      "{'traceEvents':[],'stackFrames':{'a':{'name':'main'},'b':{'name':'f','parent':'a'}},"
      "'samples':[{'ts':0,'sf':'b','weight':9},{'ts':1000,'sf':'a','weight':1}]}");

  assert_folds_to (profile, "main 1\nmain;f 9\n");
}

void
add_trace_tests (void)
{
  g_test_add_func ("/trace/ids-keep-things-apart", test_ids_keep_things_apart);
  g_test_add_func ("/trace/weighted-samples", test_weighted_samples);
  g_test_add_func ("/trace/sample", test_sample);
  g_test_add_func ("/trace/list-without-bracket", test_list_without_bracket);
  g_test_add_func ("/trace/cut-event-is-left-out", test_cut_event_is_left_out);
  g_test_add_func ("/trace/overlap-keeps-lengths", test_overlap_keeps_lengths);
  g_test_add_func ("/trace/misnamed-ends", test_misnamed_ends);
  g_test_add_func ("/trace/damage-is-reported", test_damage_is_reported);
  g_test_add_func ("/trace/threads-markers-and-counters", test_threads_markers_and_counters);
  g_test_add_func ("/trace/llvm", test_llvm);
  g_test_add_func ("/trace/samples-beside-events", test_samples_beside_events);
  g_test_add_func ("/trace/two-samplers-count-once", test_two_samplers_count_once);
  g_test_add_func ("/trace/samples-are-on-clock-of-trace", test_samples_are_on_clock_of_trace);
  g_test_add_func ("/trace/deep-stack", test_deep_stack);
  g_test_add_func ("/trace/random-traces", test_random_traces);
}
