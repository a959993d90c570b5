#include "import/support.h"

#define STRINGS "['f0','f1','f2','f3','f4']"
#define FIVE "[0,1,2,3,4]"
#define ONE_STACK                                                                                  \
  "'stringArray':['f'],'funcTable':{'name':[0]},'frameTable':{'func':[0]},"                        \
  "'stackTable':{'frame':[0],'prefix':[null]}"
#define PROCESSED(version, thread)                                                                 \
  "{'meta':{'interval':1,'preprocessedProfileVersion':" #version "},'threads':[{" thread "}]}"

static void
test_sample (void)
{
  g_autoptr (WickProfile) profile = load_sample ("gecko.json");

  if (profile == NULL)
    return;
  g_assert_cmpuint (wick_profile_to_count (profile, profile->total.weight), ==, 38);
  g_assert_cmpint (profile->duration_ns, <, 40 * FIXTURE_MS);
  g_assert_cmpuint (profile->functions[fixture_function (profile, "d")].line, ==, 20);
}

static void
test_gecko (void)
{
  g_autoptr (WickProfile) profile = load_seed (seed_gecko ());
  const WickFunction *script = &profile->functions[fixture_function (profile, "f")];

  /* A caller's address is one before its return address. */
  assert_text (fold_exactly (profile, "wall"), "[no stack] 1000000\nl.so+0x1f;f 1000000\n"
                                               "l.so+0x1f;f;g 1000000\nl.so+0x20 1000000\n");
  assert_text (fold_exactly (profile, "cpu"), "l.so+0x1f;f;g 250000\nl.so+0x20 1000000\n");
  g_assert_cmpuint (profile->off_cpu_ns, ==, FIXTURE_MS);
  g_assert_cmpint (profile->origin_ns, ==, 11 * FIXTURE_MS);
  assert_text (list_markers (profile), "5 load 0 1500000 span text at l.so+0x1f;f;g\n"
                                       "5 text 2000000 2000000 instant a: 1, b: c\n"
                                       "5 load 2500000 3000000 open\n");
  g_assert_cmpstr (script->file, ==, "http://h/a.js");
  g_assert_cmpuint (script->line, ==, 3);
  g_assert_cmpuint (profile->n_processes, ==, 1);
  g_assert_cmpuint (profile->counters[0].n_points, ==, 3);
  g_assert_cmpfloat (profile->counters[0].points[2].value, ==, 3);
}

static void
test_old_markers (void)
{
  g_autoptr (WickProfile) profile = load_json (PROCESSED (
      20, ONE_STACK ",'samples':{'stack':[0],'time':[0]},'markers':{'name':[0,0,0,0],"
                    "'time':[1,2,3,9],'data':[{'interval':'start'},null,{'interval':'end'},"
                    "{'startTime':4,'endTime':5}]}"));

  assert_text (list_markers (profile), "0 f 1000000 3000000 span\n0 f 2000000 2000000 instant\n"
                                       "0 f 4000000 5000000 span\n");
}

static void
test_flags_say_which_cells_count (void)
{
  g_autoptr (WickProfile) profile = load_json (
      "{'meta':{'interval':1,'preprocessedProfileVersion':75},'libs':[{'path':'/lib/z.so'}],"
      "'shared':{'stringArray':['a','b','a.c'],'sources':{'filename':[2]},"
      "'funcTable':{'name':[0,1],'flags':[24,0],'source':[0,0],'lineNumber':[7,7]},"
      "'frameTable':{'func':[0,1],'flags':[18,1],'lib':[0,0],'line':[9,9]},"
      "'stackTable':{'frame':[0,1],'prefixOffset':[0,1]}},"
      "'threads':[{'samples':{'stack':[1],'time':[0]}}]}");
  const WickFrame *inner = &profile->frames[profile->stack_frame[profile->sample_stack[0]]];
  const WickFunction *a = &profile->functions[fixture_function (profile, "a")];
  const WickFunction *b = &profile->functions[inner->function];

  assert_folds_to (profile, "a;b 1\n");
  g_assert_cmpstr (a->file, ==, "a.c");
  g_assert_cmpstr (wick_function_get_module_name (profile, a), ==, "z.so");
  g_assert_true (inner->inlined && inner->line == 0 && b->file == NULL && b->module == WICK_NONE);
}

