/* A process that is recorded from outside behaves as it does alone. */
#include "runtime/attach.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define PATIENCE_US (60 * G_USEC_PER_SEC)
#define SERVER WORKLOAD ("workload"), "checks_results"
#define ALL_PARTS "pipe", "socket", "devices", "timeouts", "registers", "threads", "signals"

#define await_that(condition)                                                                      \
  for (gint64 end_us_ = g_get_monotonic_time () + PATIENCE_US; !(condition); g_usleep (1000))      \
  g_assert_cmpint (g_get_monotonic_time (), <, end_us_)

static guint
count_rounds (guint usual)
{
  return g_test_thorough () ? 25 * usual : usual;
}

static gboolean
status_has (GPid pid, const char *line)
{
  g_autofree char *status = read_process_file (pid, "status");

  return strstr (status, line) != NULL;
}

/* A checksum of all code in the process. */
static char *
sum_code (GPid pid)
{
  g_autofree char *maps = read_process_file (pid, "maps");
  g_autofree char *path = g_strdup_printf ("/proc/%d/mem", pid);
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_MD5);
  int fd = open (path, O_RDONLY);

  g_assert_cmpint (fd, >=, 0);
  for (char *line = maps, *at; *line != '\0'; line = strchr (line, '\n') + 1)
    {
      guint64 start = g_ascii_strtoull (line, &at, 16), end = g_ascii_strtoull (at + 1, &at, 16);
      g_autofree guchar *code = g_str_has_prefix (at, " r-x") ? g_malloc (end - start) : NULL;

      if (code != NULL)
        g_checksum_update (sum, code, MAX (pread (fd, code, end - start, (off_t) start), 0));
    }
  close (fd);
  return g_strdup (g_checksum_get_string (sum));
}

static void
assert_nothing_remains (const Target *target, const char *code_before)
{
  g_autofree char *timers = read_process_file (target->pid, "timers");
  g_autofree char *code = sum_code (target->pid);

  g_assert_true (status_has (target->pid, "TracerPid:\t0\n"));
  g_assert_cmpstr (timers, ==, "");
  if (code_before != NULL)
    g_assert_cmpstr (code, ==, code_before);
}

static void
finish_server (Target *target)
{
  target_finish (target);
  g_assert_cmpstr (target->run->err, ==, "");
  g_assert_cmpint (target->run->status, ==, 0);
}

static void
record_for (Run *run, const Target *target, const char *seconds)
{
  run_ok (run,
          ARGS (WICK, "record", "--no-symbols", "-p", target->pid_text, "--duration", seconds));
}

/* With one thread, attaching and detaching must interrupt that very thread. */
static void
test_one_thread (gconstpointer part)
{
  g_autoptr (Target) target = target_start (ARGS (SERVER, part));
  g_autoptr (Run) run = run_new_with_clock ("timer");
  g_autofree char *code = sum_code (target->pid);
  g_autofree char *status = read_process_file (target->pid, "status");
  g_autofree char *ignored = g_strndup (strstr (status, "SigIgn:"), sizeof "SigIgn:" + 16);

  for (guint i = count_rounds (4); i > 0; i--)
    {
      record_for (run, target, "0.02");
      g_assert_true (status_has (target->pid, ignored));
      assert_nothing_remains (target, code);
    }
  finish_server (target);
}

static void
test_server (gconstpointer clock)
{
  g_autoptr (Target) target = target_start (ARGS (SERVER, ALL_PARTS));
  g_autoptr (Run) run = run_new_with_clock (clock);
  g_autofree char *code = sum_code (target->pid);

  for (guint i = count_rounds (1); i > 0; i--)
    {
      record_for (run, target, "0.3");
      assert_nothing_remains (target, code);
    }
  finish_server (target);
  run_load (run, "wick.cpuprofile");
  g_assert_cmpfloat (cpu_ms (run, ";keep_registers;"), >, 0);
}

