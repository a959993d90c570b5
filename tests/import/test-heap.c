#include "import/support.h"

#include <math.h>

static void
test_sample (void)
{
  g_autoptr (WickProfile) profile = load_sample ("cppbench.growth");

  if (profile == NULL)
    return;
  g_assert_cmpint (profile->measure->unit, ==, WICK_UNIT_BYTES);
  g_assert_cmpuint (profile->total.weight, ==, 178257920);
  g_assert_true (profile->complete);
}

/* With a mean size of 50 and a period of 512, a block stands for 10.748. */
static void
test_gperftools (void)
{
  g_autoptr (WickProfile) profile = load_seed (seed_heap ());

  g_assert_cmpstr (profile->measure->name, ==, "inuse_space");
  g_assert_cmpint (profile->measure->noise, ==, WICK_NOISE_STEPS);
  assert_text (fold_exactly (profile, "inuse_space"), "[no stack] 1012\napp+0x30 1074\n");
  assert_text (fold_exactly (profile, "inuse_objects"), "[no stack] 1\napp+0x30 21\n");
  assert_text (fold_exactly (profile, "alloc_space"), "[no stack] 1012\napp+0x30 2706\n");
}

static void
test_jemalloc_threads (void)
{
  g_autoptr (WickProfile) profile = load_seed (seed_jemalloc ());

  assert_text (fold_exactly (profile, NULL), "app+0x20;app+0x10 2029\n");
  g_assert_cmpuint (profile->n_measures, ==, 2);
  g_assert_cmpuint (profile->n_threads, ==, 2);
  g_assert_cmpstr (profile->threads[0].name, ==, "main loop");
  g_assert_cmpuint (profile->threads[0].total.weight, ==, 225);
  g_assert_cmpstr (profile->threads[1].name, ==, "t7");
}

static void
test_damage_is_reported (void)
{
  g_autoptr (WickProfile) cut =
      load_text ("heap profile: 3: 30 [3: 30] @ heapprofile\r\n1: 10 [1: 10] @ 0x11\r\n");
  g_autoptr (WickProfile) bad = load_text ("heap profile: 2: 30 [2: 30] @ heapprofile\n"
                                           "1: 10 [1: 10] @ 0x11\n1: -20 [1: 20] @ 0x21\n"
                                           "MAPPED_LIBRARIES:\n");

  g_assert_cmpuint (fixture_count_notices (cut, WICK_NOTICE_CUT_OFF), ==, 1);
  assert_text (fold_exactly (bad, NULL), "0x10 10\n");
  assert_contains (bad->notices[0].message, "line 3");
  assert_refused ("heap profile: 1: 1 [1: 1] @ heap\n", WICK_ERROR_CORRUPT, "heap profile");
  assert_refused ("heap_v2/999999999999\n@ 0x1\nt*: 99999999999: 99999999999 [0: 0]\n",
                  WICK_ERROR_LIMIT, "more than Wick can count");
}

/* Stacks whose blocks were all freed come last. */
static void
test_missing_stacks_are_reported (void)
{
#define RECORDS "heap profile: 1: 10 [3: 30] @ heapprofile\n1: 10 [1: 10] @ 0x11\n"
  g_autoptr (WickProfile) cut = load_text (RECORDS);
  g_autoptr (WickProfile) dropped = load_text (RECORDS "MAPPED_LIBRARIES:\n");

  g_assert_cmpuint (fixture_count_notices (cut, WICK_NOTICE_CUT_OFF), ==, 1);
  assert_contains (dropped->notices[0].message, "some are missing");
#undef RECORDS
}

static void
test_map_with_relative_path (void)
{
  g_autoptr (WickProfile) profile =
      load_text ("heap profile: 1: 10 [1: 10] @ growthz\n1: 10 [1: 10] @ 0x1011 0x2011\n"
                 "--- Memory map: ---\n  1000-2000: server\n2000-3000 rw-p\n");

  assert_text (fold_exactly (profile, NULL), "0x2010;server+0x10 10\n");
}

static void
test_any_line_end (void)
{
  const char *const ends[] = { "\r\n", "\r" };
  g_autoptr (GBytes) seed = seed_jemalloc ();

  for (gsize i = 0; i < G_N_ELEMENTS (ends); i++)
    {
      g_autoptr (GString) text =
          g_string_new_len (g_bytes_get_data (seed, NULL), g_bytes_get_size (seed));
      g_autoptr (WickProfile) profile = NULL;

      g_string_replace (text, "\n", ends[i], 0);
      profile = load_text (text->str);
      assert_text (fold_exactly (profile, NULL), "app+0x20;app+0x10 2029\n");
    }
}

static void
test_random_profiles (void)
{
  static const struct
  {
    const char *header;
    double period;
  } kinds[] = {
    { "heap profile: 0: 0 [0: 0] @ heapprofile", 0 },
    { "heap profile: 0: 0 [0: 0] @ heap_v2/4096", 4096 },
    { "heap profile: 0: 0 [0: 0] @ heap/4096", 2048 },
    { "heap_v2/1000", 1000 },
  };

  for (guint32 seed = 0; seed < N_SEEDS * G_N_ELEMENTS (kinds); seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (GArray) steps = make_random_steps (rand);
      const char *header = kinds[seed % G_N_ELEMENTS (kinds)].header;
      double period = kinds[seed % G_N_ELEMENTS (kinds)].period;
      gboolean is_jemalloc = header[4] == '_';
      g_autoptr (GString) text = g_string_new (header);
      g_autoptr (GString) expected = NULL;
      g_autoptr (WickProfile) profile = NULL;
      g_autofree char *folded = NULL;

      /* A step's duration serves as its bytes. */
      for (Step *step = (Step *) steps->data; step < (Step *) steps->data + steps->len; step++)
        {
          int blocks = g_rand_int_range (rand, 1, 9), size = (int) step->duration_us;

          g_string_append_c (text, '\n');
          if (!is_jemalloc)
            g_string_append_printf (text, "%5d: %d [0: 0] ", blocks, blocks * size);
          g_string_append_c (text, '@');
          for (guint level = step->depth; level-- > 0;)
            g_string_append_printf (text, " 0x%x", 0xf1 + step->functions[level]);
          if (is_jemalloc)
            g_string_append_printf (text, "\n t*: %d: %d [0: 0]\n t%u: 1: %d [0: 0]", blocks,
                                    blocks * size, step->depth, size);
          step->duration_us =
              (gint64) (blocks * size / (period > 0 ? 1 - exp (-size / period) : 1));
        }
      folded = fold_steps (steps, 1);
      expected = g_string_new (folded);
      g_string_replace (expected, "f", "0xf", 0);
      profile = load_text (text->str);
      assert_text (fold_exactly (profile, NULL), expected->str);
    }
}

void
add_heap_tests (void)
{
  g_test_add_func ("/heap/sample", test_sample);
  g_test_add_func ("/heap/gperftools", test_gperftools);
  g_test_add_func ("/heap/jemalloc-threads", test_jemalloc_threads);
  g_test_add_func ("/heap/damage-is-reported", test_damage_is_reported);
  g_test_add_func ("/heap/missing-stacks-are-reported", test_missing_stacks_are_reported);
  g_test_add_func ("/heap/map-with-relative-path", test_map_with_relative_path);
  g_test_add_func ("/heap/any-line-end", test_any_line_end);
  g_test_add_func ("/heap/random-profiles", test_random_profiles);
}
