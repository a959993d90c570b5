/* `wick record --memory` on programs whose allocations are known. With an interval of one byte
 * every block is sampled, so the amounts are exact. */
#include "runtime/run.h"

#include "core/analysis/trust.h"

#include <math.h>

#define EXACT "--memory=1"

/* `options` has spaces between them. */
static Run *
record (const char *options, const char *const *argv)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = g_strsplit (options, " ", 0), command = NULL;
  Run *run = run_new ();

  g_strv_builder_add_many (builder, WICK, "record", "--no-symbols", "-o", "profile", NULL);
  g_strv_builder_addv (builder, (const char **) words);
  g_strv_builder_addv (builder, (const char **) argv);
  command = g_strv_builder_end (builder);
  run_command (run, (const char *const *) command);
  run_load (run, strstr (options, "--keep-last") != NULL ? "profile.1" : "profile");
  g_assert_cmpuint (run->profile->status.lost_heap_events, ==, 0);
  return run;
}

static WickProfile *
view (const Run *run, const char *measure)
{
  g_autoptr (GError) error = NULL;
  WickProfile *profile = wick_profile_with_named_measure (run->profile, measure, &error);

  g_assert_no_error (error);
  return profile;
}

/* The weight of the stacks whose text matches. */
static guint64
sum (const Run *run, const char *measure, const char *pattern)
{
  g_autoptr (WickProfile) profile = view (run, measure);
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  guint64 *by_tip = g_new0 (guint64, profile->n_tips);
  guint64 weight = 0;

  for (guint32 i = 0; i < profile->n_samples; i++)
    by_tip[profile->sample_tip[i]] += wick_profile_get_sample (profile, i).amount.weight;
  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    {
      g_autofree char *text = stack_text (profile, profile->tip_stack[tip]);

      weight += g_regex_match (regex, text, 0, NULL) ? by_tip[tip] : 0;
    }
  g_free (by_tip);
  return weight;
}

static char *
find_heap_problems (const Run *run, const char *measure)
{
  g_autoptr (WickProfile) profile = view (run, measure);
  g_autoptr (WickTrust) trust = wick_trust_new (profile);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < trust->items->len; i++)
    {
      const WickTrustItem *item = &g_array_index (trust->items, WickTrustItem, i);

      if (item->topic == WICK_TRUST_HEAP && item->is_problem)
        g_string_append (text, item->finding);
    }
  return g_string_free (text, FALSE);
}

/* The interval is a quarter of the default, so that 20% are more than six standard deviations of
 * every amount here. The benchmark `memory-accuracy` checks the default, and the margins. */
static void
test_known_amounts (void)
{
  static const struct
  {
    const char *measure, *pattern;
    double amount;
  } truths[] = {
    { "allocated", FROM_ENTRY "churn;$", 2e9 },
    { "allocated", ";spike;$", 3e8 },
    { "allocated", ";leak;$", 1e8 },
    { "allocated", ";grow;$", 1.005e9 },
    { "allocations", ";churn;$", 2e7 },
    { "allocations", ";spike;$", 6000 },
    { "allocations", ";leak;$", 2e5 },
    { "allocations", ";grow;$", 200 },
    { "peak", ";spike;$", 3e8 },
    { "peak", "", 3e8 },
    { "live", ";leak;$", 1e8 },
    { "live", "", 1e8 },
  };
  g_autoptr (Run) run = record ("--memory=65536", ARGS (WORKLOAD ("heap"), "known"));
  g_autofree char *problems = find_heap_problems (run, "peak");

  for (guint i = 0; i < G_N_ELEMENTS (truths); i++)
    g_assert_cmpfloat_with_epsilon (sum (run, truths[i].measure, truths[i].pattern),
                                    truths[i].amount, 0.2 * truths[i].amount);
  g_assert_cmpuint (sum (run, "live", ";(churn|spike|grow);"), ==, 0);
  g_assert_cmpuint (sum (run, "peak", ";(churn|leak|grow);"), ==, 0);
  g_assert_cmpuint (sum (run, "cpu", ";churn;"), >, 0);
  g_assert_cmpstr (problems, ==, "");
}

/* The second run takes the wrappers' fast paths, where a block that two of them count would show as
 * nearly twice its size. */
