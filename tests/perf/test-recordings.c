/* Files from the real perf, against what perf reads in them and the known stacks of the workload.
 */
#include "perf/support.h"
#include "support/command.h"

#define RECORD "perf record -q -N --no-bpf-event --user-callchains "
#define CLOCK "-e cpu-clock:u -c 500000 "
#define TO_FILE " -o perf.data ./app ./next"

/* Skips the test if perf is missing, or if the kernel refuses it. */
static gboolean
record (const char *command)
{
  const char *argv[] = { "sh", "-c", command, NULL };
  g_autofree char *errors = NULL;
  int status = -1;

  g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &errors, &status,
                NULL);
  if (status != 0)
    g_test_skip_printf ("perf cannot record here: %s", g_strdelimit (errors, "\n", ' '));
  return status == 0;
}

/* Lists each sample as `PERIOD EVENT: ADDRESS SYMBOL`. `perf report` would add them up, but that of
 * Linux 6.1 crashes on some of these files. */
static char *
list_samples (void)
{
  return run (0, NULL, "perf script -i perf.data -G -F period,event,ip,sym");
}

static guint64
sum_listed (const char *list, const char *event, const char *symbol)
{
  g_auto (GStrv) lines = g_strsplit (list, "\n", -1);
  guint64 sum = 0;

  for (char **line = lines; *line != NULL; line++)
    if (strstr (*line, event) != NULL && g_str_has_suffix (*line, symbol))
      sum += g_ascii_strtoull (*line, NULL, 10);
  g_assert_cmpuint (sum, >, 0);
  return sum;
}

static void
assert_agrees_with_perf (WickProfile *profile)
{
  g_autofree char *list = list_samples ();

  g_assert_cmpuint (sum_matching (profile, "cpu", ""), ==, sum_listed (list, "cpu-clock", ""));
  g_assert_cmpuint (sum_matching (profile, "cpu", ";hot$"), ==,
                    sum_listed (list, "cpu-clock", " hot"));
  if (strstr (list, "page-faults") != NULL)
    g_assert_cmpuint (sum_matching (profile, "page-faults", ""), ==,
                      sum_listed (list, "page-faults", ""));
}

static void
test_total_of_perf_report (void)
{
  g_autoptr (WickProfile) profile =
      record (RECORD CLOCK "-o perf.data ./app") ? load_file ("perf.data") : NULL;

  if (profile == NULL)
    return;

  g_autofree char *report = run (0, NULL, "perf report -i perf.data --stdio");
  g_autofree char *line = g_strdup_printf ("Event count (approx.): %lu\n", profile->total.weight);
  assert_contains (report, line);
}

static void
assert_has_each_part (WickProfile *profile, const char *callers)
{
  static const char *const parts[][2] = { { "app", "hot" },
                                          { "my worker 2", "hot" },
                                          { "next", "other" } };

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      g_autofree char *pattern =
          g_strdup_printf ("^%s \\d+;%s%s$", parts[i][0], callers, parts[i][1]);

      g_assert_cmpuint (sum_matching (profile, "cpu", pattern), >, 0);
    }
  g_assert_cmpuint (sum_matching (profile, "cpu", "^next .*;hot$|^app .*;other$"), ==, 0);
}

static void
test_frame_pointers (gconstpointer command)
{
  g_autoptr (WickProfile) profile = record (command) ? load_file ("perf.data") : NULL;

  if (profile == NULL)
    return;
  assert_agrees_with_perf (profile);
  assert_has_each_part (profile, ".*(main|run_thread);work;");
}

static void
test_dwarf (gconstpointer command)
{
  g_autoptr (WickProfile) profile = record (command) ? load_file ("perf.data") : NULL;

  if (profile == NULL)
    return;
  assert_agrees_with_perf (profile);
  assert_has_each_part (profile, "(_start;.*main|[^[]*;run_thread);work;");
  g_assert_cmpuint (sum_matching (profile, "cpu", "(?<!;work);(hot|other)$"), ==, 0);
}

static void
test_short_copy (void)
{
  g_autoptr (WickProfile) profile = record (RECORD CLOCK "--call-graph dwarf,32 -o perf.data ./app")
                                        ? load_file ("perf.data")
                                        : NULL;

  if (profile == NULL)
    return;
  g_assert_cmpuint (sum_matching (profile, "cpu", ";\\[truncated\\];work;hot$"), >, 0);
  assert_contains (profile->notices[0].message, "dwarf,65528");
}

static void
test_group (void)
{
  g_autoptr (WickProfile) profile =
      record (RECORD "-g -c 500000 -e '{cpu-clock,page-faults}:Su' -o perf.data ./app")
          ? load_file ("perf.data")
          : NULL;

  if (profile == NULL)
    return;
  assert_agrees_with_perf (profile);
  g_assert_cmpuint (profile->n_measures, ==, 2);
}

