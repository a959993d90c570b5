/* Plain cpuprofiles, written here slot by slot. */
#include "core/tests.h"

#include "core/analysis/call-tree.h"
#include "core/analysis/functions.h"

#define DEEP 100000

static const guint64 two_stacks[] = {
  0, 3, 0, 10000, 0, 5, 2, 0x1010, 0x2021, 2, 1, 0x9000, 0, 1, 0
};
static const char map[] = "build=/no/such\n"
                          "00001000-00002000 r-xp 00004000 08:01 7   $build/my app\n"
                          "00002000-00003000 r-xp 00000000 08:01 8   /no/such/libx.so.1\n"
                          "00009000-0000a000 rw-p 00000000 08:01 9   /no/such/data\n";

static GBytes *
make_file (const guint64 *slots, gsize n_slots, guint slot_size, gboolean big_endian,
           const char *text)
{
  GString *file = g_string_new (NULL);

  for (gsize i = 0; i < n_slots; i++)
    for (guint byte = 0; byte < slot_size; byte++)
      g_string_append_c (file, slots[i] >> 8 * (big_endian ? slot_size - 1 - byte : byte));
  return g_string_free_to_bytes (g_string_append (file, text));
}

static void
test_every_layout (void)
{
  for (guint i = 0; i < 4; i++)
    {
      g_autoptr (GBytes) bytes =
          make_file (two_stacks, G_N_ELEMENTS (two_stacks), i < 2 ? 4 : 8, i % 2, map);
      g_autoptr (WickProfile) profile = load_well (bytes);

      assert_folds_to (profile, "0x9000 2\nlibx.so.1+0x20;my app+0x4010 5\n");
      g_assert_cmpuint (profile->period_ns, ==, 10 * FIXTURE_MS);
      g_assert_cmpuint (profile->total.n_taken, ==, 7);
      g_assert_cmpstr (profile->modules[0].path, ==, "/no/such/my app");
      g_assert_true (profile->modules[0].is_program && !profile->modules[1].is_program);
      g_assert_true (profile->complete && !profile->has_times);
      g_assert_cmpuint (fixture_count_notices (profile, WICK_NOTICE_MISSING_BINARY), >, 0);
    }
}

/* The format's specification allows both. */
static void
test_longer_header_and_variable (void)
{
  const guint64 slots[] = { 0, 5, 0, 1000, 0, 77, 77, 4, 2, 0x1010, 0x2021, 0, 1, 0 };
  g_autoptr (GBytes) bytes = make_file (slots, G_N_ELEMENTS (slots), 8, FALSE,
                                        "  build=/no/such\n"
                                        "1000-2000 r-xp 00000000 08:01 7 $build/app\n"
                                        "2000-3000 r-xp 00000000 08:01 8 /no/$builder/libx.so\n");
  g_autoptr (WickProfile) profile = load_well (bytes);

  assert_folds_to (profile, "libx.so+0x20;app+0x10 4\n");
  g_assert_cmpstr (profile->modules[0].path, ==, "/no/such/app");
  g_assert_cmpstr (profile->modules[1].path, ==, "/no/$builder/libx.so");
}

/* pprof would take 0x1020 for a frame of the signal handler. */
static void
test_only_caller_stays (void)
{
  const guint64 slots[] = { 0,      3, 0, 1000,   0,      4,      3, 0x1010, 0x1021,
                            0x1031, 2, 3, 0x1014, 0x1021, 0x1041, 0, 1,      0 };
  g_autoptr (GBytes) bytes = make_file (slots, G_N_ELEMENTS (slots), 8, FALSE, "");
  g_autoptr (WickProfile) profile = load_well (bytes);

  assert_folds_to (profile, "0x1030;0x1020;0x1010 4\n0x1040;0x1020;0x1014 2\n");
}

static G_GNUC_NO_INLINE guint64
get_return_address (void)
{
  return (guintptr) __builtin_return_address (0);
}

static void
test_names_from_binary (void)
{
  const guint64 slots[] = { 0, 3, 0, 1000, 0, 3, 2, (guintptr) make_file, get_return_address (),
                            0, 1, 0 };
  g_autofree char *maps = NULL;
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (WickProfile) profile = NULL;

  g_assert_true (g_file_get_contents ("/proc/self/maps", &maps, NULL, NULL));
  bytes = make_file (slots, G_N_ELEMENTS (slots), 8, FALSE, maps);
  profile = load_well (bytes);
  assert_folds_to (profile, "test_names_from_binary;make_file 3\n");
}

static void
test_cut_anywhere (void)
{
  g_autoptr (GBytes) bytes = make_file (two_stacks, G_N_ELEMENTS (two_stacks), 8, FALSE, "");

  for (gsize size = 1; size < g_bytes_get_size (bytes); size++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (WickProfile) profile = load_start (bytes, size, &error);

      if (size < 9 * 8)
        {
          g_assert_error (error, WICK_ERROR, WICK_ERROR_CORRUPT);
          assert_contains (error->message, "cut off");
          continue;
        }
      g_assert_cmpuint (profile->total.n_taken, ==, size < 12 * 8 ? 5 : 7);
      g_assert_true (fixture_count_notices (profile, WICK_NOTICE_CUT_OFF) > 0
                     && !profile->complete);
    }
}

