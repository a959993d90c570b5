/* `wick record` as a command: its files, messages, statuses and signals. */
#include "runtime/run.h"

#include <signal.h>

/* As in the other commands: one line of whole sentences, and after misuse a pointer to --help. */
static void
assert_message_form (const char *text, gboolean is_misuse)
{
  g_autofree char *pattern =
      g_strconcat ("\\Awick: ([A-Z]|--|\\S+ cannot be )[^\\n;]*\\.\\n",
                   is_misuse ? "See “wick record --help”\\.\\n" : "", "\\z", NULL);

  if (!g_regex_match_simple (pattern, text, 0, 0))
    g_error ("This message has the wrong form: %s", text);
}

static void
test_default_file (void)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS (WICK, "record", WORKLOAD ("workload"), "plain"));
  run_command (
      run, ARGS (WICK, "record", "sh", "-c", "echo out; echo err >&2; exit 42", "-F", "--help"));
  g_assert_cmpint (run->status, ==, 42);
  g_assert_cmpstr (run->out, ==, "out\n");
  g_assert_true (g_str_has_prefix (run->err, "err\nwick: "));
  assert_message_form (run->err + strlen ("err\n"), FALSE);
  assert_files (run, "wick.cpuprofile wick.cpuprofile.old");
  run_load (run, "wick.cpuprofile.old");
  g_assert_true (run->profile->complete);
  g_assert_cmpuint (run->profile->period_ns, ==, 1000000);
  assert_near (cpu_ms (run, ";hot;"), 200, 40);
}

static void
test_refusals (void)
{
  static const struct
  {
    const char *arguments;
    int status;
    const char *message;
  } cases[] = {
    { "no-such-program", 1, "no-such-program cannot be run: Command not found" },
    { "./missing", 1, "./missing cannot be run: No such file or directory" },
    { "./wick.cpuprofile", 1, "Permission denied" },
    { "./script", 1, "Its interpreter does not exist" },
    { "-o /nonexistent/out touch ran", 1, "/nonexistent/out cannot be written: No such file" },
    { "-o . touch ran", 1, "Is a directory" },
    { "-o /nonexistent/out --keep-last 1 touch ran", 1, "/nonexistent/out.1 cannot be written" },
    { "", 2, "Name the program" },
    { "-F 0 touch ran", 2, "from 1 to 10000" },
    { "-F 10001 touch ran", 2, "from 1 to 10000" },
    { "--trigger frame:1ms touch ran", 2, "need --keep-last" },
    { "--keep-last 1 --trigger frame:20 touch ran", 2, "such as frame:20ms" },
    { "--keep-last 1 --save-signal KILL touch ran", 2, "such as USR1" },
    { "--keep-last 0 touch ran", 2, "--keep-last must be from" },
  };
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS ("sh", "-c",
                     ("\"$0\" record true; echo precious >> wick.cpuprofile; "
                      "echo '#!/none' > script; chmod +x script"),
                     WICK));
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      run_command (run, ARGS ("sh", "-c", "exec \"$0\" record $1", WICK, cases[i].arguments));
      assert_contains (run->err, cases[i].message);
      assert_message_form (run->err, cases[i].status == 2);
      g_assert_cmpint (run->status, ==, cases[i].status);
      assert_files (run, "script wick.cpuprofile");
    }
  run_ok (run, ARGS ("grep", "precious", "wick.cpuprofile"));
}

static void
test_no_samples (void)
{
  g_autoptr (Run) run = run_new ();

  /* At this rate, a millisecond of start-up gets a sample once in a thousand runs. */
  for (int attempt = 0; attempt < 3 && (run->err == NULL || strstr (run->err, "Wrote")); attempt++)
    run_ok (run, ARGS (WICK, "record", "-F", "1", "sleep", "0.1"));
  assert_contains (run->err, "no samples");
  assert_contains (run->err, "--wall");
  assert_message_form (run->err, FALSE);
}

