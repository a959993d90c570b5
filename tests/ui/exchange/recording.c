#include <glib/gstdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "ui/exchange/tests.h"

#define COUNT "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"

static void
fill (const char *mnemonic, const char *text)
{
  ui_key (mnemonic);
  ui_type (text);
}

static GtkWidget *
ask_for_shell (WickWindow *window, const char *script)
{
  g_autofree char *path = ui_write_file ("a script", script);
  g_autofree char *quoted = g_shell_quote (path);

  ui_click (ui_at (window, "Record"));

  GtkWidget *dialog = ui_enter_dialog (window);
  ui_type ("sh -u");
  fill ("<Alt>a", quoted);
  return dialog;
}

static gboolean
has_printed (const char *text)
{
  g_autofree char *output = NULL;

  g_object_get (gtk_text_view_get_buffer (GTK_TEXT_VIEW (ui_widget ("Output"))), "text", &output,
                NULL);
  return strstr (output, text) != NULL;
}

static WickProfile *
wait_for_profile (WickWindow *window)
{
  ui_wait_until (ui_find_dialog (window) == NULL);
  ui_wait_until (wick_loader_get_status (wick_window_get_loader (window)) == WICK_LOADER_READY);
  ui_focus (window);
  return wick_document_get_profile (wick_window_get_document (window));
}

static void
test_form_reaches_the_program (void)
{
  g_autofree char *folder = ui_path ("work"), *seen_path = ui_path ("work/seen"), *seen = NULL;
  WickWindow *window = ui_open_file (NULL);

  g_mkdir (folder, 0700);
  ask_for_shell (window, "echo \"$WHO\" >seen; " COUNT);
  fill ("<Alt>f", "~/work");
  fill ("<Alt>e", "WHO='a b=c'");
  fill ("<Alt>t", "500");
  ui_key ("<Alt>w");
  ui_key ("<Alt>m");
  ui_key ("<Alt>r");

  WickProfile *profile = wait_for_profile (window);
  g_assert_true (g_file_get_contents (seen_path, &seen, NULL, NULL));
  g_assert_cmpstr (seen, ==, "a b=c\n");
  g_assert_cmpuint (profile->period_ns, ==, 2000000);
  g_assert_true (profile->clock == WICK_CLOCK_WALL && profile->n_samples > 0);
  g_assert_cmpuint (wick_profile_find_measure (profile, WICK_MEASURE_LIVE), !=, WICK_NONE);

  ui_click (ui_at (window, "Record"));

  GtkWidget *again = ui_enter_dialog (window);
  ui_assert_shows (again, "-u '/*/a script'");
  ui_assert_shows (again, "'WHO=a b=c'");
  ui_assert_shows (again, "500");
}

/* Returns whether the recording that is running has written a sample to its file. */
static gboolean
has_written_samples (const char *path)
{
  g_autoptr (WickProfile) profile =
      wick_load ((const char *[]){ path, NULL }, &(WickLoadOptions){ .offline = TRUE }, NULL, NULL);

  return profile != NULL && profile->total.n_taken > 0;
}

static void
test_stop_keeps_the_profile (void)
{
  g_autofree char *path = ui_path ("wick/sh-1.cpuprofile");

  ui_run ("rm -f wick/sh-*.cpuprofile");

  WickWindow *window = ui_open_file (NULL);
  GtkWidget *dialog = ask_for_shell (
      window, "trap 'echo not yet' TERM; " COUNT
              "; seq 30000; printf '\\033[1mready\\033[0m <b>\\n'; while :; do sleep 0.05; done");

  ui_key ("Return");
  ui_wait_until (ui_find (dialog, "Recording sh…", NULL) && has_printed ("ready <b>"));
  ui_assert_shows (dialog, "?:??");
  ui_click (ui_at (dialog, "Stop"));
  ui_wait_until (has_printed ("not yet"));
  ui_wait_until (has_written_samples (path));
  ui_click (ui_at (dialog, "Force Stop"));

  WickProfile *profile = wait_for_profile (window);
  g_assert_cmpuint (profile->n_samples, >, 0);
}