/* Each wait is interrupted ten times before its timeout, and must still time out. */
static void
test_ignored_signals (void)
{
  g_autoptr (Run) run = run_new_with_clock ("timer");
  g_autoptr (Target) target = target_start_in (
      g_steal_pointer (&run), ARGS (WICK, "record", "--no-symbols", "--outside", SERVER, "pipe",
                                    "socket", "devices", "timeouts", "ignored"));

  g_usleep (count_rounds (400000));
  target_finish (target);
  g_assert_cmpint (target->run->status, ==, 0);
  assert_measured (run_told (target->run, "timeouts"), >=, count_rounds (400) / 20.0 / 2);
}

static void
test_ignored_signals_in_batches (void)
{
  g_autoptr (Run) run = run_new_with_clock ("timer");
  g_autoptr (Target) target = target_start_in (
      g_steal_pointer (&run),
      ARGS (WICK, "record", "--no-symbols", "--outside", SERVER, "send-batches", "receive-batches",
            "low-water", "terminal", "socket-timeout", "ignored"));

  g_usleep (count_rounds (400000));
  target_finish (target);
  g_assert_cmpint (target->run->status, ==, 0);
  assert_measured (run_told (target->run, "timeouts"), >=, count_rounds (400) / 30.0 / 2);
}

static void
test_thread_calls_exec (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "--outside", WORKLOAD ("workload"),
                     "execs_on_thread"));
  run_load (run, "wick.cpuprofile");
  g_assert_cmpuint (run->profile->n_processes, ==, 2);
  assert_near (cpu_ms (run, ";hot;"), HOT_MS, 0.15 * HOT_MS);
}

static void
test_own_signals (gconstpointer scenario)
{
  g_autoptr (Run) run = run_new_with_clock ("timer");

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "--outside", WORKLOAD ("workload"), scenario));
  run_load (run, "wick.cpuprofile");
  assert_near (cpu_ms (run, ";hot;"), HOT_MS, 0.25 * HOT_MS);
}

static void
test_timeouts_end (void)
{
  g_autoptr (Run) run = run_new_with_clock ("timer");

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "--outside", WORKLOAD ("workload"),
                     "times_out_among_ignored_signals"));
}

static void
test_fault_of_first_process (void)
{
  g_autoptr (Run) alone = run_new (), run = run_new_with_clock ("timer");

  if (!need_namespaces ())
    return;
  run_command (alone, ARGS ("unshare", "-Urpf", WORKLOAD ("workload"), "faults"));
  run_command (run, ARGS (WICK, "record", "--no-symbols", "--outside", "unshare", "-Urpf",
                          WORKLOAD ("workload"), "faults"));
  g_assert_cmpint (alone->status, >, 128);
  g_assert_cmpint (run->status, ==, alone->status);
}

static void
test_many_blocked_writers (void)
{
  g_autoptr (Target) target = target_start (ARGS (WORKLOAD ("workload"), "has_blocked_writers"));
  g_autoptr (Run) run = run_new_with_clock ("timer");

  record_for (run, target, "0.2");
  finish_server (target);
}

static void
test_detach_among_ignored_signals (void)
{
  g_autoptr (Target) target = target_start (ARGS (SERVER, "pipe", "socket", "timeouts", "ignored"));
  g_autoptr (Run) run = run_new_with_clock ("timer");

  for (guint i = count_rounds (6); i > 0; i--)
    {
      record_for (run, target, "0.1");
      assert_nothing_remains (target, NULL);
    }
  finish_server (target);
}

/* Returns 0 if there is none, or if the parent is gone. */
static GPid
find_child (const char *parent)
{
  g_autofree char *path = g_strdup_printf ("/proc/%s/task/%s/children", parent, parent);
  g_autofree char *children = NULL;

  return g_file_get_contents (path, &children, NULL, NULL)
             ? (GPid) g_ascii_strtoll (children, NULL, 10)
             : 0;
}

static void
kill_and_await (int pidfd, int signal)
{
  syscall (SYS_pidfd_send_signal, pidfd, signal, NULL, 0);
  await_that (pidfd < 0 || poll (&(struct pollfd){ pidfd, POLLIN, 0 }, 1, 0) > 0);
  close (pidfd);
}

