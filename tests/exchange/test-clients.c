/* Wick's exports in the tools that they are for, and perf's own output in Wick. */
#include "core/analysis/functions.h"
#include "exchange/process.h"
#include "exchange/support.h"

#define AWKWARD "a \"b\" <c>\\\x1f\xc3\xa9"

static const char fixture[] = "thread render 11 10\n"
                              "'main@m.c:3;#Draw;+blend@b.h:7' 30 at 0\n"
                              "'main@m.c:4;" AWKWARD "' 12\n"
                              "span frame 0 16 first\nspan frame 16 42 second\n"
                              "instant saved 20 slot1 main;save\n"
                              "counter bytes 1 100\ncounter bytes 30 40\n"
                              "thread disk 12 10\n"
                              "main@m.c:9;libc.so.6!read 8 at 5 off\n";

/* Whether a line of the text matches. */
static void
assert_line (const char *text, const char *pattern)
{
  if (!g_regex_match_simple (pattern, text, G_REGEX_MULTILINE, 0))
    g_error ("No line matches %s in:\n%s", pattern, text);
}

static void
test_go_pprof (void)
{
  write_fixture ("f.pb.gz", "pprof", fixture);

  g_autofree char *errors = NULL;
  g_autofree char *lines = run (0, &errors, "go tool pprof -top -lines f.pb.gz");
  g_autofree char *disk = run (0, NULL, "go tool pprof -top -tagfocus thread=disk f.pb.gz");
  g_autofree char *waits = run (0, NULL, "go tool pprof -top -tagfocus state=off-cpu f.pb.gz");

  g_assert_cmpstr (errors, ==, "");
  assert_contains (lines, "Total samples = 50ms");
  assert_line (lines, "^ +30ms .* blend b.h:7 \\(inline\\)$");
  assert_line (lines, "^ +0 .* 30ms .* Draw ");
  assert_line (lines, "^ +0 .* 12ms .* main m.c:4$");
  assert_contains (lines, AWKWARD);
  assert_contains (disk, "accounting for 8ms");
  assert_contains (waits, "accounting for 8ms");

  /* And back, as pprof itself encodes it. */
  g_free (run (0, NULL, "go tool pprof -proto -output back.pb.gz f.pb.gz"));
  g_autoptr (WickProfile) back = load_file ("back.pb.gz");
  assert_folds_to (back, "main;Draw;blend 30\nmain;" AWKWARD " 12\nmain;read 8\n");
}

static void
test_go_pprof_on_the_example (void)
{
  record_example ();
  g_free (run (0, NULL, "wick export -f pprof -o e.pb.gz example.cpuprofile"));

  g_autoptr (WickProfile) profile = load_file ("example.cpuprofile");
  g_autofree char *top = run (0, NULL, "go tool pprof -top -sample_index samples e.pb.gz");
  g_autofree char *total = g_strdup_printf ("Total samples = %" G_GUINT64_FORMAT " ",
                                            wick_profile_to_count (profile, profile->total.weight));
  g_autofree char *row = g_strdup_printf ("%% +%" G_GUINT64_FORMAT " +[0-9.]+%% +run_frame$",
                                          get_total_periods (profile, "run_frame"));
  assert_contains (top, total);
  assert_line (top, row);
}

static void
assert_total_as_in_go (const char *file, const WickMeasure *measure)
{
  gboolean is_bytes = g_str_has_suffix (measure->name, "_space");
  g_autofree char *top = run (0, NULL, "go tool pprof -top -symbolize=none %s -sample_index %s %s",
                              is_bytes ? "-unit B" : "", measure->name, file);
  g_autofree char *total = g_strdup_printf (" of %" G_GUINT64_FORMAT "%s total",
                                            measure->total.weight, is_bytes ? "B" : "");

  g_assert_cmpint (measure->unit, ==, is_bytes ? WICK_UNIT_BYTES : WICK_UNIT_COUNT);
  assert_contains (top, total);
}

