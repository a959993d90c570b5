#include "core/source/listing.h"
#include "support.h"
#include "support/fixture.h"

static WickListing *
list_source (WickProfile *profile, const WickLoadOptions *options, GError **error)
{
  guint32 function = fixture_function (profile, "f");
  guint32 frame = 0;

  while (profile->frames[frame].function != function)
    frame++;
  return wick_listing_new_source (profile, function, profile->frames[frame].file, options, NULL,
                                  error);
}

static const char *
get_row (const WickListing *listing, guint row)
{
  return g_array_index (listing->rows, WickListingRow, row).text;
}

static void
test_rows_are_the_compilers_lines (const void *unused)
{
  static const char text[] = "\357\273\277one\r\n"
                             "\té\tx\r\n"
                             "latin \351 \033[0m\r \342\200\251\0!\n"
                             "\f\n"
                             "last";
  g_autoptr (WickProfile) profile = fixture_profile ("f@a.c:5 1\n");
  g_autoptr (WickListing) listing = NULL;

  g_file_set_contents ("a.c", text, sizeof text - 1, NULL);
  listing = list_source (profile, NULL, NULL);
  g_assert_cmpuint (listing->rows->len, ==, 5);
  g_assert_cmpstr (get_row (listing, 0), ==, "one");
  g_assert_cmpstr (get_row (listing, 1), ==, "        é       x");
  g_assert_cmpstr (get_row (listing, 2), ==, "latin � \\x1b[0m\\x0d  �!");
  g_assert_cmpstr (get_row (listing, 3), ==, "");
  g_assert_cmpstr (get_row (listing, 4), ==, "last");
  g_assert_null (listing->warning);
}

static void
test_times_are_the_functions_own (const void *unused)
{
  g_autoptr (WickProfile) profile = fixture_profile ("f@a.c:2 3\n"
                                                     "f@a.c:4;f@a.c:4;f@a.c:2 5\n"
                                                     "f@a.c:4;g@a.c:2 7\n");
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickListing) listing = NULL;
  g_autoptr (GArray) times = NULL;

  run ("seq 5 >a.c");
  listing = list_source (profile, NULL, NULL);
  times = wick_listing_count (listing, analysis);
  g_assert_cmpuint (times->len, ==, 2);
  g_assert_null (wick_row_amounts_find (times, 0));
  g_assert_cmpuint (wick_row_amounts_find (times, 1)->self.weight, ==, 8 * FIXTURE_MS);
  g_assert_cmpuint (wick_row_amounts_find (times, 3)->self.weight, ==, 0);
  g_assert_cmpuint (wick_row_amounts_find (times, 3)->total.weight, ==, 12 * FIXTURE_MS);
}

static void
test_shorter_file_has_changed (const void *unused)
{
  g_autoptr (WickProfile) profile = fixture_profile ("f@a.c:9 1\n");
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickListing) listing = NULL;
  g_autoptr (GArray) times = NULL;

  run ("seq 8 >a.c");
  listing = list_source (profile, NULL, NULL);
  times = wick_listing_count (listing, analysis);
  assert_contains (listing->warning, "a.c has changed");
  g_assert_cmpuint (times->len, ==, 0);
}

static void
test_longest_ending_wins (const void *unused)
{
  g_autoptr (WickProfile) profile = fixture_profile ("f@/elsewhere/src/a.c:1 1\n");
  WickLoadOptions options = { .symbol_paths = (const char *[]){ "x", "y", NULL } };
  g_autoptr (WickListing) listing = NULL;
  g_autoptr (GError) error = NULL;

  g_assert_null (list_source (profile, &options, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  run ("mkdir -p x y/src; echo wrong >x/a.c; echo right >y/src/a.c");
  listing = list_source (profile, &options, NULL);
  g_assert_cmpstr (get_row (listing, 0), ==, "right");
}

static void
test_odd_files_are_refused (const void *unused)
{
  g_autoptr (WickProfile) profile = fixture_profile ("f@a.c:1 1\n");
  g_autoptr (GError) fifo_error = NULL;
  g_autoptr (GError) size_error = NULL;

  run ("mkfifo a.c");
  g_assert_null (list_source (profile, NULL, &fifo_error));
  g_assert_error (fifo_error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
  run ("rm a.c; truncate -s 65M a.c");
  g_assert_null (list_source (profile, NULL, &size_error));
  g_assert_error (size_error, WICK_ERROR, WICK_ERROR_LIMIT);
}

/* What follows the name's end would find the file. */
static void
test_empty_name_finds_nothing (const void *unused)
{
  g_autoptr (WickProfile) profile = fixture_profile ("f@a.c:1 1\n");
  WickLoadOptions options = { .symbol_paths = (const char *[]){ ".", NULL } };
  g_autoptr (GError) error = NULL;

  run ("echo wrong >a.c");
  g_assert_null (wick_listing_new_source (profile, fixture_function (profile, "f"), "\0/a.c",
                                          &options, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
}

void
add_source_tests (void)
{
  ADD_TEST ("/source/rows-are-the-compilers-lines", test_rows_are_the_compilers_lines);
  ADD_TEST ("/source/times-are-the-functions-own", test_times_are_the_functions_own);
  ADD_TEST ("/source/shorter-file-has-changed", test_shorter_file_has_changed);
  ADD_TEST ("/source/longest-ending-wins", test_longest_ending_wins);
  ADD_TEST ("/source/odd-files-are-refused", test_odd_files_are_refused);
  ADD_TEST ("/source/empty-name-finds-nothing", test_empty_name_finds_nothing);
}
