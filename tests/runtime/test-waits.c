/* What threads wait for, and who holds the locks. */
#include "runtime/run.h"

#include "core/analysis/waits.h"
#include "support/command.h"

#define WAIT_MS 60

typedef struct
{
  const char *path;
  const char *lock;   /* the workload's argument */
  const char *object; /* a pattern for its name */
  gboolean uses_timers;
  const char *manner; /* the workload's next argument, or NULL */
} Contention;

static void
choose_measure (Run *run, const char *name)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (WickProfile) profile = wick_profile_with_named_measure (run->profile, name, &error);

  g_assert_no_error (error);
  g_set_object (&run->profile, profile);
}

/* The time of the waits of that kind whose object matches. */
static double
waited_ms (const Run *run, WickWaitKind kind, const char *pattern)
{
  g_autoptr (WickProfile) profile = wick_profile_with_named_measure (run->profile, "wait", NULL);
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (GArray) rows = wick_list_waits (analysis);
  double ms = 0;

  for (guint i = 0; i < rows->len; i++)
    {
      const WickWaitRow *row = &g_array_index (rows, WickWaitRow, i);

      if (row->target.kind == kind && g_regex_match_simple (pattern, row->target.object, 0, 0))
        ms += (double) row->total.weight / 1e6;
    }
  return ms;
}

static void
assert_holders_as_told (Run *run, const char *object)
{
  double told_ms = (run_told (run, "audit") + run_told (run, "post")) / 1000;
  double all_ms = waited_ms (run, WICK_WAITS_FOR_LOCK, "");

  g_assert_cmpint (run->status, ==, 0);
  assert_near (waited_ms (run, WICK_WAITS_FOR_LOCK, object), told_ms, 0.15 * told_ms);
  choose_measure (run, "blocking");
  g_assert_cmpfloat_with_epsilon (total_ms (run, ""), all_ms, 1e-6);
  assert_near (total_ms (run, "[;:]audit;") / all_ms, run_told (run, "audit") / 1000 / told_ms,
               0.1);
  assert_near (total_ms (run, "[;:]post;") / all_ms, run_told (run, "post") / 1000 / told_ms, 0.1);
  g_assert_cmpfloat (total_ms (run, "unlocked_work"), ==, 0);
}

static void
test_blocking (gconstpointer data)
{
  const Contention *contention = data;
  g_autoptr (Run) run = run_new ();

  if (contention->uses_timers)
    run_setenv (run, "WICK_CLOCK", "timer");
  run_profiled (run, MODE_WALL, 1000,
                ARGS (WORKLOAD ("waits"), "hold", contention->lock, contention->manner));
  assert_holders_as_told (run, contention->object);
  if (contention->manner != NULL)
    assert_measured (total_ms (run, "sleep;"), >, 0.9 * total_ms (run, ""));
}

static void
test_rust (void)
{
  static const char *const locks[][2] = { { "mutex", "^locks::LEDGER$" },
                                          { "writer", "^locks::TABLE$" },
                                          { "reader", "^locks::TABLE$" } };
  g_autoptr (Run) run = run_new ();

  run->as_root = TRUE;
  run_ok (run, ARGS ("/usr/bin/rustc", "-O", source_path ("tests/runtime/workloads/locks.rs")));
  run->as_root = FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS (locks); i++)
    {
      run_ok (run, ARGS ("rm", "-f", "profile"));
      run_profiled (run, MODE_WALL, 1000, ARGS ("./locks", locks[i][0]));
      assert_holders_as_told (run, locks[i][1]);
    }
}

static void
assert_one_wait (const Run *run, WickWaitKind kind, const char *pattern)
{
  double ms = waited_ms (run, kind, pattern);

  g_test_message ("%s %s: %.0f ms", wick_wait_kind_get_name (kind), pattern, ms);
  assert_near (ms, WAIT_MS, WAIT_MS / 4.0);
}

