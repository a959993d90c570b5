#include "cli/tests.h"

#include <cairo.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const formats[] = { "svg", "png", "folded", "pprof", "firefox", "cpuprofile" };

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

static void
assert_spared (const char *format, const char *name)
{
  g_autofree char *command = g_strdup_printf ("wick export -f %s -o %s game", format, name);
  g_autofree char *cause = g_strdup_printf ("%s exists and is not an export", name);
  g_autoptr (GBytes) before = read_file_bytes (name), after = NULL;

  assert_refused (1, command, cause);
  assert_refused (1, command, cause);
  after = read_file_bytes (name);
  g_assert_true (g_bytes_equal (before, after));
}

static void
test_spares_foreign_files (void)
{
  const char *const names[] = { "notes.txt", "list.folded", "prose",    "logo.svg", "photo.png",
                                "data.json", "notes.pb.gz", "one-zero", "link" };
  g_autoptr (GBytes) notes = g_bytes_new_static ("Call Ann.\n", 10), packed = gzip_bytes (notes);
  g_autoptr (GBytes) zero = g_bytes_new_static ("", 1);
  cairo_surface_t *photo = cairo_image_surface_create (CAIRO_FORMAT_RGB24, 2400, 10);

  write_bytes ("notes.txt", notes);
  write_file ("list.folded", "eggs 12\nmilk 2\n");
  write_file ("prose", "Call Ann; she is in room 12\n");
  write_file ("logo.svg", "<?xml version=\"1.0\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\"/>\n");
  g_assert_cmpint (cairo_surface_write_to_png (photo, "photo.png"), ==, CAIRO_STATUS_SUCCESS);
  cairo_surface_destroy (photo);
  write_file ("data.json", "{\"meta\":{\"version\":1}}\n");
  write_bytes ("notes.pb.gz", packed);
  write_bytes ("one-zero", zero);
  g_assert_no_errno (symlink ("notes.txt", "link"));

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    for (gsize j = 0; j < G_N_ELEMENTS (names); j++)
      assert_spared (formats[i], names[j]);
  assert_refused (1, "wick diff --svg logo.svg game game", "logo.svg exists and is not an export");
}

static void
test_replaces_only_its_own_format (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autofree char *name = g_strconcat ("own-", formats[i], NULL);
      g_autoptr (GBytes) first = NULL, second = NULL;

      write_file (name, "");
      g_free (run (0, NULL, "wick export -f %s -o %s --thread worker game", formats[i], name));
      first = read_file_bytes (name);
      g_free (run (0, NULL, "wick export -f %s -o %s game", formats[i], name));
      second = read_file_bytes (name);
      g_assert_false (g_bytes_equal (first, second));
      for (gsize j = 0; j < G_N_ELEMENTS (formats); j++)
        if (j != i)
          assert_spared (formats[j], name);
    }

  for (int i = 0; i < 2; i++)
    {
      assert_prints ("wick export -o flat.folded --root leaf game", "");
      g_free (run (0, NULL, "wick export -o none.pb.gz --from 0.044 --thread 8 game"));
      g_free (run (0, NULL, "wick diff --svg delta.svg game game"));
    }
  assert_prints ("cat flat.folded", "leaf 3\n");
}

static guint
get_mode (const char *name)
{
  struct stat status;

  g_assert_no_errno (stat (name, &status));
  return status.st_mode & 0777;
}

static void
test_paths_are_private (void)
{
  const char *const with_paths[] = { "pprof", "firefox", "cpuprofile" };
  mode_t usual_mask = umask (022);

  for (gsize i = 0; i < G_N_ELEMENTS (with_paths); i++)
    {
      const char *format = with_paths[i];

      g_free (run (0, NULL, "wick export -f %s -o private game", format));
      g_assert_cmpuint (get_mode ("private"), ==, 0600);

      g_assert_no_errno (chmod ("private", 0644));
      g_assert_no_errno (symlink ("private", "to-private"));
      g_free (run (0, NULL, "wick export -f %s -o to-private game", format));
      g_assert_cmpuint (get_mode ("private"), ==, 0600);
      g_assert_true (g_file_test ("to-private", G_FILE_TEST_IS_SYMLINK));
      g_assert_no_errno (unlink ("to-private"));
      g_assert_no_errno (unlink ("private"));

      g_free (run (0, NULL, "sh -c 'wick export -f %s game > private'", format));
      g_assert_cmpuint (get_mode ("private"), ==, 0600);
      g_assert_no_errno (unlink ("private"));
    }

  write_file ("script", "main;JS:*draw /home/ann/app.js:3 5\n");
  assert_prints ("wick export -o script.svg script", "");
  g_assert_cmpuint (get_mode ("script.svg"), ==, 0600);
  assert_prints ("wick export -o names-only.svg game", "");
  g_assert_cmpuint (get_mode ("names-only.svg"), ==, 0644);
  umask (usual_mask);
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
  g_test_add_func ("/export/spares-foreign-files", test_spares_foreign_files);
  g_test_add_func ("/export/replaces-only-its-own-format", test_replaces_only_its_own_format);
  g_test_add_func ("/export/paths-are-private", test_paths_are_private);
  g_test_add_func ("/export/files-of-two-rates-merge", test_files_of_two_rates_merge);
}
