#include "import/support.h"

#define ROOT "{'id':1,'callFrame':{'functionName':'(root)'},'children':[2,3]}"
#define NODE(id, frame) "{'id':" #id ",'hitCount':" #id ",'callFrame':{" frame "}}"
#define NODES                                                                                      \
  "'nodes':[" ROOT "," NODE (2, "'functionName':'a'") "," NODE (3, "'functionName':'b'") "]"
/* Those of the test's tree come after it. */
#define ROOT_ID 1
#define FIRST_ID 2

static void
test_samples (void)
{
  g_autoptr (WickProfile) profile = load_sample ("chrome.cpuprofile");
  g_autoptr (WickProfile) trace = profile != NULL ? load_sample ("chrome-trace.json") : NULL;

  if (trace == NULL)
    return;
  g_assert_cmpuint (wick_profile_to_count (profile, profile->total.weight), ==, 29);
  assert_text (fold_exactly (profile, "samples"),
               "(anonymous) 1\n(anonymous);a;b;d 14\n(anonymous);a;c;d 14\n");
  g_assert_cmpuint (wick_profile_to_count (trace, trace->total.weight), ==, 2051);
  for (guint32 i = 0; i < trace->n_threads; i++)
    if (trace->threads[i].total.weight > 0)
      g_assert_cmpstr (trace->threads[i].name, ==, "CrRendererMain");
}

static void
test_sample_lasts_until_the_next (void)
{
  /* In time order they are a at 100, a at 300 and b at 1000. */
  g_autoptr (WickProfile) profile = load_json (
      "{" NODES ",'startTime':0,'endTime':9000,'samples':[2,3,2],'timeDeltas':[100,900,-700]}");

  assert_text (fold_exactly (profile, "wall"), "a 900000\nb 450000\n");
  assert_text (fold_exactly (profile, "samples"), "a 2\nb 1\n");
  g_assert_cmpuint (profile->period_ns, ==, 450000);
  g_assert_cmpuint (weigh_range (profile, 50000, 150000, NULL), ==, 100000);
}

static void
test_without_times (void)
{
  g_autoptr (WickProfile) hits = load_json ("{'profile':{" NODES ",'startTime':0,'endTime':50}}");
  g_autoptr (WickProfile) even =
      load_json ("{" NODES ",'startTime':0,'endTime':30,'samples':[3,2,3]}");

  assert_text (fold_exactly (hits, NULL), "a 20000\nb 30000\n");
  g_assert_false (hits->has_times);
  assert_text (fold_exactly (even, NULL), "a 10000\nb 20000\n");
}

static void
test_functions (void)
{
#define FRAME(column) "'url':'file:///my%%20app/a.js','lineNumber':0,'columnNumber':" #column
  g_autoptr (WickProfile) profile =
      load_json ("{'nodes':[" ROOT "," NODE (2, FRAME (4)) "," NODE (3, FRAME (70)) "," NODE (
          4, "'functionName':'read','url':'node:fs'") "],'startTime':0,'endTime':9}");
  g_autoptr (WickProfile) old = load_seed (seed_v8 ());
  const WickFunction *first = &profile->functions[fixture_function (profile, "(anonymous)")];

  assert_folds_to (profile, "(anonymous) 2\n(anonymous):1:71 3\nread 4\n");
  g_assert_cmpstr (first->file, ==, "/my app/a.js");
  g_assert_cmpuint (first->line, ==, 1);
  g_assert_cmpstr (wick_function_get_module_name (profile, first), ==, "a.js");
  g_assert_cmpint (profile->functions[fixture_function (profile, "read")].category, ==,
                   WICK_CATEGORY_LIBRARY);
  g_assert_cmpuint (old->functions[fixture_function (old, "fé")].line, ==, 3);
  g_assert_cmpuint (old->off_cpu_ns, ==, get_total_periods (old, "(idle)") * old->period_ns);
  g_assert_cmpint (old->functions[fixture_function (old, "(idle)")].category, ==,
                   WICK_CATEGORY_SYSTEM);
#undef FRAME
}

static void
test_refusals (void)
{
  assert_refused ("{" NODES ",'startTime':0,'samples':[2,9],'timeDeltas':[1,1]}",
                  WICK_ERROR_CORRUPT, "V8 CPU profile: “samples” refers to an entry");
  assert_refused ("{" NODES ",'startTime':0,'samples':[2,3],'timeDeltas':[1]}", WICK_ERROR_CORRUPT,
                  "differ in length");
  assert_refused ("{" NODES ",'samples':[2],'timeDeltas':[1]}", WICK_ERROR_CORRUPT, "“startTime”");
  assert_refused ("{'nodes':[{'id':1,'callFrame':{},'children':[2]},"
                  "{'id':2,'callFrame':{},'children':[1]}],"
                  "'startTime':0,'samples':[2],'timeDeltas':[1]}",
                  WICK_ERROR_CORRUPT, "not a tree");
}

static void
append_nested (GString *text, const GArray *nodes, int parent)
{
  for (guint i = parent + 1; i < nodes->len; i++)
    if (g_array_index (nodes, TreeNode, i).parent == parent)
      {
        append_item (text, "{'id':%u,'functionName':'f%u','children':[", FIRST_ID + i,
                     g_array_index (nodes, TreeNode, i).function);
        append_nested (text, nodes, (int) i);
        g_string_append (text, "]}");
      }
}

