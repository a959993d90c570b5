/* Exit statuses, the tree of processes, --process and --by. family.c explains its words. */
#include "cli/tests.h"
#include "core/analysis/process-text.h"
#include "core/analysis/process-tree.h"
#include "support/measured.h"

#include <sys/utsname.h>

static gboolean
pidfds_keep_statuses (void)
{
  struct utsname system;
  char *rest;
  guint64 major;

  uname (&system);
  major = g_ascii_strtoull (system.release, &rest, 10);
  return major > 6 || (major == 6 && g_ascii_strtoull (rest + 1, NULL, 10) >= 15);
}

/* Returns the report of the file `family`, by process. */
static char *
record_family (int status, gboolean on_old_kernel, const char *words)
{
  g_free (run (status, NULL, "%s wick record -o family -- %s %s",
               on_old_kernel ? FAMILY " old-kernel exec" : "", FAMILY, words));
  return run (0, NULL, "wick report --by process family");
}

/* Both are regular expressions, and `arguments` matches the end of the row. */
static void
assert_status (const char *report, const char *arguments, const char *status)
{
  g_autofree char *pattern = g_strdup_printf ("\\d  (%s) +\\S*family %s$", status, arguments);

  if (!g_regex_match_simple (pattern, report, G_REGEX_MULTILINE, 0))
    g_error ("“%s” is not in:\n%s", pattern, report);
}

static void
test_statuses (gconstpointer on_old_kernel)
{
  g_autofree char *report =
      record_family (128 + SIGTERM, on_old_kernel != NULL,
                     "child 'exit 0' child 'exit 259' child '_exit 4' child 'raw 5' child 'kill 9' "
                     "zombie 'kill 10' zombie 'raw 0' zombie 'late 13' child 'thread 12' kill 15");
  g_autofree char *info = run (0, NULL, "wick info family");
  gboolean knows_reaped = on_old_kernel == NULL && pidfds_keep_statuses ();

  assert_contains (info, "family child exit 0 child");
  assert_status (report, "exit 0", "exit 0");
  assert_status (report, "exit 259", "exit 3");
  assert_status (report, "_exit 4", "exit 4");
  assert_status (report, "raw 5", knows_reaped ? "exit 5" : "exit 5|unknown");
  assert_status (report, "kill 9", knows_reaped ? "SIGKILL" : "SIGKILL|unknown");
  assert_status (report, "kill 10", "SIGUSR1");
  assert_status (report, "raw 0", "exit 0");
  assert_status (report, "late 13", "SIGPIPE");
  assert_status (report, "thread 12", "SIGUSR2|unknown");
  assert_status (report, "child .*", "SIGTERM");
}

static void
test_status_without_runtime (void)
{
  g_autofree char *report = record_family (7, TRUE, "exec " STATIC_FAMILY " work 200 exit 7");

  assert_status (report, "exec .*", "exec");
  assert_status (report, "work 200 exit 7", "exit 7");
}

static void
test_exec (void)
{
  g_autofree char *report = record_family (
      6, FALSE, "child 'exit 1' exec /nowhere exec " FAMILY " child 'exit 2' work 20 exit 6");
  g_autofree char *json = run (0, NULL, "wick report --by process --json family");
  g_autoptr (JsonNode) rows = query (json, "$.processes");
  JsonObject *by_code[7] = { NULL }; /* the program that called exec is at 0 */

  assert_status (report, "child exit 2 work 20 exit 6", "exit 6");
  g_assert_cmpuint (json_array_get_length (json_node_get_array (rows)), ==, 4);
  for (guint i = 0; i < 4; i++)
    {
      JsonObject *row = json_array_get_object_element (json_node_get_array (rows), i);

      by_code[json_object_get_int_member (row, "exit_code")] = row;
    }
#define NUMBER(code, key) json_object_get_int_member (by_code[code], key)
  g_assert_cmpstr (json_object_get_string_member (by_code[0], "status"), ==, "exec");
  g_assert_true (json_object_get_null_member (by_code[0], "parent_id"));
  g_assert_cmpint (NUMBER (6, "pid"), ==, NUMBER (0, "pid"));
  g_assert_cmpint (NUMBER (6, "parent_id"), ==, NUMBER (0, "id"));
  g_assert_cmpint (NUMBER (1, "parent_id"), ==, NUMBER (0, "id"));
  g_assert_cmpint (NUMBER (2, "parent_id"), ==, NUMBER (6, "id"));
  g_assert_cmpint (NUMBER (6, "start_ns"), >, NUMBER (1, "start_ns"));
#undef NUMBER
}

