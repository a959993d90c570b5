/* Every process of the tree is in the profile, or its time is there under a name that says why. */
#include "runtime/run.h"

#include "runtime/workloads/workload.h"

typedef enum
{
  NEEDS_NOTHING,
  NEEDS_ROOT,
  NEEDS_NAMESPACES,
} Need;

typedef struct
{
  const char *scenario;
  Need need;
  gboolean runs_exec; /* with an empty environment, which the drop-in does not follow into */
  const char *preload;
} Case;

static const Case cases[] = {
  { "children_after_setuid", .need = NEEDS_ROOT },
  { "children_after_chroot", .need = NEEDS_NAMESPACES },
  { "children_in_pid_then_mount_namespace", .need = NEEDS_NAMESPACES },
  { "children_in_mount_then_pid_namespace", .need = NEEDS_NAMESPACES },
  { "children_in_network_namespace", .need = NEEDS_NAMESPACES },
  { "children_in_time_namespace", .need = NEEDS_NAMESPACES },
  { .scenario = "children_that_are_not_dumpable" },
  { .scenario = "children_with_no_free_descriptor" },
  { .scenario = "children_by_bare_clone" },
  { .scenario = "children_by_clone_function" },
  { .scenario = "children_by_underscore_fork" },
  { "children_by_pidfd_spawn", .runs_exec = TRUE,
    .preload = "tests/runtime/workloads/plugin-pidfd-spawn.so" },
  { "children_by_shell_without_environment", .runs_exec = TRUE },
  { .scenario = "children_of_daemon" },
};

static Run *
run_case (const Case *test, Mode mode)
{
  Run *run = run_new ();

  run->as_root = test->need == NEEDS_ROOT;
  if (test->preload != NULL)
    run_setenv (run, "LD_PRELOAD", staged (test->preload));
  run_workload (run, mode, 4000, test->scenario);
  g_assert_cmpint (run->status, ==, 0);
  return run;
}

static void
test_case (gconstpointer data)
{
  const Case *test = data;
  g_autoptr (Run) alone = NULL;

  if ((test->need == NEEDS_ROOT && !need_root ())
      || (test->need == NEEDS_NAMESPACES && !need_namespaces ()))
    return;
  alone = run_case (test, MODE_ALONE);
  for (Mode mode = MODE_PERF; mode <= (test->runs_exec ? MODE_WALL : MODE_LINKED); mode++)
    {
      g_autoptr (Run) run = run_case (test, mode);

      g_assert_cmpstr (run->out, ==, alone->out);
      g_assert_true (g_regex_match_simple ("\\A(wick: [^\\n]*\\n)?\\z", run->err, 0, 0));
      assert_near (cpu_ms (run, FROM_ENTRY "child_work;hot;"), HOT_MS, 0.2 * HOT_MS);
      /* The times of all processes are those of one clock. */
      g_assert_cmpint (run->profile->duration_ns, <, (gint64) 100e9);
      assert_measured (run->profile->sample_time_ns[run->profile->n_samples - 1]
                           - run->profile->sample_time_ns[0],
                       >, HOT_MS * 1e6 / 2);
    }
}

/* The runtime lies where the new user cannot read it, as in root's home. */
static void
test_exec_after_setuid (void)
{
  static const char script[] =
      "mkdir -m 700 private && cp -r \"$0\"/viewer \"$0\"/runtime \"$0\"/meson-info private && "
      "private/viewer/cli/wick record -o profile setpriv --reuid 65534 --regid 65534 "
      "--clear-groups --reset-env \"$1\" children_by_underscore_fork";
  g_autoptr (Run) run = run_new ();

  if (!need_root ())
    return;
  run->as_root = TRUE;
  run_ok (run, ARGS ("sh", "-c", script, staged (""), WORKLOAD ("workload")));
  g_assert_true (g_str_has_prefix (run->err, "wick: Wrote"));
  run_load (run, "profile");
  assert_near (cpu_ms (run, FROM_ENTRY "child_work;hot;"), HOT_MS, 0.2 * HOT_MS);
}

/* Such a child cannot make a file of its own there, and the collector must not make one for it. */
static void
test_child_may_not_write (void)
{
  g_autoptr (Run) run = run_new ();

  if (!need_root ())
    return;
  run->as_root = TRUE;
  run_ok (run, ARGS ("chmod", "755", "."));
  run_profiled (run, MODE_LINKED, 1000,
                ARGS (WORKLOAD ("workload-linked"), "children_after_setuid"));
  assert_files (run, "profile");
  assert_near (cpu_ms (run, FROM_ENTRY "child_work;hot;"), HOT_MS, 0.2 * HOT_MS);
}

static void
test_bubblewrap (void)
{
  g_autoptr (Run) run = run_new ();

  if (!need_namespaces ())
    return;
  run_profiled (run, MODE_PERF, 1000,
                ARGS ("bwrap", "--ro-bind", "/", "/", "--unshare-all", "--proc", "/proc", "--dev",
                      "/dev", WORKLOAD ("workload"), "forks"));
  g_assert_cmpint (run->status, ==, 0);
  assert_near (cpu_ms (run, FROM_ENTRY "hot;"), HOT_MS, 0.2 * HOT_MS);
}

