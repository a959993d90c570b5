/* Python frames, on each interpreter that pythons.h finds. */
#include "runtime/attach.h"
#include "runtime/pythons.h"

#include "core/analysis/waits.h"
#include "signal/python-lines.h"

#include <stdlib.h>
#include <sys/syscall.h>

#define SCRIPT "scenarios.py"
/* Any native frames. */
#define NATIVE "([^;]+;)*"
/* Without its debug package, the interpreter's functions that pass a call on have no names. */
#define UNNAMED "([^;]*python[^;]*\\+0x\\w+;)*"

static Run *
prepare (void)
{
  Run *run = run_new ();

  run->as_root = TRUE;
  run_ok (run, ARGS ("install", "-m644", source_path ("tests/runtime/workloads/" SCRIPT), "."));
  run->as_root = FALSE;
  return run;
}

static Run *
record (const Python *python, Mode mode, int frequency, const char *scenario)
{
  Run *run = prepare ();

  run_profiled (run, mode, frequency, ARGS (python->path, SCRIPT, scenario));
  g_assert_cmpint (run->status, ==, 0);
  return run;
}

static double
told_ms (const Run *run, const char *name)
{
  return run_told (run, name) / 1000;
}

static const WickFunction *
find_function (const Run *run, const char *name)
{
  for (guint32 i = 0; i < run->profile->n_functions; i++)
    if (g_str_equal (run->profile->functions[i].name, name))
      return &run->profile->functions[i];
  g_error ("the profile has no function %s", name);
}

static void
assert_time_as_told (const Run *run, const Run *program, const char *pattern, const char *name)
{
  assert_near (cpu_ms (run, pattern), told_ms (program, name), 0.1 * told_ms (program, name) + 8);
}

static void
assert_only_my_code (Run *run)
{
  run_ok (run, ARGS (WICK, "export", "--format", "folded", "--only-my-code", "-o", "-", "profile"));
  g_assert_nonnull (strstr (run->out, "\n<module>;shares;timed;serve;pack "));
  g_assert_nonnull (strstr (run->out, "\n<module>;shares;timed;rank;weigh "));
  g_assert_null (strstr (run->out, "_add"));
  g_assert_null (strstr (run->out, "_find_and_load"));
  g_assert_null (strstr (run->out, "Py"));
  g_assert_null (strstr (run->out, "deflate"));
}

/* For the scenario `shares`, whose output `program` has. */
static void
assert_shares (const Run *run, const Run *program)
{
  assert_time_as_told (run, program, ";shares;timed;" UNNAMED "(Model\\.)?score;", "score");
  assert_time_as_told (run, program, FROM_ENTRY "<module>;(on_signal;)?shares;timed;serve;",
                       "serve");
  assert_time_as_told (run, program, ";timed;rank;", "rank");
  assert_time_as_told (run, program, ";timed;größe_尺寸;", "library");
  assert_measured (cpu_ms (run, ";serve;pack;" NATIVE "deflate;"), >, 0.8 * cpu_ms (run, ";pack;"));
  assert_measured (cpu_ms (run, ";rank;[^;]+;" NATIVE "weigh;"), >, 0.8 * cpu_ms (run, ";rank;"));
  g_assert_cmpfloat (cpu_ms (run, ";deflate;.*;(pack|serve);|;rank;weigh;|EvalFrame"), ==, 0);
}

static void
test_shares (gconstpointer data)
{
  const Python *python = data;
  g_autoptr (Run) run = record (python, MODE_PERF, 2000, "shares");
  const char *score = python->minor >= 11 ? "Model.score" : "score";
  g_autofree char *score_pattern = g_strdup_printf (";<module>;shares;timed;" UNNAMED "%s;", score);
  g_autofree char *script = g_build_filename (run->directory, SCRIPT, NULL);
  double hot_share = told_ms (run, "hot") / told_ms (run, "score");
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GRegex) hot_line =
      g_regex_new ("^ *([0-9.]+)%.*# the hot line$", G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *share = NULL;

  assert_shares (run, run);
  g_assert_cmpstr (find_function (run, "pack")->file, ==, script);
  hot_share *= cpu_ms (run, score_pattern) / cpu_ms (run, "");

  run_ok (run, ARGS (WICK, "report", "--lines", score, "profile"));
  g_assert_true (g_regex_match (hot_line, run->out, 0, &match));
  share = g_match_info_fetch (match, 1);
  assert_near (g_ascii_strtod (share, NULL) / 100, hot_share, 0.15 * hot_share);
  assert_only_my_code (run);
}

