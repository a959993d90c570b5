#include "runtime/run.h"

static void
check_labels (const Run *run)
{
  static const char *const stacks[] = {
    ";labels;outer;outer label;inner;inner label;hot;",
    ";labels;outer;outer label;inlined;inlined label;hot;",
    ";labels;outer;outer label;Gecko::checkpoint;hot;",
    ";labels;uses_helpers;by helper;hot;",
    ";labels;uses_helpers;from afar;large_frame;hot;",
    ";labels;overflows;survivor;hot;",
  };

  for (size_t i = 0; i < G_N_ELEMENTS (stacks); i++)
    {
      g_test_message ("%s", stacks[i]);
      assert_near (cpu_ms (run, stacks[i]), 60, 20);
    }
}

static void
test_labels (void)
{
  g_autoptr (Run) run = run_scenario (MODE_WALL, 4000, "labels");

  check_labels (run);
  assert_measured (total_ms (run, ";labels;sleeps;asleep;.*nanosleep"), >, 30);
}

static void
test_labels_with_clang (void)
{
  g_autoptr (Run) run = run_new ();

  run->as_root = TRUE;
  run_ok (run, ARGS ("clang", "-D_GNU_SOURCE", "-O2", "-g", "-I", source_path ("runtime/include"),
                     source_path ("tests/runtime/workloads/workload.c"),
                     source_path ("tests/runtime/workloads/annotated.c"), "-o", "workload"));
  run_profiled (run, MODE_PERF, 4000, ARGS ("./workload", "labels"));
  check_labels (run);
}

static const WickMarker *
find_marker (WickProfile *profile, const char *name, WickMarkerKind kind)
{
  guint32 n_markers, index = wick_profile_find_marker_name (profile, name);
  const WickMarker *marker;

  g_assert_cmpuint (index, !=, WICK_NONE);
  marker = &profile->markers[wick_profile_get_named_markers (profile, index, &n_markers)[0]];
  g_assert_cmpuint (n_markers, ==, 1);
  g_assert_cmpint (marker->kind, ==, kind);
  return marker;
}

static void
test_markers (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "markers");
  WickProfile *profile = run->profile;
  const WickMarker *first = find_marker (profile, "first", WICK_MARKER_INSTANT);
  const WickMarker *last = find_marker (profile, "last", WICK_MARKER_INSTANT);
  const WickMarker *scope = find_marker (profile, "scope", WICK_MARKER_SPAN);
  const WickMarker *handed = find_marker (profile, "handed over", WICK_MARKER_SPAN);
  g_autofree char *stack =
      stack_text (profile, find_marker (profile, "with stack", WICK_MARKER_INSTANT)->stack);
  const WickCounter *counter;
  gboolean has_named_thread = FALSE;

  g_assert_cmpstr (first->text, ==, "as it was");
  g_assert_null (last->text);
  g_assert_cmpint (last->start_ns - first->start_ns, >=, run_told (run, "least"));
  g_assert_cmpint (last->start_ns - first->start_ns, <=, run_told (run, "most"));

  g_assert_cmpint (handed->start_ns, >=, scope->start_ns);
  g_assert_cmpint (handed->start_ns, <=, scope->end_ns);
  g_assert_cmpint (handed->end_ns - handed->start_ns, >=, 20000000);
  g_assert_cmpuint (handed->thread, ==, first->thread);
  find_marker (profile, "never ended", WICK_MARKER_OPEN_SPAN);
  find_marker (profile, "gecko", WICK_MARKER_INSTANT);
  g_assert_true (g_str_has_prefix (stack, ";_start;"));
  assert_contains (stack, ";main;markers;marks_with_stack;");

  g_assert_cmpuint (profile->n_counters, ==, 2);
  counter = &profile->counters[g_str_equal (profile->counters[0].name, "resident memory")];
  g_assert_cmpuint (counter->n_points, ==, 3);
  g_assert_cmpfloat (counter->points[1].value, ==, 1.5);

  g_assert_cmpfloat (cpu_ms (run, ";opt_out;.*hot;"), ==, 0);
  for (guint32 i = 0; i < profile->n_threads; i++)
    has_named_thread |= g_str_equal (profile->threads[i].name, "finisher with a long name");
  g_assert_true (has_named_thread);
}

static void
test_no_marker_is_lost (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "marker_flood");

  g_assert_cmpuint (run->profile->n_markers, ==, 400000);
}

static void
test_full_disk_counts_markers (void)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_PERF, 1000, ARGS (WORKLOAD ("workload"), "flood_fills_disk"));
  g_assert_cmpuint (run->profile->n_markers, >, 0);
  g_assert_cmpuint (run->profile->status.lost_events, >, 0);
  g_assert_cmpuint (run->profile->n_markers + run->profile->status.lost_events, ==, 200000);
}

static void
test_needs_no_runtime (void)
{
  g_autoptr (Run) run = run_scenario (MODE_ALONE, 0, "markers");

  assert_files (run, "");
  g_assert_cmpstr (run->err, ==, "");
}

static const char header_user[] =
    "#include <wick/sampler.h>\n"
    "#include <dlfcn.h>\n"
    "int main (int argc, char **argv) {\n"
    "  WICK_LABEL (argv[0]); WICK_SPAN (\"b\");\n"
    "  SAMPLER_INIT () SAMPLE_CHECKPOINT (\"a\", \"b\") SAMPLE_MARKER (\"c\")\n"
    "  SAMPLER_INIT (); SAMPLE_CHECKPOINT (\"a\", \"b\"); SAMPLE_MARKER (\"c\");\n"
    "  wick_counter (\"d\", argc); wick_span_end (wick_span_begin (\"e\", NULL));\n"
    "  SAMPLER_DEINIT () SAMPLER_DEINIT ();\n"
    "  return dlerror () != NULL;\n"
    "}\n";

static void
test_header_compiles (void)
{
  static const char *const compilers[][3] = {
    { "gcc", "-xc", "-std=c99" },
    { "clang", "-xc", "-std=c11" },
    { "g++", "-xc++", "-std=c++11" },
    { "clang++", "-xc++", "-std=c++20" },
  };
  g_autoptr (Run) run = run_new ();
  g_autofree char *path = g_build_filename (run->directory, "user", NULL);

  run->as_root = TRUE;
  g_assert_true (g_file_set_contents (path, header_user, -1, NULL));
  for (size_t i = 0; i < 2 * G_N_ELEMENTS (compilers); i++)
    {
      const char *const *compiler = compilers[i / 2];

      run_ok (run, ARGS (compiler[0], compiler[1], compiler[2], i % 2 ? "-DWICK_DISABLE" : "-O2",
                         "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I",
                         source_path ("runtime/include"), "user"));
      run_ok (run, ARGS ("./a.out"));
      run_command (run, ARGS ("grep", "-c", "wick_runtime_v1", "a.out"));
      g_assert_cmpint (run->status, ==, i % 2);
    }
}

void
add_annotation_tests (void)
{
  add_measuring_test ("/annotations/labels", test_labels);
  add_measuring_test ("/annotations/labels-with-clang", test_labels_with_clang);
  add_measuring_test ("/annotations/markers", test_markers);
  add_measuring_test ("/annotations/no-marker-is-lost", test_no_marker_is_lost);
  add_measuring_test ("/annotations/full-disk-counts-markers", test_full_disk_counts_markers);
  add_measuring_test ("/annotations/needs-no-runtime", test_needs_no_runtime);
  add_measuring_test ("/annotations/header-compiles", test_header_compiles);
}
