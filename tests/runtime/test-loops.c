/* What `wick record` adds to the timeline by itself: the turns of event loops, and resident memory.
 */
#include "runtime/run.h"

#include "core/analysis/marker-stats.h"

#include <glib/gstdio.h>

#define MIB (1024.0 * 1024)

static WickMarkerStats
get_turn_stats (const Run *run)
{
  g_autoptr (GArray) rows = wick_list_marker_stats (run->profile, NULL);

  g_assert_cmpuint (rows->len, ==, 1);
  g_assert_cmpstr (run->profile->marker_names[0], ==, "loop turn");
  return g_array_index (rows, WickMarkerStats, 0);
}

/* The program reads its clock inside each turn, so Wick's lengths are a little longer. */
static void
assert_turns_as_told (const Run *run, double extra_ns_each)
{
  WickMarkerStats stats = get_turn_stats (run);

  g_assert_cmpuint (stats.count, ==, run_told (run, "turns"));
  g_assert_cmpuint (stats.n_spans, ==, stats.count);
  g_assert_cmpint (stats.total_ns, >=, run_told (run, "total"));
  g_assert_cmpint (stats.max_ns, >=, run_told (run, "longest"));
  assert_measured (stats.total_ns, <=,
                   1.02 * run_told (run, "total") + extra_ns_each * stats.count);
  assert_measured (stats.max_ns, <=, run_told (run, "longest") + 2e6);
}

static void
test_function (gconstpointer name)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, g_str_has_prefix (name, "p") ? MODE_PERF : MODE_TIMER, 1000,
                ARGS (WORKLOAD ("workload"), "event_loop", name));
  g_assert_cmpint (run->status, ==, 0);
  assert_turns_as_told (run, 0);
}

static void
test_explain (void)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_WALL, 1000, ARGS (WORKLOAD ("workload"), "event_loop", "poll"));
  /* The wrapper has no frame of its own. */
  g_assert_cmpfloat (blocked_ms (run, ";wait_for_events;[^;]*poll;$"), >, 0);
  g_assert_cmpfloat (blocked_ms (run, "poll;[^;]*poll;"), ==, 0);
  run_ok (run, ARGS (WICK, "report", "--explain", "loop turn", "profile"));
  assert_contains (run->out, " of 50 spans");
  assert_measured_text (run->out, "rare_work");
}

static void
test_brief_turns_are_summed (void)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *path = g_build_filename (run->directory, "profile", NULL);
  g_autofree char *count = NULL;
  GStatBuf status;

  run_profiled (run, MODE_PERF, 1000,
                ARGS (WORKLOAD ("workload"), "fast_event_loop", "epoll_wait"));
  /* With the collector starved for long, the runtime drops events rather than hold up the program.
   */
  assert_measured (run->profile->status.lost_events, ==, 0);
  if (run->profile->status.lost_events > 0)
    return;
  assert_turns_as_told (run, 1000);
  assert_measured (get_turn_stats (run).n_summed, >, 0.8 * run_told (run, "turns"));
  g_assert_no_errno (g_stat (path, &status));
  assert_measured (status.st_size, <, 200000);
  count = g_strdup_printf (" of %.0f spans", run_told (run, "turns"));

  /* Each turn that holds a sample has a span of its own. */
  run_ok (run,
          ARGS (WICK, "export", "--during", "loop turn", "-o", "during.cpuprofile", "profile"));
  double all_ms = cpu_ms (run, ";fast_event_loop;$");
  run_load (run, "during.cpuprofile");
  assert_near (cpu_ms (run, ";fast_event_loop;$"), all_ms, 0.02 * all_ms);

  run_ok (run, ARGS (WICK, "report", "--explain", "loop turn", "profile"));
  assert_contains (run->out, count);
  assert_measured_text (run->out, "spin_for");
}

static void
test_killed_in_turn (void)
{
  g_autoptr (Run) run = run_new ();
  const WickMarker *last;

  run_profiled (run, MODE_PERF, 1000, ARGS (WORKLOAD ("workload"), "killed_in_turn", "poll"));
  g_assert_cmpuint (run->profile->n_markers, ==, 11);
  last = &run->profile->markers[10];
  g_assert_cmpint (last->kind, ==, WICK_MARKER_OPEN_SPAN);
  g_assert_cmpint (last->end_ns - last->start_ns, >=, 60000000);
}