static void
test_link_and_fifo (void)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run,
          ARGS ("sh", "-c",
                ("ln -s target link && \"$0\" record -o link \"$1\" plain && test -L link && "
                 "mkfifo fifo && { cat fifo > copy & } && \"$0\" record -o fifo \"$1\" plain && "
                 "wait && test -p fifo && CPUPROFILE=link \"$2\" plain && test -L link"),
                WICK, WORKLOAD ("workload"), WORKLOAD ("workload-linked")));
  assert_files (run, "copy fifo link target");
  for (int i = 0; i < 2; i++)
    {
      run_load (run, i == 0 ? "target" : "copy");
      g_assert_true (run->profile->complete);
      assert_near (cpu_ms (run, ";hot;"), 200, 40);
    }
}

static void
test_runtime_in_odd_folder (void)
{
  g_autoptr (Run) run = run_new ();

  run_setenv (run, "HOME", run->directory);
  run_ok (
      run,
      ARGS ("sh", "-c",
            ("mkdir 'my: tools' && cp -r \"$0\"/viewer \"$0\"/runtime \"$0\"/meson-info my*/ && "
             "my*/viewer/cli/wick record \"$1\" plain"),
            staged (""), WORKLOAD ("workload")));
  run_load (run, "wick.cpuprofile");
  assert_near (cpu_ms (run, ";hot;"), 200, 40);
}

/* Starts a scenario in a group of its own, and returns once it has said that it is ready. */
static GSubprocess *
start_until_ready (Run *run, const char *scenario)
{
  GSubprocess *process;
  char line[6];

  run->has_own_group = TRUE;
  process = run_start (run, ARGS (WICK, "record", WORKLOAD ("workload"), scenario));
  g_assert_true (g_input_stream_read_all (g_subprocess_get_stdout_pipe (process), line, sizeof line,
                                          NULL, NULL, NULL));
  return process;
}

static void
send_signal (GSubprocess *process, int number)
{
  if (number < 0)
    killpg ((pid_t) g_ascii_strtoll (g_subprocess_get_identifier (process), NULL, 10), -number);
  else
    g_subprocess_send_signal (process, number);
}

static void
test_signal_arrives_once (gconstpointer number)
{
  for (int i = 0; i < 3; i++)
    {
      g_autoptr (Run) run = run_new ();
      g_autoptr (GSubprocess) process = start_until_ready (run, "counts_sigterm");

      send_signal (process, GPOINTER_TO_INT (number));
      run_finish (run, process);
      g_assert_cmpfloat (run_told (run, "signals"), ==, 1);
    }
}

static void
test_group_is_killed (void)
{
  g_autoptr (Run) run = run_new ();
  g_autoptr (GSubprocess) process = start_until_ready (run, "awaits_signal");

  send_signal (process, -SIGKILL);
  run_finish (run, process);
  run_load_once_sealed (run, "wick.cpuprofile");
  assert_near (pprof_samples (run, "wick.cpuprofile", "hot"), 200, 40);
}

static void
test_same_path (void)
{
  static const char script[] =
      "for i in 1 2 3; do \"$0\" record -o p sh -c \"touch started$i; '$1' half; "
      "while ! test -e started3; do sleep 0.05; done; '$1' half\" & "
      "while ! test -e started$i; do sleep 0.05; done; done; wait; rm started*";
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS ("sh", "-c", script, WICK, WORKLOAD ("workload")));
  assert_files (run, "p p.old p.old2");
  for (const char *const *file = ARGS ("p", "p.old", "p.old2"); *file != NULL; file++)
    {
      g_autofree char *named = g_strconcat (*file, ": ", NULL);

      assert_contains (run->err, named);
      run_load (run, *file);
      g_assert_true (run->profile->complete);
      assert_near (cpu_ms (run, ";hot;"), 200, 40);
    }
}

static void
test_spares_other_files (void)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS ("sh", "-c", "echo precious | tee notes.txt > p.old; \"$0\" record -o p true",
                     WICK));
  for (int i = 0; i < 4; i++)
    {
      run_command (run, ARGS (WICK, "record", "-o", i % 2 ? "p" : "notes.txt", "touch", "ran"));
      g_assert_cmpint (run->status, ==, 1);
      assert_contains (run->err, i % 2 ? "p.old exists and is not a profile"
                                       : "notes.txt exists and is not a profile");
    }
  assert_files (run, "notes.txt p p.old");
  run_ok (run, ARGS ("cat", "notes.txt", "p.old"));
  g_assert_cmpstr (run->out, ==, "precious\nprecious\n");
}

