/* Every analysis against naive.c, on random profiles under random filters. Both sides add their
 * findings to a ledger, one with a plus and one with a minus, and nothing may be left. */
#include "core/tests.h"

#include "core/analysis/call-tree.h"
#include "core/analysis/functions.h"
#include "core/analysis/search.h"
#include "core/analysis/translate.h"
#include "core/naive.h"
#include "core/util/parallel.h"

#define N_PROFILES 150
#define N_FRAMES 12
#define FILTERS_PER_PROFILE 12
#define ROLL(n) ((guint32) g_rand_int_range (dice, 0, (n)))

static void G_GNUC_PRINTF (3, 4) book (GHashTable *ledger, gssize count, const char *format, ...)
{
  va_list arguments;
  char *key;

  va_start (arguments, format);
  key = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_hash_table_replace (ledger, key,
                        (gpointer) ((gssize) g_hash_table_lookup (ledger, key) + count));
}

static gssize
count (WickAmount amount)
{
  g_assert_cmpuint (amount.weight, ==, amount.n_taken * FIXTURE_MS);
  return amount.n_taken;
}

/* Stacks draw on `n_frames` different frames, at most N_FRAMES. */
static WickProfile *
make_profile (GRand *dice, guint n_lines, guint n_frames, guint min_depth, guint max_depth)
{
  static const char *const frames[N_FRAMES] = {
    "a@a.c:1", "a@a.c:2",   "b@a.c:3",   "b@a.c:4",   "+c@c.h:5",    "c@c.h:6",
    "d",       "libx.so!p", "libx.so!q", "liby.so!r", "libc.so.6!s", "#tag",
  };
  g_autoptr (GString) text = g_string_new (NULL);
  guint32 offset = ROLL (N_FRAMES);

  for (guint line = n_lines; line > 0; line--)
    {
      guint32 time_ms = ROLL (100);

      g_string_append_printf (text, "thread t%u\nspan m%u %u %u\n", ROLL (3), ROLL (2), time_ms,
                              time_ms + ROLL (30));
      for (guint depth = min_depth + ROLL (max_depth - min_depth + 1); depth > 0; depth--)
        g_string_append_printf (text, "%s%c", frames[(offset + ROLL (n_frames)) % N_FRAMES],
                                depth > 1 ? ';' : ' ');
      g_string_append_printf (text, "%u at %u\n", 1 + ROLL (4), ROLL (100));
    }
  return fixture_profile (text->str);
}

/* Any but `[other code]`. */
static guint32
roll_function (GRand *dice, const WickProfile *profile)
{
  return 1 + ROLL (profile->n_functions - 1);
}

/* One change, as a user makes them, so that analyses reuse parts of each other. */
static void
change_filter (GRand *dice, const WickProfile *profile, WickFilter *filter)
{
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GRegex) regex = g_regex_new (ROLL (2) ? "^[ap]$" : "[cdr]", 0, 0, NULL);
  guint32 choice = ROLL (16);

  for (guint length = 1 + ROLL (2); length > 0; length--)
    g_array_append_vals (path, &(guint32){ roll_function (dice, profile) }, 1);
  if (filter->transforms->len > ROLL (5))
    g_array_remove_index (filter->transforms, ROLL (filter->transforms->len));

  if (choice < WICK_TRANSFORM_COLLAPSE_LIBRARY)
    wick_filter_add_transform (filter, choice, roll_function (dice, profile));
  else if (choice == WICK_TRANSFORM_COLLAPSE_LIBRARY)
    wick_filter_add_transform (filter, choice, ROLL (MAX (1, profile->n_modules)));
  else if (choice <= WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE)
    wick_filter_add_path_transform (filter, choice, path);
  else if (choice <= WICK_TRANSFORM_DROP_MATCHING)
    wick_filter_add_regex_transform (filter, choice, regex);
  else if (choice == 10)
    g_array_append_vals (filter->threads, &(guint32){ ROLL (profile->n_threads) }, 1);
  else if (choice == 11)
    filter->from_ns = ROLL (50) * FIXTURE_MS;
  else if (choice == 12)
    filter->to_ns = (40 + ROLL (70)) * FIXTURE_MS;
  else if (choice == 13)
    filter->during = filter->during == WICK_NONE ? ROLL (profile->n_marker_names) : WICK_NONE;
  else
    filter->only_my_code = !filter->only_my_code;
}

