#include "core/profile/attachments.h"
#include "support/files.h"
#include "ui/exchange/tests.h"

#define BUILD                                                                                      \
  "W=$WICK_TEST_SOURCE_ROOT/tests/symbols/workloads; mkdir tree; cd tree\n"                        \
  "cp $W/plugin.c $W/plugin-host.c .\n"                                                            \
  "gcc -g -O2 plugin-host.c -o host; gcc -g -O2 -fPIC -shared plugin.c -o a.so\n"
#define RECORD UI_WICK " record --wall -o ../wick.cpuprofile ./host ./a.so\n"

static GtkWidget *
open_save_dialog (WickWindow *window)
{
  ui_focus (window);
  ui_key ("<Control>s");
  return ui_enter_dialog (window);
}

/* The dialog starts in the profile's folder, with the focus in its name. */
static void
save_as (GtkWidget *dialog, const char *name)
{
  g_autofree char *path = ui_path (name);

  gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (dialog), name);
  ui_key ("<Alt>n");
  ui_enter_path (path);
}

static guint
count_sources (const char *name)
{
  g_autofree char *path = ui_path (name);
  g_autoptr (WickProfile) profile = load_file (path);
  g_autoptr (GPtrArray) sources = wick_profile_list_sources (profile);

  g_assert_true (profile->complete);
  return sources->len;
}

static char *
get_listing (void)
{
  char *text;

  g_object_get (gtk_text_view_get_buffer (GTK_TEXT_VIEW (ui_widget ("Code"))), "text", &text, NULL);
  return text;
}

static void
test_opens_on_the_same_picture (void)
{
  g_autofree char *path = ui_path ("sent.cpuprofile"), *before = NULL, *after = NULL, *code = NULL;
  g_autoptr (WickState) sent = NULL;
  const WickState *opened;
  WickWindow *window;
  GtkWidget *dialog, *timeline;

  ui_run (BUILD RECORD);
  window = ui_open_recording ();
  timeline = ui_widget ("Timeline");
  ui_key ("<Shift>m");
  ui_click (ui_at (ui_widget ("Flame Graph"), "main"));
  ui_key ("<Shift>f");
  ui_click (ui_at (ui_widget ("Flame Graph"), "stir"));
  ui_key ("Return");
  ui_click (ui_at (timeline, "host"));
  ui_drag (ui_point (timeline, 400, 8), ui_point (timeline, 1100, 8));
  ui_key ("2");
  ui_key ("slash");
  ui_type ("spin");
  ui_wait_for (window, "*match*");
  ui_key ("Down");
  sent = wick_state_copy (wick_document_get_state (wick_window_get_document (window)));
  g_assert_true (sent->measure != WICK_NONE && wick_filter_has_range (sent->filter)
                 && sent->filter->threads->len == 1 && sent->filter->transforms->len == 1);
  before = ui_read (ui_widget ("Call Tree"));

  save_as (open_save_dialog (window), "plain.cpuprofile");
  ui_wait_for (window, "Saved plain.cpuprofile with this view and no source.");
  g_assert_cmpuint (count_sources ("plain.cpuprofile"), ==, 0);
  dialog = open_save_dialog (window);
  ui_key ("<Alt>i");
  ui_assert_shows (dialog, "2 of 2 files");
  save_as (dialog, "sent.cpuprofile");
  ui_wait_for (window, "Saved sent.cpuprofile with this view and 2 source files.");
  gtk_widget_destroy (GTK_WIDGET (window));

  ui_run ("rm -r tree wick.cpuprofile; google-pprof --text /bin/true sent.cpuprofile | grep Total");
  window = ui_open_file (path);
  ui_wait_for (window, "*/tree/plugin.c (embedded)");
  opened = wick_document_get_state (wick_window_get_document (window));
  g_assert_true (opened->measure == sent->measure && opened->function == sent->function
                 && wick_filter_equal (opened->filter, sent->filter));
  ui_assert_shows (window, "spin");
  after = ui_read (ui_widget ("Call Tree"));
  g_assert_cmpstr (after, ==, before);
  code = get_listing ();
  ui_assert_matches (code, "*the hot line*");

  ui_key ("<Alt>Left");
  g_assert_true (
      wick_filter_is_empty (wick_document_get_state (wick_window_get_document (window))->filter));
  dialog = open_save_dialog (window);
  ui_assert_shows (dialog, "2 of 2 files");
  ui_key ("<Alt>i");
  save_as (dialog, "sent.cpuprofile");
  ui_wait_for (NULL, "Replace");
  ui_click (ui_at (NULL, "Replace"));
  ui_wait_for (window, "Saved sent.cpuprofile with this view and no source.");
  g_assert_cmpuint (count_sources ("sent.cpuprofile"), ==, 0);
}

