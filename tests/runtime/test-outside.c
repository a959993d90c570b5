/* What a recording from outside holds. */
#include "runtime/attach.h"

#include "format/records.h"

#include <signal.h>

#define PART_MS 80

static const WickProcess *
find_process (const Run *run, const char *name)
{
  for (guint32 i = 0; i < run->profile->n_processes; i++)
    if (g_strcmp0 (run->profile->processes[i].name, name) == 0)
      return &run->profile->processes[i];
  g_error ("No process is named %s", name);
}

static gboolean
has_thread (const Run *run, const char *name)
{
  for (guint32 i = 0; i < run->profile->n_threads; i++)
    if (g_strcmp0 (run->profile->threads[i].name, name) == 0)
      return TRUE;
  return FALSE;
}

/* The rings must be used wherever the runtime gets a perf clock. */
static void
assert_used_clock (const Run *run, const char *clock)
{
  g_autoptr (Run) preloaded = run_new_with_clock (clock);

  run_ok (preloaded, ARGS (WICK, "record", "--no-symbols", WORKLOAD ("workload"), "plain"));
  run_load (preloaded, "wick.cpuprofile");
  g_assert_cmpuint (run->profile->status.flags & WICK_STATUS_PERF_USED, ==,
                    preloaded->profile->status.flags & WICK_STATUS_PERF_USED);
}

static void
test_follows_threads_and_children (gconstpointer clock)
{
  static const char *const parts[] = { "in_old_thread", "in_new_thread", "in_libc_thread",
                                       "in_old_child", "in_new_child" };
  g_autoptr (Target) target =
      target_start (ARGS (WORKLOAD ("workload"), "starts_threads_and_children"));
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_attach_until_end (run, target, NULL);
  g_assert_cmpint (target->run->status, ==, 7);
  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      g_autofree char *pattern = g_strconcat (FROM_ENTRY, parts[i], ";hot;", NULL);

      g_test_message ("%s", parts[i]);
      assert_near (cpu_ms (run, pattern), PART_MS, 0.25 * PART_MS);
    }
  assert_near (cpu_ms (run, "^;_start;.*;main;") - cpu_ms (run, ";starts_threads_and_children;"),
               PART_MS, 0.25 * PART_MS);
  assert_near (cpu_ms (run, ""), 6 * PART_MS, 0.05 * 6 * PART_MS);
  g_assert_cmpfloat (cpu_ms (run, "before_attaching|not recorded"), ==, 0);
  g_assert_true (has_thread (run, "newcomer"));
  g_assert_cmpstr (find_process (run, "static")->argv[1], ==, "160");
  g_assert_true (find_process (run, "static")->ended);
  g_assert_true (run->profile->complete);
  assert_used_clock (run, clock);
}

static double
kernel_ms (const Run *run)
{
  guint64 sum_ns = 0;

  for (guint32 i = 0; i < run->profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (run->profile, i);

      sum_ns += sample.state == WICK_SAMPLE_STATE_KERNEL ? sample.amount.weight : 0;
    }
  return (double) sum_ns / 1e6;
}

static void
record_work_in_kernel (Run *run)
{
  double truth_ms;

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "--outside", WORKLOAD ("workload"),
                     "works_in_kernel"));
  run_load (run, "wick.cpuprofile");
  truth_ms = run_told (run, "cpu") / 1000;
  assert_near (cpu_ms (run, ""), truth_ms, 0.03 * truth_ms);
  assert_near (cpu_ms (run, ";hot;") - cpu_ms (run, ";hot;.*\\[kernel\\]"), 150, 25);
  assert_near (kernel_ms (run), truth_ms - 150, 0.2 * (truth_ms - 150));
  g_assert_cmpfloat_with_epsilon (cpu_ms (run, ";\\[kernel\\];"), kernel_ms (run), 1e-6);
}

