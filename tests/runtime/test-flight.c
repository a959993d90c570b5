/* `wick record --keep-last` */
#include "runtime/run.h"

static void
load_recent (Run *run, const char *file, double seconds)
{
  run_load (run, file);
  g_assert_true (run->profile->complete);
  g_assert_cmpuint (run->profile->n_notices, ==, 0);
  assert_near (run->profile->duration_ns / 1e9, seconds + 0.2, 0.4);
  assert_measured (cpu_ms (run, ";early_work;"), ==, 0);
}

static void
test_trigger_and_exit (void)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *files = NULL;
  gboolean is_as_planned;

  run_ok (run, ARGS (WICK, "record", "--keep-last", "1", "--trigger", "other:1ns", "--trigger",
                     "frame:350ms", WORKLOAD ("workload"), "frames"));
  /* Without a processor of its own, other frames are slow too, and the slow one counts as a hang.
   */
  need_free_processor ();
  files = run_list_files (run);
  is_as_planned = strstr (run->err, "“frame” took") != NULL
                  && g_str_equal (files, "wick.1.cpuprofile wick.2.cpuprofile");
  assert_measured (is_as_planned, ==, TRUE);
  if (!is_as_planned)
    return;

  load_recent (run, "wick.1.cpuprofile", 1);
  assert_measured (cpu_ms (run, ";frames;culprit;hot;"), >, 200);
  load_recent (run, "wick.2.cpuprofile", 1);
  assert_measured (cpu_ms (run, ";culprit;"), ==, 0);
  assert_measured (run->profile->n_markers, >, 10);
  g_assert_cmpfloat (pprof_samples (run, "wick.2.cpuprofile", NULL), ==, cpu_ms (run, ""));
}

static void
test_signal (void)
{
  g_autoptr (Run) run = run_new ();

  /* The second half of the run sends the signal, and tells the size of the file being written. */
  run_ok (run, ARGS ("touch", "past.1"));
  run_setenv (run, "TMPDIR", run->directory);
  run_ok (run, ARGS (WICK, "record", "-o", "past", "-F", "4000", "--keep-last", "0.5",
                     "--save-signal", "USR1", "sh", "-c",
                     ("\"$0\" many_stacks 1500 30; kill -USR1 $PPID; sleep 0.5; "
                      "echo size $(stat -c %s wick-*)"),
                     WORKLOAD ("workload")));
  g_assert_cmpfloat (run_told (run, "size"), <, 4096);
  assert_files (run, "past.1 past.2 past.3");
  run_load (run, "past.2");
  g_assert_cmpuint (run->profile->n_notices, ==, 0);
  assert_measured (cpu_ms (run, ";main;many_stacks;"), >, 20);
  assert_measured (cpu_ms (run, ";main;many_stacks;"), <, 900);
}

static void
test_idle_save (void)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *saved = g_build_filename (run->directory, "wick.1.cpuprofile", NULL);
  g_autoptr (GSubprocess) process = run_start (
      run, ARGS (WICK, "record", "--keep-last", "0.5", "--save-signal", "USR1", "sleep", "60"));

  g_usleep (3 * G_USEC_PER_SEC);
  g_subprocess_send_signal (process, SIGUSR1);
  while (g_subprocess_get_identifier (process) != NULL && !g_file_test (saved, G_FILE_TEST_EXISTS))
    g_usleep (10000);
  g_subprocess_send_signal (process, SIGTERM);
  run_finish (run, process);
  assert_contains (run->err, "wick.1.cpuprofile");
  assert_contains (run->err, "wick.2.cpuprofile");
  g_assert_null (strstr (run->err, "did not start"));
}

/* Runs a shell script that saves a snapshot, and leaves the output of `wick info` in `run`. */
static void
describe_snapshot (Run *run, const char *script)
{
  run_command (
      run, ARGS (WICK, "record", "--keep-last", "60", "sh", "-c", script, WORKLOAD ("workload")));
  run_ok (run, ARGS (WICK, "info", "wick.1.cpuprofile"));
}

#define SAVE_AND_WAIT "kill -USR2 $PPID; until grep -qs r-xp wick.1.cpuprofile; do sleep 0.1; done"

static void
test_snapshot_is_not_a_crash (void)
{
  g_autoptr (Run) run = run_new ();

  describe_snapshot (run, "\"$0\" plain; " SAVE_AND_WAIT "; kill -KILL $$");
  g_assert_null (strstr (run->out, "No exit"));

  /* It is still only a part of a run, so the gate does not pass it. */
  run_command (run,
               ARGS (WICK, "diff", "--fail-above", "5", "wick.1.cpuprofile", "wick.2.cpuprofile"));
  g_assert_cmpint (run->status, ==, 3);
  assert_contains (run->err, "The flight recorder saved it while “sh” was running.");

  /* The program was killed later, and merging the snapshot in does not hide that. */
  run_ok (run,
          ARGS (WICK, "export", "-o", "both.cpuprofile", "wick.1.cpuprofile", "wick.2.cpuprofile"));
  run_ok (run, ARGS (WICK, "info", "both.cpuprofile"));
  assert_contains (run->out, "“sh” crashed");
}

static void
test_snapshot_shows_killed_child (void)
{
  g_autoptr (Run) run = run_new ();

  describe_snapshot (run, "\"$0\" is_killed_at_work; " SAVE_AND_WAIT);
  assert_contains (run->out, "“workload” crashed");
}

void
add_flight_tests (void)
{
  add_measuring_test ("/flight/trigger-and-exit", test_trigger_and_exit);
  add_measuring_test ("/flight/signal", test_signal);
  add_measuring_test ("/flight/idle-save", test_idle_save);
  g_test_add_func ("/flight/snapshot-is-not-a-crash", test_snapshot_is_not_a_crash);
  g_test_add_func ("/flight/snapshot-shows-killed-child", test_snapshot_shows_killed_child);
}
