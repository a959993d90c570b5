#include "render/flame-graph.h"
#include "suites.h"

#define WIDTH_PX 1000

static const char *
name_of (WickCallTree *tree, guint32 node)
{
  return node == WICK_ROOT_NODE ? "All"
                                : wick_call_tree_get_profile (tree)
                                      ->functions[wick_call_tree_get_function (tree, node)]
                                      .name;
}

/* `row name left-right` for each box, in pixels. */
static void
assert_boxes (const char *text, const WickFlameOptions *options, WickFlameSpan view,
              const char *expected)
{
  g_autoptr (WickCallTree) tree = make_tree (text);
  g_autoptr (WickFlameLayout) layout = wick_flame_layout_new (tree, options, view, WIDTH_PX);
  g_autoptr (GString) found = g_string_new (NULL);

  for (guint i = 0; i < layout->boxes->len; i++)
    {
      const WickFlameBox *box = &g_array_index (layout->boxes, WickFlameBox, i);
      WickRect rect = wick_flame_layout_get_rect (layout, box, (WickFlameOrigin){ 0, 0, 1 });

      g_string_append_printf (found, "%s%.0f %s %.0f-%.0f", i > 0 ? ", " : "", rect.y,
                              name_of (tree, box->node), rect.x, rect.x + rect.width);
    }
  g_assert_cmpstr (found->str, ==, expected);
}

static void
test_order_and_zoom (void)
{
  static const char text[] = "main;b 6\nmain;a 3\nmain 1";

  assert_boxes (text, NULL, WICK_FLAME_WHOLE,
                "0 All 0-1000, 1 main 0-1000, 2 a 0-300, 2 b 300-900");
  assert_boxes (text, &(WickFlameOptions){ .heaviest_first = TRUE, .flipped = TRUE },
                WICK_FLAME_WHOLE, "-1 All 0-1000, -2 main 0-1000, -3 b 0-600, -3 a 600-900");
  assert_boxes (text, NULL, (WickFlameSpan){ 0.5, 1 }, "0 All 0-1000, 1 main 0-1000, 2 b 0-800");
}

static void
test_nothing_below_a_pixel (void)
{
  static const char text[] = "a 1\nb 1999";

  assert_boxes (text, NULL, WICK_FLAME_WHOLE, "0 All 0-1000, 1 b 0-1000");
  assert_boxes (text, NULL, (WickFlameSpan){ 0, 0.001 }, "0 All 0-1000, 1 a 0-500, 1 b 500-1000");
}

static void
test_startup_frames_share_a_row (void)
{
  assert_boxes ("_start;libc.so.6!__libc_start_main;libc.so.6!0x271d0;main;libc.so.6!clone 1\n"
                "libc.so.6!clone3;libc.so.6!start_thread;std::thread::_State_impl::_M_run;work 1",
                NULL, WICK_FLAME_WHOLE,
                "0 All 0-1000, 1 _start 0-500, 2 main 0-500, 3 clone 0-500, "
                "1 clone3 500-1000, 2 work 500-1000");
}

static char *
make_random_profile (void)
{
  GString *text = g_string_new (NULL);

  for (int n_stacks = g_test_rand_int_range (1, 60); n_stacks > 0; n_stacks--)
    {
      for (int depth = g_test_rand_int_range (0, 6); depth > 0; depth--)
        g_string_append_printf (text, "f%d;", g_test_rand_int_range (0, 3));
      g_string_append_printf (text, "f%d %d\n", g_test_rand_int_range (0, 3),
                              g_test_rand_int_range (1, 40));
    }
  return g_string_free (text, FALSE);
}

/* Picking the middle of each box also shows that none overlap. */
static void
test_random_boxes_are_true_to_the_tree (void)
{
  const WickFlameOrigin origin = { 5, 7, 20 };

  for (int round = 0; round < 100; round++)
    {
      g_autofree char *text = make_random_profile ();
      g_autoptr (WickCallTree) tree = make_tree (text);
      WickFlameOptions options = { .heaviest_first = round & 1, .flipped = (round & 2) != 0 };
      double from = g_test_rand_double_range (0, 0.9);
      WickFlameSpan view = { from, g_test_rand_double_range (from + 0.01, 1) };
      g_autoptr (WickFlameLayout) layout = wick_flame_layout_new (tree, &options, view, WIDTH_PX);

      for (guint i = 1; i < layout->boxes->len; i++)
        {
          const WickFlameBox *box = &g_array_index (layout->boxes, WickFlameBox, i);
          WickRect rect = wick_flame_layout_get_rect (layout, box, origin);
          WickFlameBox parent =
              wick_flame_locate (tree, &options, wick_call_tree_get_parent (tree, box->node));

          g_assert_cmpfloat_with_epsilon (box->span.to - box->span.from,
                                          (double) wick_call_tree_get_total (tree, box->node).weight
                                              / wick_call_tree_get_profile (tree)->total.weight,
                                          1e-9);
          g_assert_cmpuint (box->row, ==, parent.row + 1);
          g_assert_cmpfloat (box->span.from, >=, parent.span.from - 1e-9);
          g_assert_cmpfloat (box->span.to, <=, parent.span.to + 1e-9);
          g_assert_true (
              wick_flame_layout_pick (layout, origin, rect.x + rect.width / 2, rect.y + 10) == box);
        }
    }
}

static void
test_deep_stack (void)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (int i = 1; i < 100000; i++)
    g_string_append (text, "walk;");

  g_autoptr (WickCallTree) tree = make_tree (g_string_append (text, "leaf 1")->str);
  g_autoptr (WickFlameLayout) layout =
      wick_flame_layout_new (tree, NULL, WICK_FLAME_WHOLE, WIDTH_PX);

  g_assert_cmpuint (layout->n_rows, ==, 100001);
}

void
add_flame_graph_tests (void)
{
  g_test_add_func ("/flame-graph/order-and-zoom", test_order_and_zoom);
  g_test_add_func ("/flame-graph/nothing-below-a-pixel", test_nothing_below_a_pixel);
  g_test_add_func ("/flame-graph/startup-frames-share-a-row", test_startup_frames_share_a_row);
  g_test_add_func ("/flame-graph/random-boxes-are-true-to-the-tree",
                   test_random_boxes_are_true_to_the_tree);
  g_test_add_func ("/flame-graph/deep-stack", test_deep_stack);
}
