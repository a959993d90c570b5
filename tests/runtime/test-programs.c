/* Real programs: they do what they do alone, and their time is all there. */
#include "runtime/run.h"
#include "support/loopback.h"

#include <signal.h>

/* A whole stack starts at the entry of the program or the loader, or in libc's clone. By chance a
 * thread can end with several kernel ticks of system time that none of them saw, and one tick in
 * code without unwind data weighs as much, so the programs run for seconds. */
static void
assert_unwinds (const Run *run, double least_share)
{
  /* The time before the runtime starts has a name of its own, and cannot have a stack. */
  double all_ms = cpu_ms (run, "") - cpu_ms (run, "^;\\[start-up\\];");

  /* On a shared core the kernel's tick misses some of a thread's time, which then has no stack. */
  need_free_processor ();
  assert_measured (all_ms, >, 100);
  assert_measured (cpu_ms (run, "^;([^;]*;(__libc_start_main|start_thread)|_dl_start_user|_start)")
                       / all_ms,
                   >=, least_share);
}

static void
assert_all_time_is_there (const Run *run)
{
  double accounted_ms = run->profile->status.cpu_ns / 1e6;

  assert_near (cpu_ms (run, ""), accounted_ms, 0.15 * accounted_ms + 20);
}

/* `run` has what the command needs in its directory. */
static void
compare (Run *run, Mode mode, int frequency, const char *const *argv)
{
  g_autofree char *out = NULL;

  run_ok (run, argv);
  out = g_steal_pointer (&run->out);
  run_profiled (run, mode, frequency, argv);
  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpstr (run->out, ==, out);
  assert_all_time_is_there (run);
}

static void
test_sqlite (gconstpointer mode)
{
  g_autoptr (Run) run = run_new ();

  compare (
      run, GPOINTER_TO_INT (mode), 4000,
      ARGS ("/usr/bin/sqlite3", ":memory:",
            ("create table t as with recursive n(i) as (select 1 union all select i + 1 from n "
             "where i < 1000000) select i, hex(i * 7919 % 100003) h from n; "
             "create index by_h on t(h); select count(distinct h), sum(i) from t;")));
  assert_unwinds (run, 0.99);
}

static void
test_python (gconstpointer mode)
{
  g_autoptr (Run) run = run_new ();

  compare (run, GPOINTER_TO_INT (mode), 4000,
           ARGS ("/usr/bin/python3", "-c",
                 ("import json, re, zlib\n"
                  "for i in range(100):\n"
                  "  text = json.dumps([{'n': n, 's': str(n)} for n in range(20000)])\n"
                  "  print(len(re.findall(r'\\d+', text)), len(zlib.compress(text.encode())), "
                  "len(json.loads(text)))")));
  assert_unwinds (run, 0.99);
}

static void
test_xz (gconstpointer mode)
{
  g_autoptr (Run) run = run_new ();
  guint n_busy = 0;

  run_ok (run, ARGS ("sh", "-c", "seq 1800000 > numbers"));
  run_profiled (run, GPOINTER_TO_INT (mode), 4000,
                ARGS ("/usr/bin/xz", "-T2", "--block-size=512k", "-k", "numbers"));
  g_assert_cmpint (run->status, ==, 0);
  assert_unwinds (run, 0.99);
  assert_all_time_is_there (run);
  for (guint32 i = 0; i < run->profile->n_threads; i++)
    n_busy += run->profile->threads[i].total.weight > run->profile->total.weight / 8;
  assert_measured (n_busy, ==, 2);
  run_ok (run, ARGS ("sh", "-c", "xz -dc numbers.xz | cmp - numbers"));
}

static Run *
build (const char *const *argv)
{
  Run *run = run_new ();
  g_autofree char *go_cache = g_build_filename (g_getenv ("G_TEST_BUILDDIR"), "go-cache", NULL);

  run_setenv (run, "GOCACHE", go_cache);
  run->as_root = TRUE;
  run_ok (run, argv);
  run->as_root = FALSE;
  return run;
}