static void
test_frames (gconstpointer python)
{
  g_autoptr (Run) run = record (python, MODE_PERF, 1000, "frames");

  assert_near (cpu_ms (run, ";frames;consume;" NATIVE "relay;" NATIVE "produce;spin;"), 62, 15);
  assert_near (cpu_ms (run, ";frames;.*_run_once;.*;handle;" NATIVE "fetch;spin;"), 62, 15);
  assert_near (cpu_ms (run, FROM_ENTRY "<module>;frames;(descend;){900}spin;"), 60, 15);
}

/* Each sample takes longer than the period, and the program must still get on. */
static void
test_too_deep (gconstpointer python)
{
  g_autoptr (Run) run = record (python, MODE_PERF, 10000, "too_deep");

  assert_near (cpu_ms (run, "^;\\[truncated\\];(descend;)++spin;"), 300, 60);
  assert_measured (told_ms (run, "all"), <, 600);
  assert_measured (strstr (run->err, "because deep Python stacks") != NULL, ==, TRUE);
}

static double
thread_ms (const Run *run, const char *name)
{
  double ms = 0;

  for (guint32 i = 0; i < run->profile->n_threads; i++)
    if (g_strcmp0 (run->profile->threads[i].name, name) == 0)
      ms += (double) run->profile->threads[i].total.weight / 1e6;
  return ms;
}

static void
test_family (gconstpointer python)
{
  g_autoptr (Run) run = record (python, MODE_PERF, 1000, "family");

  assert_near (thread_ms (run, "a name longer than 15 bytes ü"), 60, 15);
  assert_near (thread_ms (run, "renamed"), 60, 15);
  assert_near (thread_ms (run, "subclass"), 60, 15);
  g_assert_cmpfloat (thread_ms (run, "MainThread"), >, 0);
  assert_near (cpu_ms (run, ";<module>;family;spin;"), 60, 15);
  assert_near (cpu_ms (run, ";family;.*;in_child;spin;"), 60, 15);
  assert_near (cpu_ms (run, ";spawn_main;.*;in_child;spin;"), 60, 15);
}

static double
gil_ms (const Run *run)
{
  g_autoptr (WickProfile) profile = wick_profile_with_named_measure (run->profile, "wait", NULL);
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (GArray) rows = wick_list_waits (analysis);

  for (guint i = 0; i < rows->len; i++)
    {
      const WickWaitRow *row = &g_array_index (rows, WickWaitRow, i);

      if (row->target.kind == WICK_WAITS_FOR_LOCK && g_str_equal (row->target.object, "GIL"))
        return (double) row->total.weight / 1e6;
    }
  return 0;
}

/* For the scenario `gil`. It leaves the profile in the measure `blocking`. */
static void
assert_gil_waits (Run *run, const Run *program)
{
  g_autoptr (WickProfile) blocking =
      wick_profile_with_named_measure (run->profile, "blocking", NULL);
  double waited_ms = told_ms (program, "waited");

  assert_near (gil_ms (run), waited_ms, 0.2 * waited_ms);
  assert_near (blocked_ms (run, "_bootstrap;.*;poll;"), waited_ms + 80, 0.2 * waited_ms);
  g_set_object (&run->profile, blocking);
  assert_near (total_ms (run, ";<module>;(on_signal;)?gil;hog;"), waited_ms, 0.25 * waited_ms);
}

static void
test_gil (gconstpointer python)
{
  g_autoptr (Run) run = record (python, MODE_WALL, 1000, "gil");

  assert_gil_waits (run, run);
}

static void
check_attached (const Python *python, const char *clock)
{
  g_autoptr (Target) target =
      target_start_in (prepare (), ARGS (python->path, SCRIPT, "on_signal", "shares", "gil"));
  g_autoptr (Run) run = run_new_with_clock (clock);

  need_free_processor ();
  run_attach_until_end (run, target, "--wall");
  g_assert_cmpint (target->run->status, ==, 0);
  assert_shares (run, target->run);
  g_assert_cmpfloat (thread_ms (run, "poller"), >, 0);
  /* The tracer has taken the samples, so the margins must be those of timers. */
  g_assert_false (run->profile->status.flags & WICK_STATUS_PERF_USED);
  assert_gil_waits (run, target->run);
}

