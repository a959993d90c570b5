#include "runtime/run.h"

#include <glib/gstdio.h>
#include <grp.h>
#include <sys/wait.h>

#define NOBODY 65534
#define PATIENCE_S 120

const char *const mode_names[] = { "alone", "perf", "timer", "wall", "linked", "memory" };
static char *stage;

static void
call (const char *const *argv)
{
  int status;

  g_assert_true (g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                               NULL, &status, NULL));
  g_assert_cmpint (status, ==, 0);
}

/* The build tree may lie where only its owner can read. */
const char *
staged (const char *path)
{
  static const char script[] =
      "cd \"$WICK_TEST_BUILD_ROOT\" && find viewer/cli runtime tests/runtime/workloads "
      "-maxdepth 1 ! -type d -print0 | xargs -0 cp -P --parents -t \"$0\" && "
      "mkdir \"$0/meson-info\" && chmod -R a+rX \"$0\"";
  g_autofree char *full_path = NULL;

  if (stage == NULL)
    {
      stage = g_dir_make_tmp ("wick-test-XXXXXX", NULL);
      call (ARGS ("sh", "-c", script, stage));
    }
  full_path = g_build_filename (stage, path, NULL);
  return g_intern_string (full_path);
}

const char *
source_path (const char *path)
{
  g_autofree char *full_path = g_build_filename (g_getenv ("WICK_TEST_SOURCE_ROOT"), path, NULL);

  return g_intern_string (full_path);
}

void
remove_stage (void)
{
  if (stage != NULL)
    call (ARGS ("rm", "-rf", stage));
}

static void
prepare_child (gpointer data)
{
  const Run *run = data;

  if (run->has_own_group)
    setsid ();
  if (!run->as_root && getuid () == 0
      && (setgroups (0, NULL) < 0 || setgid (NOBODY) < 0 || setuid (NOBODY) < 0))
    _exit (126);
}

Run *
run_new (void)
{
  Run *run = g_new0 (Run, 1);

  run->directory = g_mkdtemp (g_strdup (staged ("run-XXXXXX")));
  g_assert_no_errno (g_chmod (run->directory, 0777));
  run->launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_subprocess_launcher_set_cwd (run->launcher, run->directory);
  g_subprocess_launcher_set_child_setup (run->launcher, prepare_child, run, NULL);
  g_subprocess_launcher_unsetenv (run->launcher, "MALLOC_PERTURB_");
  run_setenv (run, "PATH", "/usr/bin:/bin");
  run_setenv (run, "HOME", staged (""));
  run_setenv (run, "LD_LIBRARY_PATH", staged ("runtime"));
  return run;
}

void
run_free (Run *run)
{
  g_clear_object (&run->profile);
  g_object_unref (run->launcher);
  g_free (run->directory);
  g_free (run->out);
  g_free (run->err);
  g_free (run);
}

void
run_setenv (Run *run, const char *name, const char *value)
{
  g_subprocess_launcher_setenv (run->launcher, name, value, TRUE);
}

GSubprocess *
run_start (Run *run, const char *const *argv)
{
  g_autoptr (GError) error = NULL;
  GSubprocess *process = g_subprocess_launcher_spawnv (run->launcher, argv, &error);

  g_assert_no_error (error);
  return process;
}

void
run_finish (Run *run, GSubprocess *process)
{
  g_autoptr (GError) error = NULL;
  int status;

  g_clear_pointer (&run->out, g_free);
  g_clear_pointer (&run->err, g_free);
  alarm (PATIENCE_S);
  g_subprocess_communicate_utf8 (process, NULL, NULL, &run->out, &run->err, &error);
  alarm (0);
  g_assert_no_error (error);
  status = g_subprocess_get_status (process);
  run->status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
  if (run->err[0] != '\0')
    g_test_message ("%s", run->err);
}

void
run_command (Run *run, const char *const *argv)
{
  g_autoptr (GSubprocess) process = run_start (run, argv);

  run_finish (run, process);
}

