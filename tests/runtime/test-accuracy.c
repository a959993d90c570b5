/* The profile against what the workload itself measured. */
#include "runtime/run.h"

#include <math.h>

#define MODE(data) ((Mode) (GPOINTER_TO_INT (data) % 10))
#define FREQUENCY(data) (GPOINTER_TO_INT (data) / 10)

static guint64
count_cpu_stacks (const WickProfile *profile)
{
  guint64 n_stacks = 0;

  for (guint32 i = 0; i < profile->n_samples; i++)
    n_stacks += !wick_profile_get_sample (profile, i).off_cpu;
  return n_stacks;
}

static void
check_split (const Run *run)
{
  static const char *const names[] = { "sixty", "thirty", "ten" };
  double truth_ms = run_told (run, "total") / 1e6, sampled_ms = cpu_ms (run, "");

  assert_near (sampled_ms, truth_ms, 0.04 * truth_ms);
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *pattern = g_strdup_printf ("^;_start;.*;main;split;.*%s;", names[i]);
      double share = run_told (run, names[i]) / 1e6 / truth_ms;
      double error = sqrt (share * (1 - share) / count_cpu_stacks (run->profile));

      assert_near (cpu_ms (run, pattern) / sampled_ms, share, MAX (0.02, 4 * error));
    }
}

static void
test_split (gconstpointer data)
{
  g_autoptr (Run) run = run_scenario (MODE (data), FREQUENCY (data), "split");

  check_split (run);
}

static void
test_equal_threads (gconstpointer data)
{
  g_autoptr (Run) run = run_scenario (MODE (data), FREQUENCY (data), "equal_threads");
  guint n_workers = 0;

  for (guint32 i = 0; i < run->profile->n_threads; i++)
    {
      const WickThread *thread = &run->profile->threads[i];

      if (thread->tid == run->profile->processes[0].pid)
        continue;
      assert_near ((thread->total.weight - thread->off_cpu_ns) / 1e6, 500, 20);
      n_workers++;
    }
  g_assert_cmpuint (n_workers, ==, 4);
}

static void
test_system_calls (gconstpointer data)
{
  g_autoptr (Run) run = run_scenario (MODE (data), FREQUENCY (data), "system_calls");
  double in_kernel = run_told (run, "read_zeros"), in_user = run_told (run, "compute");

  assert_near (cpu_ms (run, ";read_zeros;") / cpu_ms (run, ""), in_kernel / (in_kernel + in_user),
               0.05);
}

static void
test_hidden_time (gconstpointer data)
{
  g_autoptr (Run) run = run_scenario (MODE (data), FREQUENCY (data), "hides_from_tick");

  assert_near (cpu_ms (run, ";hot;"), 200, 50);
  assert_near (cpu_ms (run, ""), run->profile->status.cpu_ns / 1e6, 50);
}

static void
test_brief_threads (gconstpointer data)
{
  g_autoptr (Run) run = run_scenario (MODE (data), FREQUENCY (data), "brief_threads");
  double truth_ms = run_told (run, "brief") / 1e6;

  assert_measured (cpu_ms (run, ";start_thread;"), <=, 1.1 * run_told (run, "with_endings") / 1e6);
  /* On a shared core a thread gets its turn right after a tick, and a brief one ends before the
   * next. */
  need_free_processor ();
  assert_measured (cpu_ms (run, ";start_thread;"), >=, 0.85 * truth_ms);
}

/* In step with the kernel's tick, they may hide from it. What it misses must then be shown as time
 * without a stack, and what it sees too often must be taken back. */
static void
test_steady_threads (gconstpointer data)
{
  g_autoptr (Run) run = run_scenario (MODE (data), FREQUENCY (data), "steady_threads");
  double truth_ms = run_told (run, "brief") / 1e6;

  assert_measured (cpu_ms (run, ";start_thread;"), <=, 1.1 * run_told (run, "with_endings") / 1e6);
  assert_measured (cpu_ms (run, ";start_thread;|no stack"), >=, 0.85 * truth_ms);
}

static void
check_process_total (Mode mode, const char *scenario)
{
  g_autoptr (Run) run = run_scenario (mode, 1000, scenario);
  double truth_ms = run_told (run, "process") / 1e6;

  assert_near (cpu_ms (run, ""), truth_ms, 0.1 * truth_ms);
}

static void
test_paced_threads (gconstpointer data)
{
  check_process_total (MODE (data), "paced_threads");
}

static void
test_threads_of_glibc (gconstpointer data)
{
  check_process_total (MODE (data), "notifying_timer");
}

/* On a busy machine the work may also wait for a CPU, but it is never blocked. */
static void
test_short_waits (void)
{
  g_autoptr (Run) run = run_scenario (MODE_WALL, 1000, "short_waits");
  double truth_ms = run_told (run, "first_part") / 1e6;

  if (run->profile->status.flags & WICK_STATUS_PERF_USED)
    assert_near (cpu_ms (run, ";first_part;"), truth_ms, 0.4 * truth_ms);
  g_assert_cmpfloat (blocked_ms (run, ";first_part;"), ==, 0);
  assert_measured (blocked_ms (run, ";sleep_until;|nanosleep"), >=, 0.6 * 3000 * 0.3);
}

/* The wait for a CPU after a preemption belongs to the work, and not to the sleep that follows. */
static void
test_crowded_processor (void)
{
  g_autoptr (Run) run = run_scenario (MODE_WALL, 1000, "crowded_processor");
  double truth_ms = run_told (run, "crowded") / 1e6;

  need_free_processor ();
  assert_near (total_ms (run, ";work_in_crowd;"), truth_ms, 0.05 * truth_ms);
}