static void
test_kernel_time (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  record_work_in_kernel (run);
  if (g_str_equal (clock, "perf"))
    return;
  assert_measured (cpu_ms (run, ";read_zeros;.*read;\\[kernel\\];$"), >, 120);
  assert_measured (cpu_ms (run, ";touch_new_pages;\\[kernel\\];$"), >, 50);
}

static void
test_kernel_names (void)
{
  g_autoptr (Run) run = run_new_with_clock ("perf");

  if (!need_root ())
    return;
  run->as_root = TRUE;
  record_work_in_kernel (run);
  if (run->profile->status.n_timer_stacks > 0)
    g_test_skip ("the kernel refuses perf events");
  else
    assert_measured (cpu_ms (run, ";read_zeros;.*;\\[kernel\\];.*;read_(iter_)?zero;"), >, 100);
}

static void
test_waits (gconstpointer clock)
{
  g_autoptr (Target) target = target_start (ARGS (WORKLOAD ("workload"), "waits_for_pipe"));
  g_autoptr (Run) run = run_new_with_clock (clock);
  double truth_ms;

  run_attach_until_end (run, target, "--wall");
  truth_ms = run_told (target->run, "waited") / 1000;
  assert_near (blocked_ms (run, FROM_ENTRY "await_pipe;"), truth_ms, 0.15 * truth_ms);
  run_ok (run, ARGS (WICK, "report", "--waits", "--focus", "await_pipe", "profile"));
  assert_contains (run->out, " pipe ");
  assert_contains (run->out, " pipe:[");
}

static void
test_join_names_the_thread (gconstpointer clock)
{
  g_autoptr (Target) target = target_start (ARGS (WORKLOAD ("workload"), "joins_new_thread"));
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_attach_until_end (run, target, "--wall");
  run_ok (run, ARGS (WICK, "report", "--waits", "profile"));
  assert_measured_text (run->out, " (1[6-9]|2[0-3])\\d ms +thread +sleeper\n");
}

static void
test_stops_are_not_waits (gconstpointer clock)
{
  g_autoptr (Target) target = target_start (ARGS (WORKLOAD ("workload"), "works_between_naps"));
  g_autoptr (Run) run = run_new_with_clock (clock);

  need_free_processor ();
  run_attach_until_end (run, target, "--wall");
  assert_near (blocked_ms (run, ";nap_briefly;"), run_told (target->run, "slept") / 1000, 6);
}

static void
test_static_program (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_ok (run, ARGS (WICK, "record", WORKLOAD ("static"), "150"));
  g_assert_true (g_str_has_prefix (run->err, "wick: Wrote"));
  run_load (run, "wick.cpuprofile");
  assert_near (cpu_ms (run, ""), 150, 10);
  assert_near (cpu_ms (run, "^;_start;.*;main;") + cpu_ms (run, "^;\\[kernel\\];$"), 150, 15);
  g_assert_cmpfloat (cpu_ms (run, "truncated"), ==, 0);
}

/* The first is spawned, the second forked, and the third replaces its parent. */
static void
test_static_children (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "bash", "-c",
                     "$0 repeats 1 $1 100; $1 100; exec $1 100", WORKLOAD ("workload"),
                     WORKLOAD ("static")));
  run_load (run, "wick.cpuprofile");
  assert_near (cpu_ms (run, "^;_start;.*;main;") + cpu_ms (run, "^;\\[kernel\\];$"), 300, 50);
  assert_measured (cpu_ms (run, "not recorded"), ==, 0);
}

static void
test_static_child_forks (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "sh", "-c", "WORKLOAD_FORKS=1 $0 150; true",
                     WORKLOAD ("static")));
  run_load (run, "wick.cpuprofile");
  assert_near (cpu_ms (run, "^;_start;.*;main;") + cpu_ms (run, "^;\\[kernel\\];$"), 150, 30);
  assert_measured (cpu_ms (run, "not recorded"), ==, 0);
}

