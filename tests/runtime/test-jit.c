/* Names and stacks of generated code. */
#include "runtime/attach.h"

#include <glib/gstdio.h>

#define IN_CODE FROM_ENTRY "call_code;"

static double
line_ms (const Run *run, const char *file, guint32 line)
{
  const WickProfile *profile = run->profile;
  double sum = 0;

  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);
      const WickFrame *frame = &profile->frames[profile->stack_frame[sample.stack]];

      if (frame->line == line && frame->file != NULL && g_str_has_suffix (frame->file, file))
        sum += (double) sample.amount.weight / 1e6;
    }
  return sum;
}

static void
check_jitdump (const Run *run)
{
  double second_ms = run_told (run, "second") + run_told (run, "moved");
  double third_ms = run_told (run, "early") + run_told (run, "third");

  assert_near (cpu_ms (run, IN_CODE "first;$"), run_told (run, "first"), 15);
  assert_near (cpu_ms (run, IN_CODE "second\\(long\\);$"), second_ms, 15);
  assert_near (cpu_ms (run, IN_CODE "third;$"), third_ms, 15);
  assert_near (line_ms (run, "count.jl", 20), second_ms, 15);
  assert_near (line_ms (run, "count.jl", 30), third_ms, 15);
  g_assert_cmpfloat (cpu_ms (run, " or |;0x"), ==, 0);
  for (guint32 i = 0; i < run->profile->n_functions; i++)
    g_assert_cmpstr (run->profile->functions[i].name, !=, "never_runs");
}

static void
test_jitdump (gconstpointer scenario)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, scenario);

  check_jitdump (run);
}

/* Its times cannot be compared with those of the samples. */
static void
test_jitdump_in_cycles (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "jitdump_in_cycles");

  g_assert_cmpfloat (cpu_ms (run, ";(first|third);"), ==, 0);
  assert_near (cpu_ms (run, IN_CODE "second\\(long\\);$"), run_told (run, "moved"), 15);
  assert_measured (cpu_ms (run, IN_CODE "first or 2 others;$"), >, 150);
}

/* The process has another pid and its own /tmp. */
static Run *
run_in_sandbox (const char *scenario)
{
  Run *run = run_new ();

  run_profiled (run, MODE_PERF, 1000,
                ARGS ("bwrap", "--ro-bind", "/", "/", "--unshare-user", "--unshare-pid", "--tmpfs",
                      "/tmp", "--ro-bind", staged (""), staged (""), WORKLOAD ("workload"),
                      scenario));
  g_assert_cmpint (run->status, ==, 0);
  return run;
}

static void
test_sandbox (void)
{
  g_autoptr (Run) with_map = NULL, with_dump = NULL;

  if (!need_namespaces ())
    return;
  with_map = run_in_sandbox ("perf_map_at_exit");
  g_assert_cmpfloat (run_told (with_map, "pid"), ==, 2);
  assert_near (cpu_ms (with_map, IN_CODE "late;$"), run_told (with_map, "late"), 15);
  with_dump = run_in_sandbox ("jitdump");
  check_jitdump (with_dump);
}

/* Returns how many there were. */
static guint
remove_maps (const Run *run)
{
  guint n_removed = 0;

  for (guint32 i = 0; i < run->profile->n_processes; i++)
    {
      g_autofree char *path = g_strdup_printf ("/tmp/perf-%u.map", run->profile->processes[i].pid);

      n_removed += g_remove (path) == 0;
    }
  return n_removed;
}

/* Only the samples between two readings of the map, and the time that no tick saw, may be in
 * either function. */
static void
test_reused_address_in_map (void)
{
  g_autoptr (Run) run = run_scenario (MODE_LINKED, 1000, "perf_map_of_v8");
  double either_ms = cpu_ms (run, IN_CODE "first or second;$");
  double open_ms = either_ms + cpu_ms (run, "no stack");

  remove_maps (run);
  assert_measured (either_ms, <, 200);
  assert_near (cpu_ms (run, IN_CODE "first;$"), run_told (run, "first") - open_ms / 2,
               open_ms / 2 + 20);
  assert_near (cpu_ms (run, IN_CODE "second;$"), run_told (run, "second") - open_ms / 2,
               open_ms / 2 + 20);
}

static void
test_outside (gconstpointer clock)
{
  g_autoptr (Target) target = target_start (ARGS (WORKLOAD ("workload"), "jitdump_when_attached"));
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_attach_until_end (run, target, NULL);
  g_free (run->out);
  run->out = g_strdup (target->run->out);
  check_jitdump (run);
}