static void
test_failures_say_why (void)
{
  WickWindow *window = ui_open_file (NULL);
  GtkWidget *dialog = ask_for_shell (window, "echo no input >&2; exit 7");

  fill ("<Alt>e", "LOUD");
  ui_key ("Return");
  ui_wait_for (dialog, "“LOUD” in the environment is not *");
  ui_key ("<Control>a");
  ui_key ("BackSpace");
  fill ("<Alt>p", "/no/such/program");
  ui_key ("Return");
  ui_wait_for (dialog, "Nothing was recorded.");
  g_assert_true (has_printed ("/no/such/program"));

  ui_click (ui_at (dialog, "Back"));
  ui_type ("sh");
  ui_key ("Return");
  ui_wait_for (dialog, "The program failed with status 7.");
  g_assert_true (has_printed ("no input"));
  ui_click (ui_at (dialog, "Open Profile"));
  g_assert_cmpstr (wait_for_profile (window)->processes[0].name, ==, "sh");
}

static void
test_again_offers_the_comparison (void)
{
  WickWindow *window = ui_open_file (NULL);

  ask_for_shell (window, COUNT);
  ui_key ("Return");
  wait_for_profile (window);
  ui_click (ui_at (ui_widget ("Timeline"), "sh"));

  g_free (ui_write_file ("a script", "for n in 1 2 3 4 5 6 7 8 9 10; do " COUNT "; done"));
  ui_key ("<Control>r");
  ui_wait_for (window, "See what has changed since *");
  wait_for_profile (window);
  ui_assert_shows (window, "Thread sh");
  ui_click (ui_at (window, "Compare"));

  GtkWidget *comparison = ui_enter_dialog (window);
  ui_assert_shows (comparison, "sh-*.cpuprofile › Thread sh → sh-*.cpuprofile › Thread sh");
  ui_assert_shows (comparison, "Total: * → * (+*%).");
}

static void
test_command_of_a_file_waits (void)
{
  g_autofree char *path = ui_path ("theirs"), *mark = ui_path ("mark");

  ui_run (UI_WICK " record -o theirs touch mark");
  g_assert_cmpint (g_unlink (mark), ==, 0);

  WickWindow *window = ui_open_file (path);
  ui_key ("<Control>r");

  GtkWidget *dialog = ui_enter_dialog (window);
  ui_assert_shows (dialog, "touch");
  ui_assert_shows (dialog, "Cancel");
  g_assert_false (g_file_test (mark, G_FILE_TEST_EXISTS));
  ui_key ("Return");
  wait_for_profile (window);
  g_assert_true (g_file_test (mark, G_FILE_TEST_EXISTS));
}