static void
test_objects (void)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *tcp = NULL, *address = NULL;

  run_profiled (run, MODE_WALL, 1000, ARGS (WORKLOAD ("waits"), "objects"));
  g_assert_cmpint (run->status, ==, 0);
  tcp = g_strdup_printf ("^tcp 127.0.0.1:\\d+ -> 127.0.0.1:%.0f$", run_told (run, "port"));
  address = g_strdup_printf ("^0x%" G_GINT64_MODIFIER "x$", (guint64) run_told (run, "mapped"));
  assert_one_wait (run, WICK_WAITS_FOR_FILE, "^/.*/run-[^/]*/ledger$");
  assert_one_wait (run, WICK_WAITS_FOR_PIPE, "^/.*/run-[^/]*/orders$");
  assert_one_wait (run, WICK_WAITS_FOR_POLL, "^/.*/run-[^/]*/orders$");
  assert_one_wait (run, WICK_WAITS_FOR_PIPE, "^/.*/run-[^/]*/unopened$");
  assert_one_wait (run, WICK_WAITS_FOR_SOCKET, tcp);
  assert_one_wait (run, WICK_WAITS_FOR_SOCKET, "^unix (-> desk|socket:\\[\\d+\\])$");
  assert_one_wait (run, WICK_WAITS_FOR_LOCK, "^bank::account\\+0x40$");
  assert_one_wait (run, WICK_WAITS_FOR_LOCK, address);
  assert_one_wait (run, WICK_WAITS_FOR_CONDITION, "^has_news$");
  assert_one_wait (run, WICK_WAITS_FOR_CONDITION, "^glib_news$");
  assert_one_wait (run, WICK_WAITS_FOR_THREAD, "^archivist$");
  assert_near (waited_ms (run, WICK_WAITS_FOR_CHILD, "^sleep$"), 100, 25);
  assert_near (waited_ms (run, WICK_WAITS_FOR_SLEEP, "^$"), 8 * WAIT_MS + 100, WAIT_MS);
}

static double
report_total (Run *run, const char *const *argv, const char *path)
{
  run_ok (run, argv);
  return query_sum (run->out, path);
}

#define REPORT_TOTAL(run, path, ...)                                                               \
  report_total (run, ARGS (WICK, "report", "--json", __VA_ARGS__), path)

static void
test_report (void)
{
  g_autoptr (Run) run = run_new ();
  double lock_periods, audit_periods;

  run_profiled (run, MODE_WALL, 1000, ARGS (WORKLOAD ("waits"), "hold", "mutex"));
  g_assert_cmpfloat (REPORT_TOTAL (run, "$.waits[*].total", "--waits", "profile"), ==,
                     REPORT_TOTAL (run, "$.samples", "--measure", "wait", "profile"));
  lock_periods = REPORT_TOTAL (run, "$.waits[0].total", "--waits", "--thread", "teller", "profile");
  assert_query (run->out, "$.waits[0].kind", "lock");
  assert_query (run->out, "$.waits[0].object", "ledger_lock");
  g_assert_cmpfloat (REPORT_TOTAL (run, "$.samples", "--measure", "blocking", "profile"), ==,
                     waited_ms (run, WICK_WAITS_FOR_LOCK, ""));
  run_ok (run, ARGS (WICK, "report", "--waits", "profile"));
  assert_contains (run->out, "ledger_lock");
  run_ok (run, ARGS (WICK, "report", "--waits", "--focus", "unlocked_work", "profile"));
  g_assert_null (strstr (run->out, "ledger_lock"));

  /* Merging and pprof keep the holders. A filtered cpuprofile keeps only the objects. */
  audit_periods =
      REPORT_TOTAL (run, "$.samples", "--measure", "blocking", "--focus", "audit", "profile");
  g_assert_cmpfloat (REPORT_TOTAL (run, "$.samples", "--measure", "blocking", "--focus", "audit",
                                   "profile", "profile"),
                     ==, 2 * audit_periods);
  g_assert_cmpfloat (
      REPORT_TOTAL (run, "$.waits[0].total", "--waits", "--thread", "teller", "profile", "profile"),
      ==, 2 * lock_periods);
  run_ok (run, ARGS (WICK, "export", "-o", "all.pb.gz", "profile"));
  g_assert_cmpfloat (
      REPORT_TOTAL (run, "$.samples", "--measure", "blocking", "--focus", "audit", "all.pb.gz"), ==,
      audit_periods);
  run_ok (run, ARGS (WICK, "export", "--thread", "teller", "-o", "part.cpuprofile", "profile"));
  g_assert_cmpfloat (REPORT_TOTAL (run, "$.waits[0].total", "--waits", "part.cpuprofile"), ==,
                     lock_periods);
  assert_query (run->out, "$.waits[0].object", "ledger_lock");
  run_load (run, "part.cpuprofile");
  g_assert_cmpuint (wick_profile_find_measure (run->profile, "blocking"), ==, WICK_NONE);
}