static void
test_attached_with_perf (gconstpointer python)
{
  check_attached (python, "perf");
}

static void
test_attached_with_timer (gconstpointer python)
{
  check_attached (python, "timer");
}

/* The perf rings follow the shell, and find Python in its child. */
static void
test_started_from_outside (gconstpointer data)
{
  const Python *python = data;
  g_autoptr (Run) run = prepare ();

  need_free_processor ();
  run_ok (run, ARGS (WICK, "record", "--outside", "--no-symbols", "-o", "profile", "sh", "-c",
                     "\"$@\"; true", "sh", python->path, SCRIPT, "in_child"));
  run_load (run, "profile");
  assert_near (cpu_ms (run, ";<module>;in_child;spin;"), 60, 15);
}

/* See `churn` in the script for what must hold. */
static void
test_reused_code (gconstpointer data)
{
  const Python *python = data;
  g_autoptr (Run) run = prepare ();
  const WickProfile *profile;
  guint n_checked = 0;

  run_profiled (run, MODE_PERF, 10000,
                ARGS (python->path, SCRIPT, "churn", g_test_thorough () ? "20" : "0.4"));
  g_assert_cmpint (run->status, ==, 0);
  profile = run->profile;
  for (guint32 stack = 0; stack < profile->n_stacks; stack++)
    {
      const WickFunction *function = &profile->functions[profile->stack_function[stack]];
      guint32 line = profile->frames[profile->stack_frame[stack]].line;
      g_autofree char *file = NULL, *callers = NULL, *text = NULL;
      guint64 n;

      if (!g_str_has_prefix (function->name, "f_")
          || !g_ascii_string_to_unsigned (function->name + 2, 10, 0, G_MAXUINT32, &n, NULL))
        continue;
      file = g_strdup_printf ("<%u>", (guint) n);
      callers = g_strdup_printf (";<module>;churn;via_%u;", (guint) n % 7);
      text = stack_text (profile, stack);
      g_assert_cmpstr (function->file, ==, file);
      g_assert_cmpuint (function->line, ==, n % 50 + 1);
      g_assert_true (line == 0 || line == function->line || line == function->line + 1);
      if (strstr (text, callers) == NULL && !g_str_has_prefix (text, ";[truncated];"))
        g_error ("%s has the wrong callers", text);
      n_checked++;
    }
  g_test_message ("%u stacks of %.0f functions", n_checked, run_told (run, "functions"));
  assert_measured (n_checked, >, 10);
  assert_measured (cpu_ms (run, "^;\\[truncated\\];"), <, 0.01 * cpu_ms (run, ""));
}

/* The name of the nearest function of the script above `stack`, or "". */
static const char *
find_caller (const WickProfile *profile, guint32 stack)
{
  while ((stack = profile->stack_parent[stack]) != WICK_NONE)
    {
      const WickFunction *function = &profile->functions[profile->stack_function[stack]];

      if (function->file != NULL && g_str_has_suffix (function->file, SCRIPT))
        return function->name;
    }
  return "";
}

/* Many ticks land on frames that are being made or ended. */
static void
test_half_built_frames (gconstpointer data)
{
  static const char *const callers[][2] = {
    { "call_a", "^(calls|call_d|.*__init__)$" },
    { "call_b", "^call_a$" },
    { "call_c", "^(call_b|.*twice)$" },
    { "call_d", "^call_b$" },
    { "Node.__init__", "^call_b$" },
    { "Node.twice", "^call_b$" },
  };
  const Python *python = data;
  g_autoptr (Run) run = prepare ();

  run_profiled (run, MODE_PERF, 10000,
                ARGS (python->path, SCRIPT, "calls", g_test_thorough () ? "20" : "0.3"));
  g_assert_cmpint (run->status, ==, 0);
  for (guint32 stack = 0; stack < run->profile->n_stacks; stack++)
    for (size_t i = 0; i < G_N_ELEMENTS (callers); i++)
      {
        const char *name = run->profile->functions[run->profile->stack_function[stack]].name;
        g_autofree char *text = NULL;

        if (!g_str_equal (name, callers[i][0])
            || g_regex_match_simple (callers[i][1], find_caller (run->profile, stack), 0, 0))
          continue;
        text = stack_text (run->profile, stack);
        if (!g_str_has_prefix (text, ";[truncated];") || *find_caller (run->profile, stack) != '\0')
          g_error ("%s has the wrong caller", text);
      }
  g_test_message ("%.1f ms are truncated", cpu_ms (run, "^;\\[truncated\\];"));
  assert_measured (cpu_ms (run, FROM_ENTRY "<module>;calls;"), >, g_test_thorough () ? 19600 : 280);
}

