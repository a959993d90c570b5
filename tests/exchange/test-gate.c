/* `wick diff --fail-above` on several runs, on waits and on runs that did not finish. */
#include "exchange/process.h"
#include "exchange/support.h"
#include "support/recording.h"

/* Writes NAME-1 to NAME-5, which differ by up to 25% as a whole. Returns the options for them. */
static char *
write_runs (const char *side, const char *name, const int *speeds_percent, int parse_count)
{
  GString *options = g_string_new (NULL);

  for (int i = 0; i < 5; i++)
    {
      g_autofree char *file = g_strdup_printf ("%s-%d", name, i + 1);
      g_autofree char *text =
          g_strdup_printf ("main;draw %d\nmain;parse %d\n", 90 * speeds_percent[i],
                           parse_count * speeds_percent[i] / 100);

      write_file (file, text);
      g_string_append_printf (options, " --%s %s", side, file);
    }
  return g_string_free (options, FALSE);
}

static void
test_five_runs_a_side (void)
{
  const int fast[] = { 100, 110, 104, 125, 101 }, slow[] = { 125, 118, 124, 109, 122 };
  g_autofree char *before = write_runs ("before", "old", fast, 1000);
  g_autofree char *same = write_runs ("after", "same", slow, 1000);
  g_autofree char *doubled = write_runs ("after", "doubled", fast, 2000);
  g_autofree char *errors = NULL;
  g_autofree char *table = run (0, NULL, "wick diff --fail-above 1 %s %s", before, same);
  g_autofree char *json =
      run (3, &errors, "wick diff --json --fail-above 9.9 %s %s", before, doubled);

  assert_contains (table, "Means of the runs: 5 before, 5 after.");
  g_assert_null (strstr (table, "slower"));
  assert_contains (errors, "“parse” got slower by 10.0% of the total");
  g_assert_cmpfloat (query_number (json, "$.after_runs"), ==, 5);
  g_assert_cmpfloat (query_number (json, "$.changes[0].self.before_samples"), ==, 1080);
  g_assert_cmpfloat (query_number (json, "$.changes[0].self.after_samples"), ==, 2160);
  g_free (run (1, NULL, "wick diff --svg same-5 %s %s", before, same));
}

static void
test_one_run_a_side (void)
{
  write_file ("quiet", "main;draw 9000\nmain;parse 1000\n");
  write_file ("busy", "main;draw 11250\nmain;parse 1250\n");
  write_file ("worse", "main;draw 13500\nmain;parse 1500\n");

  g_autofree char *table = run (0, NULL, "wick diff --fail-above 5 quiet busy");
  assert_contains (table, "\nslower? ");
  assert_contains (table, "small enough to come from a busy machine");
  g_free (run (3, NULL, "wick diff --fail-above 5 --run-noise 10 quiet busy"));
  g_free (run (3, NULL, "wick diff --fail-above 5 quiet worse"));
  g_free (run (0, NULL, "wick diff --fail-above 5 --run-noise 50%% quiet worse"));
}

static void
test_misuse (void)
{
  const char *const misuses[] = {
    "--before x",           "--after x",         "--before x --after x x", "--before x x",
    "--run-noise much x x", "--run-noise=-1 x x"
  };
  g_autofree char *errors = NULL;

  write_file ("x", "main 5\n");
  write_fixture ("timed", "pprof", "main 5\n");
  for (gsize i = 0; i < G_N_ELEMENTS (misuses); i++)
    g_free (run (2, NULL, "wick diff %s", misuses[i]));
  g_free (run (1, &errors, "wick diff --before x --before timed --after x"));
  assert_contains (errors, "must all measure the same");
}

/* A busy machine can only lengthen a run, so the run is repeated until it has the length that the
 * test needs. */
static gboolean
record_sleep (const char *name, int ms)
{
  for (int attempt = 0; attempt < 20; attempt++)
    {
      g_free (run (0, NULL, "wick record --wall -o %s sleep %d.%03d", name, ms / 1000, ms % 1000));

      g_autofree char *json = run (0, NULL, "wick info --json %s", name);
      if (query_number (json, "$.duration_ns") < (ms + 40) * 1e6)
        return TRUE;
    }
  return FALSE;
}

static void
test_longer_wait (void)
{
  if (!record_sleep ("nap", 1000) || !record_sleep ("same-nap", 1000)
      || !record_sleep ("long-nap", 1500))
    {
      g_test_skip ("the machine is so busy that every sleep took 40 ms too long");
      return;
    }
  g_free (run (0, NULL, "wick diff --fail-above 5 nap same-nap"));
  g_free (run (0, NULL, "wick diff --fail-above 5 long-nap nap"));
  g_free (run (3, NULL, "wick diff --fail-above 5 nap long-nap"));
}