static void
test_library_of_frame_without_address (void)
{
  g_autoptr (WickProfile) profile = load_json (
      "{'meta':{'interval':1,'preprocessedProfileVersion':75},'libs':[{'path':'/lib/z.so'}],"
      "'shared':{'stringArray':['0x10','b','y.so'],'resourceTable':{'name':[2],'type':[1]},"
      "'funcTable':{'name':[0,1],'flags':[0,4],'resource':[0,0]},"
      "'frameTable':{'func':[0,1],'flags':[2,0],'lib':[0,0],'address':[16,0]},"
      "'stackTable':{'frame':[0,1],'prefixOffset':[0,1]}},"
      "'threads':[{'samples':{'stack':[1],'time':[0]}}]}");
  const WickFunction *b = &profile->functions[fixture_function (profile, "b")];

  assert_folds_to (profile, "z.so+0x10;b 1\n");
  g_assert_cmpstr (wick_function_get_module_name (profile, b), ==, "y.so");
}

#define GECKO_THREAD(strings)                                                                      \
  "'threads':[{'stringTable':[" strings "],'frameTable':{'schema':{'location':0},"                 \
  "'data':[[0],[1]]},'stackTable':{'schema':{'frame':0,'prefix':1},'data':[[0],[1,0]]},"           \
  "'samples':{'schema':{'stack':0,'time':1},'data':[[1,0]]}}]"

static void
test_minified_functions_stay_apart (void)
{
  g_autoptr (WickProfile) gecko = load_json (
      "{'meta':{'version':30,'interval':1}," GECKO_THREAD ("'t (a.js:1:5)','t (a.js:1:90)'") "}");
  g_autoptr (WickProfile) processed = load_json (PROCESSED (
      50, "'stringArray':['t','a.js'],'funcTable':{'name':[0,0],'isJS':[true,true],"
          "'fileName':[1,1],'lineNumber':[1,1],'columnNumber':[5,90]},'frameTable':{'func':[0,1]},"
          "'stackTable':{'frame':[0,1],'prefix':[null,0]},'samples':{'stack':[1],'time':[0]}"));

  assert_folds_to (gecko, "t;t:1:90 1\n");
  assert_folds_to (processed, "t;t:1:90 1\n");
}

/* Firefox was asked for a sample each millisecond, took one every two, and was paused once. */
static void
test_slow_sampler (void)
{
  static const char format[] =
      "{'meta':{'interval':1,'preprocessedProfileVersion':50,'%s':'gtk'},'threads':[{" ONE_STACK
      ",'samples':{'stack':[0,0,0,0,0],'time':[0,1,4,900,902]}}]}";
  g_autoptr (WickProfile) of_firefox = load_json (format, "toolkit");
  g_autoptr (WickProfile) of_other_tool = load_json (format, "product");

  assert_text (fold_exactly (of_firefox, "wall"), "f 10000000\n");
  assert_folds_to (of_firefox, "f 5\n");
  assert_text (fold_exactly (of_other_tool, "wall"), "f 5000000\n");
}

static void
test_library_without_path (void)
{
  g_autoptr (WickProfile) profile = load_json (
      "{'meta':{'version':30,'interval':1},'libs':[{'path':'/browser','codeId':'ab'}],"
      "'threads':[{'frameTable':{},'stackTable':{},'samples':{}}],'processes':[{'libs':["
      "{'start':16,'end':32,'path':'','codeId':'ab'},{'start':32,'end':48,'codeId':'cd'}],%s}]}",
      GECKO_THREAD ("'0x12','0x22'"));

  assert_folds_to (profile, "browser+0x1;cd+0x2 1\n");
}

static void
test_refusals (void)
{
  assert_refused ("{'ticks':[1],'profile':{'threads':[", WICK_ERROR_CORRUPT, "cut off");
  assert_refused (PROCESSED (76, ""), WICK_ERROR_FOREIGN,
                  "Firefox Profiler file: It has version 76");
  assert_refused ("{'meta':{'version':2},'threads':[]}", WICK_ERROR_FOREIGN, "version 2");
  assert_refused (PROCESSED (50, ONE_STACK ",'samples':{'stack':[1],'time':[0]}"),
                  WICK_ERROR_CORRUPT, "“stack” refers to");
  assert_refused (PROCESSED (50, ONE_STACK ",'samples':{'stack':[0,0],'time':[0]}"),
                  WICK_ERROR_CORRUPT, "differ in length");
  assert_refused (PROCESSED (50, ONE_STACK ",'samples':{'stack':[0],'time':[0],'weight':[-1]}"),
                  WICK_ERROR_CORRUPT, "negative");
  assert_refused (PROCESSED (50, "'stackTable':{'frame':[0],'prefix':[0]}," ONE_STACK
                                 ",'samples':{'stack':[0],'time':[0]}"),
                  WICK_ERROR_CORRUPT, "“prefix” refers to");
}

