/* Each scenario runs alone and then under the runtime at its highest rate: preloaded, preloaded in
 * wall-clock mode, and linked. It must do the same, and its hot function must be in the profile. */
#include "runtime/run.h"

#include "runtime/workloads/workload.h"

typedef struct
{
  const char *scenario;
  const char *stack; /* a pattern for the hot stacks, if it says more than that they are whole */
  int linked_ms;     /* if a linked runtime cannot follow it to the end */
  gboolean needs_root;
} Case;

static const Case cases[] = {
  { .scenario = "plain" },
  { .scenario = "in_malloc" },
  { .scenario = "in_dlopen" },
  { .scenario = "in_dl_iterate_phdr" },
  { .scenario = "in_backtrace" },
  { .scenario = "in_libunwind" },
  { .scenario = "in_throw" },
  { .scenario = "destructors" },
  { .scenario = "c11_thread" },
  { .scenario = "blocks_all" },
  { .scenario = "resets_all" },
  { .scenario = "waits_with_sigwait" },
  { .scenario = "waits_with_signalfd" },
  { .scenario = "uses_sigprof" },
  { .scenario = "dies_of_sigprof" },
  { .scenario = "never_interrupted" },
  { .scenario = "ignores_signals" },
  { .scenario = "waits_for_events_oddly" },
  { .scenario = "small_signal_stack" },
  { "in_handler", .stack = FROM_ENTRY "in_handler;.*raise;.*hot_handler;hot;" },
  { "onstack_handler_without_stack", .stack = FROM_ENTRY "main;.*large_handler;hot;" },
  { "large_sigprof_handler", .stack = FROM_ENTRY "main;.*large_handler;hot;" },
  { .scenario = "sigprof_on_own_stack" },
  { .scenario = "sigprof_interrupts_read" },
  { .scenario = "sends_sigprof_to_thread" },
  { .scenario = "execs_in_sigprof_handler" },
  { .scenario = "exec_while_blocked" },
  { .scenario = "exec_while_pending" },
  { .scenario = "forks" },
  { .scenario = "vforks" },
  { .scenario = "spawns" },
  { .scenario = "calls_system" },
  { .scenario = "daemonizes" },
  { .scenario = "execs" },
  { "execs_without_environment", .linked_ms = HOT_MS / 2 },
  { "execs_with_own_preload", .linked_ms = HOT_MS / 2 },
  { .scenario = "fails_to_exec" },
  { .scenario = "execs_static" },
  { .scenario = "forks_gigabytes" },
  { .scenario = "forks_while_busy" },
  { .scenario = "ends_by_exit" },
  { .scenario = "ends_by_underscore_exit" },
  { .scenario = "ends_in_handler" },
  { .scenario = "ends_by_abort" },
  { .scenario = "ends_by_crash" },
  { .scenario = "ends_by_sigint" },
  { .scenario = "ends_by_sigterm" },
  { .scenario = "ends_by_sigkill" },
  { .scenario = "main_exits_first" },
  { .scenario = "closes_all" },
  { .scenario = "changes_directory" },
  { "changes_user", .needs_root = TRUE },
  { .scenario = "unshares" },
  { .scenario = "unshares_with_tick_pending" },
  { .scenario = "forbids_perf" },
  { .scenario = "allows_few_calls" },
  { .scenario = "allows_no_signal" },
  { .scenario = "enters_strict_mode" },
  { .scenario = "fails_to_install_filter" },
  { .scenario = "fails_to_synchronize_filter" },
  { .scenario = "forbids_sockets_then_forks" },
  { .scenario = "locks_memory" },
  { .scenario = "stays_single_threaded" },
  { .scenario = "has_no_children" },
  { .scenario = "clones_and_forks" },
  { "small_fibers", .stack = "^;[^;[]*;fiber;hot;" },
  { "generated_code", .stack = FROM_ENTRY "generated_code;[^;]+;hot;" },
  { "generated_code_after_unload", .stack = FROM_ENTRY "generated_code;[^;]+;hot;" },
  { "deep_recursion", .stack = FROM_ENTRY "deep_recursion;(?=.{32000}hot;)(?:recurse;)++hot;" },
  { "too_deep_recursion", .stack = "^;\\[truncated\\];(?=.{32000})(?:recurse;)++hot;" },
  { "megabyte_frames", .stack = FROM_ENTRY "megabyte_frames;(megabyte_frame;){2}hot;" },
  { .scenario = "many_threads" },
};

static Run *
run_case (const Case *test, Mode mode)
{
  Run *run = run_new ();

  run->as_root = test->needs_root;
  run_workload (run, mode, 10000, test->scenario);
  return run;
}