/* The collector runs as root, and the workload as nobody. */
static void
test_rights_of_process (gconstpointer scenario)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *other_path = NULL;

  if (!need_root ())
    return;
  run->as_root = TRUE;
  run_profiled (run, MODE_PERF, 1000,
                ARGS ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                      WORKLOAD ("workload"), scenario));
  other_path = g_strdup_printf ("/tmp/perf-%.0f.other", run_told (run, "pid"));
  g_remove (other_path);
  g_assert_cmpuint (remove_maps (run), ==, 1);
  g_assert_cmpfloat (cpu_ms (run, "secret"), ==, 0);
  assert_near (cpu_ms (run, IN_CODE "0x"), run_told (run, "unnamed"), 15);
}

static void
test_suggestion (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "unannounced_code");

  run_ok (run, ARGS (WICK, "report", "profile"));
  assert_contains (run->err, "“wick record --jit”");
}

static void
record_with_jit (Run *run, const char *const *argv)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) command = NULL;

  g_strv_builder_add_many (builder, WICK, "record", "--jit", "--no-symbols", NULL);
  g_strv_builder_addv (builder, (const char **) argv);
  command = g_strv_builder_end (builder);
  run_ok (run, (const char *const *) command);
  run_load (run, "wick.cpuprofile");
}

/* The names must be in the profile itself. */
static void
load_without_maps (Run *run, const char *file)
{
  g_assert_cmpuint (remove_maps (run), >, 0);
  run_load (run, file);
}

static void
test_node (void)
{
  const char *script =
      "function large (s) { for (let i = 0; i < 3e5; i++) s = (s * 31 + i) | 0; return s }\n"
      "function outer () { let s = 0; for (let i = 0; i < 150; i++) s = large (s); return s }\n"
      "setTimeout (() => {\n"
      "  outer (); console.log (process.title, process.env.NODE_OPTIONS);\n"
      "  process.kill (process.pid, 'SIGKILL') })";
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "NODE_OPTIONS", "--title=own");
  record_with_jit (run, ARGS ("sh", "-c", "node --no-turbo-inlining -e \"$0\"; true", script));
  g_assert_cmpstr (run->out, ==, "own --title=own\n");
  g_assert_cmpuint (remove_maps (run), ==, 0);
  assert_files (run, "wick.cpuprofile");
  assert_measured (cpu_ms (run, FROM_ENTRY "uv_run;.*;outer;large;$"), >,
                   0.9 * cpu_ms (run, ";uv_run;"));
  assert_measured (cpu_ms (run, "truncated|;0x| or "), <, 0.03 * cpu_ms (run, ""));
}

static void
test_node_keeps_own_map (void)
{
  g_autoptr (Run) run = run_new ();

  record_with_jit (run, ARGS ("node", "--perf-basic-prof", "-e", ""));
  g_assert_cmpuint (remove_maps (run), ==, 1);
}

static void
test_attach_to_node (gconstpointer clock)
{
  const char *script =
      "function large (s) { for (let i = 0; i < 3e5; i++) s = (s * 31 + i) | 0; return s }\n"
      "function outer () { let s = 0; for (let i = 0; i < 150; i++) s = large (s); return s }\n"
      "process.on ('SIGUSR1', () => { outer (); process.exit () });\n"
      "setTimeout (() => 0, 1e6); console.log ('ready')";
  g_autoptr (Target) target =
      target_start (ARGS ("node", "--perf-basic-prof", "--interpreted-frames-native-stack",
                          "--no-turbo-inlining", "-e", script));
  g_autoptr (Run) run = run_new_with_clock (clock);

  run_attach_until_end (run, target, NULL);
  load_without_maps (run, "profile");
  assert_measured (cpu_ms (run, FROM_ENTRY "uv_run;.*;outer;large;$"), >, 0.7 * cpu_ms (run, ""));
}

/* Both methods are inlined into main. */
static void
test_java (void)
{
  g_autoptr (Run) run = run_new ();
  double large_ms, small_ms;

  run->as_root = TRUE;
  run_ok (run, ARGS ("javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:-UsePerfData", "-d", ".",
                     source_path ("tests/runtime/workloads/Split.java")));
  run->as_root = FALSE;
  run_setenv (run, "JAVA_TOOL_OPTIONS", "-Down=kept");
  record_with_jit (run, ARGS ("java", "-XX:-UsePerfData", "Split"));
  assert_contains (run->out, " kept\n");
  large_ms = cpu_ms (run, FROM_ENTRY "JavaMain;.*;Split.large;$");
  small_ms = cpu_ms (run, FROM_ENTRY "JavaMain;.*;Split.small\U00020000;$");
  assert_measured (large_ms + small_ms, >, 0.6 * cpu_ms (run, ";JavaMain;"));
  assert_near (large_ms / (large_ms + small_ms), 0.75, 0.1);
  assert_measured (line_ms (run, "Split.java", 4) + line_ms (run, "Split.java", 5), >,
                   0.9 * large_ms);
  assert_measured (cpu_ms (run, "truncated|;0x"), <, 0.03 * cpu_ms (run, ""));
}

