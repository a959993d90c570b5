/* Files that real tools write, checked against those tools' own numbers. */
#include "import/support.h"
#include "support/command.h"

static void
build_allocate (void)
{
  g_autofree char *source = g_test_build_filename (G_TEST_DIST, "import/allocate.c", NULL);

  g_free (run (0, NULL, "cc -g -fno-omit-frame-pointer -o allocate '%s'", source));
  g_free (run (0, NULL, "cc -g -no-pie -Wl,--build-id=0x0123456789abcdef -o fixed '%s'", source));
}

static guint64
get_total (WickProfile *file, const char *measure, const char *function)
{
  g_autoptr (WickProfile) profile = wick_profile_with_named_measure (file, measure, NULL);

  g_assert_nonnull (profile);
  return wick_measure_to_unit (profile->measure,
                               function != NULL ? fixture_function_total (profile, function).weight
                                                : profile->total.weight);
}

static void
test_node (void)
{
  g_autofree char *json = NULL, *expected = NULL, *actual = NULL;
  g_autoptr (WickProfile) profile = NULL;
  const WickFunction *spin;

  write_file ("spin.js", "\nfunction spin() {\n  for (let i = 0, x = 0; i < 5e7; i++) x += i;\n}\n"
                         "for (const t = Date.now(); Date.now() < t + 100;) spin();\n");
  write_file (
      "count.js",
      "const p = JSON.parse(require('fs').readFileSync('n.cpuprofile'));\n"
      "const name = new Map(p.nodes.map(n => [n.id, n.callFrame.functionName]));\n"
      "console.log(p.samples.length, p.samples.filter(s => name.get(s) == 'spin').length);");
  g_free (run (0, NULL, "node --cpu-prof --cpu-prof-name n.cpuprofile spin.js"));
  expected = run (0, NULL, "node count.js");
  profile = load_file ("n.cpuprofile");
  actual = g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n",
                            wick_profile_to_count (profile, profile->total.weight),
                            get_total (profile, "samples", "spin"));
  g_assert_cmpstr (actual, ==, expected);
  spin = &profile->functions[fixture_function (profile, "spin")];
  g_assert_true (g_file_test (spin->file, G_FILE_TEST_IS_REGULAR));
  g_assert_cmpuint (spin->line, ==, 2);
  json = run (0, NULL, "wick info --json n.cpuprofile");
  assert_query (json, "$.measures[0].unit", "ns");
}

/* clang adds up each name itself, in the events that Wick leaves out. */
static void
test_clang (void)
{
  static const char *const names[] = { "ExecuteCompiler", "Frontend", "Backend", "OptModule" };
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (WickProfile) profile = NULL;
  const WickFunction *header;
  JsonArray *events;
  guint n_checked = 0;

  write_file ("unit.c", "#include <stdio.h>\nint main (void) { return puts (\"\"); }\n");
  g_free (run (0, NULL, "clang -c -ftime-trace -ftime-trace-granularity=0 unit.c"));
  profile = load_file ("unit.json");
  g_assert_true (json_parser_load_from_file (parser, "unit.json", NULL));
  events = json_object_get_array_member (json_node_get_object (json_parser_get_root (parser)),
                                         "traceEvents");
  for (guint i = 0; i < json_array_get_length (events); i++)
    {
      JsonObject *event = json_array_get_object_element (events, i);
      const char *name = json_object_get_string_member (event, "name");

      for (guint n = 0; n < G_N_ELEMENTS (names) && g_str_has_prefix (name, "Total "); n++)
        if (g_str_equal (name + strlen ("Total "), names[n]))
          {
            JsonObject *args = json_object_get_object_member (event, "args");

            /* It rounds each event to a microsecond, but not those in the sum. */
            g_assert_cmpfloat_with_epsilon ((double) get_total (profile, "wall", names[n]) / 1000,
                                            (double) json_object_get_int_member (event, "dur"),
                                            (double) json_object_get_int_member (args, "count")
                                                + 1);
            n_checked++;
          }
    }
  g_assert_cmpuint (n_checked, ==, G_N_ELEMENTS (names));
  g_assert_cmpuint (get_total (profile, "wall", "/usr/include/stdio.h"), >, 0);
  header = &profile->functions[fixture_function (profile, "/usr/include/stdio.h")];
  g_assert_cmpstr (header->short_name, ==, "stdio.h");
  g_assert_cmpint (header->category, ==, WICK_CATEGORY_LIBRARY);
  g_assert_cmpuint (profile->n_threads, ==, 1);
  g_assert_cmpuint (profile->n_notices, ==, 0);
  g_assert_cmpuint (profile->total.weight, <=, profile->duration_ns);
}