static void
test_report_needs_wall (void)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_TIMER, 1000, ARGS (WORKLOAD ("waits"), "results"));
  run_command (run, ARGS (WICK, "report", "--waits", "profile"));
  g_assert_cmpint (run->status, ==, 1);
  assert_contains (run->err, "--wall");
}

static void
test_explain (gconstpointer manner)
{
  gboolean joins = g_str_equal (manner, "join");
  const char *finding = joins ? " for thread auditor" : " for ledger_lock, held by thread auditor";
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_WALL, 1000, ARGS (WORKLOAD ("waits"), "spans", manner));
  run_ok (run, ARGS (WICK, "report", "--explain", "request", "profile"));
  assert_measured_text (run->out, "which was in .*audit\\b");
  /* If the machine has held up other spans for longer, the report is rightly about those. */
  assert_measured_text (run->out, finding);
  if (strstr (run->out, finding) == NULL)
    return;
  run_ok (run, ARGS (WICK, "report", "--explain", "request", "--json", "profile"));
  assert_query (run->out, "$.waits[0].kind", joins ? "thread" : "lock");
  assert_query (run->out, "$.waits[0].object", joins ? "auditor" : "ledger_lock");
  assert_query (run->out, "$.waits[0].threads[0].name", "auditor");
  assert_near (query_number (run->out, "$.waits[0].slow_ms"), 80, 12);
  assert_near (query_number (run->out, "$.waits[0].threads[0].slow_ms"), 80, 12);
}

static void
test_wrappers_keep_results (void)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *alone = NULL;

  run_ok (run, ARGS (WORKLOAD ("waits"), "results"));
  alone = g_strdup (run->out);
  run_profiled (run, MODE_WALL, 1000, ARGS (WORKLOAD ("waits"), "results"));
  g_assert_cmpstr (run->out, ==, alone);
  run_setenv (run, "LD_PRELOAD", staged ("runtime/libwick-locks.so"));
  run_ok (run, ARGS (WORKLOAD ("waits"), "results"));
  g_assert_cmpstr (run->out, ==, alone);
}

void
add_wait_tests (void)
{
  static const Contention contentions[] = {
    { "/waits/blocking/mutex", "mutex", "^ledger_lock$", FALSE, NULL },
    { "/waits/blocking/mutex-with-timers", "mutex", "^ledger_lock$", TRUE, NULL },
    { "/waits/blocking/mutex-held-asleep", "mutex", "^ledger_lock$", FALSE, "sleeping" },
    { "/waits/blocking/std-mutex", "std-mutex", "^bank::vault_lock$", FALSE, NULL },
    { "/waits/blocking/rwlock-writer", "writer", "^table_lock$", FALSE, NULL },
    { "/waits/blocking/rwlock-reader", "reader", "^table_lock$", FALSE, NULL },
    { "/waits/blocking/grwlock", "grwlock", "^0x[0-9a-f]+$", FALSE, NULL },
    { "/waits/blocking/gmutex", "gmutex", "^glib_lock$", FALSE, NULL },
    { "/waits/blocking/gmutex-with-timers", "gmutex", "^glib_lock$", TRUE, NULL },
    { "/waits/blocking/gmutex-held-asleep", "gmutex", "^glib_lock$", FALSE, "sleeping" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (contentions); i++)
    add_measuring_data_test (contentions[i].path, &contentions[i], test_blocking);
  add_measuring_test ("/waits/blocking/rust", test_rust);
  add_measuring_test ("/waits/objects", test_objects);
  g_test_add_func ("/waits/report", test_report);
  g_test_add_func ("/waits/report-needs-wall", test_report_needs_wall);
  add_measuring_data_test ("/waits/explain/lock", "lock", test_explain);
  add_measuring_data_test ("/waits/explain/join", "join", test_explain);
  g_test_add_func ("/waits/wrappers-keep-results", test_wrappers_keep_results);
}