/* Books each node on the way from `first` to `last`. */
static void
book_path (GHashTable *ledger, const char *tree, const NaiveStack *stack, guint first, guint last,
           gboolean self_at_first, gboolean self_at_last)
{
  g_autoptr (GString) path = g_string_new (tree);

  for (guint i = first;; i += first < last ? 1 : -1)
    {
      g_string_append_printf (path, "/%u", stack->functions[i]);
      book (ledger, 1, "total %s", path->str);
      book (ledger, (i == first && self_at_first) || (i == last && self_at_last), "self %s",
            path->str);
      if (i == last)
        break;
    }
}

static void
book_lines (GHashTable *ledger, const WickProfile *profile, const NaiveStack *stack,
            guint32 function)
{
  guint self = stack->depth - 1, seen = 0;

  while (self > 0 && profile->functions[stack->functions[self]].kind == WICK_FUNCTION_LABEL)
    self--;
  for (guint i = 0; i < stack->depth; i++)
    if (stack->functions[i] == function)
      {
        guint32 line = profile->frames[stack->frames[i]].line;

        book (ledger, !(seen >> line & 1), "line total %u", line);
        book (ledger, i == self, "line self %u", line);
        seen |= 1u << line;
      }
}

static void
book_library_call (GHashTable *ledger, const WickProfile *profile, const NaiveStack *stack)
{
  guint32 callee = WICK_NONE;

  for (guint i = stack->depth; i-- > 0;)
    if (profile->functions[stack->functions[i]].category == WICK_CATEGORY_OWN)
      {
        book (ledger, callee != WICK_NONE, "call %u:%u %u", stack->functions[i],
              profile->frames[stack->frames[i]].line, callee);
        return;
      }
    else if (profile->functions[stack->functions[i]].category != WICK_CATEGORY_LABEL)
      callee = stack->functions[i];
}

static void
book_naive (GHashTable *ledger, WickAnalysis *analysis, guint32 sample, guint32 function)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (WickFilter) all_code = wick_filter_copy (wick_analysis_get_filter (analysis));
  NaiveStack stack = naive_filter_sample (profile, all_code, sample), whole;
  guint leaf = stack.depth - 1, call = naive_find (&stack, function);

  g_assert_cmpint (wick_analysis_has_sample (analysis, sample), ==, stack.depth > 0);
  if (stack.depth == 0)
    return;
  book (ledger, 1, "all");
  book_path (ledger, "forward", &stack, 0, leaf, FALSE, TRUE);
  book_path (ledger, "copy", &stack, 0, leaf, FALSE, TRUE);
  book_path (ledger, "inverted", &stack, leaf, 0, TRUE, FALSE);
  if (call < stack.depth)
    {
      book_path (ledger, "callees", &stack, call, leaf, FALSE, TRUE);
      book_path (ledger, "callers", &stack, call, 0, stack.functions[leaf] == function, FALSE);
      book (ledger, 1, "thread %u", wick_profile_get_sample (profile, sample).thread);
      book (ledger, 1, "search");
      if (call > 0)
        book (ledger, 1, "caller %u", stack.functions[call - 1]);
      if (call < leaf)
        book (ledger, 1, "callee %u", stack.functions[call + 1]);
    }
  for (guint has_tree = FALSE; has_tree <= TRUE; has_tree++)
    {
      book (ledger, 1, "function %u self %u", has_tree, stack.functions[leaf]);
      for (guint i = 0; i < stack.depth; i++)
        book (ledger, naive_find (&stack, stack.functions[i]) == i, "function %u total %u",
              has_tree, stack.functions[i]);
    }
  book_lines (ledger, profile, &stack, function);

  all_code->only_my_code = FALSE;
  whole = naive_filter_sample (profile, all_code, sample);
  book_library_call (ledger, profile, &whole);
}