static void
test_trigger (void)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *files = NULL;

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "--keep-last", "0.5", "--trigger",
                     "loop turn:40ms", WORKLOAD ("workload"), "event_loop", "epoll_wait", "50"));
  assert_contains (run->err, "“loop turn” took");
  run_load (run, "wick.1.cpuprofile");
  assert_measured (cpu_ms (run, ";rare_work;"), >, 40);
  /* One for each of the three stalls, and one at the exit. */
  files = run_list_files (run);
  assert_measured (strlen (files), ==, 4 * sizeof "wick.1.cpuprofile" - 1);
}

static void
test_switched_off (void)
{
  g_autoptr (Run) run = run_new (), linked = run_new ();

  run_ok (run,
          ARGS (WICK, "record", "--no-loop-turns", WORKLOAD ("workload"), "event_loop", "poll"));
  run_load (run, "wick.cpuprofile");
  g_assert_cmpuint (run->profile->n_markers, ==, 0);

  run_profiled (linked, MODE_LINKED, 1000,
                ARGS (WORKLOAD ("workload-linked"), "event_loop", "poll"));
  g_assert_cmpuint (linked->profile->n_markers, ==, 0);
  g_assert_cmpuint (linked->profile->n_counters, ==, 0);
}

static void
test_cleared_environment (void)
{
  g_autoptr (Run) run = run_new ();

  run_profiled (run, MODE_PERF, 1000,
                ARGS ("env", "-i", WORKLOAD ("workload"), "event_loop", "select"));
  assert_turns_as_told (run, 0);
}

/* Each program has five turns that take 50 ms, among quick ones. */
static void
test_real_loop (gconstpointer command)
{
  g_autoptr (Run) run = run_new ();
  guint n_stalls = 0;

  run_profiled (run, MODE_PERF, 1000, command);
  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpuint (get_turn_stats (run).count, >=, 20);
  for (guint32 i = 0; i < run->profile->n_markers; i++)
    {
      gint64 length_ms =
          (run->profile->markers[i].end_ns - run->profile->markers[i].start_ns) / 1000000;

      n_stalls += length_ms >= 49 && length_ms < 70;
    }
  assert_measured (n_stalls, ==, 5);
}

static void
test_resident_memory (void)
{
  g_autoptr (Run) run = run_new ();
  const WickCounter *largest;

  run_profiled (run, MODE_PERF, 1000,
                ARGS ("sh", "-c", "/bin/true; \"$0\" grows_and_shrinks; :", WORKLOAD ("workload")));
  g_assert_cmpuint (run->profile->n_counters, ==, run->profile->n_processes);
  largest = &run->profile->counters[0];
  for (guint32 i = 0; i < run->profile->n_counters; i++)
    {
      const WickCounter *counter = &run->profile->counters[i];

      g_assert_cmpstr (counter->name, ==, "resident memory");
      largest = counter->max > largest->max ? counter : largest;
    }
  g_assert_cmpstr (run->profile->processes[largest->process].name, ==, "workload");
  assert_near (largest->max / MIB, 104, 4);
  assert_measured (largest->points[largest->n_points - 1].value / MIB, <, 8);
}

