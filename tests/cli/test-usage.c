#include "cli/tests.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <pty.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static void
test_help_everywhere (void)
{
  const char *const commands[][2] = {
    { "record", "--frequency" }, { "view", "viewer" },       { "report", "--during" },
    { "export", "firefox" },     { "diff", "--fail-above" }, { "info", "--json" },
  };
  g_autofree char *overview = run (0, NULL, "wick --help");
  g_autofree char *report = run (0, NULL, "wick report -h");
  g_autofree char *version = run (0, NULL, "wick --version");

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *help = run (0, NULL, "wick %s --help", commands[i][0]);
      g_autofree char *usage = g_strdup_printf ("Usage:\n  wick %s ", commands[i][0]);

      assert_contains (overview, commands[i][0]);
      assert_contains (help, usage);
      assert_contains (help, commands[i][1]);
    }
  assert_prints ("wick help report", report);
  assert_prints ("env LC_ALL=C wick --help", overview);
  g_assert_true (g_regex_match_simple ("^wick \\d+\\.\\d+\\.\\d+\n$", version, 0, 0));
}

/* Before any file is read: `absent` would be a failure. */
static void
test_misuse_exits_with_2 (void)
{
  const char *const cases[][2] = {
    { "wick", "Usage: wick COMMAND" },
    { "wick frobnicate", "no command “frobnicate”" },
    { "wick info --tree absent", "See “wick info --help”" },
    { "wick report --from", "--from" },
    { "wick report --from 1,5 absent", "not “1,5”" },
    { "wick report --from 2 --to 1 absent", "earlier than --to" },
    { "wick report --focus ( absent", "--focus: " },
    { "wick report --limit -1 absent", "--limit" },
    { "wick report --min-percent nan absent", "--min-percent" },
    { "wick report --lines main --tree absent", "--lines" },
    { "wick export -o out.txt absent", "Choose a format" },
    { "wick export -f gif absent", "no format “gif”" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (2, cases[i][0], cases[i][1]);
}

static void
test_default_file_and_standard_input (void)
{
  assert_refused (1, "wick report", "wick.cpuprofile: No such file");
  write_recording ("wick.cpuprofile", start_game (FIXTURE_MS), TRUE);
  assert_prints ("wick export -f folded", GAME_FOLDED);
  g_assert_no_errno (g_remove ("wick.cpuprofile"));
  assert_prints ("sh -c 'gzip <game | wick export -f folded -'", GAME_FOLDED);
}

static void
test_full_standard_output (void)
{
  assert_refused (1, "sh -c 'wick report game >/dev/full'", "No space left");
  assert_refused (1, "sh -c 'wick info --json game >/dev/full'", "No space left");
}

/* The viewer's own tests open the real one. This stand-in shows what it would be given. */
static void
test_view_starts_the_viewer_beside_it (void)
{
  g_autofree char *wick = g_find_program_in_path ("wick");

  g_free (run (0, NULL, "install -D '%s' prefix/bin/wick", wick));
  assert_refused (1, "prefix/bin/wick view game", "“wick report” works without it");

  write_file ("prefix/bin/wick-viewer", "#!/bin/sh\nprintf '[%s]' \"$@\"\n");
  g_assert_no_errno (g_chmod ("prefix/bin/wick-viewer", 0755));
  assert_prints ("prefix/bin/wick view --sysroot /mnt game 'a $b'",
                 "[--sysroot][/mnt][game][a $b]");
  assert_prints ("env -C prefix bin/wick view", "[]");
  write_file ("prefix/wick.cpuprofile", "");
  assert_prints ("env -C prefix bin/wick view", "[wick.cpuprofile]");
}

static void
test_links_no_gtk (void)
{
  g_autofree char *libraries = run (0, NULL, "sh -c 'ldd \"$(command -v wick)\"'");

  assert_contains (libraries, "libglib");
  g_assert_null (strstr (libraries, "libgtk"));
}

/* Returns FALSE once the terminal is closed. */
static gboolean
read_terminal (int terminal, GString *shown)
{
  char text[256];
  gssize size = read (terminal, text, sizeof text);

  g_string_append_len (shown, text, MAX (size, 0));
  return size > 0;
}

/* The load lasts for as long as the test holds back the input. */
static void
test_progress_on_a_terminal (void)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_autoptr (GString) shown = g_string_new (NULL);
  g_autoptr (GSubprocess) wick = NULL;
  g_autofree char *output = NULL;
  int terminal, its_end;

  g_assert_no_errno (openpty (&terminal, &its_end, NULL, NULL, NULL));
  g_subprocess_launcher_take_stderr_fd (launcher, its_end);
  g_subprocess_launcher_setenv (launcher, "TERM", "xterm", TRUE);
  wick = g_subprocess_launcher_spawn (launcher, NULL, "wick", "export", "-f", "folded", "-", NULL);
  g_subprocess_launcher_close (launcher);

  while (strstr (shown->str, "Reading… 0%") == NULL)
    g_assert_true (read_terminal (terminal, shown));
  g_assert_true (g_subprocess_communicate_utf8 (wick, "a;b 1\n", NULL, &output, NULL, NULL));
  while (read_terminal (terminal, shown))
    continue;
  close (terminal);
  g_assert_cmpstr (output, ==, "a;b 1\n");
  g_assert_true (g_str_has_suffix (shown->str, ERASE_LINE));

  assert_prints ("sh -c '(sleep 0.5; echo a 1) | TERM=xterm wick export -f folded -'", "a 1\n");
}

static char *
report_on_a_terminal (const char *file)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  GString *shown = g_string_new (NULL);
  g_autoptr (GSubprocess) wick = NULL;
  int terminal, its_end;

  g_assert_no_errno (openpty (&terminal, &its_end, NULL, NULL, NULL));
  g_subprocess_launcher_take_stdout_fd (launcher, its_end);
  wick = g_subprocess_launcher_spawn (launcher, NULL, "wick", "report", file, NULL);
  g_subprocess_launcher_close (launcher);
  while (read_terminal (terminal, shown))
    continue;
  close (terminal);
  g_assert_true (g_subprocess_wait_check (wick, NULL, NULL));
  return g_string_free (shown, FALSE);
}