/* Takes the tree. Its functions are booked as those of `profile`. */
static void
book_tree (GHashTable *ledger, const char *name, WickCallTree *taken, const WickProfile *profile)
{
  g_autoptr (WickCallTree) tree = taken;
  const WickProfile *own = wick_call_tree_get_profile (tree);
  int depth = 0;

  for (guint32 node = 0; (node = wick_call_tree_step (tree, node, &depth)) != WICK_NONE;)
    {
      g_autoptr (GArray) path = wick_call_tree_get_path (tree, node);
      g_autoptr (GString) text = g_string_new (name);
      guint32 next = wick_call_tree_get_next_sibling (tree, node);
      gboolean has_children = wick_call_tree_has_children (tree, node);

      for (guint i = 0; i < path->len; i++)
        g_string_append_printf (
            text, "/%u", wick_function_translate (g_array_index (path, guint32, i), own, profile));
      book (ledger, -count (wick_call_tree_get_total (tree, node)), "total %s", text->str);
      book (ledger, -count (wick_call_tree_get_self (tree, node)), "self %s", text->str);

      g_assert_cmpint (depth, ==, path->len);
      g_assert_cmpuint (wick_call_tree_get_total (tree, node).weight, >, 0);
      g_assert_cmpint (has_children, ==, wick_call_tree_get_first_child (tree, node) != WICK_NONE);
      if (next != WICK_NONE)
        g_assert_cmpstr (own->functions[wick_call_tree_get_function (tree, node)].name, <,
                         own->functions[wick_call_tree_get_function (tree, next)].name);
    }
}

/* The table is summed in another way once there is a call tree. */
static void
book_functions (GHashTable *ledger, WickAnalysis *analysis, gboolean has_tree)
{
  g_autoptr (GArray) functions = wick_list_functions (analysis);

  for (guint i = 0; i < functions->len; i++)
    {
      WickFunctionRow row = g_array_index (functions, WickFunctionRow, i);

      book (ledger, -count (row.self), "function %u self %u", has_tree, row.function);
      book (ledger, -count (row.total), "function %u total %u", has_tree, row.function);
    }
}

static void
book_neighbours (GHashTable *ledger, WickAnalysis *analysis, guint32 function)
{
  GArray *rows[2];

  wick_list_neighbours (analysis, function, &rows[0], &rows[1]);
  for (guint side = 0; side < G_N_ELEMENTS (rows); side++)
    {
      for (guint i = 0; i < rows[side]->len; i++)
        book (ledger, -count (g_array_index (rows[side], WickFunctionRow, i).total), "%s %u",
              side == 0 ? "caller" : "callee",
              g_array_index (rows[side], WickFunctionRow, i).function);
      g_array_unref (rows[side]);
    }
}

static void
book_tables (GHashTable *ledger, WickAnalysis *analysis, guint32 function)
{
  g_autoptr (GArray) lines = wick_list_function_lines (analysis, function);
  g_autoptr (GArray) threads = wick_list_threads (analysis, function);
  g_autoptr (GArray) calls = wick_list_library_calls (analysis);

  for (guint i = 0; i < lines->len; i++)
    {
      WickLineRow row = g_array_index (lines, WickLineRow, i);

      book (ledger, -count (row.self), "line self %u", row.line);
      book (ledger, -count (row.total), "line total %u", row.line);
    }
  for (guint i = 0; i < threads->len; i++)
    book (ledger, -count (g_array_index (threads, WickThreadRow, i).total), "thread %u",
          g_array_index (threads, WickThreadRow, i).thread);
  for (guint i = 0; i < calls->len; i++)
    {
      WickLibraryCallRow row = g_array_index (calls, WickLibraryCallRow, i);

      book (ledger, -count (row.total), "call %u:%u %u", row.caller, row.line, row.callee);
    }
}

static void
check_analysis (WickAnalysis *analysis, guint32 function, guint seed)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (GHashTable) ledger = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *pattern = g_strdup_printf ("^%s$", profile->functions[function].name);
  g_autoptr (WickSearch) search = wick_search_new (analysis, pattern);
  g_autoptr (WickProfile) copy = wick_analysis_to_profile (analysis);
  g_autoptr (WickAnalysis) of_copy = wick_analysis_new (copy, NULL, NULL);
  g_autoptr (WickAnalysis) treeless =
      wick_analysis_new (profile, wick_analysis_get_filter (analysis), NULL);
  GHashTableIter iter;
  gpointer key, left;

  for (guint32 i = 0; i < profile->n_samples; i++)
    book_naive (ledger, analysis, i, function);

  book (ledger, -count (wick_analysis_get_total (analysis)), "all");
  book (ledger, -count (search->total), "search");
  book_tree (ledger, "forward", wick_call_tree_new (analysis), profile);
  book_tree (ledger, "copy", wick_call_tree_new (of_copy), profile);
  book_tree (ledger, "inverted", wick_call_tree_new_inverted (analysis), profile);
  book_tree (ledger, "callers", wick_call_tree_new_callers (analysis, function), profile);
  book_tree (ledger, "callees", wick_call_tree_new_callees (analysis, function), profile);
  book_functions (ledger, treeless, FALSE);
  book_functions (ledger, analysis, TRUE);
  book_neighbours (ledger, analysis, function);
  book_tables (ledger, analysis, function);

  g_hash_table_iter_init (&iter, ledger);
  while (g_hash_table_iter_next (&iter, &key, &left))
    if (left != NULL)
      g_error ("Seed %u: \"%s\" is short by %zd", seed, (char *) key, (gssize) left);
}

