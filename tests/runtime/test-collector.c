/* The collector is a process of its own: what that leaves in the program, and when either dies. */
#include "runtime/run.h"

#include "runtime/workloads/workload.h"

#include <signal.h>

static void
assert_hot_and_sealed (Run *run)
{
  run_load (run, "profile");
  g_assert_true (run->profile->complete);
  assert_near (cpu_ms (run, FROM_ENTRY "hot;"), HOT_MS, 0.2 * HOT_MS);
}

static void
test_maps_little (gconstpointer mode)
{
  g_autoptr (Run) alone = run_scenario (MODE_ALONE, 0, "tells_size");
  g_autoptr (Run) run = run_scenario (GPOINTER_TO_INT (mode), 4000, "tells_size");

  g_assert_cmpfloat (run_told (run, "VmSize") - run_told (alone, "VmSize"), <=, 4096);
}

static void
test_dies (gconstpointer mode)
{
  g_autoptr (Run) run = run_scenario (GPOINTER_TO_INT (mode), 4000, "outlives_collector");

  assert_contains (run->out, "still here\ndescriptors: 0 1 2\n");
  assert_contains (run->err, GPOINTER_TO_INT (mode) == MODE_LINKED ? "part of the profile is lost"
                                                                   : "The collector died");
  assert_near (cpu_ms (run, ";outlives_collector;hot;"), HOT_MS / 2.0, 30);
}

static void
test_program_is_killed (gconstpointer mode)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, GPOINTER_TO_INT (mode), 1000,
                ARGS (WORKLOAD ("workload-linked"), "is_killed_at_work"));
  g_assert_cmpint (run->status, ==, 128 + SIGKILL);
  run_load_once_sealed (run, "profile");
  g_assert_false (run->profile->processes[0].ended);
  /* Up to its last tick, and not only what the collector had read by then. */
  assert_near (pprof_samples (run, "profile", "hot"), HOT_MS, 15);
}

static gboolean
is_running (double pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%.0f/cmdline", pid);
  g_autofree char *command = NULL;

  return g_file_get_contents (path, &command, NULL, NULL) && command[0] != '\0';
}

static void
test_helper_is_unseen (gconstpointer scenario)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS (WORKLOAD ("workload-linked"), scenario, "find"));
  assert_contains (run->out, "SIGCHLD came 0 times\ndescriptors: 0 1 2\n");
  assert_hot_and_sealed (run);
  for (int i = 0; is_running (run_told (run, "collector")); i++)
    {
      g_assert_cmpint (i, <, 1000);
      g_usleep (10000);
    }
}

/* `option` says whether /proc is that of the new namespace. */
static void
test_program_is_init (gconstpointer option)
{
  const char *linked = WORKLOAD ("workload-linked");
  const char *const *commands[] = {
    ARGS ("unshare", "-Urpf", option, linked, "records_itself"),
    ARGS ("unshare", "-Urpf", option, "env", "CPUPROFILE=profile", linked, "has_no_children"),
    ARGS ("unshare", "-Urpf", option, WICK, "record", "-o", "profile", linked, "has_no_children"),
    ARGS (WICK, "record", "-o", "profile", "unshare", "-Urpf", option, linked, "has_no_children"),
  };

  for (size_t i = 0; i < G_N_ELEMENTS (commands) && need_namespaces (); i++)
    {
      g_autoptr (Run) run = run_new ();

      run_ok (run, commands[i]);
      assert_contains (run->out, "SIGCHLD came 0 times");
      assert_hot_and_sealed (run);
    }
}

static void
test_in_container (void)
{
  const char *workload = WORKLOAD ("workload");
  const char *const *commands[] = {
    ARGS (workload, "as_container", WICK, "record", "-o", "profile", workload, "forks"),
    ARGS (workload, "as_container", "env", "CPUPROFILE=profile", WORKLOAD ("workload-linked"),
          "plain"),
  };

  for (size_t i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autoptr (Run) run = run_new ();

      run_ok (run, commands[i]);
      assert_hot_and_sealed (run);
    }
}

static void
test_is_missing (void)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS ("cp", staged ("runtime/libwick.so.0"), "."));
  run_ok (run, ARGS ("env", "LD_PRELOAD=./libwick.so.0", "CPUPROFILE=profile",
                     WORKLOAD ("workload"), "has_no_children"));
  assert_contains (run->out, "SIGCHLD came 0 times\ndescriptors: 0 1 2\n");
  /* Unless Wick is installed under the prefix that it was built for. */
  if (run->err[0] == '\0')
    assert_hot_and_sealed (run);
  else
    assert_contains (run->err, "wick-collector does not start");
}

