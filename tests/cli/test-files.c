/* Files that are absent, empty, foreign, cut off or damaged. */
#include "cli/tests.h"

#define N_LATER_SAMPLES 20

static void
test_unreadable_files_are_named (void)
{
  const guint64 java[] = { 0, 3, 1, 10000, 0 };
  g_autoptr (GBytes) bytes = g_bytes_new (java, sizeof java);

  write_bytes ("java", bytes);
  write_file ("empty", "");
  write_file ("perf.data", "PERFILE2h");
  write_file ("chrome.cpuprofile", "{\"nodes\":[{\"id\":1,\"callFrame\":{}}]}");
  write_file ("letter", "Dear reader,\nthis is no profile.\n");

  assert_refused (1, "wick report game absent", "wick: absent: No such file or directory\n");
  assert_refused (1, "wick info .", "wick: .: Is a directory\n");
  assert_refused (1, "wick info --json empty", "wick: empty: The file is empty.\n");
  assert_refused (1, "wick report java", "java: This is the Java dialect");
  assert_refused (1, "wick report perf.data", "header of this perf.data file is cut off");
  assert_refused (1, "wick report chrome.cpuprofile", "V8 CPU profile: “startTime” is missing");
  assert_refused (1, "wick report /bin/sh", "“wick record PROGRAM”");
  assert_refused (1, "wick export -o never.svg letter", "letter: This is not a profile");
  g_assert_false (g_file_test ("never.svg", G_FILE_TEST_EXISTS));
}

/* The game, then samples with a chunk each. */
static GBytes *
make_long_game (gboolean sealed)
{
  g_autoptr (FixtureRecording) game = start_game (FIXTURE_MS);

  for (guint i = 0; i < N_LATER_SAMPLES; i++)
    {
      wick_stream_writer_flush (&game->writer);
      fixture_recording_sample (game, 1, "main:3", 1, 50 + i);
    }
  return fixture_recording_finish (game, sealed);
}

/* The offset of the chunk that comes `n_chunks` before the end. */
static gsize
find_chunk (GBytes *bytes, guint n_chunks)
{
  const char *data = g_bytes_get_data (bytes, NULL);
  gsize at = g_bytes_get_size (bytes);

  while (n_chunks > 0)
    n_chunks -= data[--at] == '#';
  return at;
}

static void
assert_recovered (GBytes *bytes, const char *cause, guint n_samples)
{
  g_autofree char *errors = NULL, *json = NULL, *text = NULL;

  write_bytes ("hurt", bytes);
  json = run (0, &errors, "wick info --json hurt");
  assert_contains (errors, cause);
  assert_matches (json, "$.complete", "[false]");
  assert_matches (json, "$.problems[0].topic", "['file']");
  g_assert_cmpfloat (query_number (json, "$.samples"), ==, n_samples);
  text = run (0, NULL, "wick info hurt");
  assert_contains (text, cause);
}

/* The last chunk holds the symbols, so the cut costs five samples. */
static void
test_cut_off (void)
{
  g_autoptr (GBytes) whole = make_long_game (TRUE);
  gsize size = find_chunk (whole, 6) + 12;
  g_autoptr (GBytes) start = g_bytes_new_from_bytes (whole, 0, size);
  g_autoptr (GBytes) header = g_bytes_new_from_bytes (whole, 0, 20);
  g_autofree char *cause = g_strdup_printf ("hurt: The file is cut off at byte %zu", size);

  assert_recovered (start, cause, 10 + N_LATER_SAMPLES - 5);
  write_bytes ("hurt", header);
  assert_refused (1, "wick report hurt", "hurt: The file is cut off inside its header.");
}

static void
test_damaged (void)
{
  g_autoptr (GBytes) whole = make_long_game (TRUE);
  gsize size = g_bytes_get_size (whole), chunk = find_chunk (whole, 6);
  char *data = g_memdup2 (g_bytes_get_data (whole, NULL), size);
  g_autoptr (GBytes) damaged = g_bytes_new_take (data, size);
  g_autofree char *cause = g_strdup_printf ("hurt: The file is damaged, first at byte %zu", chunk);

  data[chunk + 20] = data[chunk + 20] == 'A' ? 'B' : 'A';
  assert_recovered (damaged, cause, 10 + N_LATER_SAMPLES - 1);
}

static void
test_unfinished (void)
{
  g_autoptr (GBytes) bytes = make_long_game (FALSE);

  assert_recovered (bytes, "hurt: The recording is unfinished", 10 + N_LATER_SAMPLES);
}

static void
test_no_samples (void)
{
  FixtureRecording *idle = fixture_recording_new (7, FIXTURE_MS);
  g_autofree char *errors = NULL, *text = NULL;

  wick_stream_writer_add_status (
      &idle->writer,
      &(WickStatusRecord){ FIXTURE_START_NS + 2000 * FIXTURE_MS, .cpu_ns = 3 * FIXTURE_MS });
  write_recording ("idle", idle, TRUE);
  text = run (0, &errors, "wick report --tree idle");
  g_assert_cmpstr (text, ==, "0 samples · 0 ms of CPU time\n");
  assert_contains (errors, "Ran 2.00 s but used 3.00 ms of CPU. Record with --wall");
}

void
add_file_tests (void)
{
  g_test_add_func ("/files/unreadable-files-are-named", test_unreadable_files_are_named);
  g_test_add_func ("/files/cut-off", test_cut_off);
  g_test_add_func ("/files/damaged", test_damaged);
  g_test_add_func ("/files/unfinished", test_unfinished);
  g_test_add_func ("/files/no-samples", test_no_samples);
}