static void
test_gperftools_heap (void)
{
  g_autoptr (WickProfile) profile = NULL;
  g_autofree char *top = NULL, *total = NULL, *folded = NULL;

  g_free (run (0, NULL, "env LD_PRELOAD=libtcmalloc.so.4 HEAPPROFILE=tc ./allocate"));
  profile = load_file ("tc.0001.heap");
  g_assert_cmpint (profile->measure->noise, ==, WICK_NOISE_NONE);
  g_assert_cmpuint (get_total (profile, "inuse_objects", "keep"), ==, 4000);
  g_assert_cmpuint (get_total (profile, "inuse_space", "churn"), ==, 0);
  folded = fold_exactly (profile, "alloc_space");
  assert_contains (folded, ";main;keep 4000000\n");
  assert_contains (folded, ";main;churn 6000000\n");

  /* The same records, said to be sampled. */
  g_free (run (0, NULL, "sed -i 1s,heapprofile,heap_v2/524288, tc.0001.heap"));
  g_set_object (&profile, NULL);
  profile = load_file ("tc.0001.heap");
  top = run (0, NULL, "go tool pprof -top -symbolize=none -unit B tc.0001.heap");
  total = g_strdup_printf (" of %" G_GUINT64_FORMAT "B total", profile->total.weight);
  assert_contains (top, total);
}

static void
test_jemalloc (void)
{
  g_autoptr (WickProfile) profile = NULL;
  g_autofree char *text = NULL, *folded = NULL;

  g_free (run (0, NULL,
               "sh -c 'LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=prof:true,prof_final:true,"
               "prof_accum:true,lg_prof_sample:12,prof_prefix:je ./allocate && mv je.*.heap je'"));
  profile = load_file ("je");
  folded = fold_exactly (profile, NULL);
  assert_contains (folded, ";main;keep ");
  /* It picks about 900 of the blocks, and counts them as 1,024 bytes. */
  g_assert_cmpfloat_with_epsilon ((double) get_total (profile, "inuse_space", "keep"), 4096000,
                                  0.25 * 4096000);

  text = run (0, NULL, "jeprof --text --show_bytes --alloc_space ./allocate je");
  assert_contains (text, "Total: ");
  g_assert_cmpfloat_with_epsilon ((double) get_total (profile, "alloc_space", NULL),
                                  g_ascii_strtod (strstr (text, "Total: ") + 7, NULL),
                                  profile->n_samples + 1);
}

/* samply saves addresses relative to the first segment, and no names. */
static WickProfile *
load_as_from_samply (const char *program, const char *build_id)
{
  g_autofree char *offsets = run (0, NULL, "./%s offsets", program);
  g_autofree char *path = g_canonicalize_filename (program, NULL);
  g_autofree char *text = g_strdup_printf (
      "{'meta':{'interval':1,'preprocessedProfileVersion':49,'symbolicated':false},"
      "'libs':[{'path':'%s','codeId':%s}],'threads':[{'stringArray':['0x1','0x2'],"
      "'resourceTable':{'lib':[0]},'funcTable':{'name':[0,1],'resource':[0,0]},"
      "'frameTable':{'func':[0,1],'address':[%s]},'stackTable':{'frame':[0,1],'prefix':[null,0]},"
      "'samples':{'stack':[1],'time':[0]}}]}",
      path, build_id, offsets);

  write_file ("samply.json", g_strdelimit (text, "'", '"'));
  return load_file ("samply.json");
}

static void
test_addresses_get_names (void)
{
  g_autoptr (WickProfile) pie = load_as_from_samply ("allocate", "null");
  g_autoptr (WickProfile) fixed = load_as_from_samply ("fixed", "'0123456789abcdef'");
  g_autoptr (WickProfile) rebuilt = load_as_from_samply ("fixed", "'ff23456789abcdef'");
  g_autofree char *unnamed = fixture_fold (rebuilt);

  assert_folds_to (pie, "keep;churn 1\n");
  assert_folds_to (fixed, "keep;churn 1\n");
  g_assert_true (g_str_has_prefix (unnamed, "fixed+0x"));
  g_assert_cmpuint (fixture_count_notices (rebuilt, WICK_NOTICE_CHANGED_BINARY), ==, 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tools/node", test_node);
  g_test_add_func ("/tools/clang", test_clang);
  g_test_add_func ("/tools/gperftools-heap", test_gperftools_heap);
  g_test_add_func ("/tools/jemalloc", test_jemalloc);
  g_test_add_func ("/tools/addresses-get-names", test_addresses_get_names);
  return run_command_tests (build_allocate);
}