static void
test_family (gconstpointer program)
{
  g_autoptr (Run) exact = record (EXACT, ARGS (staged (program), "family", "100"));
  g_autoptr (Run) sampled = record ("--memory=8192", ARGS (staged (program), "family", "8000"));
  g_auto (GStrv) names = g_strsplit (g_strchomp (exact->out), "\n", 0);

  g_assert_cmpuint (g_strv_length (names), ==, 20);
  for (char **name = names; *name != NULL; name++)
    {
      g_autofree char *pattern = g_strdup_printf (FROM_ENTRY "%s;$", *name);

      g_test_message ("%s", *name);
      g_assert_cmpuint (sum (exact, "allocated", pattern), ==, 100 * 1024);
      g_assert_cmpuint (sum (exact, "allocations", pattern), ==, 100);
      g_assert_cmpuint (sum (exact, "live", pattern), ==, 25 * 1024);
      g_assert_cmpfloat_with_epsilon (sum (sampled, "allocated", pattern), 8000 * 1024,
                                      2000 * 1024);
    }
}

static void
assert_no_frame_of_wick (const Run *run)
{
  g_autoptr (WickProfile) profile = view (run, "allocations");

  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);

      for (guint32 stack = sample.stack; stack != WICK_NONE && sample.amount.weight > 0;
           stack = profile->stack_parent[stack])
        {
          const char *module = wick_function_get_module_name (
              profile, &profile->functions[profile->stack_function[stack]]);

          g_assert_false (module != NULL && g_str_has_prefix (module, "libwick"));
        }
    }
}

static void
test_hand_over (gconstpointer options)
{
  g_autoptr (Run) run = record (options, ARGS (WORKLOAD ("heap"), "hand_over"));

  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpuint (sum (run, "allocated", FROM_ENTRY "loading;fill;$"), ==, 300 * 1000);
  g_assert_cmpuint (sum (run, "live", ";loading;fill;$"), ==, 100 * 1000);
  g_assert_cmpuint (sum (run, "allocated", FROM_ENTRY "in_child;fill;$"), ==, 50 * 1000);
  g_assert_cmpuint (sum (run, "live", ";in_child;fill;$"), ==, 30 * 1000);
  g_assert_cmpuint (sum (run, "live", "no stack"), ==, 7777);
  g_assert_cmpuint (sum (run, "allocated", "start-up") - sum (run, "live", "start-up"), >=, 70000);
  g_assert_cmpuint (sum (run, "live", "start-up"), >=, 30000);
  g_assert_cmpuint (sum (run, "allocated", "pthread_create"), >, 0);
  assert_no_frame_of_wick (run);
}

#define EARLY FROM_ENTRY "early;loading;fill;$"

static void
test_older_blocks (gconstpointer options)
{
  g_autoptr (Run) run = record (options, ARGS (WORKLOAD ("heap"), "ages", "1000"));
  gboolean has_thread = FALSE;

  g_assert_cmpuint (sum (run, "live", EARLY), ==, 200 * 1000);
  g_assert_cmpuint (sum (run, "live", ";late;fill;$"), ==, 50 * 1000);
  for (guint32 i = 0; i < run->profile->n_threads; i++)
    has_thread |= g_str_equal (run->profile->threads[i].name, "loader");
  g_assert_true (has_thread);
  assert_near (sum (run, "peak", EARLY), 300 * 1000, 0);
  assert_near (sum (run, "allocated", EARLY), 0, 0);
  assert_near (sum (run, "allocated", ";late;fill;$"), 50 * 1000, 0);
}

/* The program sleeps for all of the recorded time. Afterwards it allocates more blocks than the
 * channel holds, and must not wait for the collector that has gone. */
static void
test_idle_window (void)
{
  gint64 start_us = g_get_monotonic_time ();
  g_autoptr (Run) run =
      record (EXACT " --delay=0.2 --duration=0.2", ARGS (WORKLOAD ("heap"), "ages", "700"));

  g_assert_cmpint (run->status, ==, 0);
  assert_measured (g_get_monotonic_time () - start_us, <, 2500000);
  assert_near (sum (run, "live", EARLY), 300 * 1000, 0);
  assert_near (sum (run, "peak", EARLY), 300 * 1000, 0);
  assert_near (sum (run, "allocated", ""), 0, 0);
}

/* A bytes object takes 33 bytes more than its length. CPython's own allocator holds the kept ones,
 * and passes the larger ones on to malloc. */