static void
test_rust (void)
{
  g_autoptr (Run) run =
      build (ARGS ("/usr/bin/rustc", "-O", "-g", source_path ("tests/runtime/workloads/hot.rs")));

  compare (run, MODE_PERF, 10000, ARGS ("./hot"));
  assert_measured (cpu_ms (run, ";start_thread;.*hot::hot"), >, 0.9 * cpu_ms (run, ""));
}

static void
test_go (void)
{
  g_autoptr (Run) run =
      build (ARGS ("/usr/bin/go", "build", source_path ("tests/runtime/workloads/hot.go")));

  compare (run, MODE_PERF, 10000, ARGS ("./hot"));
  assert_measured (cpu_ms (run, ";main.main.func1;main.hot;"), >, 0.4 * cpu_ms (run, ""));
  assert_measured (cpu_ms (run, ";hot_in_c;"), >, 0.05 * cpu_ms (run, ""));
}

static void
test_node (void)
{
  g_autoptr (Run) run = run_new ();

  compare (run, MODE_PERF, 10000,
           ARGS ("/usr/bin/node", "-e",
                 ("function hot (n) { return n < 2 ? n : hot (n - 1) + hot (n - 2) }"
                  "setTimeout (() => console.log (hot (37), "
                  "String (require ('child_process').execSync ('echo child'))), 10)")));
  assert_measured (cpu_ms (run, ";uv_run;"), >, 0.5 * cpu_ms (run, ""));
}

static void
test_java (void)
{
  g_autoptr (Run) run =
      build (ARGS ("/usr/bin/javac", "-d", ".", source_path ("tests/runtime/workloads/Hot.java")));
  guint64 hot_ns = 0;

  compare (run, MODE_PERF, 10000, ARGS ("/usr/bin/java", "-XX:-UsePerfData", "Hot"));
  for (guint32 i = 0; i < run->profile->n_threads; i++)
    hot_ns += g_str_equal (run->profile->threads[i].name, "hot")
                  ? run->profile->threads[i].total.weight
                  : 0;
  assert_measured (hot_ns, >, (double) run->profile->total.weight / 4);
}

static guint16
find_free_port (void)
{
  g_autoptr (GSocketListener) listener = g_socket_listener_new ();
  guint16 port = listen_on_loopback (listener);

  g_socket_listener_close (listener);
  return port;
}

static void
test_redis (void)
{
  g_autoptr (Run) run = run_new (), client = run_new ();
  g_autofree char *port = g_strdup_printf ("%u", find_free_port ());
  g_autoptr (GSubprocess) server =
      run_start (run, ARGS (WICK, "record", "-F", "10000", "redis-server", "--bind", "127.0.0.1",
                            "--port", port));

  run_ok (client, ARGS ("sh", "-c",
                        ("for i in $(seq 300); do redis-cli -p $0 ping && break; sleep 0.1; done; "
                         "redis-benchmark -h 127.0.0.1 -p $0 -n 400000 -P 4 -t incr,lpush -q && "
                         "redis-cli -p $0 bgsave && redis-cli -p $0 llen mylist"),
                        port));
  g_subprocess_send_signal (server, SIGTERM);
  run_finish (run, server);
  assert_contains (client->out, "\n400000\n");
  g_assert_cmpint (run->status, ==, 0);
  assert_contains (run->out, "ready to exit");
  run_load (run, "wick.cpuprofile");
  assert_measured (cpu_ms (run, ";aeMain;"), >, 0.5 * cpu_ms (run, ""));
  assert_unwinds (run, 0.99);
}

#define RECORD_ON_XVFB "xvfb-run", "-a", WICK, "record", "-F", "10000"

static Run *
record_gtk (const char *const *argv)
{
  Run *run = run_new ();

  run_setenv (run, "NO_AT_BRIDGE", "1");
  run_setenv (run, "GSETTINGS_BACKEND", "memory");
  run_setenv (run, "DBUS_SESSION_BUS_ADDRESS", "disabled:");
  run_setenv (run, "HOME", run->directory);
  run_ok (run, argv);
  run_load (run, "wick.cpuprofile");
  assert_measured (cpu_ms (run, ";g_application_run;"), >, 0.5 * cpu_ms (run, ""));
  return run;
}