static void
test_reused_pids (void)
{
  const WickExitStatus exited = { WICK_EXIT_STATUS_CODE, 0 };
  const WickProcess processes[] = {
    { 1, 0, .start_ns = 0, .end_ns = 9000 * FIXTURE_MS, .lineage = 1 },
    { 2, 1, .start_ns = 1, .end_ns = 2, .called_exec = TRUE, .lineage = 2 },
    { 3, 2, .start_ns = 2, .end_ns = 3, .exit_status = exited, .lineage = 3 },
    { 2, 1, .start_ns = 5, .end_ns = 6, .called_exec = TRUE, .lineage = 4 },
    { 2, 1, .start_ns = 6, .end_ns = 9, .exit_status = exited, .lineage = 4 },
    { 3, 2, .start_ns = 7, .end_ns = 8, .exit_status = exited, .lineage = 5 },
    /* Its parent is a third holder of pid 2, which was not recorded. */
    { 4, 2, .start_ns = 8000 * FIXTURE_MS, .end_ns = 8001 * FIXTURE_MS, .lineage = 6 },
  };
  const guint32 expected[] = { WICK_NONE, 0, 1, 0, 3, 4, WICK_NONE };
  g_autofree guint32 *parents = wick_find_process_parents (
      &(WickProfile){ .n_processes = G_N_ELEMENTS (processes), .processes = processes });

  g_assert_cmpmem (parents, sizeof expected, expected, sizeof expected);
}

static void
test_times (void)
{
  g_autofree char *report = record_family (0, FALSE, "child 'work 50' child 'work 200'");
  g_autofree char *json = run (0, NULL, "wick report --by process --json family");
  g_autofree char *by_pid = run (0, NULL, "wick report --json --process %.0f family",
                                 query_number (json, "$.processes[1].pid"));
  g_autofree char *programs = run (0, NULL, "wick report --by program --json family");

  assert_status (report, "work 200", "exit 0");
  assert_matches (json, "$.processes[0].argv[2]", "['200']");
  assert_near (query_number (json, "$.processes[0].cpu_ns") / 1e6, 200, 20);
  assert_near (query_number (json, "$.processes[1].cpu_ns") / 1e6, 50, 15);
  g_assert_cmpfloat (query_number (json, "$.processes[0].elapsed_ns") / 1e6, >=, 199);
  g_assert_cmpfloat (query_number (json, "$.processes[2].elapsed_ns") / 1e6, >=, 249);
  g_assert_cmpfloat (query_number (by_pid, "$.samples"), ==,
                     query_number (json, "$.processes[1].total"));
  assert_matches (programs, "$.programs[*].processes", "[3]");
  g_assert_cmpfloat (query_number (programs, "$.programs[0].total"), ==,
                     query_number (json, "$.samples"));
}

/* Process 9 is an `app` that failed after 3 ms of work and a wait, and `idle` has no sample. */
static void
write_others (void)
{
  FixtureRecording *second = fixture_recording_new (9, FIXTURE_MS);
  FixtureRecording *idle = fixture_recording_new (10, FIXTURE_MS);
  WickTitleRecord title = { wick_bytes_of ("idle\033"), { "idle", sizeof "idle" } };

  fixture_recording_sample (second, 1, "main:1;other:2", 3, 50);
  wick_stream_writer_add_exit (&second->writer, (WickExitStatus){ WICK_EXIT_STATUS_CODE, 2 });
  write_recording ("second", second, TRUE);
  wick_stream_writer_add_title (&idle->writer, &title);
  write_recording ("idle", idle, TRUE);
}

static void
test_process_filter (void)
{
  g_autofree char *none = NULL;

  write_others ();
  assert_prints ("wick export -f folded --process 9 game second", "main;other 3\n");
  assert_prints ("wick export -f folded --process 7 --process 10 game second idle", GAME_FOLDED);
  assert_prints ("wick export -f folded --process app --thread worker game second",
                 "start;leaf 1\n");
  none = run (0, NULL, "wick report --json --process 10 game idle");
  assert_matches (none, "$.samples", "[0]");
  assert_refused (1, "wick report --process cc1 game idle",
                  "no process “cc1”. It has: app, idle\\x1b.");
  assert_refused (1, "wick diff --process 9 second game", "no process “9”");
}

static void
assert_groups (const char *arguments, const char *path, const char *expected)
{
  g_autofree char *json = run (0, NULL, "wick report --json --by %s", arguments);

  assert_matches (json, path, expected);
}

