/* Functions of one name in a comparison. */
#include "core/analysis/comparison.h"
#include "core/analysis/translate.h"
#include "core/profile/builder.h"
#include "exchange/support.h"

static int
compare_texts (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* `expected` has a line `NAME MODULE BEFORE AFTER` for each row, sorted. */
static void
assert_rows (WickProfile *before, WickProfile *after, const char *expected)
{
  g_autoptr (WickComparison) comparison = compare (before, after, FALSE);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (guint i = 0; i < comparison->rows->len; i++)
    {
      const WickDeltaRow *row = &g_array_index (comparison->rows, WickDeltaRow, i);
      g_autofree char *name = wick_delta_row_format_name (row);

      g_ptr_array_add (lines, g_strdup_printf ("%s %s %d %d\n", name, row->module,
                                               (int) (row->total.before_weight / FIXTURE_MS),
                                               (int) (row->total.after_weight / FIXTURE_MS)));
    }
  g_ptr_array_sort (lines, compare_texts);

  g_autofree char *text = g_strjoinv ("", (char **) lines->pdata);
  g_assert_cmpstr (text, ==, expected);
}

typedef struct
{
  const char *module, *build_id, *file;
  guint32 line, n_samples;
} Place;

/* A function `f` in each place, up to one without samples. A module is a program unless its name
 * has `.so`. */
static WickProfile *
make_profile (const Place *places)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();

  wick_profile_builder_set_clock (builder, WICK_CLOCK_CPU, FIXTURE_MS);
  for (const Place *place = places; place->n_samples > 0; place++)
    {
      WickModule module = { .path = place->module,
                            .build_id = place->build_id,
                            .is_program = strstr (place->module, ".so") == NULL };
      WickFunction function = { .name = "f",
                                .file = place->file,
                                .line = place->line,
                                .module = wick_profile_builder_add_module (builder, &module) };
      WickFrame frame = { .function = wick_profile_builder_add_function (builder, &function) };
      WickSample sample = {
        .stack = wick_profile_builder_add_stack (builder, WICK_NONE,
                                                 wick_profile_builder_add_frame (builder, &frame)),
        .thread = wick_profile_builder_get_default_thread (builder),
        .amount = { place->n_samples * FIXTURE_MS, place->n_samples },
      };

      wick_profile_builder_add_sample (builder, &sample);
    }
  return wick_profile_builder_finish (builder, NULL);
}

#define PLACES(...) make_profile ((const Place[]){ __VA_ARGS__, { 0 } })

static void
test_files_of_one_name (void)
{
  assert_rows (
      PLACES ({ "/app", "01", "/old/a/util.c", 1, 2 }, { "/app", "01", "/old/b/util.c", 1, 8 },
              { "/app", "01", "/old/util.c", 1, 3 }),
      PLACES ({ "/app", "02", "/new/util.c", 1, 4 }, { "/app", "02", "/new/b/util.c", 1, 1 },
              { "/app", "02", "/new/a/util.c", 5, 9 }),
      "f (a/util.c:5) app 2 9\n"
      "f (b/util.c:1) app 8 1\n"
      "f (new/util.c:1) app 3 4\n");
}

static void
test_one_goes_and_another_comes (void)
{
  assert_rows (
      PLACES ({ "/app", "01", "/s/a/util.c", 1, 2 }, { "/app", "01", "/s/b/util.c", 1, 8 }),
      PLACES ({ "/app", "02", "/s/b/util.c", 1, 7 }, { "/app", "02", "/s/c/util.c", 1, 5 }),
      "f (a/util.c:1) app 2 0\n"
      "f (b/util.c:1) app 8 7\n"
      "f (c/util.c:1) app 0 5\n");
}

static void
test_one_build_with_one_on_each_side (void)
{
  assert_rows (PLACES ({ "/app", "01", "/s/a/util.c", 1, 2 }),
               PLACES ({ "/app", "01", "/s/b/util.c", 1, 5 }),
               "f (a/util.c:1) app 2 0\n"
               "f (b/util.c:1) app 0 5\n");
  assert_rows (PLACES ({ "/app", "01", "/s/m.c", 10, 2 }),
               PLACES ({ "/app", "01", "/s/m.c", 12, 5 }),
               "f (m.c:10) app 2 0\n"
               "f (m.c:12) app 0 5\n");
}

static void
test_lone_function_may_move (void)
{
  assert_rows (PLACES ({ "/app", "01", "/old/a.c", 1, 2 }),
               PLACES ({ "/libnew.so", "02", "/new/b.c", 7, 3 }), "f libnew.so 2 3\n");
}