void
add_loop_tests (void)
{
  static const char *const functions[] = { "poll",       "ppoll",       "select",      "pselect",
                                           "epoll_wait", "epoll_pwait", "epoll_pwait2" };
  static const char *const asyncio[] = { "/usr/bin/python3", "-c",
                                         ("import asyncio, time\n"
                                          "async def main():\n"
                                          "  for i in range(25):\n"
                                          "    await asyncio.sleep(0.002)\n"
                                          "    if i % 5 == 2: time.sleep(0.05)\n"
                                          "asyncio.run(main())"),
                                         NULL };
  /* Both polls are called from the same C code, at the same depth of the C stack. */
  static const char *const python_poll[] = { "/usr/bin/python3", "-c",
                                             ("import os, select\n"
                                              "loop, other = select.poll(), select.poll()\n"
                                              "loop.register(os.pipe()[0])\n"
                                              "other.register(os.pipe()[0])\n"
                                              "def handle(): other.poll(50)\n"
                                              "for i in range(25):\n"
                                              "  loop.poll(2)\n"
                                              "  if i % 5 == 2: handle()"),
                                             NULL };
  static const char *const glib[] = {
    "/usr/bin/python3", "-c",
    ("import ctypes, time\n"
     "glib, rounds = ctypes.CDLL('libglib-2.0.so.0'), iter(range(25))\n"
     "@ctypes.CFUNCTYPE(ctypes.c_int)\n"
     "def handle():\n"
     "  if next(rounds) % 5 == 2: time.sleep(0.05)\n"
     "  return 1\n"
     "glib.g_timeout_add(3, handle, None)\n"
     "for _ in range(25): glib.g_main_context_iteration(None, 1)"),
    NULL
  };
  /* Without the variable, Qt would use GLib's loop. */
  static const char *const qt[] = {
    "env",
    "QT_NO_GLIB=1",
    "/usr/bin/python3",
    "-c",
    ("import time\n"
     "from PyQt5.QtCore import QCoreApplication, QTimer\n"
     "app = QCoreApplication([])\n"
     "def handle(i):\n"
     "  if i % 5 == 2: time.sleep(0.05)\n"
     "  QTimer.singleShot(3, lambda: handle(i + 1) if i < 24 else app.quit())\n"
     "handle(0)\n"
     "app.exec()"),
    NULL
  };
  static const char *const libevent[] = {
    "/usr/bin/python3", "-c",
    ("import ctypes, time\n"
     "event, rounds = ctypes.CDLL('libevent_core-2.1.so.7'), iter(range(25))\n"
     "event.event_base_new.restype = ctypes.c_void_p\n"
     "base = ctypes.c_void_p(event.event_base_new())\n"
     "def plan(): event.event_base_once(base, -1, 1, handle, None, (ctypes.c_long * 2)(0, 3000))\n"
     "@ctypes.CFUNCTYPE(None)\n"
     "def handle():\n"
     "  i = next(rounds)\n"
     "  if i % 5 == 2: time.sleep(0.05)\n"
     "  if i < 24: plan()\n"
     "plan()\n"
     "event.event_base_dispatch(base)"),
    NULL
  };
  static const char *const node[] = {
    "/usr/bin/node", "-e",
    ("let i = 0; const timer = setInterval (() => {"
     "  if (i % 5 == 2) for (const end = Date.now () + 51; Date.now () < end;);"
     "  if (++i == 25) clearInterval (timer) }, 3)"),
    NULL
  };

  for (size_t i = 0; i < G_N_ELEMENTS (functions); i++)
    {
      g_autofree char *path = g_strconcat ("/loops/turns-of/", functions[i], NULL);

      add_measuring_data_test (path, functions[i], test_function);
    }
  add_measuring_data_test ("/loops/turns-of/asyncio", asyncio, test_real_loop);
  add_measuring_data_test ("/loops/turns-of/python-poll", python_poll, test_real_loop);
  add_measuring_data_test ("/loops/turns-of/glib", glib, test_real_loop);
  add_measuring_data_test ("/loops/turns-of/qt", qt, test_real_loop);
  add_measuring_data_test ("/loops/turns-of/libevent", libevent, test_real_loop);
  add_measuring_data_test ("/loops/turns-of/node", node, test_real_loop);
  add_measuring_test ("/loops/explain", test_explain);
  add_measuring_test ("/loops/brief-turns-are-summed", test_brief_turns_are_summed);
  add_measuring_test ("/loops/killed-in-turn", test_killed_in_turn);
  add_measuring_test ("/loops/trigger", test_trigger);
  add_measuring_test ("/loops/switched-off", test_switched_off);
  add_measuring_test ("/loops/cleared-environment", test_cleared_environment);
  add_measuring_test ("/loops/resident-memory", test_resident_memory);
}