static void
test_groups (void)
{
  FixtureRecording *waiter = fixture_recording_new (3, FIXTURE_MS);
  g_autofree char *text = NULL;

  write_others ();
  assert_groups ("process game second idle", "$.processes[*].total", "[10,3,0]");
  assert_groups ("process game second", "$.processes[*].status", "['unknown','exited']");
  assert_groups ("process -n 1 game second", "$.processes[*].argv", "[['./app','two words']]");
  assert_groups ("process --focus other game second idle", "$.processes[*].pid", "[9]");
  assert_groups ("process --to 15ms game second", "$.processes[*].total", "[5,0]");
  assert_groups ("program game idle second", "$.programs[*].total", "[13,0]");
  assert_groups ("program game idle second", "$.programs[*].processes", "[2,1]");
  assert_groups ("program game second", "$.programs[*].failed", "[1]");
  assert_groups ("thread game second", "$.threads[*].total", "[9,3,1]");
  assert_groups ("thread --during frame game", "$.threads[*].total", "[6]");
  assert_groups ("module physics", "$.modules[*].name", "['libm.so.6','libc.so.6','app']");
  assert_groups ("module physics", "$.modules[*].self", "[14,7,4]");
  assert_groups ("module physics", "$.modules[*].total", "[14,25,24]");
  text = run (0, NULL, "wick report --by process game second idle");
  assert_contains (text, "unknown  idle\\x1b\n");
  assert_refused (2, "wick report --by file game", "process, program, thread or module");
  assert_refused (2, "wick report --by thread --tree game", "cannot be combined");

  fixture_recording_use_wall_clock (waiter);
  fixture_recording_sample (waiter, 1, "main:1", 2, 5);
  fixture_recording_wait (waiter, "main:1;read:2", WICK_WIRE_STATE_PLAIN, 5, 25);
  write_recording ("waiter", waiter, TRUE);
  assert_groups ("process --measure wait waiter", "$.processes[*].total", "[20]");
  assert_groups ("process --measure wait waiter", "$.processes[*].cpu_ns", "[2000000]");
}

static void
assert_shortened (const char *command, const char *expected)
{
  g_auto (GStrv) argv = NULL;
  g_autofree char *text = NULL;

  g_assert_true (g_shell_parse_argv (command, NULL, &argv, NULL));
  text = wick_process_get_short_command (
      &(WickProcess){ .name = argv[0], .argv = (const char *const *) argv });
  g_assert_cmpstr (text, ==, expected);
}

static void
test_short_commands (void)
{
#define FLAGS "-I include -I ../include -D _GNU_SOURCE -D _FILE_OFFSET_BITS=64 -Wall -Wextra"
  assert_shortened ("make -j 4", "make -j 4");
  assert_shortened ("cc1 " FLAGS " -MD a.c.d ../a.c -dumpbase a.c.c -dumpbase-ext .c -o /tmp/x.s",
                    "cc1 … ../a.c …");
  assert_shortened ("cc1 " FLAGS " 'my file.c' -dumpbase 'my file.c'", "cc1 … my file.c …");
  assert_shortened ("ld " FLAGS " -o 'my app' a.o", "ld … -o my app …");
  assert_shortened ("sh -c 'cc " FLAGS " -c b.cpp'", "sh … b.cpp");
  assert_shortened ("ld " FLAGS " -o app a.o b.o", "ld … -o app …");
  assert_shortened ("tool " FLAGS, "tool -I include -I ../include -D _GNU_SOURCE -D …");
#undef FLAGS
}

static void
write_run (const char *name, guint32 weight, guint32 exit_code)
{
  FixtureRecording *recording = fixture_recording_new (7, FIXTURE_MS);

  for (guint32 i = 1; i <= weight; i++)
    fixture_recording_sample (recording, 1, "main:1", 1, i);
  wick_stream_writer_add_exit (&recording->writer,
                               (WickExitStatus){ WICK_EXIT_STATUS_CODE, exit_code });
  write_recording (name, recording, TRUE);
}

static void
test_failed_run_is_not_faster (void)
{
  g_autofree char *errors = NULL, *output = NULL, *all = NULL;

  write_run ("good", 400, 0);
  write_run ("failed", 100, 1);
  write_run ("always-fails", 400, 1);
  output = run (3, &errors, "wick diff --fail-above 5 good failed");
  all = g_strconcat (output, errors, NULL);
  assert_contains (all, "ended with exit 1, and in another run with exit 0.");
  g_free (run (0, NULL, "wick diff --fail-above 5 always-fails failed"));
}

void
add_process_tests (void)
{
  g_test_add_data_func ("/processes/statuses", NULL, test_statuses);
  g_test_add_data_func ("/processes/statuses-on-an-old-kernel", "", test_statuses);
  g_test_add_func ("/processes/status-without-runtime", test_status_without_runtime);
  g_test_add_func ("/processes/exec", test_exec);
  g_test_add_func ("/processes/reused-pids", test_reused_pids);
  add_measuring_test ("/processes/times", test_times);
  g_test_add_func ("/processes/filter", test_process_filter);
  g_test_add_func ("/processes/groups", test_groups);
  g_test_add_func ("/processes/short-commands", test_short_commands);
  g_test_add_func ("/processes/failed-run-is-not-faster", test_failed_run_is_not_faster);
}