static void
test_report_suggests_what_the_profile_has (void)
{
  g_autofree char *piped = run (0, NULL, "wick report game"),
                  *plain = report_on_a_terminal ("game");
  g_autofree char *waiting = NULL, *own = NULL;

  g_assert_null (strstr (piped, "--tree"));
  assert_contains (plain, "--tree");
  g_assert_true (strstr (plain, "--waits") == NULL && strstr (plain, "--by process") == NULL);
  write_fixture ("own", "pprof", "main@m.c:1;draw@m.c:9;libz.so.1!crc 5\nmain@m.c:2 3\n");
  own = report_on_a_terminal ("own");
  assert_contains (own, "--lines draw");
  g_free (run (0, NULL, "wick record -o waiting --wall sh -c 'sleep 0.02; sleep 0.02; true'"));
  waiting = report_on_a_terminal ("waiting");
  assert_contains (waiting, "--waits");
  assert_contains (waiting, "--by process");
}

static void
test_names_are_missed_only_where_they_count (void)
{
  g_autofree char *of_threads = NULL, *of_functions = NULL, *of_focus = NULL;

  write_fixture ("stripped", "pprof", "main;libz.so.1!0x10 500\n");
  g_free (run (0, &of_threads, "wick report --by thread stripped"));
  g_free (run (0, &of_focus, "wick report --by thread --focus main stripped"));
  g_free (run (0, &of_functions, "wick report stripped"));
  g_assert_null (strstr (of_threads, "no symbol"));
  assert_contains (of_focus, "no symbol");
  assert_contains (of_functions, "no symbol");
}

void
add_usage_tests (void)
{
  g_test_add_func ("/usage/help-everywhere", test_help_everywhere);
  g_test_add_func ("/usage/misuse-exits-with-2", test_misuse_exits_with_2);
  g_test_add_func ("/usage/default-file-and-standard-input", test_default_file_and_standard_input);
  g_test_add_func ("/usage/report-suggests-what-the-profile-has",
                   test_report_suggests_what_the_profile_has);
  g_test_add_func ("/usage/names-are-missed-only-where-they-count",
                   test_names_are_missed_only_where_they_count);
  g_test_add_func ("/usage/full-standard-output", test_full_standard_output);
  g_test_add_func ("/usage/view-starts-the-viewer-beside-it",
                   test_view_starts_the_viewer_beside_it);
  g_test_add_func ("/usage/links-no-gtk", test_links_no_gtk);
  g_test_add_func ("/usage/progress-on-a-terminal", test_progress_on_a_terminal);
}