/* The moments cover attaching, recording and detaching. Returns once the collector has ended. */
static void
kill_at_seeded_moment (Run *run, const Target *target, gboolean kills_collector)
{
  g_autoptr (GSubprocess) wick = run_start (
      run, ARGS (WICK, "record", "--no-symbols", "-p", target->pid_text, "--duration", "0.03"));
  g_autofree char *pid = g_strdup (g_subprocess_get_identifier (wick));
  int wick_pidfd = (int) syscall (SYS_pidfd_open, g_ascii_strtoll (pid, NULL, 10), 0), pidfd;
  GPid collector = 0;

  await_that ((collector = find_child (pid)) != 0 || g_subprocess_get_identifier (wick) == NULL);
  pidfd = (int) syscall (SYS_pidfd_open, collector, 0);
  g_usleep (g_test_rand_int_range (0, 70000));
  kill_and_await (wick_pidfd, SIGKILL);
  kill_and_await (pidfd, kills_collector ? SIGKILL : 0);
  run_finish (run, wick);
}

static void
assert_opens (Run *run)
{
  run_command (run, ARGS (WICK, "info", "wick.cpuprofile"));
  g_assert_cmpint (run->status, ==, 0);
}

static void
test_wick_is_killed (gconstpointer clock)
{
  g_autoptr (Target) target =
      target_start (ARGS (SERVER, "pipe", "timeouts", "threads", "signals"));

  for (guint i = count_rounds (8); i > 0; i--)
    {
      g_autoptr (Run) run = run_new_with_clock (clock);

      kill_at_seeded_moment (run, target, FALSE);
      assert_opens (run);
      assert_nothing_remains (target, NULL);
    }
  finish_server (target);
}

static void
test_collector_is_killed (void)
{
  for (guint i = count_rounds (2); i > 0; i--)
    {
      Run *target_run = run_new ();
      g_autoptr (Target) target = NULL;

      run_setenv (target_run, "WORKLOAD_ACCEPTS_INTERRUPTIONS", "1");
      target = target_start_in (target_run, ARGS (SERVER, ALL_PARTS, "ignored"));
      for (int kills = 0; kills < 4; kills++)
        {
          g_autoptr (Run) run = run_new_with_clock ("timer");

          kill_at_seeded_moment (run, target, TRUE);
          assert_opens (run);
        }
      finish_server (target);
    }
}

static gboolean
is_stopped (GPid pid)
{
  return status_has (pid, "State:\tT") || status_has (pid, "State:\tt");
}

static guint64
read_cpu_ns (GPid pid)
{
  g_autofree char *schedule = read_process_file (pid, "schedstat");

  return g_ascii_strtoull (schedule, NULL, 10);
}

static void
assert_parent_is_told (GPid pid, int change, int code)
{
  siginfo_t info;

  alarm (PATIENCE_US / G_USEC_PER_SEC);
  g_assert_no_errno (TEMP_FAILURE_RETRY (waitid (P_PID, pid, &info, change)));
  alarm (0);
  g_assert_cmpint (info.si_code, ==, code);
}

static void
test_stops_and_signals (gconstpointer clock)
{
  g_autoptr (Target) target = target_start (ARGS (SERVER, "registers"));
  g_autoptr (Run) run = run_new_with_clock (clock);
  g_autoptr (GSubprocess) wick = run_attach (run, ARGS ("-p", target->pid_text));
  guint64 cpu_ns;

  for (int i = 0; i < 2; i++)
    {
      kill (target->pid, SIGCONT);
      cpu_ns = read_cpu_ns (target->pid);
      await_that (read_cpu_ns (target->pid) > cpu_ns + 20000000);
      kill (target->pid, SIGSTOP);
      assert_parent_is_told (target->pid, WSTOPPED, CLD_STOPPED);
    }
  cpu_ns = read_cpu_ns (target->pid);
  g_usleep (30000);
  g_subprocess_send_signal (wick, SIGINT);
  run_finish (run, wick);
  g_assert_cmpint (run->status, ==, 0);
  await_that (is_stopped (target->pid));
  g_assert_cmpuint (read_cpu_ns (target->pid) - cpu_ns, <, 10000000);
  assert_nothing_remains (target, NULL);

  g_object_unref (wick);
  wick = run_attach (run, ARGS ("-p", target->pid_text));
  kill (target->pid, SIGCONT);
  await_that (read_cpu_ns (target->pid) > cpu_ns + 20000000);
  kill (target->pid, SIGTERM);
  run_finish (target->run, target->process);
  g_assert_cmpint (target->run->status, ==, 128 + SIGTERM);
  run_finish (run, wick);
  g_assert_cmpint (run->status, ==, 0);
}