static void
test_python (void)
{
  g_autoptr (Run) run = record ("--memory=16384", ARGS ("/usr/bin/python3", "-c",
                                                        "import os\n"
                                                        "def keep(n): return b'x' * n\n"
                                                        "def drop(n): return b'x' * n\n"
                                                        "kept = [None] * 50000\n"
                                                        "for i in range(50000):\n"
                                                        "    kept[i] = keep(367)\n"
                                                        "    drop(967)\n"
                                                        "os._exit(0)"));

  g_assert_cmpfloat_with_epsilon (sum (run, "live", ";<module>;keep;"), 2e7, 4e6);
  g_assert_cmpfloat_with_epsilon (sum (run, "allocated", ";<module>;drop;"), 5e7, 1e7);
  g_assert_cmpuint (sum (run, "live", ";drop;"), ==, 0);
  assert_no_frame_of_wick (run);
}

static void
test_failures (gconstpointer program)
{
  g_autoptr (Run) alone = run_new ();
  g_autoptr (Run) exact = record (EXACT, ARGS (staged (program), "fail"));
  g_autoptr (Run) sampled = record ("--memory", ARGS (staged (program), "fail"));

  run_ok (alone, ARGS (staged (program), "fail"));
  assert_contains (alone->out, "bad_alloc after 3 calls");
  g_assert_cmpstr (exact->out, ==, alone->out);
  g_assert_cmpstr (sampled->out, ==, alone->out);
  g_assert_cmpuint (sum (exact, "live", ";survivor;$"), ==, 5000);
  g_assert_cmpuint (sum (exact, "live", ";after_failures;$"), ==, 6000);
  g_assert_cmpuint (sum (exact, "allocated", ""), <, 1000000);
}

static void
test_killed (void)
{
  g_autoptr (Run) run = record ("--memory=65536", ARGS (WORKLOAD ("heap"), "killed"));

  g_assert_cmpint (run->status, ==, 128 + SIGKILL);
  g_assert_cmpfloat_with_epsilon (sum (run, "live", FROM_ENTRY "leak;$"), 1e8, 2e7);
  g_assert_cmpuint (sum (run, "live", ";spike;"), ==, 0);
}

/* The collector has 5 ms to find the new library. A busy machine may not let it run in that time,
 * but a collector that is not woken would hardly be in time thrice in a row. */
static void
test_killed_after_dlopen (void)
{
  guint n_named_in_row = 0;

  for (guint i = 0; i < 50 && n_named_in_row < 3; i++)
    {
      g_autoptr (Run) run =
          record (EXACT, ARGS (WORKLOAD ("heap-host"), WORKLOAD ("plugin-new.so"), "kill"));

      g_assert_cmpint (run->status, ==, 128 + SIGKILL);
      n_named_in_row =
          sum (run, "live", ";main;allocate_in_plugin;$") == 4000 ? n_named_in_row + 1 : 0;
    }
  g_assert_cmpuint (n_named_in_row, ==, 3);
}

static void
test_mapped_memory (void)
{
  g_autoptr (Run) run = record ("--memory", ARGS (WORKLOAD ("heap"), "maps"));
  g_autofree char *in_peak = find_heap_problems (run, "peak");
  g_autofree char *in_cpu = find_heap_problems (run, "cpu");

  assert_contains (in_peak, "did not come through malloc");
  g_assert_cmpstr (in_cpu, ==, "");
}

/* The child has no environment, and the last argument is not Wick's. */
static void
test_children (void)
{
  g_autoptr (Run) run = record (
      EXACT, ARGS ("sh", "-c", "env -i \"$0\" && echo \"$1\"", WORKLOAD ("heap-host"), "--memory"));

  g_assert_cmpstr (run->out, ==, "dlerror: clear\n--memory\n");
  g_assert_cmpuint (sum (run, "live", "^;_start;.*;main;$"), ==, 100 * 1000);
}

static void
test_plugin_keeps_its_new (void)
{
  g_autoptr (Run) run = record (EXACT, ARGS (WORKLOAD ("heap-host"), WORKLOAD ("plugin-new.so")));

  assert_contains (run->out, "its own new was called 1 times");
  g_assert_cmpuint (sum (run, "live", ";allocate_in_plugin;$"), ==, 4000);
  g_assert_cmpuint (sum (run, "allocated", ";main;_*dlopen"), >, 0);
}

static void
assert_is_not_wrapped (const Run *run, const char *cause)
{
  g_autofree char *problems = find_heap_problems (run, "cpu");

  assert_contains (run->err, cause);
  assert_contains (problems, cause);
  g_assert_cmpuint (wick_profile_find_measure (run->profile, "live"), ==, WICK_NONE);
}