/* The loop wakes once for each tick of a kernel at 250 Hz, so in half of the runs no tick finds it.
 */
static void
test_loop_that_hides_from_the_start (void)
{
  for (int i = 0; i < 6; i++)
    {
      g_autoptr (Run) run = run_new ();

      run_profiled (run, MODE_PERF, 1000,
                    ARGS (WORKLOAD ("workload"), "periodic", "sleep", "4000", "200"));
      if (run->profile->status.flags & WICK_STATUS_PERF_REFUSED)
        {
          g_test_skip ("this kernel refuses the perf clock");
          return;
        }
      assert_measured (cpu_ms (run, "no stack"), <, 20);
    }
}

static void
test_perf_rate (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "user_time");

  if (run->profile->status.flags & WICK_STATUS_PERF_REFUSED)
    {
      assert_contains (run->err, "no perf clock");
      g_test_skip ("this kernel refuses the perf clock");
      return;
    }
  need_free_processor ();
  /* The first few ticks come from the timer, until the thread has proved busy. */
  assert_near (run->profile->total.n_taken / (run_told (run, "total") / 1e9), 1000, 50);
}

static void
test_timer_rate_is_told (void)
{
  g_autoptr (Run) run = run_scenario (MODE_TIMER, 4000, "plain");

  g_assert_false (run->profile->status.flags & WICK_STATUS_PERF_USED);
  assert_contains (run->err, "Hz instead of 4000 Hz");
}

static void
test_sleep (gconstpointer data)
{
  g_autoptr (Run) run = run_new ();

  if (MODE (data) == MODE_TIMER)
    run_setenv (run, "WICK_CLOCK", "timer");
  run_profiled (run, MODE_WALL, FREQUENCY (data), ARGS (WORKLOAD ("workload"), "sleeping"));
  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpint (run->profile->clock, ==, WICK_CLOCK_WALL);
  g_assert_cmpfloat (run_told (run, "wakes"), ==, 2);
  assert_near (total_ms (run, ";start_thread;sleeper;nap;.*nanosleep"), run_told (run, "nap") / 1e6,
               40);
  assert_near (total_ms (run, ";start_thread;sleeper;wait_with_alloca;.*poll"),
               run_told (run, "wait_with_alloca") / 1e6, 40);
  assert_measured (cpu_ms (run, ";nap;"), <=, 10);

  g_assert_cmpuint (run->profile->n_threads, ==, 2);
  for (guint32 i = 0; i < run->profile->n_threads; i++)
    {
      const WickThread *thread = &run->profile->threads[i];

      g_assert_true (g_strv_contains (ARGS ("workload", "sleeper"), thread->name));
      assert_near (thread->total.weight / 1e6, (thread->end_ns - thread->start_ns) / 1e6, 25);
    }
}

/* Each wait has its own stack, though the thread hardly runs between them. */
static void
test_two_waits (void)
{
  g_autoptr (Run) run = run_scenario (MODE_WALL, 1000, "two_waits");

  assert_near (total_ms (run, ";nap;.*nanosleep"), 300, 50);
  assert_near (total_ms (run, ";wait_with_alloca;.*poll"), 1000, 100);
}

static void
add (const char *name, Mode mode, int frequency, GTestDataFunc test)
{
  g_autofree char *path = g_strdup_printf ("/accuracy/%s/%s-%d", name, mode_names[mode], frequency);

  add_measuring_data_test (path, GINT_TO_POINTER (frequency * 10 + mode), test);
}

void
add_accuracy_tests (void)
{
  for (Mode mode = MODE_PERF; mode <= MODE_WALL; mode++)
    {
      add ("split", mode, 100, test_split);
      add ("split", mode, 1000, test_split);
      add ("split", mode, 4000, test_split);
      add ("equal-threads", mode, 1000, test_equal_threads);
      add ("system-calls", mode, 1000, test_system_calls);
      add ("brief-threads", mode, 100, test_brief_threads);
      add ("steady-threads", mode, 100, test_steady_threads);
    }
  add ("brief-threads", MODE_PERF, 1000, test_brief_threads);
  add ("brief-threads", MODE_TIMER, 1000, test_brief_threads);
  add ("steady-threads", MODE_PERF, 1000, test_steady_threads);
  add ("steady-threads", MODE_TIMER, 1000, test_steady_threads);
  for (Mode mode = MODE_PERF; mode <= MODE_TIMER; mode++)
    {
      add ("paced-threads", mode, 1000, test_paced_threads);
      add ("threads-of-glibc", mode, 1000, test_threads_of_glibc);
    }
  add_measuring_test ("/accuracy/short-waits", test_short_waits);
  add ("hidden-time", MODE_PERF, 10000, test_hidden_time);
  add ("hidden-time", MODE_TIMER, 100, test_hidden_time);
  add ("hidden-time", MODE_WALL, 1000, test_hidden_time);
  add ("sleep", MODE_PERF, 1000, test_sleep);
  add ("sleep", MODE_TIMER, 100, test_sleep);
  add_measuring_test ("/accuracy/crowded-processor", test_crowded_processor);
  add_measuring_test ("/accuracy/two-waits", test_two_waits);
  add_measuring_test ("/accuracy/loop-that-hides-from-the-start",
                      test_loop_that_hides_from_the_start);
  add_measuring_test ("/accuracy/perf-rate", test_perf_rate);
  add_measuring_test ("/accuracy/timer-rate-is-told", test_timer_rate_is_told);
}
