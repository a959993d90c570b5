/* Our libprofiler.so.0 against Debian's, under a binary that was built for Debian's. */
#include "runtime/run.h"

static Run *
new_reference (void)
{
  Run *run = run_new ();

  g_subprocess_launcher_unsetenv (run->launcher, "LD_LIBRARY_PATH");
  return run;
}

static void
assert_hot (Run *run, const char *file, double ms)
{
  run_load (run, file);
  g_assert_true (run->profile->complete);
  /* Only our files have times. */
  g_assert_true (run->profile->has_times);
  assert_near (cpu_ms (run, ";hot(\\(long\\))?;"), ms, 40);
}

static void
check_api (Run *run, const char *client)
{
  g_autoptr (Run) reference = new_reference ();
  g_autofree char *files = NULL;

  run_ok (reference, ARGS (WORKLOAD ("client"), "api"));
  assert_contains (reference->err, "PROFILE: interrupts");
  run_ok (run, ARGS (client, "api"));
  g_assert_cmpstr (run->out, ==, reference->out);
  g_assert_cmpstr (run->err, ==, "");
  files = run_list_files (run);
  assert_contains (files, "filtered first");
  assert_hot (run, "first", 300);
  g_assert_cmpuint (run->profile->period_ns, ==, 10000000);
  assert_hot (run, "filtered", 200);
  g_assert_cmpfloat (cpu_ms (run, "unwanted"), ==, 0);
}

static void
test_binary (void)
{
  g_autoptr (Run) run = run_new ();

  check_api (run, WORKLOAD ("client"));
}

static void
test_source (gconstpointer compiler)
{
  g_autoptr (Run) run = run_new ();

  run->as_root = TRUE;
  run_ok (run, ARGS (compiler, "-D_GNU_SOURCE", "-O2", "-g", "-Wall", "-Werror", "-MD", "-I",
                     source_path ("runtime/include/wick"),
                     source_path ("tests/runtime/workloads/client.c"), "-L", staged ("runtime"),
                     "-lprofiler", "-o", "client"));
  run_ok (run, ARGS ("grep", "wick/gperftools/profiler.h", "client.d"));
  check_api (run, "./client");
}

static void
test_tick_service (void)
{
  g_autoptr (Run) reference = new_reference (), run = run_new ();

  run_ok (reference, ARGS (WORKLOAD ("client"), "service"));
  run_ok (run, ARGS (WORKLOAD ("client"), "service"));
  g_assert_cmpstr (run->out, ==, reference->out);
  assert_contains (run->out, "called 1, overlaps 0, signal 27");
}

static void
test_timer_signal (void)
{
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "CPUPROFILE_PER_THREAD_TIMERS", "1");
  run_setenv (run, "CPUPROFILE_TIMER_SIGNAL", "40");
  run_ok (run, ARGS (WORKLOAD ("client"), "service"));
  assert_contains (run->out, "called 1, overlaps 0, signal 40");
  run_setenv (run, "CPUPROFILE", "out");
  run_ok (run, ARGS (WORKLOAD ("client"), "hot"));
  assert_hot (run, "out", 200);
}

static void
test_cycles (void)
{
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "CPUPROFILE_FREQUENCY", "4000");
  run_ok (run, ARGS (WORKLOAD ("client"), "cycles"));
  assert_files (run, "last other");
  assert_hot (run, "last", 200);
}

static void
test_children (void)
{
  for (int is_ours = 0; is_ours < 2; is_ours++)
    {
      g_autoptr (Run) run = is_ours ? run_new () : new_reference ();
      g_autofree char *child = NULL, *expected = NULL;

      run_setenv (run, "CPUPROFILE", "out");
      run_ok (run, ARGS (WORKLOAD ("client"), "child"));
      child = g_strconcat ("out_", g_strchomp (run->out), NULL);
      expected = g_strconcat ("out ", child, NULL);
      assert_files (run, expected);
      if (is_ours)
        {
          assert_hot (run, "out", 100);
          assert_hot (run, child, 200);
        }
    }
}

static void
test_file_names (void)
{
  /* The name ends in the pid if it ends in an underscore here. */
  static const char *const cases[][3] = {
    { "out_", "CPUPROFILE_USE_PID=1", "A=" },
    { "out", "CPUPROFILE_USE_PID=0", "A=" },
    { "out.rank-5", "PMIX_RANK=5", "SLURM_JOB_ID=1" },
    { "out.rank-5_", "PMIX_RANK=5", "CPUPROFILE_USE_PID=1" },
    { "out.slurmid-3", "SLURM_JOB_ID=1", "SLURM_PROCID=3" },
    { "out_", "SLURM_JOB_ID=1", "A=" },
    { "out_", "OMPI_HOME=/opt", "PMI_RANK=2" },
    { "out.rank-2", "PMI_RANK=2", "A=" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Run) run = run_new ();
      g_autofree char *expected = NULL;

      run_ok (run,
              ARGS ("env", "CPUPROFILE=out", cases[i][1], cases[i][2], WORKLOAD ("client"), "pid"));
      expected = g_strconcat (
          cases[i][0], g_str_has_suffix (cases[i][0], "_") ? g_strchomp (run->out) : "", NULL);
      assert_files (run, expected);
    }
}