static void
test_case (gconstpointer data)
{
  static const Mode modes[] = { MODE_PERF, MODE_WALL, MODE_LINKED };
  const Case *test = data;
  g_autoptr (Run) alone = NULL;

  if (test->needs_root && !need_root ())
    return;
  alone = run_case (test, MODE_ALONE);
  g_assert_cmpstr (alone->err, ==, "");
  for (size_t i = 0; i < G_N_ELEMENTS (modes); i++)
    {
      g_autoptr (Run) run = run_case (test, modes[i]);
      double hot_ms = modes[i] == MODE_LINKED && test->linked_ms > 0 ? test->linked_ms : HOT_MS;

      g_assert_cmpstr (run->out, ==, alone->out);
      g_assert_cmpint (run->status, ==, alone->status);
      if (modes[i] == MODE_LINKED)
        g_assert_cmpstr (run->err, ==, "");
      else
        {
          g_assert_true (g_regex_match_simple ("\\Awick: Wrote [^\\n]*\\n\\z", run->err, 0, 0));
          assert_files (run, "profile");
        }
      assert_near (cpu_ms (run, test->stack != NULL ? test->stack : FROM_ENTRY "hot;"), hot_ms,
                   0.2 * HOT_MS);
    }
}

/* These allocate in the most delicate places. With `-m thorough` all scenarios run. */
static const char *const memory_scenarios[] = {
  "in_dlopen",
  "allows_few_calls",
  NULL,
};

static void
test_case_with_memory (gconstpointer data)
{
  const Case *test = data;
  g_autoptr (Run) alone = NULL, run = NULL;

  if (test->needs_root && !need_root ())
    return;
  alone = run_case (test, MODE_ALONE);
  run = run_case (test, MODE_MEMORY);
  g_assert_cmpstr (run->out, ==, alone->out);
  g_assert_cmpint (run->status, ==, alone->status);
  g_assert_true (
      g_regex_match_simple ("\\Awick: Wrote [^\\n]*\\n(wick: [^\\n]*\\n)+\\z", run->err, 0, 0));
  g_assert_cmpuint (run->profile->status.lost_heap_events, ==, 0);
  g_assert_cmpuint (wick_profile_find_measure (run->profile, "live"), !=, WICK_NONE);
  assert_near (cpu_ms (run, test->stack != NULL ? test->stack : FROM_ENTRY "hot;"), HOT_MS,
               0.2 * HOT_MS);
}

static void
test_same_address (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 4000, "same_address");
  double in_a = cpu_ms (run, FROM_ENTRY "run_plugin;work_in_a;");

  assert_near (in_a, 100, 25);
  assert_near (cpu_ms (run, FROM_ENTRY "run_plugin;work_in_b;"), 200, 30);
  g_assert_cmpfloat (pprof_samples (run, "profile", "work_in_a"), ==, 4 * in_a);
}

static void
test_unannounced_thread (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "unannounced_thread");

  assert_measured (cpu_ms (run, FROM_ENTRY "hot;"), >, 200);
  assert_near (cpu_ms (run, FROM_ENTRY "hot;|no stack"), 400, 40);
}

#ifdef __x86_64__
static void
test_bare_assembly (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 4000, "generated_code");

  assert_near (cpu_ms (run, FROM_ENTRY "generated_code;calls_assembly;bare_assembly;$"), 100, 25);
}
#endif

static void
test_full_disk (void)
{
  g_autoptr (Run) full = run_new (), freed = run_new ();

  run_profiled (full, MODE_LINKED, 4000, ARGS (WORKLOAD ("workload-linked"), "fills_disk"));
  g_assert_cmpint (full->status, ==, 0);
  assert_contains (full->out, "descriptors: 0 1 2\n");
  assert_contains (full->err, "part of the profile is lost");
  assert_measured (cpu_ms (full, ";hot;"), >, 0);

  run_profiled (freed, MODE_PERF, 4000, ARGS (WORKLOAD ("workload"), "fills_disk", "free"));
  g_assert_cmpint (freed->status, ==, 0);
  assert_contains (freed->err, "samples were lost");
  assert_measured (freed->profile->status.lost_ns / 1e6, >, HOT_MS / 2.0);
  assert_near (cpu_ms (freed, ";hot;") + freed->profile->status.lost_ns / 1e6, 2 * HOT_MS, 40);
}

/* The collector's tables fill up and start again, and no sample is the worse for it. */
static void
test_generations (void)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_PERF, 10000, ARGS (WORKLOAD ("workload"), "many_stacks", "1500", "30"));
  assert_near (cpu_ms (run, FROM_ENTRY "many_stacks;"), 1500, 150);
  g_assert_cmpfloat (pprof_samples (run, "profile", NULL), ==,
                     wick_profile_to_count (run->profile, run->profile->total.weight));
}

void
add_harm_tests (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/harm/", cases[i].scenario, NULL);
      g_autofree char *memory_path = g_strconcat ("/memory/harm/", cases[i].scenario, NULL);

      add_measuring_data_test (g_strdelimit (path, "_", '-'), &cases[i], test_case);
      if (g_test_thorough () || g_strv_contains (memory_scenarios, cases[i].scenario))
        add_measuring_data_test (g_strdelimit (memory_path, "_", '-'), &cases[i],
                                 test_case_with_memory);
    }
  add_measuring_test ("/harm/same-address", test_same_address);
  add_measuring_test ("/harm/unannounced-thread", test_unannounced_thread);
#ifdef __x86_64__
  add_measuring_test ("/harm/bare-assembly", test_bare_assembly);
#endif
  add_measuring_test ("/harm/full-disk", test_full_disk);
  add_measuring_test ("/harm/generations", test_generations);
}