static void
test_files_are_private (void)
{
  static const char script[] =
      "umask 0; touch empty; \"$0\" record -o new true; \"$0\" record -o empty true; "
      "\"$0\" record -o past --keep-last 1 true; echo old > own; CPUPROFILE=own \"$1\" forks; "
      "stat -c 'mode %a' * | uniq -c";
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS ("sh", "-c", script, WICK, WORKLOAD ("workload-linked")));
  g_assert_true (g_str_has_suffix (run->out, " 5 mode 600\n"));
}

static void
test_explicit_loader (void)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *loader = NULL;

  run_ok (run,
          ARGS ("sh", "-c", "ldd \"$0\" | grep -o '/.*/ld-linux[^ ]*'", WORKLOAD ("workload")));
  loader = g_strchomp (g_strdup (run->out));
  run_profiled (run, MODE_PERF, 1000, ARGS (loader, WORKLOAD ("workload"), "plain"));
  g_assert_true (g_str_has_prefix (run->err, "wick: Wrote"));
  assert_near (cpu_ms (run, "^;_start;.*;main;.*hot;"), 200, 40);
  g_assert_true (g_str_has_suffix (run->profile->modules[0].path, "/workload"));
}

/* A negative number is sent to the whole group, as a terminal does. */
static void
test_signal (gconstpointer data)
{
  int number = ABS (GPOINTER_TO_INT (data));
  g_autoptr (Run) run = run_new ();
  g_autoptr (GSubprocess) process = start_until_ready (run, "awaits_signal");

  send_signal (process, GPOINTER_TO_INT (data));
  run_finish (run, process);
  /* A shell stops its loop only for a command that has died of SIGINT. */
  g_assert_cmpint (g_subprocess_get_if_signaled (process), ==, number == SIGINT);
  g_assert_cmpint (run->status, ==, 128 + number);
  run_load (run, "wick.cpuprofile");
  g_assert_true (run->profile->complete);
  assert_near (cpu_ms (run, ";hot;"), 200, 40);
}

static void
test_inherited_signals (void)
{
  static const char script[] = "trap '' HUP INT; $0 grep -E '^Sig(Blk|Ign)' /proc/self/status";
  g_autofree char *wick = g_strconcat (WICK, " record", NULL);
  g_autoptr (Run) alone = run_new (), run = run_new ();

  run_ok (alone, ARGS ("sh", "-c", script, ""));
  run_ok (run, ARGS ("sh", "-c", script, wick));
  g_assert_cmpstr (run->out, ==, alone->out);
}

/* Without address randomization, both programs have their code in the same place. */
static void
test_tree_in_pprof (void)
{
  g_autoptr (Run) run = run_new ();
  double total;

  run_ok (run, ARGS (WICK, "record", "setarch", "-R", "sh", "-c",
                     "\"$0\" deep_recursion & \"$1\" hot; wait", WORKLOAD ("workload"),
                     WORKLOAD ("client")));
  assert_files (run, "wick.cpuprofile");
  run_load (run, "wick.cpuprofile");
  total = wick_profile_to_count (run->profile, run->profile->total.weight);
  assert_near (cpu_ms (run, ";hot;"), 400, 60);
  g_assert_cmpfloat (pprof_samples (run, "wick.cpuprofile", NULL), ==, total);
  g_assert_cmpfloat (pprof_samples (run, "wick.cpuprofile", "hot"), ==, cpu_ms (run, ";hot;"));
  g_assert_cmpfloat (pprof_samples (run, "wick.cpuprofile", "recurse"), ==,
                     cpu_ms (run, ";recurse;"));
}