typedef enum
{
  GECKO,
  TABLES_IN_THREAD,
  SHARED_TABLES,
  N_LAYOUTS,
} Layout;

/* The interval is 1 µs, so that a weight is a step's duration. */
static WickProfile *
load_steps (const GArray *steps, Layout layout)
{
  g_autoptr (GArray) leaves = g_array_new (FALSE, FALSE, sizeof (int));
  g_autoptr (GArray) nodes = make_tree (steps, leaves);
  g_autoptr (GString) frames = g_string_new (NULL), callers = g_string_new (NULL);
  g_autoptr (GString) stacks = g_string_new (NULL), weights = g_string_new (NULL);

  for (guint i = 0; i < nodes->len; i++)
    {
      const TreeNode *node = &g_array_index (nodes, TreeNode, i);
      g_autofree char *prefix =
          node->parent >= 0 ? g_strdup_printf ("%d", node->parent) : g_strdup ("null");

      append_item (frames, "%u", node->function);
      if (layout == GECKO)
        append_item (callers, "[%u,%s]", node->function, prefix);
      else if (layout == SHARED_TABLES)
        append_item (callers, "%d", node->parent >= 0 ? (int) i - node->parent : 0);
      else
        append_item (callers, "%s", prefix);
    }
  for (guint i = 0; i < steps->len; i++)
    {
      int us = (int) g_array_index (steps, Step, i).duration_us;

      append_item (weights, "%d", us);
      if (layout == GECKO)
        append_item (stacks, "[%u,%d,%d]", i, g_array_index (leaves, int, i), us);
      else
        append_item (stacks, "%d", g_array_index (leaves, int, i));
    }

  if (layout == GECKO)
    return load_json ("{'threads':[{'stringTable':" STRINGS
                      ",'frameTable':{'schema':{'location':0},"
                      "'data':[[0],[1],[2],[3],[4]]},'stackTable':{'data':[%s],"
                      "'schema':{'frame':0,'prefix':1}},'samples':{'data':[%s],"
                      "'schema':{'time':0,'stack':1,'weight':2}}}],"
                      "'meta':{'version':27,'interval':0.001}}",
                      callers->str, stacks->str);

  g_autofree char *tables = g_strdup_printf (
      "'stringArray':" STRINGS ",'funcTable':{'name':" FIVE "},'frameTable':{'func':" FIVE "},"
      "'stackTable':{'frame':[%s],'%s':[%s]}",
      frames->str, layout == SHARED_TABLES ? "prefixOffset" : "prefix", callers->str);
  return load_json ("{'meta':{'preprocessedProfileVersion':66,'interval':0.001},'shared':{%s},"
                    "'threads':[{'samples':{'stack':[%s],'weight':[%s],'timeDeltas':[%s]},%s}]}",
                    layout == SHARED_TABLES ? tables : "", stacks->str, weights->str, weights->str,
                    layout == SHARED_TABLES ? "'name':'t'" : tables);
}

static void
test_random_profiles (void)
{
  for (guint32 seed = 0; seed < N_SEEDS * N_LAYOUTS; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (GArray) steps = make_random_steps (rand);
      g_autoptr (WickProfile) profile = load_steps (steps, seed % N_LAYOUTS);
      g_autofree char *expected = fold_steps (steps, 1000);

      assert_text (fold_exactly (profile, NULL), expected);
    }
}

/* All that an export must keep of the samples, threads and counters. */
static char *
describe (WickProfile *profile)
{
  GString *text = g_string_new (NULL);

  for (guint32 thread = 0; thread < profile->n_threads; thread++)
    {
      guint32 n_samples;
      const guint32 *samples = wick_profile_get_thread_samples (profile, thread, &n_samples);
      const WickThread *row = &profile->threads[thread];

      g_string_append_printf (text, "%s %u %u\n", row->name, row->tid,
                              profile->processes[row->process].pid);
      for (guint32 i = 0; i < n_samples; i++)
        {
          WickSample sample = wick_profile_get_sample (profile, samples[i]);

          g_string_append_printf (text, "%" G_GINT64_FORMAT " %d", sample.time_ns, sample.off_cpu);
          for (guint32 at = sample.stack; at != WICK_NONE; at = profile->stack_parent[at])
            {
              const WickFrame *frame = &profile->frames[profile->stack_frame[at]];
              const WickFunction *function = &profile->functions[frame->function];

              g_string_append_printf (text, " %s!%s@%s:%u/%d/%d/%d",
                                      wick_function_get_module_name (profile, function) ?: "",
                                      function->name, frame->file ?: "", frame->line,
                                      frame->inlined, function->kind, function->category);
            }
          g_string_append_c (text, '\n');
        }
    }
  for (guint32 i = 0; i < profile->n_counters; i++)
    for (guint32 p = 0; p < profile->counters[i].n_points; p++)
      g_string_append_printf (text, "%s %" G_GINT64_FORMAT " %g\n", profile->counters[i].name,
                              profile->counters[i].points[p].time_ns,
                              profile->counters[i].points[p].value);
  return g_string_free (text, FALSE);
}