/* The tracer stops the thread to attach, and the kernel then goes on with another system call. */
static void
test_waits_keep_their_kind (gconstpointer clock)
{
  static const char *const waits[][2] = {
    { "ctypes.CDLL(None).sleep(100)", " sleep" },
    { "p = select.poll(); p.register(os.pipe()[0]); p.poll(100000)", " poll" },
    { "threading.Event().wait(100)", " condition" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (waits); i++)
    {
      g_autofree char *script = g_strconcat (
          "import ctypes, os, select, threading; print('ready', flush=True); ", waits[i][0], NULL);
      g_autoptr (Target) target = target_start (ARGS ("/usr/bin/python3", "-c", script));
      g_autoptr (Run) run = run_new_with_clock (clock);

      run_ok (run, ARGS (WICK, "record", "--no-symbols", "--wall", "--duration", "0.1", "-p",
                         target->pid_text));
      target_finish (target);
      run_ok (run, ARGS (WICK, "report", "--waits", "wick.cpuprofile"));
      assert_measured_text (run->out, waits[i][1]);
    }
}

static void
test_runtime_below_static_program (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_ok (run, ARGS (WICK, "record", "--no-symbols", WORKLOAD ("static"), "100",
                     WORKLOAD ("workload"), "plain"));
  run_load (run, "wick.cpuprofile");
  assert_near (cpu_ms (run, ";hot;"), HOT_MS, 0.15 * HOT_MS);
  assert_near (cpu_ms (run, ""), 100 + HOT_MS, 15);
  g_assert_cmpuint (find_process (run, "static")->lineage, ==,
                    find_process (run, "workload")->lineage);
}

/* The program stops the collector, which is the other child of `wick`, until the ring is full. */
static void
test_full_ring (void)
{
  static const char script[] = "for child in $(cat /proc/$PPID/task/$PPID/children); do "
                               "[ $(cat /proc/$child/comm) = wick-collector ] && pid=$child; done; "
                               "$0 has_three_phases & sleep 0.1; "
                               "kill -STOP $pid; sleep 0.3; kill -CONT $pid; wait";
  g_autoptr (Run) run = run_new_with_clock ("perf");
  double truth_ms;

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "--outside", "true"));
  run_load (run, "wick.cpuprofile");
  if (run->profile->status.flags & WICK_STATUS_PERF_REFUSED)
    {
      g_test_skip ("the kernel refuses perf events");
      return;
    }
  run_ok (run, ARGS (WICK, "record", "--no-symbols", "-F", "4000", "--outside", "sh", "-c", script,
                     WORKLOAD ("workload")));
  run_load (run, "wick.cpuprofile");
  assert_measured (run->profile->status.lost_samples, >, 100);
  if (run->profile->status.lost_samples > 1)
    assert_contains (run->err, "samples were lost");
  truth_ms = (double) run->profile->status.cpu_ns / 1e6;
  assert_near (cpu_ms (run, ";has_three_phases;") + (double) run->profile->status.lost_samples / 4,
               truth_ms, 0.1 * truth_ms);
  assert_near (cpu_ms (run, ";has_three_phases;|no stack"), truth_ms, 0.1 * truth_ms);
}

static void
test_two_processes (void)
{
  g_autoptr (Target) first = target_start (ARGS (WORKLOAD ("workload"), "works_when_told"));
  g_autoptr (Target) second = target_start (ARGS (WORKLOAD ("workload"), "works_when_told"));
  g_autoptr (Run) run = run_new ();
  g_autoptr (GSubprocess) wick =
      run_attach (run, ARGS ("-p", first->pid_text, "-p", second->pid_text));

  target_finish (first);
  target_finish (second);
  run_finish (run, wick);
  run_load (run, "profile");
  g_assert_cmpuint (run->profile->n_processes, ==, 2);
  assert_near (cpu_ms (run, ";hot;"), 300, 40);
}