static void
test_gtk (void)
{
  g_autoptr (Run) run = record_gtk (
      ARGS (RECORD_ON_XVFB, "sh", "-c", "timeout 6 gtk3-demo --run=pixbufs; [ $? = 124 ]"));

  assert_unwinds (run, 0.98);
}

static void
test_gtk_exit (void)
{
  g_autoptr (Run) run =
      record_gtk (ARGS (RECORD_ON_XVFB, "gtk3-demo", "--run=pixbufs", "--autoquit"));

  g_assert_true (run->profile->complete);
}

static void
test_make (void)
{
  static const char makefile[] = "all: accuracy.o annotated.o libraries.o processes.o\n"
                                 "\t@cat $^ | cksum\n"
                                 "\t@rm $^\n";
  g_autoptr (Run) run =
      build (ARGS ("sh", "-c",
                   ("cp -r \"$0\"/tests/runtime/workloads/*.[ch] \"$0\"/runtime/include/* . && "
                    "printf %s \"$1\" > Makefile"),
                   source_path (""), makefile));
  g_autofree char *before = run_list_files (run), *after = NULL;
  guint n_compilers = 0;

  compare (
      run, MODE_PERF, 4000,
      ARGS ("make", "-s", "-j2", "CFLAGS=-O3 -g -fsanitize=undefined,address -I. -D_GNU_SOURCE"));
  assert_unwinds (run, 0.97);
  for (guint32 i = 0; i < run->profile->n_processes; i++)
    n_compilers += g_str_equal (run->profile->processes[i].name, "cc1");
  g_assert_cmpuint (n_compilers, ==, 4);
  g_assert_cmpfloat (pprof_samples (run, "profile", NULL), ==,
                     wick_profile_to_count (run->profile, run->profile->total.weight));
  run_ok (run, ARGS ("rm", "profile"));
  after = run_list_files (run);
  g_assert_cmpstr (after, ==, before);
}

static void
test_address_sanitizer (void)
{
  g_autoptr (Run) run = build (ARGS ("cc", "-D_GNU_SOURCE", "-O1", "-fsanitize=address", "-o",
                                     "workload", source_path ("tests/runtime/workloads/workload.c"),
                                     source_path ("tests/runtime/workloads/libraries.c")));

  /* With full address randomization, this sanitizer itself fails now and then. */
  compare (run, MODE_PERF, 10000, ARGS ("setarch", "-R", "./workload", "in_malloc"));
  assert_near (cpu_ms (run, ";main;.*hot;"), 200, 40);
}

void
add_program_tests (void)
{
  add_measuring_data_test ("/programs/sqlite3/perf", GINT_TO_POINTER (MODE_PERF), test_sqlite);
  add_measuring_data_test ("/programs/sqlite3/timer", GINT_TO_POINTER (MODE_TIMER), test_sqlite);
  add_measuring_data_test ("/programs/python3/perf", GINT_TO_POINTER (MODE_PERF), test_python);
  add_measuring_data_test ("/programs/python3/timer", GINT_TO_POINTER (MODE_TIMER), test_python);
  add_measuring_data_test ("/programs/xz/perf", GINT_TO_POINTER (MODE_PERF), test_xz);
  add_measuring_data_test ("/programs/xz/timer", GINT_TO_POINTER (MODE_TIMER), test_xz);
  add_measuring_test ("/programs/rust", test_rust);
  add_measuring_test ("/programs/go", test_go);
  add_measuring_test ("/programs/node", test_node);
  add_measuring_test ("/programs/java", test_java);
  add_measuring_test ("/programs/redis", test_redis);
  add_measuring_test ("/programs/gtk", test_gtk);
  add_measuring_test ("/programs/gtk-exit", test_gtk_exit);
  add_measuring_test ("/programs/make", test_make);
  add_measuring_test ("/programs/address-sanitizer", test_address_sanitizer);
}