static void
test_line_tables (gconstpointer data)
{
  const Python *python = data;
  g_autoptr (Run) run = prepare ();
  g_auto (GStrv) rows = NULL;

  run_ok (run, ARGS (python->path, SCRIPT, "line_tables"));
  rows = g_strsplit (g_strchomp (run->out), "\n", -1);
  g_assert_cmpuint (g_strv_length (rows), >, 200);
  for (char **row = rows; *row != NULL; row++)
    {
      g_auto (GStrv) fields = g_strsplit (*row, " ", -1);
      gsize size = strlen (fields[1]) / 2;
      g_autoptr (GByteArray) table = g_byte_array_set_size (g_byte_array_new (), size);
      guint32 first_line = g_ascii_strtoull (fields[0], NULL, 10);

      for (gsize i = 0; i < size; i++)
        table->data[i] = g_ascii_xdigit_value (fields[1][2 * i + 1]) << 4
                         | g_ascii_xdigit_value (fields[1][2 * i + 2]);
      for (guint i = 0; fields[i + 2] != NULL; i++)
        g_assert_cmpuint (
            wick_python_find_line (python->minor, table->data, size, first_line, 2 * i), ==,
            g_ascii_strtoull (fields[i + 2], NULL, 10));
    }
}

/* The environment has a copy of the interpreter, which is gone when the profile is read. */
static void
test_virtual_environment (gconstpointer data)
{
  const Python *python = data;
  g_autoptr (Run) run = prepare ();

  run_ok (run, ARGS (python->path, "-m", "venv", "--copies", "--without-pip", "venv"));
  run_ok (run, ARGS (WICK, "record", "-o", "profile", "venv/bin/python", SCRIPT, "in_child"));
  run_ok (run, ARGS ("rm", "-r", "venv", SCRIPT));
  run_load (run, "profile");
  assert_near (cpu_ms (run, ";Py_RunMain;.*;<module>;in_child;spin;"), 60, 15);
  g_assert_cmpint (find_function (run, "Py_RunMain")->category, ==, WICK_CATEGORY_LIBRARY);
}

static void
test_embedded (gconstpointer data)
{
  static const char code[] = "import sys; sys.path.append('.'); import scenarios\n"
                             "scenarios.spin(0.1); scenarios.in_child()";
  const Python *python = data;
  g_autoptr (Run) run = prepare ();
  g_autofree char *folder = g_path_get_dirname (python->library);

  if (!g_file_test (python->library, G_FILE_TEST_EXISTS))
    {
      g_test_skip_printf ("there is no %s", python->library);
      return;
    }
  run->as_root = TRUE;
  run_ok (run, ARGS ("cc", "-DLINKED", source_path ("tests/runtime/workloads/python-host.c"),
                     python->library, "-Xlinker", "-rpath", "-Xlinker", folder, "-o", "linked"));
  run->as_root = FALSE;
  run_setenv (run, "PYTHONHOME", python->prefix);
  for (int is_linked = 0; is_linked < 2; is_linked++)
    {
      run_ok (run, ARGS ("rm", "-f", "profile"));
      run_profiled (
          run, MODE_PERF, 1000,
          ARGS (is_linked ? "./linked" : WORKLOAD ("python-host"), python->library, code));
      g_assert_cmpint (run->status, ==, 0);
      assert_near (cpu_ms (run, ";main;run_plugin;.*;<module>;in_child;spin;"), 60, 15);
      g_assert_cmpint (find_function (run, "run_plugin")->category, ==, WICK_CATEGORY_OWN);
    }
}

