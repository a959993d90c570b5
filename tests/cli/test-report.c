#include "cli/tests.h"

#include <math.h>

static void
test_top (void)
{
  assert_prints ("wick report -n 3 game",
                 "10 samples · 10.0 ms of CPU time\n"
                 "\n"
                 "Self %     ±     Self  Total %    Total  Function  Module\n"
                 " 40.0%  54.3  4.00 ms    40.0%  4.00 ms  dot       app\n"
                 " 30.0%  41.2  3.00 ms    30.0%  3.00 ms  leaf      app\n"
                 " 30.0%  47.5  3.00 ms    30.0%  3.00 ms  think     app\n"
                 "5 more rows; --limit 0 shows all.\n");
}

static void
test_top_as_json (void)
{
  g_autofree char *json = NULL;

  write_file ("recursive", "main;walk;walk 30\nmain;walk;emit 60\nmain 10\n");
  json = run (0, NULL, "wick report --json recursive");
  assert_matches (json, "$.samples", "[100]");
  assert_matches (json, "$.functions[*].name", "['emit','walk','main']");
  assert_matches (json, "$.functions[*].self", "[60,30,10]");
  assert_matches (json, "$.functions[*].total", "[60,90,100]");
  g_assert_cmpfloat_with_epsilon (query_number (json, "$.functions[0].self_margin"),
                                  1.96 * sqrt (0.6 * 0.4 / 100), 1e-9);
}

static void
test_tree (void)
{
  assert_prints ("wick report --tree --min-percent 15 game",
                 "10 samples · 10.0 ms of CPU time\n"
                 "\n"
                 "Total %    Total     Self  Function         Module\n"
                 "  90.0%  9.00 ms           main             app\n"
                 "  70.0%  7.00 ms            step            app\n"
                 "  40.0%  4.00 ms  4.00 ms    dot (inlined)  app\n"
                 "  30.0%  3.00 ms             AI             (label)\n"
                 "  30.0%  3.00 ms  3.00 ms     think         app\n"
                 "  20.0%  2.00 ms            walk            app\n"
                 "  20.0%  2.00 ms             walk           app\n"
                 "  20.0%  2.00 ms  2.00 ms     leaf          app\n"
                 "Rows below 15% are left out; --min-percent 0 shows all.\n");
}

static void
test_inverted (void)
{
  assert_prints ("wick report --invert --focus leaf game",
                 "3 of 10 samples · 3.00 ms of CPU time\n"
                 "\n"
                 "Total %    Total     Self  Function, then its callers  Module\n"
                 " 100.0%  3.00 ms  3.00 ms  leaf                        app\n"
                 "  66.7%  2.00 ms            walk                       app\n"
                 "  66.7%  2.00 ms             walk                      app\n"
                 "  66.7%  2.00 ms              main                     app\n"
                 "  33.3%  1.00 ms            start                      app\n");
}

static void
test_trees_as_json (void)
{
  g_autofree char *tree = run (0, NULL, "wick report --tree --json --drop walk game");
  g_autofree char *inverted = run (0, NULL, "wick report --invert --json --focus leaf game");

  assert_matches (tree, "$.tree[*].name", "['main','step','dot','AI','think','start','leaf']");
  assert_matches (tree, "$.tree[*].parent", "[-1,0,1,1,3,-1,5]");
  assert_matches (tree, "$.tree[*].total", "[7,7,4,3,3,1,1]");
  assert_matches (tree, "$.tree[*].self", "[0,0,4,0,3,0,1]");
  assert_matches (tree, "$.tree[2].inlined", "[true]");
  assert_matches (tree, "$.tree[3].category", "['label']");
  assert_matches (inverted, "$.inverted_tree[*].name", "['leaf','walk','walk','main','start']");
  assert_matches (inverted, "$.inverted_tree[*].depth", "[0,1,2,3,1]");
}

static void
test_markers (void)
{
  g_autofree char *json = run (0, NULL, "wick report --markers --json --from 20ms game");
  g_autofree char *errors = NULL;

  assert_prints ("wick report --markers game",
                 "10 samples · 10.0 ms of CPU time\n"
                 "\n"
                 "Marker  Count    Total   Median      p95      Max   Max at\n"
                 "frame       2  30.0 ms  10.0 ms  20.0 ms  20.0 ms  0.025 s\n"
                 "log         1\n");
  assert_matches (json, "$.markers[*].count", "[1,1]");
  assert_matches (json, "$.markers[*].total_ns", "[20000000,0]");
  g_free (run (0, &errors, "wick report --markers physics"));
  assert_contains (errors, "WICK_SPAN");
}

/* Time in a callback is the user's own, and not that of the call to qsort. */
static void
test_library_calls_are_ranked (void)
{
  g_autofree char *text = run (0, NULL, "wick report --only-my-code physics");
  g_autofree char *json = run (0, NULL, "wick report --only-my-code --json physics");

  assert_contains (text, "\n\n"
                         "Total %     ±    Total  Call into a library  From\n"
                         "  48.0%  19.6  12.0 ms  physics.c:16 → sin   move\n"
                         "  24.0%  16.7  6.00 ms  main.c:4 → qsort     main\n"
                         "   8.0%  10.6  2.00 ms  physics.c:17 → sin   move\n");
  assert_matches (json, "$.functions[*].name", "['move','main','order','[other code]']");
  assert_matches (json, "$.functions[*].self", "[14,6,4,1]");
  assert_matches (json, "$.library_calls[*].line", "[16,4,17]");
  assert_matches (json, "$.library_calls[*].total", "[12,6,2]");
}

static void
test_short_and_full_names (void)
{
  g_autofree char *brief = NULL, *full = NULL;

  write_file ("mangled", "_ZN4GridIiE4fillEi 1\n");
  brief = run (0, NULL, "wick report mangled");
  full = run (0, NULL, "wick report --full-names mangled");
  assert_contains (brief, " Grid<…>::fill\n");
  assert_contains (full, " Grid<int>::fill(int)\n");
}

void
add_report_tests (void)
{
  g_test_add_func ("/report/top", test_top);
  g_test_add_func ("/report/top-as-json", test_top_as_json);
  g_test_add_func ("/report/tree", test_tree);
  g_test_add_func ("/report/inverted", test_inverted);
  g_test_add_func ("/report/trees-as-json", test_trees_as_json);
  g_test_add_func ("/report/markers", test_markers);
  g_test_add_func ("/report/library-calls-are-ranked", test_library_calls_are_ranked);
  g_test_add_func ("/report/short-and-full-names", test_short_and_full_names);
}