static void
test_refused_from_outside (void)
{
  g_autoptr (Run) run = run_new ();

  run_command (run, ARGS (WICK, "record", "--jit", "--outside", "true"));
  g_assert_cmpint (run->status, ==, 2);
  assert_contains (run->err, "cannot be used with --pid or --outside");
  assert_files (run, "");
}

/* Java would not start if it were told to load an agent that it cannot find. */
static void
test_options_stay_with_library (void)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS (WICK, "record", "--jit", "env", "-u", "LD_PRELOAD", "env"));
  g_assert_null (strstr (run->out, "agentlib"));
  g_assert_null (strstr (run->out, "perf-basic-prof"));
}

/* The frames of `python3 -X perf`, which Debian 12's Python is too old for. */
static void
test_trampolines (void)
{
#ifdef __x86_64__
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "trampolines");

  remove_maps (run);
  assert_near (
      cpu_ms (run, FROM_ENTRY "trampolines;py::outer:/a.py;evaluate;py::inner:/a.py;evaluate;hot;"),
      100, 15);
#else
  g_test_skip ("Only on x86-64 do these frames lack a frame pointer");
#endif
}

/* Takes the interpreters from WICK_TEST_PYTHONS, or else tries python3. */
static void
test_python (void)
{
  const char *script = "def inner():\n  return sum(i * i for i in range(1500000))\n"
                       "def outer():\n  return inner()\n"
                       "outer()";
  g_auto (GStrv) pythons = g_strsplit (g_getenv ("WICK_TEST_PYTHONS") ?: "python3", ":", -1);
  guint n_tested = 0;

  for (char **python = pythons; *python != NULL; python++)
    {
      g_autoptr (Run) run = run_new ();

      run_command (run, ARGS (*python, "-c", "import sys; sys.activate_stack_trampoline"));
      if (run->status != 0)
        continue;
      record_with_jit (run, ARGS ("--no-python", *python, "-X", "perf", "-c", script));
      load_without_maps (run, "wick.cpuprofile");
      assert_measured (cpu_ms (run, FROM_ENTRY "py::<module>:.*;py::outer:.*;py::inner:"), >,
                       0.7 * cpu_ms (run, ""));
      assert_measured (cpu_ms (run, "truncated|;0x"), <, 0.02 * cpu_ms (run, ""));
      /* Beside Python's own frames they would say everything twice. */
      record_with_jit (run, ARGS (*python, "-X", "perf", "-c", script));
      load_without_maps (run, "wick.cpuprofile");
      assert_measured (cpu_ms (run, FROM_ENTRY "<module>;outer;inner;"), >, 0.7 * cpu_ms (run, ""));
      g_assert_cmpfloat (cpu_ms (run, "py::"), ==, 0);
      n_tested++;
    }
  if (n_tested == 0)
    g_test_skip ("No Python 3.12 or later; name one in WICK_TEST_PYTHONS");
}

void
add_jit_tests (void)
{
  add_measuring_data_test ("/jit/jitdump", "jitdump", test_jitdump);
  add_measuring_data_test ("/jit/jitdump-of-llvm", "jitdump_of_llvm", test_jitdump);
  add_measuring_test ("/jit/jitdump-in-cycles", test_jitdump_in_cycles);
  add_measuring_test ("/jit/sandbox", test_sandbox);
  add_measuring_test ("/jit/reused-address-in-map", test_reused_address_in_map);
  add_test_for_each_clock ("/jit/outside", test_outside);
  add_test_for_each_clock ("/jit/attach-to-node", test_attach_to_node);
  add_measuring_data_test ("/jit/unreadable-files", "unreadable_announcements",
                           test_rights_of_process);
  add_measuring_data_test ("/jit/map-is-a-link", "map_is_a_link", test_rights_of_process);
  g_test_add_func ("/jit/refused-from-outside", test_refused_from_outside);
  g_test_add_func ("/jit/node-keeps-own-map", test_node_keeps_own_map);
  g_test_add_func ("/jit/suggestion", test_suggestion);
  add_measuring_test ("/jit/node", test_node);
  add_measuring_test ("/jit/java", test_java);
  g_test_add_func ("/jit/options-stay-with-library", test_options_stay_with_library);
  add_measuring_test ("/jit/trampolines", test_trampolines);
  add_measuring_test ("/jit/python", test_python);
}
