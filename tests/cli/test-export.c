#include "cli/tests.h"

#include <cairo.h>

static void
test_folded_hides_nothing (void)
{
  assert_prints ("wick export -f folded -o - game", GAME_FOLDED);
}

static void
test_extension_names_the_format (void)
{
  assert_prints ("wick export -o out.folded game", "");
  assert_prints ("cat out.folded", GAME_FOLDED);
  assert_prints ("wick export -o out.pb.gz game", "");
  assert_prints ("wick export -f folded out.pb.gz", GAME_FOLDED);
}

static void
test_svg_follows_the_filters (void)
{
  g_autofree char *svg = run (0, NULL, "wick export -f svg -o - --thread main game");

  assert_contains (svg, "<svg ");
  assert_contains (svg, "<title>think");
  assert_contains (svg, "33.3%");
  g_assert_null (strstr (svg, "<title>start"));
}

static void
test_png_shows_own_code (void)
{
  cairo_surface_t *image;
  const guint32 *pixels;
  int n_pixels, n_amber = 0;

  assert_prints ("wick export -o out.png game", "");
  image = cairo_image_surface_create_from_png ("out.png");
  g_assert_cmpint (cairo_surface_status (image), ==, CAIRO_STATUS_SUCCESS);
  pixels = (gconstpointer) cairo_image_surface_get_data (image);
  n_pixels = cairo_image_surface_get_width (image) * cairo_image_surface_get_height (image);
  for (int i = 0; i < n_pixels; i++)
    n_amber += (pixels[i] >> 16 & 0xff) > (pixels[i] & 0xff) + 64;
  g_assert_cmpint (n_amber, >, n_pixels / 4);
  cairo_surface_destroy (image);
}

static void
test_cpuprofile_keeps_what_passes (void)
{
  g_autofree char *json = NULL;

  assert_prints ("wick export -o part.cpuprofile --during frame game", "");
  assert_prints ("wick export -f folded part.cpuprofile",
                 "main;step;dot 4\nmain;walk;walk;leaf 2\n");
  json = run (0, NULL, "wick info --json part.cpuprofile");
  assert_matches (json, "$.complete", "[true]");
  assert_matches (json, "$.markers", "[3]");
}

static void
test_failure_loses_nothing (void)
{
  assert_refused (1, "wick export -f folded -o absent/out game", "No such file or directory");
  assert_refused (1, "wick export -f folded -o /dev/full game", "No space left");
  assert_refused (1, "wick export -f folded -o ./game game", "the profile itself");
  assert_refused (1, "wick export -f cpuprofile -o game --thread 8 game", "the profile itself");
  assert_refused (1, "wick export -f cpuprofile -o game physics", "can only be made from");
  assert_refused (1, "wick export -f cpuprofile -o new --merge step game", "not transformed");
  g_assert_false (g_file_test ("new", G_FILE_TEST_EXISTS));
  assert_prints ("wick export -f folded game", GAME_FOLDED);
}

/* 10 samples of 4 ms are 40 periods of 1 ms. */
static void
test_files_of_two_rates_merge (void)
{
  g_autofree char *json = NULL, *errors = NULL, *mixed = NULL;

  write_recording ("slow", start_game (4 * FIXTURE_MS), TRUE);
  assert_prints ("wick export -f folded --thread worker slow game", "start;leaf 5\n");
  json = run (0, NULL, "wick info --json slow game");
  assert_matches (json, "$.period_us", "[1000]");
  assert_matches (json, "$.threads[*].samples", "[36,4,9,1]");
  assert_matches (json, "$.markers", "[6]");

  mixed = run (0, &errors, "wick report game physics");
  assert_contains (mixed, "35 samples");
  assert_contains (errors, "Some of the files have no times");
}

void
add_export_tests (void)
{
  g_test_add_func ("/export/folded-hides-nothing", test_folded_hides_nothing);
  g_test_add_func ("/export/extension-names-the-format", test_extension_names_the_format);
  g_test_add_func ("/export/svg-follows-the-filters", test_svg_follows_the_filters);
  g_test_add_func ("/export/png-shows-own-code", test_png_shows_own_code);
  g_test_add_func ("/export/cpuprofile-keeps-what-passes", test_cpuprofile_keeps_what_passes);
  g_test_add_func ("/export/failure-loses-nothing", test_failure_loses_nothing);
  g_test_add_func ("/export/files-of-two-rates-merge", test_files_of_two_rates_merge);
}