static void
test_own_malloc (void)
{
  g_autoptr (Run) run = record (EXACT, ARGS (WORKLOAD ("heap-host-own-malloc")));

  g_assert_cmpint (run->status, ==, 0);
  assert_is_not_wrapped (run, "its malloc is linked into the program");
}

static void
test_static (void)
{
  g_autoptr (Run) run = record (EXACT, ARGS (WORKLOAD ("static"), "100"));
  g_autoptr (Run) parent =
      record (EXACT, ARGS (WORKLOAD ("static"), "100", WORKLOAD ("heap-host")));

  assert_is_not_wrapped (run, "it is linked statically");
  g_assert_cmpuint (sum (run, "cpu", ""), >, 0);
  assert_contains (parent->err, "it is linked statically");
  g_assert_cmpuint (sum (parent, "live", "^;_start;.*;main;$"), ==, 100 * 1000);
}

static void
test_go (void)
{
  g_autoptr (Run) build = run_new (), run = NULL;
  g_autofree char *source = g_build_filename (build->directory, "main.go", NULL);
  g_autofree char *program = g_build_filename (build->directory, "main", NULL);

  g_assert_true (g_file_set_contents (
      source, "package main\nimport \"time\"\nfunc main() { time.Sleep(2e8) }\n", -1, NULL));
  run_ok (build, ARGS ("sh", "-c", "GOCACHE=$PWD/cache /usr/bin/go build main.go"));
  run = record (EXACT, ARGS (program));
  assert_is_not_wrapped (run, "is a Go program");
}

static void
test_sanitizer (void)
{
  g_autoptr (Run) alone = NULL, run = NULL;

  /* It names a file in the sources, which the test's user may be unable to read. */
  g_unsetenv ("LSAN_OPTIONS");
  alone = run_new ();
  run = record (EXACT, ARGS (WORKLOAD ("heap-host-asan")));
  run_command (alone, ARGS (WORKLOAD ("heap-host-asan")));
  assert_contains (alone->err, "Direct leak of");
  assert_contains (run->err, "Direct leak of");
  g_assert_cmpint (run->status, ==, alone->status);
  g_assert_null (strstr (run->err, "libwick"));
  assert_is_not_wrapped (run, "a sanitizer has replaced malloc");
}

static void
test_without_option (void)
{
  g_autoptr (Run) run = record ("--", ARGS ("cat", "/proc/self/maps"));

  assert_contains (run->out, "libwick.so");
  g_assert_null (strstr (run->out, "libwick-memory"));
  g_assert_cmpuint (run->profile->n_measures, ==, 1);
}

void
add_memory_tests (void)
{
  static const char *const programs[] = { "tests/runtime/workloads/heap",
                                          "tests/runtime/workloads/heap-jemalloc",
                                          "tests/runtime/workloads/heap-tcmalloc" };

  for (guint i = 0; i < G_N_ELEMENTS (programs); i++)
    {
      g_autofree char *family = g_strconcat ("/memory/family", strrchr (programs[i], '/'), NULL);
      g_autofree char *fail = g_strconcat ("/memory/failures", strrchr (programs[i], '/'), NULL);

      g_test_add_data_func (family, programs[i], test_family);
      g_test_add_data_func (fail, programs[i], test_failures);
    }
  g_test_add_func ("/memory/known-amounts", test_known_amounts);
  g_test_add_data_func ("/memory/hand-over/cpu", EXACT, test_hand_over);
  g_test_add_data_func ("/memory/hand-over/wall", EXACT " --wall", test_hand_over);
  if (g_test_thorough ())
    add_measuring_data_test ("/memory/older-blocks/delay", EXACT " --delay=0.3", test_older_blocks);
  add_measuring_data_test ("/memory/older-blocks/keep-last", EXACT " --keep-last=0.5",
                           test_older_blocks);
  add_measuring_test ("/memory/idle-window", test_idle_window);
  g_test_add_func ("/memory/python", test_python);
  g_test_add_func ("/memory/static", test_static);
  g_test_add_func ("/memory/go", test_go);
  g_test_add_func ("/memory/killed", test_killed);
  g_test_add_func ("/memory/killed-after-dlopen", test_killed_after_dlopen);
  g_test_add_func ("/memory/mapped-memory", test_mapped_memory);
  g_test_add_func ("/memory/children", test_children);
  g_test_add_func ("/memory/plugin-keeps-its-new", test_plugin_keeps_its_new);
  g_test_add_func ("/memory/own-malloc", test_own_malloc);
  g_test_add_func ("/memory/sanitizer", test_sanitizer);
  g_test_add_func ("/memory/without-option", test_without_option);
}