static void
test_setuid_keeps_privileges (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  if (!need_root ())
    return;
  run->as_root = TRUE;
  run_ok (run, ARGS ("install", "-m", "4755", "-o", "1", WORKLOAD ("workload"), "privileged"));
  run->as_root = FALSE;
  run_ok (run, ARGS (WICK, "record", "--outside", "sh", "-c", "./privileged tells_its_user; true"));
  g_assert_cmpfloat (run_told (run, "user"), ==, 1);
}

/* LeakSanitizer stops the program's threads with ptrace. */
static void
test_leak_check_works (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  /* It names a file in the sources, which the test's user may be unable to read. */
  g_subprocess_launcher_unsetenv (run->launcher, "LSAN_OPTIONS");
  run_setenv (run, "ASAN_OPTIONS", "exitcode=9");
  run_command (run, ARGS (WICK, "record", "--no-symbols", "--outside", "setarch", "-R",
                          WORKLOAD ("heap-host-asan")));
  assert_contains (run->err, "Direct leak of");
  g_assert_cmpint (run->status, ==, 9);
}

static void
test_environment_is_untouched (void)
{
  g_autoptr (Run) alone = run_new (), recorded = run_new ();

  run_ok (alone,
          ARGS ("sh", "-c", "env -u PWD; ls /proc/self/fd; grep ^Sig[BIC] /proc/self/status"));
  run_ok (recorded, ARGS (WICK, "record", "--outside", "sh", "-c",
                          "env -u PWD; ls /proc/self/fd; grep ^Sig[BIC] /proc/self/status"));
  g_assert_cmpstr (recorded->out, ==, alone->out);
}

void
add_outside_harm_tests (void)
{
  static const char *const parts[] = { "pipe",      "socket",        "devices",         "timeouts",
                                       "registers", "send-batches",  "receive-batches", "low-water",
                                       "terminal",  "socket-timeout" };

  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      g_autofree char *path = g_strconcat ("/outside-harm/one-thread/", parts[i], NULL);

      g_test_add_data_func (path, parts[i], test_one_thread);
    }
  add_test_for_each_clock ("/outside-harm/server", test_server);
  add_measuring_test ("/outside-harm/ignored-signals", test_ignored_signals);
  add_measuring_test ("/outside-harm/ignored-signals-in-batches", test_ignored_signals_in_batches);
  add_test_for_each_clock ("/outside-harm/thread-calls-exec", test_thread_calls_exec);
  add_measuring_data_test ("/outside-harm/own-signals/waited-for", "takes_all_signals",
                           test_own_signals);
  add_measuring_data_test ("/outside-harm/own-signals/handled", "handles_urgent_signal",
                           test_own_signals);
  g_test_add_func ("/outside-harm/timeouts-end", test_timeouts_end);
  g_test_add_func ("/outside-harm/fault-of-first-process", test_fault_of_first_process);
  g_test_add_func ("/outside-harm/many-blocked-writers", test_many_blocked_writers);
  g_test_add_func ("/outside-harm/detach-among-ignored-signals", test_detach_among_ignored_signals);
  add_test_for_each_clock ("/outside-harm/wick-is-killed", test_wick_is_killed);
  g_test_add_func ("/outside-harm/collector-is-killed", test_collector_is_killed);
  add_test_for_each_clock ("/outside-harm/stops-and-signals", test_stops_and_signals);
  add_test_for_each_clock ("/outside-harm/setuid-keeps-privileges", test_setuid_keeps_privileges);
  add_test_for_each_clock ("/outside-harm/leak-check-works", test_leak_check_works);
  g_test_add_func ("/outside-harm/environment-is-untouched", test_environment_is_untouched);
}