static void
test_switched_off (void)
{
  g_autoptr (Run) run = prepare ();

  run_ok (run, ARGS (WICK, "record", "--no-python", "--no-symbols", "-o", "profile",
                     "/usr/bin/python3", SCRIPT, "in_child"));
  run_load (run, "profile");
  g_assert_cmpfloat (cpu_ms (run, ";spin;|;<module>;"), ==, 0);
  assert_measured (cpu_ms (run, ";_PyEval_EvalFrameDefault;"), >, 45);
}

static void
test_unknown_version (void)
{
  static const char message[] = "Python 3.99 has only native frames";
  g_autoptr (Run) run = run_new ();
  const char *first;

  run_profiled (run, MODE_PERF, 1000,
                ARGS ("sh", "-c", "\"$0\"; \"$0\"", WORKLOAD ("future-python")));
  g_assert_nonnull (first = strstr (run->err, message));
  g_assert_null (strstr (first + 1, message));
  g_assert_cmpuint (run->profile->n_notices, ==, 1);
  g_assert_true (g_str_has_prefix (run->profile->notices[0].message, message));
  assert_near (cpu_ms (run, FROM_ENTRY "main;"), 100, 25);
}

static void
test_reads_are_forbidden (void)
{
  g_autoptr (Run) run = prepare ();

  run_profiled (run, MODE_PERF, 1000,
                ARGS ("/usr/bin/python3", SCRIPT, "sandboxed", G_STRINGIFY (SYS_process_vm_readv),
                      G_STRINGIFY (SYS_process_vm_writev)));
  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpfloat (cpu_ms (run, ";spin;"), ==, 0);
  assert_measured (strstr (run->err, "a sandbox forbids") != NULL, ==, TRUE);
  assert_measured (cpu_ms (run, ";Py_RunMain;"), >, 45);
}

/* An ordinary user's tracer leaves a process with an unknown seccomp filter alone. */
static void
test_tracer_is_refused (void)
{
  g_autoptr (Target) target = NULL;
  g_autoptr (Run) run = run_new_with_clock ("perf");

  run_ok (run, ARGS (WICK, "record", "--outside", "--no-symbols", "-o", "profile",
                     "/usr/bin/python3", "-c", "pass"));
  run_load (run, "profile");
  if (run->profile->status.flags & WICK_STATUS_PERF_REFUSED)
    {
      g_test_skip ("the kernel refuses perf events");
      return;
    }
  target = target_start_in (prepare (), ARGS ("/usr/bin/python3", SCRIPT, "sandboxed_on_signal"));
  run_attach_until_end (run, target, NULL);
  g_assert_cmpint (target->run->status, ==, 0);
  assert_contains (run->err, "Wick may not trace the process");
  g_assert_cmpfloat (cpu_ms (run, ";spin;"), ==, 0);
  assert_measured (cpu_ms (run, ";Py_RunMain;"), >, 45);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    GTestDataFunc test;
  } tests[] = {
    { "shares", test_shares },
    { "frames", test_frames },
    { "too-deep", test_too_deep },
    { "family", test_family },
    { "gil", test_gil },
    { "attached/perf", test_attached_with_perf },
    { "attached/timer", test_attached_with_timer },
    { "started-from-outside", test_started_from_outside },
    { "reused-code", test_reused_code },
    { "half-built-frames", test_half_built_frames },
    { "line-tables", test_line_tables },
    { "virtual-environment", test_virtual_environment },
    { "embedded", test_embedded },
  };
  static GPtrArray *pythons;
  int status;

  g_test_init (&argc, &argv, NULL);
  pythons = find_pythons ();
  g_assert_cmpuint (pythons->len, >, 0);
  for (guint p = 0; p < pythons->len; p++)
    for (size_t t = 0; t < G_N_ELEMENTS (tests); t++)
      {
        const Python *python = pythons->pdata[p];
        g_autofree char *place = g_strdelimit (g_strdup (python->path + 1), "/", '-');
        g_autofree char *path = g_strdup_printf ("/python/%s/%s", place, tests[t].name);

        add_measuring_data_test (path, python, tests[t].test);
      }
  add_measuring_test ("/python/switched-off", test_switched_off);
  add_measuring_test ("/python/unknown-version", test_unknown_version);
  add_measuring_test ("/python/reads-are-forbidden", test_reads_are_forbidden);
  add_measuring_test ("/python/tracer-is-refused", test_tracer_is_refused);
  status = g_test_run ();
  remove_stage ();
  return status;
}