void
run_ok (Run *run, const char *const *argv)
{
  run_command (run, argv);
  g_assert_cmpint (run->status, ==, 0);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

static GStrv
list_files (const Run *run, const char *prefix, gboolean in_full)
{
  g_autoptr (GDir) directory = g_dir_open (run->directory, 0, NULL);
  GPtrArray *names = g_ptr_array_new ();

  for (const char *name; (name = g_dir_read_name (directory)) != NULL;)
    if (g_str_has_prefix (name, prefix))
      g_ptr_array_add (names, g_build_filename (in_full ? run->directory : "", name, NULL));
  g_ptr_array_sort (names, compare_names);
  g_ptr_array_add (names, NULL);
  return (GStrv) g_ptr_array_free (names, FALSE);
}

char *
run_list_files (const Run *run)
{
  g_auto (GStrv) names = list_files (run, "", FALSE);

  return g_strjoinv (" ", names);
}

void
assert_files (const Run *run, const char *expected)
{
  g_autofree char *files = run_list_files (run);

  g_assert_cmpstr (files, ==, expected);
}

static void
load (Run *run, const char *const *paths)
{
  g_autoptr (GError) error = NULL;

  g_clear_object (&run->profile);
  g_assert_nonnull (paths[0]);
  run->profile = wick_load (paths, NULL, NULL, &error);
  g_assert_no_error (error);
}

void
run_load (Run *run, const char *file)
{
  g_autofree char *path = g_build_filename (run->directory, file, NULL);

  load (run, ARGS (path));
}

void
run_load_once_sealed (Run *run, const char *file)
{
  for (int i = 0; run_load (run, file), !run->profile->complete; i++)
    {
      g_assert_cmpint (i, <, PATIENCE_S * 20);
      g_usleep (G_USEC_PER_SEC / 20);
    }
}

gboolean
need_namespaces (void)
{
  g_autoptr (Run) run = run_new ();

  run_command (run, ARGS ("unshare", "-Urpfmn", "--mount-proc", "true"));
  if (run->status != 0)
    g_test_skip ("an ordinary user may not make namespaces here");
  return run->status == 0;
}

gboolean
need_root (void)
{
  if (getuid () != 0)
    g_test_skip ("only root can change its user");
  return getuid () == 0;
}

void
run_profiled (Run *run, Mode mode, int frequency, const char *const *argv)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *rate = g_strdup_printf ("%d", frequency);
  g_auto (GStrv) command = NULL, paths = NULL;

  if (mode == MODE_LINKED)
    {
      run_setenv (run, "CPUPROFILE", "profile");
      run_setenv (run, "CPUPROFILE_FREQUENCY", rate);
    }
  else if (mode != MODE_ALONE)
    g_strv_builder_add_many (builder, WICK, "record", "--no-symbols", "-o", "profile", "-F", rate,
                             mode == MODE_WALL     ? "--wall"
                             : mode == MODE_MEMORY ? "--memory=512"
                                                   : "--",
                             NULL);
  if (mode == MODE_TIMER)
    run_setenv (run, "WICK_CLOCK", "timer");
  g_strv_builder_addv (builder, (const char **) argv);
  command = g_strv_builder_end (builder);
  run_command (run, (const char *const *) command);
  paths = list_files (run, "profile", TRUE);
  if (mode != MODE_ALONE)
    load (run, (const char *const *) paths);
}

void
run_workload (Run *run, Mode mode, int frequency, const char *scenario)
{
  g_test_message ("%s", mode_names[mode]);
  run_profiled (
      run, mode, frequency,
      ARGS (mode == MODE_LINKED ? WORKLOAD ("workload-linked") : WORKLOAD ("workload"), scenario));
}

Run *
run_scenario (Mode mode, int frequency, const char *scenario)
{
  Run *run = run_new ();

  run_workload (run, mode, frequency, scenario);
  g_assert_cmpint (run->status, ==, 0);
  return run;
}

static double
find_number (const char *text, const char *pattern)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *number = NULL;

  if (!g_regex_match (regex, text, 0, &match))
    g_assert_cmpstr (text, ==, pattern);
  number = g_match_info_fetch (match, 1);
  return g_ascii_strtod (number, NULL);
}

double
run_told (const Run *run, const char *name)
{
  g_autofree char *pattern = g_strdup_printf ("^%s (\\d+)", name);

  return find_number (run->out, pattern);
}

char *
stack_text (const WickProfile *profile, guint32 stack)
{
  GString *text = g_string_new (";");

  for (; stack != WICK_NONE; stack = profile->stack_parent[stack])
    g_string_prepend_c (
        g_string_prepend (text, profile->functions[profile->stack_function[stack]].name), ';');
  return g_string_free (text, FALSE);
}

typedef enum
{
  SUM_CPU,
  SUM_BLOCKED,
  SUM_ALL,
} Sum;

static double
sum_ms (const WickProfile *profile, const char *pattern, Sum sum)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  guint64 *ns_by_tip = g_new0 (guint64, profile->n_tips + 1);
  guint64 sum_ns = 0;

  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);

      if (sum == SUM_ALL
          || (sum == SUM_CPU ? !sample.off_cpu : sample.state == WICK_SAMPLE_STATE_BLOCKED))
        ns_by_tip[profile->sample_tip[i]] += sample.amount.weight;
    }
  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    {
      g_autofree char *text = stack_text (profile, profile->tip_stack[tip]);

      sum_ns += g_regex_match (regex, text, 0, NULL) ? ns_by_tip[tip] : 0;
    }
  g_free (ns_by_tip);
  return sum_ns / 1e6;
}

double
cpu_ms (const Run *run, const char *pattern)
{
  return sum_ms (run->profile, pattern, SUM_CPU);
}

double
blocked_ms (const Run *run, const char *pattern)
{
  return sum_ms (run->profile, pattern, SUM_BLOCKED);
}

double
total_ms (const Run *run, const char *pattern)
{
  return sum_ms (run->profile, pattern, SUM_ALL);
}

double
pprof_samples (Run *run, const char *file, const char *function)
{
  g_autofree char *row = g_strdup_printf ("^ *\\d+ +\\S+ +\\S+ +(\\d+) +\\S+ +%s$", function);

  run_setenv (run, "PPROF_TMPDIR", staged (""));
  run_ok (run,
          ARGS ("/usr/bin/go", "tool", "pprof", "-top", "-sample_index=samples", "-nodefraction=0",
                function != NULL ? "-symbolize=local" : "-symbolize=none", file));
  return find_number (run->out, function != NULL ? row : "of (\\d+) total");
}
