/* Go programs, from outside and with the runtime. */
#include "runtime/attach.h"

#include <signal.h>

/* Builds workloads/NAME.go once. */
static const char *
build (const char *name, const char *uses_cgo, const char *flags)
{
  g_autofree char *source = g_strdup_printf ("tests/runtime/workloads/%s.go", name);
  g_autofree char *cache = g_build_filename (g_getenv ("G_TEST_BUILDDIR"), "go-cache", NULL);
  g_autoptr (Run) run = run_new ();

  run->as_root = TRUE;
  run_setenv (run, "CGO_ENABLED", uses_cgo);
  run_setenv (run, "GOCACHE", cache);
  if (!g_file_test (staged (name), G_FILE_TEST_EXISTS))
    run_ok (run, ARGS ("/usr/bin/go", "build", flags, "-o", staged (name), source_path (source)));
  return staged (name);
}

static const char *
build_static_program (void)
{
  return build ("served", "0", "-ldflags=-s -w");
}

static void
assert_has_go_stacks (const Run *run)
{
  assert_measured (cpu_ms (run, "^;runtime.goexit;main.main.func1;main.hot;main.mix;"), >,
                   0.6 * cpu_ms (run, ""));
}

static void
test_static (gconstpointer clock)
{
  g_autoptr (Target) target = target_start (ARGS (build_static_program (), "wait"));
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_attach_until_end (run, target, NULL);
  g_assert_cmpint (target->run->status, ==, 0);
  assert_has_go_stacks (run);
  run_ok (run, ARGS (WICK, "record", build_static_program ()));
  run_load (run, "wick.cpuprofile");
  assert_has_go_stacks (run);
}

/* It gets the runtime. */
static const char *
build_dynamic_program (void)
{
  return build ("spawner", "1", "-ldflags=-linkmode=external -s -w");
}

/* The runtime cannot announce them, because Go starts them without libc. */
static void
test_children (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);
  gint64 children_ns = 0;
  guint n_children = 0;

  /* The collector has to find the first child while that still runs. */
  need_free_processor ();
  run_ok (run, ARGS (WICK, "record", "--no-symbols", build_dynamic_program (), "repeat",
                     WORKLOAD ("static"), "40"));
  run_load (run, "wick.cpuprofile");
  for (guint32 i = 0; i < run->profile->n_processes; i++)
    {
      const WickProcess *process = &run->profile->processes[i];

      g_assert_true (process->ended || process->pid == 0);
      if (!g_str_equal (process->name, "static"))
        continue;
      n_children++;
      children_ns += process->end_ns - process->start_ns;
    }
  assert_measured (n_children, ==, 10);
  /* They run one after the other. */
  assert_measured (children_ns, <=, run->profile->duration_ns);
  assert_measured (cpu_ms (run, "^;_start;.*;main;") + cpu_ms (run, "^;\\[kernel\\];$"), >,
                   0.75 * 10 * 40);
  assert_measured (cpu_ms (run, "not recorded"), ==, 0);
}

/* The collector runs on the thread's own stack, and its callers are on the goroutine's. */
static void
test_system_stack (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_ok (run, ARGS (WICK, "record", build_dynamic_program (), "collect"));
  run_load (run, "wick.cpuprofile");
  assert_measured (cpu_ms (run, "^;runtime.goexit;.*runtime.gcBgMarkWorker;runtime.systemstack;"),
                   >, 0);
  assert_measured (cpu_ms (run, "truncated"), <, 0.1 * cpu_ms (run, ";runtime.systemstack;"));
}

static void
test_traces_its_child (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_ok (run, ARGS (WICK, "record", "--no-symbols", "--outside",
                     build ("debugger", "0", "-ldflags=-s -w"), "echo", "child"));
  g_assert_cmpstr (run->out, ==, "child\n");
}

/* Go stops a loop for each collection by a signal. If one were lost, the program would hang. */
static void
test_preemption (gconstpointer clock)
{
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_setenv (run, "COLLECTS", "1");
  run_ok (run, ARGS (WICK, "record", "timeout", "60", build_static_program ()));
  run_load (run, "wick.cpuprofile");
  assert_measured (cpu_ms (run, ";runtime.asyncPreempt;$"), <, 0.1 * cpu_ms (run, ";main.hot;"));
}

/* The programs exist only in the container, and are gone when the profile is read. */
static void
test_container (gconstpointer clock)
{
  static const char script[] = "mount -t tmpfs none /mnt && cp $0 $1 /mnt && "
                               "/mnt/workload works_when_told && /mnt/served";
  g_autoptr (Run) run = run_new_with_clock (clock);
  g_autoptr (GSubprocess) wick = NULL;
  g_autoptr (Target) target = NULL;

  if (!need_namespaces ())
    return;
  target = target_start (ARGS ("setsid", "env", "--block-signal=USR1", "unshare", "-Urpfm",
                               "--mount-proc", "bash", "-c", script, WORKLOAD ("workload"),
                               build_static_program ()));
  wick = run_attach (run, ARGS ("-p", target->pid_text));
  kill (-target->pid, SIGUSR1);
  run_finish (target->run, target->process);
  run_finish (run, wick);
  run_load (run, "profile");
  assert_near (cpu_ms (run, FROM_ENTRY "works_when_told;hot;"), 150, 30);
  assert_measured (cpu_ms (run, ";main.main.func1;main.hot;main.mix;"), >,
                   0.6 * (cpu_ms (run, "") - 150));
}

void
add_go_tests (void)
{
  add_test_for_each_clock ("/go/static", test_static);
  add_test_for_each_clock ("/go/children", test_children);
  add_test_for_each_clock ("/go/system-stack", test_system_stack);
  add_test_for_each_clock ("/go/traces-its-child", test_traces_its_child);
  add_test_for_each_clock ("/go/preemption", test_preemption);
  add_test_for_each_clock ("/go/container", test_container);
}
