#include "exchange/process.h"
#include "exchange/support.h"

static void
write_pair (void)
{
  write_file ("a", "main;draw 3000\nmain;parse<T> 1000\nmain;gone 300\nmain;rare 700\n");
  write_file ("b", "main;draw 3020\nmain;parse<T> 1500\nmain;rare 690\n");
}

static void
test_gate (void)
{
  g_autofree char *errors = NULL;

  write_pair ();
  g_autofree char *json = run (3, &errors, "wick diff --json --fail-above 9.9 a b");
  assert_query (json, "$.changes[0].name", "parse<T>");
  assert_query (json, "$.changes[1].name", "gone");
  g_assert_cmpfloat (query_number (json, "$.changes[0].self.growth_percent"), ==, 10);
  g_assert_cmpfloat (query_number (json, "$.total.after_samples"), ==, 5210);
  assert_contains (errors, "slower by 10.0% of the total");
  g_free (run (0, NULL, "wick diff --fail-above 10.1%% a b"));
  g_free (run (0, NULL, "wick diff --fail-above 0 --drop 'parse|gone' a b"));
  g_free (run (0, NULL, "wick diff --fail-above 0 a a"));
  g_free (run (0, NULL, "wick diff a b"));
}

static void
test_file_with_two_counts (void)
{
  g_autofree char *of_pair = NULL, *of_one = NULL, *report = NULL, *errors = NULL;

  write_pair ();
  write_file ("ab", "main;draw 3000 3020\nmain;parse<T> 1000 1500\nmain;gone 300 0\n"
                    "main;rare 700 690\n");
  of_pair = run (0, NULL, "wick diff a b");
  of_one = run (0, NULL, "wick diff ab");
  g_assert_cmpstr (of_one, ==, of_pair);
  assert_contains (of_one, "+500");
  g_free (run (3, NULL, "wick diff --fail-above 9.9 ab"));
  report = run (0, &errors, "wick export -f folded --focus draw ab");
  g_assert_cmpstr (report, ==, "main;draw 3020\n");
  assert_contains (errors, "“wick diff FILE” compares them");
}

static void
test_misuse_and_failure (void)
{
  const char *const misuses[] = { "a",
                                  "a b a",
                                  "--fail-above x a b",
                                  "--fail-above=-1 a b",
                                  "--fail-above nan a b",
                                  "--before-range 2:1 a",
                                  "--what a b" };
  const char *const failures[] = {
    "a missing",           "--focus nothing a b", "--before-range 0:1 a", "--after-thread none a",
    "--svg no/folder a b", "--svg a a b"
  };

  write_pair ();
  for (gsize i = 0; i < G_N_ELEMENTS (misuses); i++)
    g_free (run (2, NULL, "wick diff %s", misuses[i]));
  for (gsize i = 0; i < G_N_ELEMENTS (failures); i++)
    g_free (run (1, NULL, "wick diff %s", failures[i]));
}

static void
test_svg (void)
{
  write_pair ();

  g_autofree char *svg = run (0, NULL, "wick diff --svg - a b");
  write_file ("diff.svg", svg);
  g_free (run (0, NULL, "xmllint --noout diff.svg"));
  assert_contains (svg, "<title>parse&lt;T&gt; (1000 → 1500, slower)</title>");
  assert_contains (svg, "<title>gone (300 → 0, faster)</title>");
  assert_contains (svg, "<title>draw (3000 → 3020, noise)</title>");
}

static void
test_threads_and_ranges (void)
{
  record_example ();

  g_autofree char *threads =
      run (0, NULL, "wick diff -n 0 --before-thread audio --after-thread main example.cpuprofile");
  g_autofree char *ranges =
      run (0, NULL, "wick diff --json --before-range 0:1 --after-range 1:999 example.cpuprofile");
  g_autofree char *start = run (0, NULL, "wick report --json --to 1 example.cpuprofile");

  g_assert_true (g_regex_match_simple ("^ *slower .* run_frame ", threads, G_REGEX_MULTILINE, 0));
  g_assert_true (g_regex_match_simple ("^ *faster .* mix_audio ", threads, G_REGEX_MULTILINE, 0));
  g_assert_cmpfloat (query_number (ranges, "$.total.before_samples"), ==,
                     query_number (start, "$.samples"));
}

static void
test_exports_equal_their_source (void)
{
  const char *const formats[] = { "pprof", "folded", "cpuprofile" };

  record_example ();
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_free (run (0, NULL, "wick export -f %s -o copy-%zu example.cpuprofile", formats[i], i));

      g_autofree char *json = run (0, NULL, "wick diff --json copy-%zu example.cpuprofile", i);
      g_autoptr (JsonNode) all = json_from_string (json, NULL);
      g_autoptr (JsonNode) found = json_path_query ("$.changes[*].self.growth_percent", all, NULL);
      JsonArray *changes = json_node_get_array (found);

      g_assert_cmpuint (json_array_get_length (changes), >, 20);
      for (guint j = 0; j < json_array_get_length (changes); j++)
        g_assert_cmpfloat (json_array_get_double_element (changes, j), ==, 0);
    }
}

/* The program spins for as many milliseconds of CPU time as it is told to in each `step`. */
static void
test_namesakes (void)
{
  g_autofree char *errors = NULL;

  write_file ("step.h", "#include <time.h>\n"
                        "static void step (long ms) {\n"
                        "  for (clock_t end = clock () + ms * 1000; clock () < end;)\n"
                        "    for (volatile int i = 0; i < 100000;) i++;\n"
                        "}\n");
  write_file ("steps.c",
              "#include <stdlib.h>\n"
              "void left (long), right (long);\n"
              "int main (int n, char **v) { left (atol (v[1])); right (atol (v[2])); }\n");
  g_free (run (0, NULL,
               "sh -ec 'for d in left right; do mkdir $d; cp step.h $d/part.c; "
               "echo \"void $d (long ms) { step (ms); }\" >> $d/part.c; done; "
               "cc -g steps.c left/part.c right/part.c -o steps; "
               "wick record -o steps-1 ./steps 50 700; wick record -o steps-2 ./steps 700 50'"));

  g_autofree char *table = run (3, &errors, "wick diff --fail-above 5 steps-1 steps-2");
  g_autofree char *report = run (0, NULL, "wick report steps-1");

  g_assert_true (
      g_regex_match_simple ("^slower .* step \\(left/part.c:2\\)", table, G_REGEX_MULTILINE, 0));
  g_assert_true (
      g_regex_match_simple ("^faster .* step \\(right/part.c:2\\)", table, G_REGEX_MULTILINE, 0));
  assert_contains (errors, "“step (left/part.c:2)” got slower");
  assert_contains (report, "step (right/part.c:2)");
}

void
add_diff_tests (void)
{
  g_test_add_func ("/diff/gate", test_gate);
  g_test_add_func ("/diff/file-with-two-counts", test_file_with_two_counts);
  g_test_add_func ("/diff/misuse-and-failure", test_misuse_and_failure);
  g_test_add_func ("/diff/exports-equal-their-source", test_exports_equal_their_source);
  g_test_add_func ("/diff/namesakes", test_namesakes);
  g_test_add_func ("/diff/svg", test_svg);
  g_test_add_func ("/diff/threads-and-ranges", test_threads_and_ranges);
}