static void
test_lying_slots (void)
{
  const struct
  {
    guint64 slot, value, n_recovered;
  } lies[] = {
    { 3, 0, 0 },  { 2, 7, 0 },         { 6, G_MAXUINT64, 0 }, { 5, G_MAXUINT64, 0 }, { 9, 0, 5 },
    { 10, 0, 5 }, { 10, 1u << 31, 5 }, { 10, 900, 5 },        { 9, 1ull << 60, 5 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (lies); i++)
    {
      g_autofree guint64 *slots = g_memdup2 (two_stacks, sizeof two_stacks);
      g_autoptr (GError) error = NULL;
      g_autoptr (GBytes) bytes = NULL;
      g_autoptr (WickProfile) profile = NULL;

      slots[lies[i].slot] = lies[i].value;
      bytes = make_file (slots, G_N_ELEMENTS (two_stacks), 8, FALSE, map);
      profile = load_start (bytes, g_bytes_get_size (bytes), &error);
      if (lies[i].n_recovered == 0)
        {
          g_assert_error (error, WICK_ERROR, WICK_ERROR_CORRUPT);
          assert_contains (error->message, "damaged");
          continue;
        }
      assert_folds_to (profile, "libx.so.1+0x20;my app+0x4010 5\n");
      g_assert_cmpuint (fixture_count_notices (profile, WICK_NOTICE_DAMAGED), >, 0);
    }
}

static void
test_random_damage (void)
{
  g_autoptr (GBytes) bytes = make_file (two_stacks, G_N_ELEMENTS (two_stacks), 4, TRUE, map);
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);
  gsize size = g_bytes_get_size (bytes);

  for (guint round = 0; round < 500; round++)
    {
      guint8 *data = g_memdup2 (g_bytes_get_data (bytes, NULL), size);
      g_autoptr (GBytes) damaged = NULL;
      g_autoptr (GError) error = NULL;
      g_autoptr (WickProfile) profile = NULL;

      for (guint i = 0; i < 3; i++)
        data[g_rand_int_range (dice, 8, size)] = g_rand_int (dice);
      damaged = g_bytes_new_take (data, size);
      profile = load_start (damaged, size, &error);
      g_assert_true (profile != NULL || error->domain == WICK_ERROR);
    }
}

static void *
open_deep_stack (void *bytes)
{
  g_autoptr (WickProfile) profile = load_well (bytes);
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (WickAnalysis) all = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickCallTree) tree = wick_call_tree_new_inverted (all);
  g_autoptr (GArray) rows = wick_list_functions (all);
  g_autoptr (WickAnalysis) collapsed = NULL;
  g_autoptr (WickProfile) copy = NULL;
  int depth = 0, deepest = 0;

  for (guint32 node = 0; (node = wick_call_tree_step (tree, node, &depth)) != WICK_NONE;)
    deepest = MAX (deepest, depth);
  g_assert_cmpint (deepest, ==, DEEP);
  g_assert_cmpuint (g_array_index (rows, WickFunctionRow, 1).total.n_taken, ==, 1);

  wick_filter_add_transform (filter, WICK_TRANSFORM_COLLAPSE_RECURSION,
                             fixture_function (profile, "0x20"));
  collapsed = wick_analysis_new (profile, filter, all);
  copy = wick_analysis_to_profile (collapsed);
  assert_folds_to (copy, "0x20;0x30 1\n");
  return NULL;
}

/* On a stack of two bytes for each frame, which no recursion fits. */
static void
test_deep_stack (void)
{
  g_autofree guint64 *slots = g_new0 (guint64, 7 + DEEP + 3);
  g_autoptr (GBytes) bytes = NULL;
  pthread_attr_t attributes;
  pthread_t thread;

  memcpy (slots, (guint64[]){ 0, 3, 0, 1000, 0, 1, DEEP }, 7 * sizeof *slots);
  for (guint i = 0; i < DEEP; i++)
    slots[7 + i] = i == 0 ? 0x30 : 0x21;
  slots[7 + DEEP + 1] = 1;
  bytes = make_file (slots, 7 + DEEP + 3, 8, FALSE, "");

  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, 2 * DEEP);
  g_assert_cmpint (pthread_create (&thread, &attributes, open_deep_stack, bytes), ==, 0);
  pthread_join (thread, NULL);
}

static void
test_public_samples (void)
{
  g_autofree char *cpp = fixture_sample_path ("cppbench.cpu");
  g_autofree char *go = fixture_sample_path ("go.crc32.cpu");
  g_autofree char *java = fixture_sample_path ("java.cpu");
  g_autoptr (WickProfile) of_cpp = NULL, of_go = NULL;
  g_autoptr (GError) error = NULL;

  if (cpp == NULL || go == NULL || java == NULL)
    return;
  of_cpp = wick_load ((const char *[]){ cpp, NULL }, NULL, NULL, NULL);
  g_assert_cmpuint (of_cpp->n_samples, ==, 52);
  g_assert_cmpuint (of_cpp->total.weight, ==, 712 * 10 * FIXTURE_MS);
  g_assert_true (of_cpp->complete);
  of_go = wick_load ((const char *[]){ go, NULL }, NULL, NULL, NULL);
  g_assert_cmpuint (of_go->n_tips, ==, 7);
  g_assert_cmpuint (of_go->total.n_taken, ==, 211);
  g_assert_null (wick_load ((const char *[]){ java, NULL }, NULL, NULL, &error));
  assert_contains (error->message, "Java");
}

void
add_gperftools_tests (void)
{
  g_test_add_func ("/gperftools/every-layout", test_every_layout);
  g_test_add_func ("/gperftools/longer-header-and-variable", test_longer_header_and_variable);
  g_test_add_func ("/gperftools/only-caller-stays", test_only_caller_stays);
  g_test_add_func ("/gperftools/names-from-binary", test_names_from_binary);
  g_test_add_func ("/gperftools/cut-anywhere", test_cut_anywhere);
  g_test_add_func ("/gperftools/lying-slots", test_lying_slots);
  g_test_add_func ("/gperftools/random-damage", test_random_damage);
  g_test_add_func ("/gperftools/deep-stack", test_deep_stack);
  g_test_add_func ("/gperftools/public-samples", test_public_samples);
}