static void
test_go_heap (void)
{
  g_autofree char *source = g_test_build_filename (G_TEST_DIST, "exchange/heap.go", NULL);

  g_free (run (0, NULL, "go build -o heap '%s'", source));
  g_free (run (0, NULL, "./heap 524288 sampled.pb.gz"));
  g_free (run (0, NULL, "./heap 1 exact.pb.gz"));
  g_free (run (0, NULL, "wick export -o copy.pb.gz sampled.pb.gz"));

  g_autoptr (WickProfile) sampled = load_file ("sampled.pb.gz");
  g_autoptr (WickProfile) copy = load_file ("copy.pb.gz");
  g_autoptr (WickProfile) exact = load_file ("exact.pb.gz");

  g_assert_cmpuint (sampled->n_measures, ==, 4);
  g_assert_cmpuint (copy->n_measures, ==, 4);
  for (guint32 i = 0; i < sampled->n_measures; i++)
    {
      assert_total_as_in_go ("sampled.pb.gz", &sampled->measures[i]);
      assert_total_as_in_go ("copy.pb.gz", &sampled->measures[i]);
      g_assert_cmpint (copy->measures[i].noise, ==, WICK_NOISE_STEPS);
      g_assert_cmpfloat (copy->measures[i].noise_step, ==, sampled->measures[i].noise_step);
    }
  g_assert_cmpstr (exact->measure->name, ==, "inuse_space");
  g_assert_cmpint (exact->measure->noise, ==, WICK_NOISE_NONE);
  /* The first blocks after the change of rate may still be passed over. */
  g_assert_cmpuint (get_total_periods (exact, "main.keep"), <=, 20000 * 1024);
  g_assert_cmpuint (get_total_periods (exact, "main.keep"), >, 10000 * 1024);
}

static char *
ask_client (const char *session, const char *question)
{
  g_autofree char *command = g_strdup_printf ("profiler-cli %s --session %s", question, session);
  g_autofree char *output = NULL;
  g_autofree char *errors = NULL;
  int status = -1;

  g_spawn_command_line_sync (command, &output, &errors, &status, NULL);
  if (status != 0)
    g_test_message ("%s: %s", command, errors);
  return status == 0 ? g_steal_pointer (&output) : NULL;
}

/* All answers are collected first, so that the daemon is stopped whatever they are. NULL, with the
 * test skipped, without the client. */
static GPtrArray *
ask_firefox_profiler (const char *file, const char *const *questions)
{
  g_autofree char *client = g_find_program_in_path ("profiler-cli");

  if (client == NULL)
    {
      g_assert_cmpstr (g_getenv ("CI") != NULL ? g_getenv ("CI") : "", ==, "");
      g_test_skip ("profiler-cli is not installed; build-aux/install-test-clients installs it");
      return NULL;
    }

  GPtrArray *answers = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *session = g_strdup_printf ("session-%c", *file);
  g_autofree char *load = g_strconcat ("load ", file, NULL);
  g_autofree char *ready = ask_client (session, load);

  /* `load` gives its daemon only half a second to start, and leaves it running. */
  for (int i = 0; ready == NULL && i < 60; i++)
    {
      g_usleep (G_USEC_PER_SEC / 2);
      ready = ask_client (session, "profile info");
    }
  for (; *questions != NULL; questions++)
    g_ptr_array_add (answers, ask_client (session, *questions));
  g_free (run (0, NULL, "profiler-cli stop %s", session));
  g_assert_false (g_ptr_array_find (answers, NULL, NULL));
  return answers;
}