static void
test_realtime (void)
{
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "CPUPROFILE_REALTIME", "1");
  run_profiled (run, MODE_LINKED, 500, ARGS (WORKLOAD ("workload-linked"), "sleeping"));
  g_assert_cmpuint (run->profile->period_ns, ==, 2000000);
  assert_near (total_ms (run, ";nap;"), run_told (run, "nap") / 1e6, 40);
}

static void
test_toggle (void)
{
  for (int is_ours = 0; is_ours < 2; is_ours++)
    {
      g_autoptr (Run) run = is_ours ? run_new () : new_reference ();

      run_setenv (run, "CPUPROFILE", "out");
      run_setenv (run, "CPUPROFILESIGNAL", "10");
      run_ok (run, ARGS (WORKLOAD ("client"), "toggle"));
      assert_files (run, "out.0 out.1");
      if (is_ours)
        {
          assert_hot (run, "out.0", 100);
          assert_hot (run, "out.1", 200);
        }
    }
}

static void
test_setuid (void)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *rpath = g_strconcat ("-Wl,-rpath,", staged ("runtime"), NULL);

  if (getuid () != 0)
    {
      g_test_skip ("only root can make a program setuid to another user");
      return;
    }
  run->as_root = TRUE;
  run_ok (run, ARGS ("cc", "-D_GNU_SOURCE", source_path ("tests/runtime/workloads/client.c"), "-L",
                     staged ("runtime"), "-lprofiler", rpath, "-o", "client"));
  run_ok (run, ARGS ("sh", "-c", "chown nobody client && chmod 4700 client"));
  run_setenv (run, "CPUPROFILE", "out");
  run_ok (run, ARGS ("./client", "state"));
  assert_contains (run->out, "enabled 0 0");

  run_ok (run, ARGS (WICK, "record", "-o", "/dev/null", "./client", "state"));
  assert_contains (run->out, "enabled 0 0");
  assert_contains (run->err, "setuid");
  assert_files (run, "client");
}

static void
test_unwritable_output (void)
{
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "CPUPROFILE", "/nonexistent/out");
  run_ok (run, ARGS (WORKLOAD ("client"), "state"));
  assert_contains (run->err, "/nonexistent/out: No such file or directory");
}

static void
test_preloaded (void)
{
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "LD_PRELOAD", "libprofiler.so.0");
  run_profiled (run, MODE_LINKED, 1000, ARGS (WORKLOAD ("workload"), "blocks_all"));
  assert_hot (run, "profile", 200);
}

/* By default SIGWINCH is ignored, so one from elsewhere must leave the ticks as they are. */
static void
test_timer_signal_that_is_ignored (void)
{
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "LD_PRELOAD", "libprofiler.so.0");
  run_setenv (run, "CPUPROFILE_TIMER_SIGNAL", G_STRINGIFY (SIGWINCH));
  run_profiled (
      run, MODE_LINKED, 1000,
      ARGS ("sh", "-c",
            "kill -WINCH $$; while read -r key value; do "
            "case $key in SigCgt:) echo $((0x$value >> 27 & 1));; esac; done </proc/$$/status"));
  g_assert_cmpstr (run->out, ==, "1\n");
}

/* Two copies of the runtime, and a program that wants to record by itself. */
static void
test_under_wick_record (void)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_PERF, 1000, ARGS (WORKLOAD ("client"), "api"));
  assert_contains (run->out, "start: 0");
  assert_hot (run, "profile", 550);
}

static void
test_dlopened (void)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS (WORKLOAD ("workload"), "loads_runtime", "libprofiler.so.0"));
  g_assert_cmpstr (run->out, ==, "buffered until the end\n");
  run_load (run, "profile");
  g_assert_true (run->profile->complete);
  assert_near (cpu_ms (run, ";start_thread;older_thread;after loading;hot;"), 200, 40);
}

void
add_drop_in_tests (void)
{
  add_measuring_test ("/drop-in/binary", test_binary);
  add_measuring_data_test ("/drop-in/source-in-c", "gcc", test_source);
  add_measuring_data_test ("/drop-in/source-in-c++", "g++", test_source);
  add_measuring_test ("/drop-in/tick-service", test_tick_service);
  add_measuring_test ("/drop-in/timer-signal", test_timer_signal);
  add_measuring_test ("/drop-in/cycles", test_cycles);
  add_measuring_test ("/drop-in/children", test_children);
  add_measuring_test ("/drop-in/file-names", test_file_names);
  add_measuring_test ("/drop-in/realtime", test_realtime);
  add_measuring_test ("/drop-in/toggle", test_toggle);
  add_measuring_test ("/drop-in/setuid", test_setuid);
  add_measuring_test ("/drop-in/unwritable-output", test_unwritable_output);
  add_measuring_test ("/drop-in/timer-signal-that-is-ignored", test_timer_signal_that_is_ignored);
  add_measuring_test ("/drop-in/preloaded", test_preloaded);
  add_measuring_test ("/drop-in/under-wick-record", test_under_wick_record);
  add_measuring_test ("/drop-in/dlopened", test_dlopened);
}