static void
test_delay_and_duration (gconstpointer option)
{
  g_autoptr (Run) run = run_new ();

  run_command (run, ARGS (WICK, "record", "--no-symbols", "--delay", "0.2", "--duration", "0.2",
                          "--wall", option, WORKLOAD ("workload"), "has_three_phases"));
  g_assert_cmpint (run->status, ==, 5);
  g_assert_cmpstr (run->out, ==, "child\n");
  g_assert_true (g_regex_match_simple ("\\Awick: Wrote .* runs on.*\n\\z", run->err, 0, 0));
  run_load (run, "wick.cpuprofile");
  g_assert_true (run->profile->complete);
  g_assert_true (run->profile->processes[0].was_running);
  assert_measured (total_ms (run, "first_phase|third_phase|start-up"), ==, 0);
  assert_near (total_ms (run, ";second_phase;"), 200, 30);
  assert_near ((double) run->profile->duration_ns / 1e6, 200, 30);
}

static void
test_delay_in_long_wait (gconstpointer option)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "--delay", "0.4", "--duration", "0.1",
                     "--wall", option, "sleep", "0.6"));
  run_load (run, "wick.cpuprofile");
  assert_near (blocked_ms (run, "nanosleep"), 100, 10);
  assert_near ((double) run->profile->duration_ns / 1e6, total_ms (run, ""), 3);
}

static void
test_ends_during_delay (void)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS (WICK, "record", "--delay", "60", "true"));
  assert_contains (run->err, "ended before --delay was over");
}

static void
assert_refused (const char *clock, const char *pid, const char *cause)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_command (run, ARGS (WICK, "record", "-p", pid));
  g_assert_cmpint (run->status, ==, 1);
  assert_contains (run->err, cause);
  g_assert_true (strchr (run->err, '\n') == strrchr (run->err, '\n'));
  assert_files (run, "");
}

static void
test_refusals (gconstpointer clock)
{
  g_autoptr (Target) protected = target_start (ARGS (WORKLOAD ("workload"), "is_not_dumpable"));
  g_autofree char *own_pid = g_strdup_printf ("%d", getpid ());

  assert_refused (clock, "2000000000", "no running process 2000000000");
  assert_refused (clock, protected->pid_text, "may not be inspected");
  if (getuid () == 0)
    assert_refused (clock, own_pid, "belongs to the user root");
  target_finish (protected);
  g_assert_cmpint (protected->run->status, ==, 0);
}

/* Stands in for Yama: a filter refuses perf events and ptrace, and a file in the test's own mount
 * namespace gives the setting. */
static void
test_yama (gconstpointer scope)
{
  static const char script[] =
      "mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
      "echo $0 > /proc/sys/kernel/yama/ptrace_scope && "
      "exec $1 as_container sh -c 'sleep 60 & $0 record -p $!; status=$?; kill $!; exit $status' "
      "$2";
  g_autoptr (Run) run = run_new ();

  if (!need_namespaces ())
    return;
  run_command (run,
               ARGS ("unshare", "-Urm", "sh", "-c", script, scope, WORKLOAD ("workload"), WICK));
  g_assert_cmpint (run->status, ==, 1);
  assert_contains (run->err, g_str_equal (scope, "3")
                                 ? "ptrace_scope forbids all tracing. Start the program"
                                 : "ptrace_scope is 1. Run wick as root");
  g_assert_true (strchr (run->err, '\n') == strrchr (run->err, '\n'));
  assert_files (run, "");
}

static void
test_already_traced (void)
{
  g_autoptr (Target) target = target_start (ARGS (WORKLOAD ("workload"), "works_when_told"));
  g_autoptr (Run) run = run_new_with_clock ("timer");
  g_autoptr (GSubprocess) wick = run_attach (run, ARGS ("-p", target->pid_text));

  assert_refused ("timer", target->pid_text, "already traced by process");
  g_subprocess_send_signal (wick, SIGINT);
  run_finish (run, wick);
  g_assert_cmpint (run->status, ==, 0);
}