static GBytes *
make_run (guint n_samples, gboolean is_killed, gboolean is_sealed, WickStatusRecord status)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (7, FIXTURE_MS);

  for (guint i = 0; i < n_samples; i++)
    fixture_recording_sample (recording, 1, "main:1", 1, i + 1);
  status.time_ns = FIXTURE_START_NS + (n_samples + 1) * FIXTURE_MS;
  wick_stream_writer_add_status (&recording->writer, &status);
  recording->is_killed = is_killed;
  return fixture_recording_finish (recording, is_sealed);
}

/* Takes `bytes`. */
static void
assert_not_whole (GBytes *bytes, const char *reason)
{
  g_autofree char *errors = NULL, *table = NULL, *json = NULL;

  write_bytes ("short", bytes);
  g_bytes_unref (bytes);
  table = run (3, &errors, "wick diff --fail-above 5 whole short");
  assert_contains (errors, "short is not a whole run");
  assert_contains (errors, reason);
  g_assert_null (strstr (table, "faster"));

  json =
      run (3, NULL, "wick diff --json --fail-above 5 --before whole --after whole --after short");
  assert_query (json, "$.unfinished[0]", "short");
  assert_contains (json, "\"failed\": true");
  g_free (run (3, NULL, "wick diff --fail-above 5 --shares whole short"));
  g_free (run (3, NULL, "wick diff --fail-above 900 short whole"));
  g_free (run (0, NULL, "wick diff whole short"));
}

static void
test_unfinished_runs (void)
{
  const WickStatusRecord fine = { 0 };
  g_autoptr (GBytes) whole = make_run (900, FALSE, TRUE, fine);
  g_autoptr (GBytes) brief = make_run (300, FALSE, TRUE, fine);

  write_bytes ("whole", whole);
  write_bytes ("brief", brief);
  g_autofree char *gain = run (0, NULL, "wick diff --fail-above 5 whole brief");
  assert_contains (gain, "\nfaster ");

  assert_not_whole (g_bytes_new_from_bytes (brief, 0, g_bytes_get_size (brief) - 10), "cut off");
  assert_not_whole (make_run (300, FALSE, FALSE, fine), "unfinished");
  assert_not_whole (
      make_run (300, FALSE, TRUE, (WickStatusRecord){ .flags = WICK_STATUS_WRITE_FAILED }),
      "A write");
  assert_not_whole (
      make_run (300, FALSE, TRUE, (WickStatusRecord){ .lost_samples = 600, .lost_weight = 600 }),
      "66.7% of the samples");
  assert_not_whole (make_run (300, TRUE, TRUE, fine), "“app” crashed");

  g_autoptr (GBytes) empty = make_run (0, FALSE, TRUE, fine);
  write_bytes ("empty", empty);
  g_free (run (3, NULL, "wick diff --fail-above 5 --before whole --after whole --after empty"));

  g_free (run (0, NULL, "wick diff --fail-above 5 --allow-unfinished whole short"));
  g_free (run (0, NULL, "wick diff --fail-above 5 --to 0.2 whole short"));
  g_free (
      run (0, NULL, "wick diff --fail-above 5 --before-range 0:0.1 --after-range 0.1:0.2 short"));
  g_free (
      run (3, NULL, "wick diff --fail-above 5 --before-range 0:0.2 --after-range 0.2:0.4 short"));
}

static void
test_real_crash (void)
{
  g_autofree char *errors = NULL, *warnings = NULL;

  write_file ("job.c", "#include <signal.h>\n#include <time.h>\n"
                       "int main (int argc, char **argv) {\n"
                       "  while (clock () < (argc > 1 ? 300000 : 600000))\n"
                       "    for (volatile int i = 0; i < 100000;) i++;\n"
                       "  if (argc > 1) raise (SIGKILL);\n"
                       "}\n");
  g_free (run (0, NULL, "cc job.c -o job"));
  g_free (run (0, NULL, "wick record -o job-whole sh -c './job; true'"));
  g_free (run (0, NULL, "wick record -o job-child sh -c './job die; true'"));
  g_free (run (128 + SIGKILL, NULL, "wick record -o job-killed ./job die"));

  g_free (run (3, NULL, "wick diff --fail-above 900 job-whole job-killed"));
  g_free (run (3, &errors, "wick diff --fail-above 900 job-whole job-child"));
  assert_contains (errors, "job-child is not a whole run: “job” crashed");
  g_free (run (0, &warnings, "wick report job-killed"));
  assert_contains (warnings, "“job” crashed");
}

void
add_gate_tests (void)
{
  g_test_add_func ("/gate/five-runs-a-side", test_five_runs_a_side);
  g_test_add_func ("/gate/one-run-a-side", test_one_run_a_side);
  g_test_add_func ("/gate/misuse", test_misuse);
  g_test_add_func ("/gate/longer-wait", test_longer_wait);
  g_test_add_func ("/gate/unfinished-runs", test_unfinished_runs);
  g_test_add_func ("/gate/real-crash", test_real_crash);
}