/* Callees come first, and are linked from either side. */
static void
append_listed (GString *text, const GArray *nodes, gboolean by_parent)
{
  for (int i = (int) nodes->len - 1; i >= -1; i--)
    {
      const TreeNode *node = i >= 0 ? &g_array_index (nodes, TreeNode, i) : NULL;

      append_item (text, "{'id':%d", FIRST_ID + i);
      if (i >= 0)
        append_item (text, "'callFrame':{'functionName':'f%u'}", node->function);
      else
        append_item (text, "'callFrame':{'functionName':'(root)'}");
      if (by_parent && i >= 0)
        append_item (text, "'parent':%d", FIRST_ID + node->parent);
      append_item (text, "'children':[");
      for (guint child = 0; child < nodes->len && !by_parent; child++)
        if (g_array_index (nodes, TreeNode, child).parent == i)
          append_item (text, "%u", FIRST_ID + child);
      g_string_append (text, "]}");
    }
}

/* The chunks of one sample each come last first. */
static WickProfile *
load_as_chunks (const GArray *steps, const GArray *leaves, const char *nodes)
{
  g_autoptr (GString) text = g_string_new ("[");

  for (guint i = steps->len; i-- > 0;)
    append_item (
        text,
        "{'ph':'P','name':'ProfileChunk','id':'0x1','pid':1,'tid':9,'ts':%u,'args':{'data':"
        "{'cpuProfile':{'nodes':[%s],'samples':[%d]},'timeDeltas':[%d]}}}",
        i + 1, i == 0 ? nodes : "", FIRST_ID + g_array_index (leaves, int, i),
        i > 0 ? (int) g_array_index (steps, Step, i - 1).duration_us : 0);
  return load_json ("%s,{'ph':'P','name':'Profile','id':'0x1','pid':1,'tid':2,'ts':0,"
                    "'args':{'data':{'startTime':0}}}]",
                    text->str);
}

static void
test_random_profiles (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (GArray) steps = make_random_steps (rand);
      g_autoptr (GArray) leaves = g_array_new (FALSE, FALSE, sizeof (int));
      g_autoptr (GArray) nodes = make_tree (steps, leaves);
      g_autoptr (GString) listed = g_string_new (NULL), nested = g_string_new (NULL);
      g_autoptr (GString) ids = g_string_new (NULL), times = g_string_new (NULL);
      g_autoptr (GString) deltas = g_string_new ("0");
      Step *first = &g_array_index (steps, Step, 0), *last = first + steps->len - 1;
      gint64 n_intervals = steps->len - 1,
             mean_us = (last->start_us - first->start_us) / n_intervals;
      gint64 rest_us = (last->start_us - first->start_us) % n_intervals;
      g_autofree char *expected = NULL;

      /* The last sample stands for the mean of the others, which this makes a whole number. */
      last[-1].duration_us += n_intervals - rest_us;
      last->start_us += n_intervals - rest_us;
      last->duration_us = mean_us + 1;
      expected = fold_steps (steps, 1000);
      append_listed (listed, nodes, seed % 2);
      append_nested (nested, nodes, -1);
      for (const Step *step = first; step <= last; step++)
        {
          append_item (ids, "%d", FIRST_ID + g_array_index (leaves, int, step - first));
          append_item (times, "%" G_GINT64_FORMAT, step->start_us);
          if (step < last)
            append_item (deltas, "%" G_GINT64_FORMAT, step->duration_us);
        }

      g_autoptr (WickProfile) new = load_json (
          "{'timeDeltas':[%s],'samples':[%s],'startTime':%" G_GINT64_FORMAT ",'nodes':[%s]}",
          deltas->str, ids->str, first->start_us, listed->str);
      g_autoptr (WickProfile) old =
          load_json ("{'head':{'id':%d,'functionName':'(root)','children':[%s]},'startTime':0,"
                     "'samples':[%s],'timestamps':[%s]}",
                     ROOT_ID, nested->str, ids->str, times->str);
      g_autoptr (WickProfile) chunks = load_as_chunks (steps, leaves, listed->str);

      assert_text (fold_exactly (new, NULL), expected);
      assert_text (fold_exactly (old, NULL), expected);
      assert_text (fold_exactly (chunks, NULL), expected);
      g_assert_cmpuint (wick_profile_to_count (new, new->total.weight), ==, steps->len);
      g_assert_cmpint (new->origin_ns, ==, first->start_us * 1000);
      g_assert_cmpuint (chunks->threads[0].tid, ==, 2);
    }
}

void
add_v8_tests (void)
{
  g_test_add_func ("/v8/samples", test_samples);
  g_test_add_func ("/v8/sample-lasts-until-the-next", test_sample_lasts_until_the_next);
  g_test_add_func ("/v8/without-times", test_without_times);
  g_test_add_func ("/v8/functions", test_functions);
  g_test_add_func ("/v8/refusals", test_refusals);
  g_test_add_func ("/v8/random-profiles", test_random_profiles);
}