static void
test_both_pprofs (gconstpointer mode)
{
  g_autoptr (Run) run = run_new ();
  double total;

  run_ok (run, ARGS ("env", GPOINTER_TO_INT (mode) == MODE_TIMER ? "WICK_CLOCK=timer" : "A=", WICK,
                     "record", GPOINTER_TO_INT (mode) == MODE_WALL ? "--wall" : "--",
                     WORKLOAD ("workload"), "labels"));
  run_load (run, "wick.cpuprofile");
  total = wick_profile_to_count (run->profile, run->profile->total.weight);
  assert_measured (total, >, 300);
  g_assert_cmpfloat (pprof_samples (run, "wick.cpuprofile", NULL), ==, total);
  g_assert_cmpfloat (pprof_samples (run, "wick.cpuprofile", "outer"), ==,
                     total_ms (run, ";outer;"));
  run_ok (run, ARGS ("google-pprof", "--text", WORKLOAD ("workload"), "wick.cpuprofile"));
  g_assert_cmpfloat (run_told (run, "Total:"), ==, total);
}

/* It outlives `wick record`, and seals the file again when it ends. */
static void
test_daemon_in_pprof (void)
{
  g_autoptr (Run) run = run_scenario (MODE_PERF, 1000, "daemonizes");

  assert_contains (run->err, "1 process is still running");
  g_assert_cmpfloat (pprof_samples (run, "profile", "hot"), ==, cpu_ms (run, ";hot;"));
  assert_near (cpu_ms (run, ";hot;"), 200, 40);
}

static void
test_secrets_are_not_stored (void)
{
  g_autoptr (Run) run = run_new ();

  run_ok (run, ARGS (WICK, "record", "-o", "p", "--", "sh", "-c", "\"$0\" plain \"$@\"; true",
                     WORKLOAD ("workload"), "--password=hunter2", "--token", "hunter2",
                     "ftp://me:hunter2@host"));
  run_command (run, ARGS ("grep", "-c", "hunter2", "p"));
  g_assert_cmpstr (run->out, ==, "0\n");
  run_ok (run, ARGS (WICK, "info", "p"));
  assert_contains (run->out, "--password=***");
}

void
add_record_tests (void)
{
  add_measuring_test ("/record/default-file", test_default_file);
  add_measuring_test ("/record/refusals", test_refusals);
  add_measuring_test ("/record/no-samples", test_no_samples);
  add_measuring_test ("/record/link-and-fifo", test_link_and_fifo);
  add_measuring_test ("/record/runtime-in-odd-folder", test_runtime_in_odd_folder);
  add_measuring_data_test ("/record/sigterm", GINT_TO_POINTER (SIGTERM), test_signal);
  add_measuring_data_test ("/record/sigint", GINT_TO_POINTER (SIGINT), test_signal);
  add_measuring_data_test ("/record/ctrl-c", GINT_TO_POINTER (-SIGINT), test_signal);
  add_measuring_data_test ("/record/signal-arrives-once/to-wick", GINT_TO_POINTER (SIGTERM),
                           test_signal_arrives_once);
  add_measuring_data_test ("/record/signal-arrives-once/to-group", GINT_TO_POINTER (-SIGTERM),
                           test_signal_arrives_once);
  add_measuring_test ("/record/group-is-killed", test_group_is_killed);
  add_measuring_test ("/record/same-path", test_same_path);
  add_measuring_test ("/record/spares-other-files", test_spares_other_files);
  add_measuring_test ("/record/files-are-private", test_files_are_private);
  add_measuring_test ("/record/secrets-are-not-stored", test_secrets_are_not_stored);
  add_measuring_test ("/record/explicit-loader", test_explicit_loader);
  add_measuring_test ("/record/inherited-signals", test_inherited_signals);
  add_measuring_test ("/record/tree-in-pprof", test_tree_in_pprof);
  add_measuring_data_test ("/record/both-pprofs/perf", GINT_TO_POINTER (MODE_PERF),
                           test_both_pprofs);
  add_measuring_data_test ("/record/both-pprofs/timer", GINT_TO_POINTER (MODE_TIMER),
                           test_both_pprofs);
  add_measuring_data_test ("/record/both-pprofs/wall", GINT_TO_POINTER (MODE_WALL),
                           test_both_pprofs);
  add_measuring_test ("/record/daemon-in-pprof", test_daemon_in_pprof);
}