static void
test_kernel (void)
{
  g_autoptr (WickProfile) profile =
      record ("perf record -q -N --no-bpf-event -g -e cpu-clock:k -o perf.data dd if=/dev/zero "
              "of=/dev/null bs=1M count=1000 && grep -q '^ffff.* vfs_read$' /proc/kallsyms")
          ? load_file ("perf.data")
          : NULL;
  g_autofree char *list = profile != NULL ? list_samples () : NULL;

  if (profile == NULL)
    return;
  g_assert_cmpuint (sum_matching (profile, "cpu", ";\\[kernel\\];"), ==,
                    sum_listed (list, "cpu-clock", ""));
  g_assert_cmpuint (
      sum_matching (profile, "cpu", "(read|syscall_cancel).*;\\[kernel\\];.*;vfs_read;"), >, 0);
}

static void
test_command_needs_no_perf (void)
{
  g_autofree char *wick = g_find_program_in_path ("wick"), *report = NULL;

  if (!record (RECORD CLOCK "--call-graph dwarf,2048 -z -o perf.data ./app"))
    return;
  report = run (0, NULL, "env PATH=/absent %s report --json perf.data", wick);
  assert_query (report, "$.functions[0].name", "hot");
}

static void
check_script (WickProfile *direct, const char *fields)
{
  g_autofree char *text = run (0, NULL, "perf script -i perf.data --no-inline -F %s", fields);
  g_autoptr (GBytes) bytes = g_bytes_new (text, strlen (text));
  g_autoptr (WickProfile) profile = load_bytes (bytes, NULL);
  gboolean has_event = strstr (fields, "event") != NULL;
  guint n_workers = 0;

  g_test_message ("%s", fields);
  g_assert_nonnull (profile);
  g_assert_cmpuint (profile->n_notices, ==, 0);
  g_assert_cmpuint (profile->n_samples, ==, direct->n_samples);
  g_assert_true (!has_event || profile->n_measures == 2);
  if (has_event && strstr (fields, "period") != NULL && strstr (fields, "sym") != NULL)
    {
      g_assert_cmpuint (sum_matching (profile, "cpu", ";hot$"), ==,
                        sum_matching (direct, "cpu", ";hot$"));
      g_assert_cmpuint (sum_matching (profile, "page-faults", ""), ==,
                        sum_matching (direct, "page-faults", ""));
    }
  for (guint32 i = 0; i < profile->n_threads; i++)
    n_workers += g_str_equal (profile->threads[i].name, "my worker 2");
  g_assert_cmpuint (n_workers, ==, strstr (fields, "comm") != NULL);
}

/* The text of each layout must give what the perf.data file itself gives. */
static void
test_script_layouts (gconstpointer call_graphs)
{
  static const char *const fields[] = { "comm",   "pid",   "tid",    "cpu", "time",
                                        "period", "event", "symoff", "sym", "dso",
                                        "weight", "uregs", "misc",   "addr" };
  g_autofree char *command =
      g_strconcat (RECORD CLOCK "-e page-faults/period=9/u -d -W --sample-cpu --user-regs=sp ",
                   call_graphs, TO_FILE, NULL);
  g_autoptr (WickProfile) direct = record (command) ? load_file ("perf.data") : NULL;
  g_autoptr (GRand) rand = g_rand_new_with_seed (strlen (call_graphs));

  if (direct == NULL)
    return;
  check_script (direct, "comm,tid,event,period,ip,sym,dso");
  for (int i = 0; i < (g_test_thorough () ? 300 : 4); i++)
    {
      g_autoptr (GString) chosen = g_string_new ("ip");

      for (gsize f = 0; f < G_N_ELEMENTS (fields); f++)
        if (g_rand_boolean (rand))
          g_string_append_printf (chosen, ",%s%s", fields[f],
                                  g_str_equal (fields[f], "symoff") ? ",sym" : "");
      check_script (direct, chosen->str);
    }
}

static void
install_workloads (void)
{
  install_workload ("hot", "app");
  install_workload ("other", "next");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/perf-recordings/frame-pointers",
                        RECORD CLOCK "-g -e page-faults/period=3/u" TO_FILE, test_frame_pointers);
  g_test_add_data_func ("/perf-recordings/pipe",
                        RECORD CLOCK "-g -e page-faults/period=3/u -o - ./app ./next >perf.data",
                        test_frame_pointers);
  g_test_add_data_func ("/perf-recordings/dwarf", RECORD CLOCK "--call-graph dwarf,2048" TO_FILE,
                        test_dwarf);
  g_test_add_data_func ("/perf-recordings/compressed",
                        RECORD CLOCK "--call-graph dwarf,2048 -z" TO_FILE, test_dwarf);
  g_test_add_func ("/perf-recordings/short-copy", test_short_copy);
  g_test_add_func ("/perf-recordings/total-of-perf-report", test_total_of_perf_report);
  g_test_add_func ("/perf-recordings/group", test_group);
  g_test_add_func ("/perf-recordings/kernel", test_kernel);
  g_test_add_func ("/perf-recordings/command-needs-no-perf", test_command_needs_no_perf);
  g_test_add_data_func ("/perf-recordings/script/flat", "", test_script_layouts);
  g_test_add_data_func ("/perf-recordings/script/call-graphs", "-g", test_script_layouts);
  return run_command_tests (install_workloads);
}