static void
test_needs_ptrace (void)
{
  g_autoptr (Target) target =
      target_start (ARGS ("env", "-u", "LSAN_OPTIONS", "LD_PRELOAD=liblsan.so.0",
                          WORKLOAD ("workload"), "works_when_told"));

  assert_refused ("timer", target->pid_text, "needs ptrace itself");
  target_finish (target);
  g_assert_cmpint (target->run->status, ==, 0);
}

static void
test_seccomp (void)
{
  g_autoptr (Target) target = target_start (ARGS (WORKLOAD ("workload"), "dies_of_timer_create"));
  g_autoptr (Run) run = run_new_with_clock ("timer");

  assert_refused ("timer", target->pid_text, "has a seccomp filter");
  if (!need_root ())
    return;
  run->as_root = TRUE;
  run_attach_until_end (run, target, NULL);
  g_assert_cmpint (target->run->status, ==, 0);
  assert_near (cpu_ms (run, ""), 150, 10);
}

static void
test_bad_options (void)
{
  static const char *const cases[][5] = {
    { "--pid needs the id", "-p", "redis" },
    { "not both", "-p", "2000000000", "true" },
    { "--duration must be", "--duration", "0", "true" },
    { "--delay must be", "--delay", "-1", "true" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Run) run = run_new ();

      run_command (run, ARGS (WICK, "record", cases[i][1], cases[i][2], cases[i][3]));
      g_assert_cmpint (run->status, ==, 2);
      assert_contains (run->err, cases[i][0]);
    }
}

void
add_outside_tests (void)
{
  add_test_for_each_clock ("/outside/follows-threads-and-children",
                           test_follows_threads_and_children);
  add_test_for_each_clock ("/outside/kernel-time", test_kernel_time);
  add_measuring_test ("/outside/kernel-names", test_kernel_names);
  add_test_for_each_clock ("/outside/waits", test_waits);
  add_test_for_each_clock ("/outside/join-names-the-thread", test_join_names_the_thread);
  add_test_for_each_clock ("/outside/stops-are-not-waits", test_stops_are_not_waits);
  add_test_for_each_clock ("/outside/waits-keep-their-kind", test_waits_keep_their_kind);
  add_test_for_each_clock ("/outside/static-child-forks", test_static_child_forks);
  add_test_for_each_clock ("/outside/static-program", test_static_program);
  add_test_for_each_clock ("/outside/static-children", test_static_children);
  add_test_for_each_clock ("/outside/runtime-below-static-program",
                           test_runtime_below_static_program);
  add_measuring_test ("/outside/full-ring", test_full_ring);
  add_measuring_test ("/outside/two-processes", test_two_processes);
  add_measuring_data_test ("/outside/delay-and-duration/runtime", "--no-symbols",
                           test_delay_and_duration);
  add_measuring_data_test ("/outside/delay-and-duration/outside", "--outside",
                           test_delay_and_duration);
  add_measuring_data_test ("/outside/delay-in-long-wait/runtime", "--no-symbols",
                           test_delay_in_long_wait);
  add_measuring_data_test ("/outside/delay-in-long-wait/outside", "--outside",
                           test_delay_in_long_wait);
  g_test_add_func ("/outside/ends-during-delay", test_ends_during_delay);
  add_test_for_each_clock ("/outside/refusals", test_refusals);
  g_test_add_data_func ("/outside/yama/1", "1", test_yama);
  g_test_add_data_func ("/outside/yama/3", "3", test_yama);
  g_test_add_func ("/outside/already-traced", test_already_traced);
  g_test_add_func ("/outside/needs-ptrace", test_needs_ptrace);
  add_measuring_test ("/outside/seccomp", test_seccomp);
  g_test_add_func ("/outside/bad-options", test_bad_options);
}