static void
test_firefox_profiler (void)
{
  write_fixture ("f.json", "firefox", fixture);

  g_autoptr (GPtrArray) answers = ask_firefox_profiler (
      "f.json",
      (const char *[]){ "thread list --json", "thread functions --thread t-0 --json",
                        "thread markers --thread t-0 --list", "counter info c-0 --json",
                        "thread functions --thread t-1 --include-idle --json",
                        "zoom push 0.0155,0.042", "thread functions --thread t-0 --json", NULL });
  if (answers == NULL)
    return;
  assert_query (answers->pdata[0], "$.threads[0].name", "render");
  g_assert_cmpfloat (query_number (answers->pdata[0], "$.threads[0].tid"), ==, 11);
  g_assert_cmpfloat (query_number (answers->pdata[0], "$.threads[1].cpuMs"), ==, 0);
  assert_query (answers->pdata[1], "$.functions[0].name", "blend");
  assert_query (answers->pdata[1], "$.functions[1].name", AWKWARD);
  g_assert_cmpfloat (query_number (answers->pdata[1], "$.functions[0].selfSamples"), ==, 30);
  assert_contains (answers->pdata[1], "\"Draw\"");
  assert_line (answers->pdata[2], "frame .*26(\\.0*)?ms .*second");
  assert_line (answers->pdata[2], "saved .*✓ .*slot1");
  g_assert_cmpfloat (query_number (answers->pdata[3], "$.graph[10]"), ==, 100);
  g_assert_cmpfloat (query_number (answers->pdata[3], "$.graph[45]"), ==, 40);
  g_assert_cmpfloat (query_number (answers->pdata[6], "$.functions[0].selfSamples"), ==, 14);
  g_assert_cmpfloat (query_number (answers->pdata[4], "$.functions[0].selfSamples"), ==, 8);
}

static void
test_firefox_profiler_on_the_example (void)
{
  record_example ();
  g_free (run (0, NULL, "wick export -f firefox --thread main -o e.json example.cpuprofile"));

  g_autofree char *report = run (0, NULL, "wick report --json --thread main example.cpuprofile");
  g_autoptr (GPtrArray) answers = ask_firefox_profiler (
      "e.json", (const char *[]){ "thread samples --include-idle", "thread markers", NULL });
  g_autofree char *total =
      g_strdup_printf ("(%.0f running samples)", query_number (report, "$.samples"));
  if (answers == NULL)
    return;
  assert_contains (answers->pdata[0], total);
  assert_line (answers->pdata[1], "frame +180 markers");
}

static void
test_perf (void)
{
  const char *const scripts[] = { "", "--header --show-task-events -F +pid --ns", "-G" };
  g_autofree char *errors = NULL;
  int status = -1;

  g_spawn_command_line_sync ("perf record -q -N -e cpu-clock:u -F 250 --call-graph dwarf,2048 "
                             "-o perf.data wick-example 20",
                             NULL, &errors, &status, NULL);
  if (status != 0)
    {
      g_test_skip_printf ("perf cannot record here: %s", errors != NULL ? errors : "not found");
      return;
    }

  g_autofree char *leaves = run (0, NULL, "perf script -i perf.data -G -F ip,sym");
  g_auto (GStrv) lines = g_strsplit (leaves, "\n", -1);
  guint n_blur = 0;
  for (char **line = lines; *line != NULL; line++)
    n_blur += g_str_has_suffix (*line, " blur");
  g_assert_cmpuint (n_blur, >, 0);

  for (gsize i = 0; i < G_N_ELEMENTS (scripts); i++)
    {
      g_autofree char *text = run (0, NULL, "perf script -i perf.data --no-inline %s", scripts[i]);
      g_autoptr (WickProfile) profile = load_text (text);

      g_assert_cmpuint (profile->n_notices, ==, 0);
      g_assert_cmpuint (profile->total.weight, ==, (g_strv_length (lines) - 1) * 4 * FIXTURE_MS);
      g_assert_cmpuint (get_total_periods (profile, "blur"), ==, n_blur);
    }
}

void
add_client_tests (void)
{
  g_test_add_func ("/clients/go-pprof", test_go_pprof);
  g_test_add_func ("/clients/go-pprof-on-the-example", test_go_pprof_on_the_example);
  g_test_add_func ("/clients/go-heap", test_go_heap);
  g_test_add_func ("/clients/firefox-profiler", test_firefox_profiler);
  g_test_add_func ("/clients/firefox-profiler-on-the-example",
                   test_firefox_profiler_on_the_example);
  g_test_add_func ("/clients/perf", test_perf);
}
