/* The commands agree with each other on recordings of real programs. */
#include "cli/tests.h"
#include "support/measured.h"

static double
sum_folded (const char *arguments)
{
  g_autofree char *folded = run (0, NULL, "wick export -f folded %s", arguments);
  double sum = 0;

  for (char *end = strchr (folded, '\n'); end != NULL; end = strchr (end + 1, '\n'))
    sum += g_ascii_strtod (memrchr (folded, ' ', end - folded), NULL);
  return sum;
}

/* Returns the number of samples. */
static double
record_and_add_up (const char *arguments)
{
  g_autofree char *summary = NULL, *info = NULL, *top = NULL, *told = NULL;
  double n_samples;

  g_free (run (0, &summary, "wick record -o real %s", arguments));
  info = run (0, NULL, "wick info --json real");
  top = run (0, NULL, "wick report --json real");
  n_samples = query_number (info, "$.samples");
  told = g_strdup_printf ("Wrote real: %.0f samples", n_samples);

  assert_contains (summary, told);
  assert_matches (info, "$.complete", "[true]");
  g_assert_cmpfloat (query_sum (info, "$.threads[*].samples"), ==, n_samples);
  g_assert_cmpfloat (query_sum (top, "$.functions[*].self"), ==, n_samples);
  g_assert_cmpfloat (sum_folded ("real"), ==, n_samples);
  return n_samples;
}

static void
test_example (void)
{
  double n_samples = record_and_add_up ("wick-example 40");
  g_autofree char *markers = run (0, NULL, "wick report --markers --json --thread main real");
  g_autofree char *own = run (0, NULL, "wick report --only-my-code real");

  g_assert_cmpfloat (query_sum (markers, "$.markers[*].count"), ==, 40 + 40 + 1);
  g_assert_true (
      g_regex_match_simple ("example\\.c:\\d+ → \\w*tanh\\w* +synthesize_voice", own, 0, 0));
  g_assert_cmpfloat (sum_folded ("--to 0.3 real") + sum_folded ("--from 0.3 real"), ==, n_samples);
  g_assert_cmpfloat (sum_folded ("--during render --focus ^(Physics|mix_audio)$ real"), ==, 0);
  g_assert_cmpfloat (sum_folded ("--during render --focus ^Rendering$ real"), >, 0);
}

static void
test_sqlite (void)
{
  double n_samples =
      record_and_add_up ("sqlite3 :memory: 'with recursive n(x) as (select 1 union "
                         "all select x + 1 from n limit 500000) select sum(x) from n'");
  g_autofree char *own = run (0, NULL, "wick report --only-my-code --json real");

  assert_query (own, "$.library_calls[0].callee", "sqlite3_step");
  assert_measured (query_number (own, "$.library_calls[0].total"), >, n_samples / 4);
}

static void
test_sleep_by_the_wall_clock (void)
{
  double n_samples = record_and_add_up ("--wall sleep 0.3");
  g_autofree char *info = run (0, NULL, "wick info --json real");

  assert_matches (info, "$.clock", "['wall']");
  assert_measured (query_number (info, "$.off_cpu_samples"), >, n_samples / 2);
}

/* What a flight recording says of a process that begins a span `job` and ends within it. */
static char *
watch_job (const char *triggers)
{
  FixtureRecording *child = fixture_recording_new (7, FIXTURE_MS);
  WickWireEvent begin = { .kind = WICK_EVENT_SPAN_BEGIN,
                          .thread = 1,
                          .time_ns = FIXTURE_START_NS - FIXTURE_MS };
  char *errors = NULL;

  begin.name = wick_stream_writer_add_string (&child->writer, wick_bytes_of ("job"));
  wick_stream_writer_add_event (&child->writer, &begin);
  write_recording ("child", child, FALSE);
  g_free (run (0, NULL, "mkdir -p spool"));
  g_free (run (0, &errors,
               "env TMPDIR=spool wick record -o jobs --keep-last 1 %s "
               "sh -c 'cat child >>\"$(echo spool/*)\"; sleep 0.4'",
               triggers));
  return errors;
}

static void
test_span_ends_with_its_process (void)
{
  g_autofree char *errors = watch_job ("--trigger job:1s");

  g_assert_null (strstr (errors, "“job”"));
}

static void
test_smallest_budget_counts (void)
{
  g_autofree char *errors = watch_job ("--trigger job:1us --trigger job:1s");

  assert_contains (errors, "“job” took");
}

void
add_program_tests (void)
{
  g_test_add_func ("/programs/example", test_example);
  add_measuring_test ("/programs/sqlite", test_sqlite);
  add_measuring_test ("/programs/sleep-by-the-wall-clock", test_sleep_by_the_wall_clock);
  g_test_add_func ("/programs/smallest-budget-counts", test_smallest_budget_counts);
  g_test_add_func ("/programs/span-ends-with-its-process", test_span_ends_with_its_process);
}
