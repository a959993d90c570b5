#include "cli/tests.h"

typedef struct
{
  const char *name;
  const char *arguments;
  const char *folded;
} Case;

static const Case cases[] = {
  { "thread-by-name", "--thread worker game", "start;leaf 1\n" },
  { "thread-by-tid", "--thread 8 game", "start;leaf 1\n" },
  { "two-threads", "--thread worker --thread 7 game", GAME_FOLDED },
  { "range-has-its-start-only", "--from 0.012 --to 30ms game",
    "main;step;AI;think 3\nstart;leaf 1\n" },
  { "during-is-per-thread", "--during frame game", "main;step;dot 4\nmain;walk;walk;leaf 2\n" },
  { "focus", "--focus ^(AI|start)$ game", "main;step;AI;think 3\nstart;leaf 1\n" },
  { "drop", "--drop lea. --drop dot game", "main;step;AI;think 3\n" },
  { "root", "--root step game", "step;AI;think 3\nstep;dot 4\n" },
  { "subtree", "--subtree main;walk;walk game", "walk;leaf 2\n" },
  { "subtree-below-the-root", "--subtree step;AI game", "AI;think 3\n" },
  { "merge", "--merge leaf --merge step game",
    "main;AI;think 3\nmain;dot 4\nmain;walk;walk 2\nstart 1\n" },
  { "collapse", "--collapse main game", "main 9\nstart;leaf 1\n" },
  { "collapse-recursion", "--collapse-recursion walk --thread main --from 25ms game",
    "main;walk;leaf 2\n" },
  { "collapse-library", "--focus sin --collapse-library libm.so.6 physics",
    "start;main;move;sin 14\n" },
  { "only-my-code", "--only-my-code physics",
    "[other code] 1\nmain 6\nmain;move 14\nmain;order 4\n" },
  { "in-the-order-given", "--collapse walk --drop leaf --drop step game", "main;walk 2\n" },
};

static void
test_case (gconstpointer data)
{
  const Case *filter = data;
  g_autofree char *command = g_strconcat ("wick export -f folded ", filter->arguments, NULL);

  assert_prints (command, filter->folded);
}

static void
test_subtree_takes_the_heaviest_overload (void)
{
  g_assert_true (
      g_file_set_contents ("overloads", "main;f(int);a 1\nmain;f(long);b 5\n", -1, NULL));
  assert_prints ("wick export -f folded --subtree main;f overloads", "f(long);b 5\n");
}

static void
test_unknown_names_fail (void)
{
  const char *const commands[][2] = {
    { "wick report --thread audio game", "no thread “audio”. It has: main, worker." },
    { "wick report --during load game", "no marker “load”. It has: frame, log." },
    { "wick report --during log game", "“log” is an instant" },
    { "wick report --root draw game", "no function “draw”" },
    { "wick report --subtree main;dot game", "path “main;dot”" },
    { "wick report --subtree '' game", "path “”" },
    { "wick report --collapse-library libz.so game", "no library “libz.so”. It has: app." },
    { "wick report --to 1 physics", "has no times" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    assert_refused (1, commands[i][0], commands[i][1]);
}

static void
test_nothing_passes (void)
{
  g_autofree char *errors = NULL;
  g_autofree char *json = run (0, &errors, "wick report --json --from 9 game");

  assert_contains (errors, "No sample passes the filters.");
  assert_matches (json, "$.samples", "[0]");
  assert_matches (json, "$.functions", "[[]]");
}

void
add_filter_tests (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/filters/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  g_test_add_func ("/filters/subtree-takes-the-heaviest-overload",
                   test_subtree_takes_the_heaviest_overload);
  g_test_add_func ("/filters/unknown-names-fail", test_unknown_names_fail);
  g_test_add_func ("/filters/nothing-passes", test_nothing_passes);
}