static void
test_environment_is_text (void)
{
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "LD_PRELOAD", "libprofiler.so.0");
  run_profiled (run, MODE_LINKED, 100, ARGS ("bash", "-c", "env; true"));
  g_assert_true (g_utf8_validate (run->out, -1, NULL));
  assert_contains (run->out, "CPUPROFILE=profile\n");
}

static void
compile_workload (Run *run, const char *compiler, const char *option)
{
  run->as_root = TRUE;
  run_ok (run, ARGS (compiler, "-D_GNU_SOURCE", "-O1", "-g", option,
                     source_path ("tests/runtime/workloads/workload.c"),
                     source_path ("tests/runtime/workloads/accuracy.c"), "-o", "workload"));
  run->as_root = FALSE;
}

static void
test_sanitized_program (gconstpointer data)
{
  g_auto (GStrv) build = g_strsplit (data, " ", 2);
  g_autoptr (Run) run = run_new ();

  compile_workload (run, build[0], build[1]);
  run_command (run, ARGS ("./workload", "idle"));
  if (run->status != 0)
    {
      g_test_skip ("this sanitizer does not run on this kernel");
      return;
    }
  run_profiled (run, MODE_PERF, 4000, ARGS ("./workload", "equal_threads"));
  g_assert_cmpint (run->status, ==, 0);
  g_assert_true (g_regex_match_simple ("\\Awick: Wrote [^\\n]*\\n\\z", run->err, 0, 0));
  assert_near (cpu_ms (run, ";hot_thread;hot;"), 2000, 200);
}

/* gprof's own account of `hot`, which is 200 ms. Each of our ticks would add 10 ms to it. */
static void
test_gprof (gconstpointer mode)
{
  g_autoptr (Run) run = run_new ();

  compile_workload (run, "gcc", "-pg");
  if (GPOINTER_TO_INT (mode) == MODE_LINKED)
    run_setenv (run, "LD_PRELOAD", "libprofiler.so.0");
  run_profiled (run, GPOINTER_TO_INT (mode), 1000, ARGS ("./workload", "plain"));
  assert_near (cpu_ms (run, ";hot;"), HOT_MS, 40);
  run_setenv (run, "LD_PRELOAD", "");
  run_ok (run, ARGS ("sh", "-c",
                     "gprof -bp workload | awk '$NF == \"hot\" { print \"ms\", $3 * 1000 }'"));
  assert_near (run_told (run, "ms"), HOT_MS, 60);
}

static void
add_for_both (const char *name, GTestDataFunc test)
{
  g_autofree char *recorded = g_strdup_printf ("/collector/%s/record", name);
  g_autofree char *linked = g_strdup_printf ("/collector/%s/drop-in", name);

  add_measuring_data_test (recorded, GINT_TO_POINTER (MODE_PERF), test);
  add_measuring_data_test (linked, GINT_TO_POINTER (MODE_LINKED), test);
}

void
add_collector_tests (void)
{
  add_for_both ("maps-little", test_maps_little);
  add_for_both ("dies", test_dies);
  add_for_both ("program-is-killed", test_program_is_killed);
  add_for_both ("gprof", test_gprof);
  add_measuring_data_test ("/collector/helper-is-unseen/plain", "records_itself",
                           test_helper_is_unseen);
  add_measuring_data_test ("/collector/helper-is-unseen/subreaper", "records_itself_as_subreaper",
                           test_helper_is_unseen);
  add_measuring_data_test ("/collector/program-is-init/own-proc", "--mount-proc",
                           test_program_is_init);
  add_measuring_data_test ("/collector/program-is-init/outer-proc", "--", test_program_is_init);
  add_measuring_test ("/collector/in-container", test_in_container);
  add_measuring_test ("/collector/is-missing", test_is_missing);
  add_measuring_test ("/collector/environment-is-text", test_environment_is_text);
  add_measuring_data_test ("/collector/sanitizers/gcc-thread", "gcc -fsanitize=thread",
                           test_sanitized_program);
  add_measuring_data_test ("/collector/sanitizers/clang-thread", "clang -fsanitize=thread",
                           test_sanitized_program);
  add_measuring_data_test ("/collector/sanitizers/gcc-address", "gcc -fsanitize=address",
                           test_sanitized_program);
}