static void
test_lines_that_moved (void)
{
  assert_rows (PLACES ({ "/app", "01", "/s/m.c", 10, 1 }, { "/app", "01", "/s/m.c", 11, 2 },
                       { "/app", "01", "/s/m.c", 12, 3 }),
               PLACES ({ "/app", "02", "/s/m.c", 11, 4 }, { "/app", "02", "/s/m.c", 12, 5 },
                       { "/app", "02", "/s/m.c", 13, 6 }),
               "f (m.c:11) app 1 4\n"
               "f (m.c:12) app 2 5\n"
               "f (m.c:13) app 3 6\n");
  assert_rows (PLACES ({ "/app", "01", "/s/m.c", 10, 1 }, { "/app", "01", "/s/m.c", 50, 2 },
                       { "/app", "01", "/s/m.c", 90, 3 }),
               PLACES ({ "/app", "02", "/s/m.c", 53, 5 }, { "/app", "02", "/s/m.c", 93, 6 }),
               "f (m.c:10) app 1 0\n"
               "f (m.c:53) app 2 5\n"
               "f (m.c:93) app 3 6\n");
}

static void
test_lines_that_stayed (void)
{
  assert_rows (PLACES ({ "/app", NULL, "/s/m.c", 10, 1 }, { "/app", NULL, "/s/m.c", 50, 2 }),
               PLACES ({ "/app", NULL, "/s/m.c", 50, 5 }, { "/app", NULL, "/s/m.c", 70, 6 }),
               "f (m.c:10) app 1 0\n"
               "f (m.c:50) app 2 5\n"
               "f (m.c:70) app 0 6\n");
}

static void
test_libraries (void)
{
  assert_rows (PLACES ({ "/libz.so.1", "01", NULL, 0, 2 }, { "/libz.so.2", "02", NULL, 0, 8 },
                       { "/libx.so.1", "03", NULL, 0, 5 }),
               PLACES ({ "/libz.so.2", "12", NULL, 0, 1 }, { "/libz.so.1", "11", NULL, 0, 9 },
                       { "/libx.so.7", "13", NULL, 0, 6 }),
               "f libx.so.7 5 6\n"
               "f libz.so.1 2 9\n"
               "f libz.so.2 8 1\n");
  assert_rows (PLACES ({ "/old/a/p.so", "01", NULL, 0, 2 }, { "/old/b/p.so", "02", NULL, 0, 8 }),
               PLACES ({ "/new/b/p.so", "12", NULL, 0, 1 }, { "/new/a/p.so", "11", NULL, 0, 9 }),
               "f (a/p.so) p.so 2 9\n"
               "f (b/p.so) p.so 8 1\n");
}

static void
test_programs (void)
{
  assert_rows (PLACES ({ "/cc", "01", NULL, 0, 2 }, { "/ld-old", "02", NULL, 0, 8 }),
               PLACES ({ "/ld-new", "12", NULL, 0, 1 }, { "/cc", "11", NULL, 0, 9 }),
               "f cc 2 9\n"
               "f ld-new 8 1\n");
}

static void
test_side_without_debug_information (void)
{
  assert_rows (PLACES ({ "/app", "01", NULL, 0, 9 }),
               PLACES ({ "/app", "02", "/s/a.c", 1, 4 }, { "/app", "02", "/s/b.c", 1, 6 }),
               "f app 9 10\n");
}

static void
test_filter_follows_its_function (void)
{
  g_autoptr (WickProfile) from = PLACES ({ "/app", "01", "/old/b/util.c", 1, 2 });
  g_autoptr (WickProfile) to =
      PLACES ({ "/app", "02", "/new/a/util.c", 1, 2 }, { "/app", "02", "/new/b/util.c", 4, 2 });
  guint32 found = wick_function_translate (fixture_function (from, "f"), from, to);

  g_assert_cmpstr (to->functions[found].file, ==, "/new/b/util.c");
}

void
add_namesake_tests (void)
{
  g_test_add_func ("/namesakes/files-of-one-name", test_files_of_one_name);
  g_test_add_func ("/namesakes/one-goes-and-another-comes", test_one_goes_and_another_comes);
  g_test_add_func ("/namesakes/one-build-with-one-on-each-side",
                   test_one_build_with_one_on_each_side);
  g_test_add_func ("/namesakes/lone-function-may-move", test_lone_function_may_move);
  g_test_add_func ("/namesakes/lines-that-moved", test_lines_that_moved);
  g_test_add_func ("/namesakes/lines-that-stayed", test_lines_that_stayed);
  g_test_add_func ("/namesakes/libraries", test_libraries);
  g_test_add_func ("/namesakes/programs", test_programs);
  g_test_add_func ("/namesakes/side-without-debug-information",
                   test_side_without_debug_information);
  g_test_add_func ("/namesakes/filter-follows-its-function", test_filter_follows_its_function);
}
