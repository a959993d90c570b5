#include "core/tests.h"

#include "core/analysis/analysis.h"
#include "support/recording.h"

static GBytes *
make_recording (guint n_samples)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);

  for (guint i = 0; i < n_samples; i++)
    {
      fixture_recording_sample (recording, 1, "main;step", 1, i);
      wick_stream_writer_flush (&recording->writer);
    }
  return fixture_recording_finish (recording, TRUE);
}

static void
test_foreign_files_are_named (void)
{
  const char *const cases[][2] = {
    { "", "empty" },
    { "2ELIFREPh", "perf script" },
    { "\177ELF\2\1\1", "wick record" },
    { "{\"a\":true}", "JSON" },
    { "PK\3\4", "Unpack" },
    { "\xff\xfd\xfc\xfb", "not a profile" },
    { "\xff\xfe\xfd\xfc\xfb", "UTF-16" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GBytes) bytes = g_bytes_new (cases[i][0], strlen (cases[i][0]));
      g_autoptr (GError) error = NULL;

      g_assert_null (wick_load_bytes (bytes, "name", NULL, NULL, &error));
      g_assert_error (error, WICK_ERROR, (i == 0 ? WICK_ERROR_EMPTY : WICK_ERROR_FOREIGN));
      g_assert_true (g_str_has_prefix (error->message, "name: "));
      assert_contains (error->message, cases[i][1]);
    }
}

static void
test_gzip (void)
{
  g_autoptr (GBytes) bytes = make_recording (2000);
  g_autoptr (GBytes) packed = gzip_bytes (bytes);
  g_autoptr (WickProfile) whole = load_well (packed);
  g_autoptr (WickProfile) half = load_start (packed, g_bytes_get_size (packed) / 2, NULL);
  g_autoptr (GError) error = NULL;

  assert_folds_to (whole, "main;step 2000\n");
  g_assert_true (whole->complete);
  g_assert_cmpuint (half->total.n_taken, >, 500);
  g_assert_cmpuint (fixture_count_notices (half, WICK_NOTICE_CUT_OFF), >, 0);
  g_assert_null (load_start (packed, 12, &error));
  g_assert_cmpstr (error->message, ==, "test: The gzip data is cut off.");
}

static void
test_joined_gzip (void)
{
  g_autoptr (GBytes) bytes = make_recording (10);
  g_autoptr (GString) joined = g_string_new (NULL);
  g_autoptr (GBytes) file = NULL;
  g_autoptr (WickProfile) profile = NULL;

  for (gsize at = 0, size = g_bytes_get_size (bytes); at < size; at += 300)
    {
      g_autoptr (GBytes) part = g_bytes_new_from_bytes (bytes, at, MIN (300, size - at));
      g_autoptr (GBytes) packed = gzip_bytes (part);

      g_string_append_len (joined, g_bytes_get_data (packed, NULL), g_bytes_get_size (packed));
    }
  file = g_bytes_new (joined->str, joined->len);
  profile = load_well (file);
  assert_folds_to (profile, "main;step 10\n");
}

/* Enough that decoding, sorting and summing each take a second thread. */
static void
test_large_recording (void)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
  guint32 nodes[] = { fixture_recording_stack (recording, "main;even"),
                      fixture_recording_stack (recording, "main;odd") };
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (WickAnalysis) analysis = NULL;
  g_autoptr (WickProfile) profile = NULL;
  g_autoptr (GBytes) bytes = NULL;

  for (guint32 ms = 0; ms < 300000; ms++)
    {
      WickWireSample sample = { 1 + ms % 3, nodes[ms % 2], 1, false,
                                (FIXTURE_START_NS + ms * FIXTURE_MS) / 1000 };

      wick_stream_writer_add_sample (&recording->writer, &sample);
      if (ms % 3000 == 0)
        fixture_recording_span (recording, "frame", ms, ms + 2700);
    }
  bytes = fixture_recording_finish (recording, FALSE);
  profile = load_well (bytes);
  assert_folds_to (profile, "main;even 150000\nmain;odd 150000\n");

  /* The range leaves out a third of the first span, and its halves meet inside another. */
  filter->during = wick_profile_find_marker_name (profile, "frame");
  filter->from_ns = 900 * FIXTURE_MS;
  analysis = wick_analysis_new (profile, filter, NULL);
  g_assert_cmpuint (wick_analysis_get_total (analysis).n_taken, ==, 100 * 900 - 300);
}

typedef struct
{
  GCancellable *cancellable;
  double fraction, cancel_at;
} Watcher;

static void
watch (const char *stage, double fraction, gpointer data)
{
  Watcher *watcher = data;

  g_assert_cmpfloat (fraction, >=, watcher->fraction);
  g_assert_cmpfloat (fraction, <=, 1);
  watcher->fraction = fraction;
  if (fraction > watcher->cancel_at)
    g_cancellable_cancel (watcher->cancellable);
}

static void
test_progress_and_cancel (void)
{
  g_autoptr (GBytes) bytes = make_recording (2000);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Watcher watcher = { cancellable, 0, 1 };
  WickLoadOptions options = { .progress = watch, .progress_data = &watcher };
  g_autoptr (WickProfile) profile = wick_load_bytes (bytes, "test", &options, cancellable, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_nonnull (profile);
  g_assert_cmpfloat (watcher.fraction, >, 0.5);

  watcher = (Watcher){ cancellable, 0, 0.1 };
  g_assert_null (wick_load_bytes (bytes, "test", &options, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpfloat (watcher.fraction, <, 0.2);
}

void
add_load_tests (void)
{
  g_test_add_func ("/load/foreign-files-are-named", test_foreign_files_are_named);
  g_test_add_func ("/load/gzip", test_gzip);
  g_test_add_func ("/load/joined-gzip", test_joined_gzip);
  g_test_add_func ("/load/large-recording", test_large_recording);
  g_test_add_func ("/load/progress-and-cancel", test_progress_and_cancel);
}