static void
allow_attaching (gpointer data)
{
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

/* The last word of its command is `word-N`, where N is the test's own pid. No other process has
 * that, so a search for it cannot select one that the test has not started. */
static GPid
start_shell (const char *script, const char *word)
{
  g_autofree char *last = g_strdup_printf ("%s-%d", word, getpid ());
  GPid pid;

  g_assert_true (g_spawn_async (NULL, (char *[]){ "/bin/sh", "-c", (char *) script, last, NULL },
                                NULL, G_SPAWN_DO_NOT_REAP_CHILD, allow_attaching, NULL, &pid,
                                NULL));
  return pid;
}

static void
end_shell (GPid pid)
{
  g_assert_cmpint (waitpid (pid, NULL, WNOHANG | WUNTRACED), ==, 0);
  kill (pid, SIGKILL);
  waitpid (pid, NULL, 0);
}

static guint
get_selected_pid (void)
{
  GtkTreeModel *model;
  GtkTreeIter row;
  guint pid = 0;

  if (gtk_tree_selection_get_selected (
          gtk_tree_view_get_selection (GTK_TREE_VIEW (ui_widget ("Running Processes"))), &model,
          &row))
    gtk_tree_model_get (model, &row, 0, &pid, -1);
  return pid;
}

/* Waits until the search has selected `pid`. */
static GtkWidget *
search_for_shell (WickWindow *window, GPid pid)
{
  g_autofree char *search = g_strdup_printf ("TARGET-%d", getpid ());
  GtkWidget *dialog;

  ui_click (ui_at (window, "Record"));
  dialog = ui_enter_dialog (window);
  ui_key ("<Alt>u");
  gtk_entry_set_text (GTK_ENTRY (gtk_window_get_focus (GTK_WINDOW (dialog))), search);
  ui_wait_until (get_selected_pid () == (guint) pid);
  return dialog;
}

static void
test_attaches_to_the_busiest_match (void)
{
  GPid busy = start_shell ("while :; do :; done", "target");
  GPid idle = start_shell ("while sleep 1; do :; done", "target");
  g_autofree char *path = ui_path ("wick/sh-1.cpuprofile");
  WickWindow *window = ui_open_file (NULL);
  GtkWidget *dialog = search_for_shell (window, busy);

  ui_run ("rm -f wick/sh-*.cpuprofile");
  ui_key ("Return");
  ui_wait_for (dialog, "Recording sh, process *");
  ui_wait_until (has_written_samples (path));
  ui_click (ui_at (dialog, "Stop"));

  WickProfile *profile = wait_for_profile (window);
  g_assert_true (profile->complete && profile->total.n_taken > 0);
  g_assert_cmpuint (profile->processes[0].pid, ==, busy);
  end_shell (busy);
  end_shell (idle);

  ui_key ("<Control>r");
  ui_wait_for (ui_enter_dialog (window), "Process * has ended.");
}

static void
test_ended_process_is_not_replaced (void)
{
  GPid busy = start_shell ("while :; do :; done", "target");
  GPid idle = start_shell ("while sleep 1; do :; done", "target");
  GtkWidget *dialog = search_for_shell (ui_open_file (NULL), busy);

  end_shell (busy);
  ui_wait_until (get_selected_pid () != (guint) busy);
  g_assert_cmpuint (get_selected_pid (), ==, 0);
  g_assert_false (gtk_widget_is_sensitive (gtk_window_get_default_widget (GTK_WINDOW (dialog))));
  end_shell (idle);

  ui_wait_for (dialog, "None of your processes matches.");
  busy = start_shell ("while :; do :; done", "target");
  ui_wait_until (get_selected_pid () == (guint) busy);
  end_shell (busy);
}

static void
test_failure_to_attach_says_why (void)
{
  GPid traced = start_shell ("while :; do :; done", "target");
  GtkWidget *dialog = search_for_shell (ui_open_file (NULL), traced);

  g_assert_no_errno (ptrace (PTRACE_SEIZE, traced, NULL, NULL));
  g_setenv ("WICK_CLOCK", "timer", TRUE);
  ui_key ("Return");
  ui_wait_for (dialog, "Nothing was recorded.");
  g_unsetenv ("WICK_CLOCK");
  g_assert_true (has_printed ("traced"));
  end_shell (traced);
}

void
add_recording_tests (void)
{
  ui_add_test ("/recording/form-reaches-the-program", test_form_reaches_the_program);
  ui_add_test ("/recording/stop-keeps-the-profile", test_stop_keeps_the_profile);
  ui_add_test ("/recording/failures-say-why", test_failures_say_why);
  ui_add_test ("/recording/again-offers-the-comparison", test_again_offers_the_comparison);
  ui_add_test ("/recording/attaches-to-the-busiest-match", test_attaches_to_the_busiest_match);
  ui_add_test ("/recording/ended-process-is-not-replaced", test_ended_process_is_not_replaced);
  ui_add_test ("/recording/failure-to-attach-says-why", test_failure_to_attach_says_why);
  ui_add_test ("/recording/command-of-a-file-waits", test_command_of_a_file_waits);
}