static void
assert_total_is_the_kernels (const Run *run)
{
  double truth_ms = run_told (run, "cpu") / 1000;

  assert_near (cpu_ms (run, ""), truth_ms, 0.1 * truth_ms);
}

static double
sum_process_ms (const Run *run, const char *name)
{
  const WickProfile *profile = run->profile;
  guint64 sum_ns = 0;

  for (guint32 i = 0; i < profile->n_threads; i++)
    if (g_strcmp0 (profile->processes[profile->threads[i].process].name, name) == 0)
      sum_ns += profile->threads[i].total.weight;
  return sum_ns / 1e6;
}

static void
test_setuid_child (void)
{
  g_autoptr (Run) run = run_new ();

  if (!need_root ())
    return;
  run->as_root = TRUE;
  run_ok (run, ARGS ("install", "-m", "4755", "-o", "daemon", WORKLOAD ("workload"), "privileged"));
  run->as_root = FALSE;
  run_profiled (run, MODE_PERF, 1000,
                ARGS (WORKLOAD ("workload"), "repeats", "2", "./privileged", "plain"));
  assert_total_is_the_kernels (run);
  assert_near (cpu_ms (run, "^;\\[not recorded\\];$"), 2 * HOT_MS, 40);
  assert_measured (sum_process_ms (run, "privileged"), >, 1.5 * HOT_MS);
  assert_contains (run->err, "is under [not recorded]");
}

static void
test_runtime_is_hidden (void)
{
  g_autoptr (Run) run = NULL;

  if (!need_namespaces ())
    return;
  run = run_scenario (MODE_PERF, 1000, "execs_where_runtime_is_hidden");
  g_assert_true (g_str_has_prefix (run->err, "wick: Wrote"));
  assert_near (cpu_ms (run, "^;\\[not recorded\\];$"), HOT_MS, 40);
}

static void
test_start_up (gconstpointer mode)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *preload =
      g_strconcat ("LD_PRELOAD=libwick.so.0 ", WORKLOAD ("plugin-slow-start.so"), NULL);

  if (GPOINTER_TO_INT (mode) == MODE_LINKED)
    run_setenv (run, "LD_PRELOAD", strchr (preload, '=') + 1);
  run_profiled (run, GPOINTER_TO_INT (mode), 1000,
                GPOINTER_TO_INT (mode) == MODE_LINKED
                    ? ARGS (WORKLOAD ("workload"), "plain")
                    : ARGS ("env", preload, WORKLOAD ("workload"), "plain"));
  assert_near (cpu_ms (run, "^;\\[start-up\\];$"), 200, 15);
  assert_near (cpu_ms (run, ";hot;"), HOT_MS, 40);
  g_assert_cmpfloat (cpu_ms (run, "not recorded"), ==, 0);
}

static void
test_brief_processes (gconstpointer program)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_PERF, 1000,
                ARGS (WORKLOAD ("workload"), "repeats", "1000", program, "0"));
  assert_total_is_the_kernels (run);
  if (g_str_equal (program, "/bin/true"))
    g_assert_cmpuint (run->profile->n_processes, >=, 1001);
}

static void
test_brief_static_processes (void)
{
  test_brief_processes (WORKLOAD ("static"));
}

static void
test_own_frames_take_no_time (void)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_PERF, 1000,
                ARGS ("python3", "-c",
                      ("import os\nheld = [bytes([1]) * 3000 for i in range(100000)]\n"
                       "for i in range(100):\n"
                       "  if os.fork() == 0: os._exit(0)\n"
                       "  os.wait()")));
  assert_measured (cpu_ms (run, "fork"), >, 0.1 * cpu_ms (run, ""));
  assert_measured (cpu_ms (run, ";wick_"), <, 0.02 * cpu_ms (run, ""));
}

static void
test_titles (void)
{
  static const char *const titles[] = { "server: master process /usr/sbin/server",
                                        "server: worker" };
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "sets_titles");

  for (guint32 i = 0; i < G_N_ELEMENTS (titles); i++)
    {
      g_assert_cmpstrv (run->profile->processes[i].argv, ARGS (titles[i]));
      assert_near (sum_process_ms (run, titles[i]), HOT_MS / 2.0, 30);
    }
}

void
add_tree_tests (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/tree/", cases[i].scenario, NULL);

      add_measuring_data_test (g_strdelimit (path, "_", '-'), &cases[i], test_case);
    }
  add_measuring_test ("/tree/exec-after-setuid", test_exec_after_setuid);
  add_measuring_test ("/tree/child-may-not-write", test_child_may_not_write);
  add_measuring_test ("/tree/bubblewrap", test_bubblewrap);
  add_measuring_test ("/tree/setuid-child", test_setuid_child);
  add_measuring_test ("/tree/runtime-is-hidden", test_runtime_is_hidden);
  add_measuring_data_test ("/tree/start-up/record", GINT_TO_POINTER (MODE_PERF), test_start_up);
  add_measuring_data_test ("/tree/start-up/drop-in", GINT_TO_POINTER (MODE_LINKED), test_start_up);
  add_measuring_data_test ("/tree/brief-processes", "/bin/true", test_brief_processes);
  add_measuring_test ("/tree/brief-static-processes", test_brief_static_processes);
  add_measuring_test ("/tree/own-frames-take-no-time", test_own_frames_take_no_time);
  add_measuring_test ("/tree/titles", test_titles);
}