static void
assert_reads_back (WickProfile *profile)
{
  g_autoptr (WickProfile) read = load_seed (export_profile (profile, "firefox"));
  g_autofree char *description = describe (profile), *markers = list_markers (profile);

  assert_text (describe (read), description);
  assert_text (list_markers (read), markers);
  g_assert_cmpint (read->duration_ns, ==, profile->duration_ns);
  g_assert_cmpint (read->has_period, ==, profile->has_period);
  g_assert_cmpuint (read->n_measures, ==, profile->n_measures);
  for (guint32 i = 0; i < profile->n_measures; i++)
    {
      g_autofree char *folded = fold_exactly (profile, profile->measures[i].name);

      assert_text (fold_exactly (read, profile->measures[i].name), folded);
    }
}

static void
assert_measures_read_back (WickProfile *file)
{
  for (guint32 i = 0; i < file->n_measures; i++)
    {
      const WickMeasure *measure = &file->measures[i];
      g_autoptr (WickProfile) profile = wick_profile_with_named_measure (file, measure->name, NULL);
      g_autoptr (WickProfile) read = load_seed (export_profile (profile, "firefox"));

      g_assert_cmpstr (read->measure->name, ==, measure->name);
      g_assert_cmpint (read->measure->unit, ==, measure->unit);
      g_assert_cmpint (read->measure->noise, ==, measure->noise);
      g_assert_cmpfloat_with_epsilon (read->measure->noise_step, measure->noise_step, 0.01);
      g_assert_cmpuint (read->total.weight, ==, profile->total.weight);
    }
}

static void
test_measure_reads_back (void)
{
  g_autoptr (WickProfile) heap = load_text ("heap profile: 2: 600 [5: 1500] @ heap_v2/4096\n"
                                            "2: 600 [5: 1500] @ 0x10 0x20\n");
  g_autoptr (WickProfile) only_wall =
      load_json (PROCESSED (50, ONE_STACK ",'samples':{'stack':[0],'time':[0]}"));
  g_autoptr (WickProfile) waits = load_seed (seed_gecko ());

  assert_measures_read_back (heap);
  assert_measures_read_back (only_wall);
  assert_measures_read_back (waits);
}

static void
test_own_export_reads_back (void)
{
  g_autoptr (WickProfile) counts = load_text ("a;b 3\n[truncated];c 4\n 1\n");
  g_autoptr (WickProfile) trace = load_json ("[{'ph':'X','name':'a','ts':1,'dur':7.001},"
                                             "{'ph':'B','name':'b','ts':2,'args':{'k':1}}]");

  assert_reads_back (counts);
  assert_reads_back (trace);
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autofree char *samples = make_random_fixture (rand);
      g_autofree char *text = g_strdup_printf (
          "%smain;libz.so.1!0x10 1\nspan frame 3 %u 'a \"b\"'\nspan frame 4 9\n"
          "instant saved %u slot main;save\ncounter bytes 1 %u\ncounter bytes 30 -0.25\n",
          samples, 10 + seed, 5 + seed, g_rand_int (rand) % 100000);
      g_autoptr (WickProfile) profile = fixture_profile (text);

      assert_reads_back (profile);
    }
}

void
add_firefox_tests (void)
{
  g_test_add_func ("/firefox/sample", test_sample);
  g_test_add_func ("/firefox/gecko", test_gecko);
  g_test_add_func ("/firefox/old-markers", test_old_markers);
  g_test_add_func ("/firefox/flags-say-which-cells-count", test_flags_say_which_cells_count);
  g_test_add_func ("/firefox/library-of-frame-without-address",
                   test_library_of_frame_without_address);
  g_test_add_func ("/firefox/minified-functions-stay-apart", test_minified_functions_stay_apart);
  g_test_add_func ("/firefox/measure-reads-back", test_measure_reads_back);
  g_test_add_func ("/firefox/slow-sampler", test_slow_sampler);
  g_test_add_func ("/firefox/library-without-path", test_library_without_path);
  g_test_add_func ("/firefox/refusals", test_refusals);
  g_test_add_func ("/firefox/random-profiles", test_random_profiles);
  g_test_add_func ("/firefox/own-export-reads-back", test_own_export_reads_back);
}