/* Returns `path: note` for each row of the list, after `+` if it is ticked and else `-`. */
static char *
read_source_list (void)
{
  GtkTreeModel *model = gtk_tree_view_get_model (GTK_TREE_VIEW (ui_widget ("Source Files")));
  GString *text = g_string_new (NULL);
  GtkTreeIter row;

  for (gboolean more = gtk_tree_model_get_iter_first (model, &row); more;
       more = gtk_tree_model_iter_next (model, &row))
    {
      g_autofree char *path = NULL, *note = NULL;
      gboolean is_ticked;

      gtk_tree_model_get (model, &row, 0, &is_ticked, 2, &path, 3, &note, -1);
      g_string_append_printf (text, "%c%s: %s\n", is_ticked ? '+' : '-', path, note);
    }
  return g_string_free (text, FALSE);
}

static void
test_foreign_profile_hides_no_file (void)
{
  g_autofree char *listed = NULL, *ticked = NULL;
  WickWindow *window;
  GtkWidget *dialog;

  ui_run (BUILD RECORD "echo secret | tee ../key ../settings.py\n"
                       "ln -sf ../key plugin.c; ln -sf ../settings.py plugin-host.c");
  window = ui_open_recording ();
  dialog = open_save_dialog (window);
  listed = read_source_list ();
  ui_assert_matches (listed, "-/*/key: not a source file\n-/*/settings.py: 7 B\n*");
  ui_key ("<Alt>i");
  ticked = read_source_list ();
  ui_assert_matches (ticked, "-/*/key: not a source file\n+/*/settings.py: 7 B\n*");
  gtk_widget_grab_focus (ui_widget ("Source Files"));
  ui_key ("Home");
  ui_key ("space");
  ui_key ("Down");
  ui_key ("space");
  ui_assert_shows (dialog, "0 of 1 file");

  ui_run (UI_WICK " record true; rm -r tree");
  save_as (dialog, "late.cpuprofile");
  ui_wait_for (window, "*wick.cpuprofile has been replaced by another recording*");
}

static void
test_imported_profile_travels (void)
{
  g_autofree char *given = ui_path ("given.pb.gz"), *sent = ui_path ("converted.cpuprofile");
  g_autofree char *code = NULL;
  WickWindow *window;
  GtkWidget *dialog;

  ui_run (BUILD RECORD UI_WICK " export -o ../given.pb.gz ../wick.cpuprofile");
  window = ui_open_file (given);
  ui_click (ui_at (ui_widget ("Flame Graph"), "stir"));
  ui_key ("Return");
  dialog = open_save_dialog (window);
  ui_key ("<Alt>i");
  save_as (dialog, "converted.cpuprofile");
  ui_wait_for (window, "Saved converted.cpuprofile with this view and 2 source files.");
  gtk_widget_destroy (GTK_WIDGET (window));

  ui_run (
      "rm -r tree given.pb.gz; google-pprof --text /bin/true converted.cpuprofile | grep Total");
  window = ui_open_file (sent);
  ui_wait_for (window, "*/tree/plugin.c (embedded)");
  code = get_listing ();
  ui_assert_matches (code, "*the hot line*");
}

static void
test_copied_command_prints_the_view (void)
{
  WickWindow *window = ui_open_bytes ("main;$(date)'s;sin 30\nmain;$(date)'s 12\nmain;sin 8\n", -1);
  g_autofree char *command = NULL, *script = NULL;

  ui_click (ui_at (ui_widget ("Flame Graph"), "$(date)'s"));
  ui_key ("f");
  ui_key ("i");
  ui_assert_shows (window, "42 of 50 samples");
  ui_key ("<Control><Shift>r");
  ui_assert_clipboard ("wick report --invert --root='$(date)'\\''s' /*/given");
  command = gtk_clipboard_wait_for_text (gtk_clipboard_get (GDK_SELECTION_CLIPBOARD));
  script = g_strdup_printf ("PATH=" WICK_BUILD_ROOT "/viewer/cli; %s >printed", command);
  ui_run (script);
  ui_assert_file ("printed", "42 of 50 samples\n*71.4%*sin\n*71.4%*$(date)'s\n*28.6%*$(date)'s\n");
}

void
add_saving_tests (void)
{
  ui_add_test ("/saving/opens-on-the-same-picture", test_opens_on_the_same_picture);
  ui_add_test ("/saving/foreign-profile-hides-no-file", test_foreign_profile_hides_no_file);
  ui_add_test ("/saving/imported-profile-travels", test_imported_profile_travels);
  ui_add_test ("/saving/copied-command-prints-the-view", test_copied_command_prints_the_view);
}