static void
test_random_filters (void)
{
  guint n_checks = 0, n_with_samples = 0;

  for (guint seed = 0; seed < N_PROFILES; seed++)
    {
      g_autoptr (GRand) dice = g_rand_new_with_seed (seed);
      guint n_lines = 1 + ROLL (60);
      g_autoptr (WickProfile) profile = make_profile (dice, n_lines, 3 + ROLL (N_FRAMES - 2), 1, 8);
      g_autoptr (WickFilter) filter = wick_filter_new ();
      g_autoptr (WickAnalysis) analysis = NULL;

      for (guint i = 0; i < FILTERS_PER_PROFILE; i++, n_checks++)
        {
          g_autoptr (WickAnalysis) before = g_steal_pointer (&analysis);

          analysis = wick_analysis_new (profile, filter, before);
          check_analysis (analysis, roll_function (dice, profile), seed);
          n_with_samples += wick_analysis_get_total (analysis).weight > 0;
          change_filter (dice, profile, filter);
        }
    }
  g_assert_cmpuint (n_with_samples, >, n_checks / 2);
}

static void
assert_same_trees (WickAnalysis *analysis, WickAnalysis *other)
{
  g_autoptr (WickCallTree) tree = wick_call_tree_new (analysis);
  g_autoptr (WickCallTree) other_tree = wick_call_tree_new (other);
  guint32 node = 0, other_node = 0;
  int depth = 0, other_depth = 0;

  while ((node = wick_call_tree_step (tree, node, &depth)) != WICK_NONE)
    {
      other_node = wick_call_tree_step (other_tree, other_node, &other_depth);
      g_assert_cmpuint (other_node, !=, WICK_NONE);
      g_assert_cmpint (depth, ==, other_depth);
      g_assert_cmpuint (wick_call_tree_get_function (tree, node), ==,
                        wick_call_tree_get_function (other_tree, other_node));
      g_assert_cmpuint (wick_call_tree_get_total (tree, node).weight, ==,
                        wick_call_tree_get_total (other_tree, other_node).weight);
      g_assert_cmpuint (wick_call_tree_get_self (tree, node).weight, ==,
                        wick_call_tree_get_self (other_tree, other_node).weight);
    }
  g_assert_cmpuint (wick_call_tree_step (other_tree, other_node, &other_depth), ==, WICK_NONE);
}

/* Large enough for threads to share the work, and for subtrees to be copied from the first tree. */
static void
test_large_tree (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);
  g_autoptr (WickProfile) profile = make_profile (dice, 14000, N_FRAMES, 10, 14);
  g_autoptr (WickAnalysis) whole = wick_analysis_new (profile, NULL, NULL);

  g_assert_cmpuint (profile->n_stacks, >, WICK_ROWS_WORTH_A_THREAD);
  check_analysis (whole, roll_function (dice, profile), 1);
  for (guint kind = 0; kind < WICK_TRANSFORM_COLLAPSE_LIBRARY; kind++)
    {
      g_autoptr (WickFilter) filter = wick_filter_new ();
      g_autoptr (WickAnalysis) derived = NULL, fresh = NULL;

      wick_filter_add_transform (filter, kind, roll_function (dice, profile));
      derived = wick_analysis_new (profile, filter, whole);
      fresh = wick_analysis_new (profile, filter, NULL);
      assert_same_trees (derived, fresh);
    }
}

void
add_naive_tests (void)
{
  g_test_add_func ("/analysis/large-tree", test_large_tree);
  g_test_add_func ("/analysis/agrees-with-naive", test_random_filters);
}
