/* Opening, following and exporting files. */
#include "ui/harness.h"
#include "ui/suites.h"

#include <glib/gstdio.h>

static void
test_opens_reloads_and_remembers (void)
{
  g_autofree char *path = ui_write_file ("first.folded", "main;a 3\nmain;b 1\n");
  WickWindow *window = ui_open_file (NULL);

  ui_key ("<Control>o");
  ui_choose_file (path);
  ui_wait_for (window, "4 samples");
  ui_click (ui_at (ui_widget ("Flame Graph"), "b"));
  ui_key ("f");

  g_free (ui_write_file ("first.folded", "new;main;a 3\nmain;b;c 5\n"));
  ui_key ("F5");
  ui_wait_for (window, "5 of 8 samples");
  ui_assert_flame (ui_widget ("Flame Graph"), "0 All 1 b 2 c");
  gtk_window_resize (GTK_WINDOW (window), 1000, 600);
  ui_settle ();
  gtk_widget_destroy (GTK_WIDGET (window));

  int width, height;

  window = ui_open_file (NULL);
  gtk_window_get_size (GTK_WINDOW (window), &width, &height);
  g_assert_cmpint (width, ==, 1000);
  g_assert_cmpint (height, ==, 600);
  ui_click (ui_at (window, "first.folded *"));
  ui_wait_for (window, "8 samples");
}

static void
test_fits_a_small_screen (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);

  for (char key[] = "1"; key[0] <= '7'; key[0]++)
    {
      int width;

      ui_key (key);
      gtk_widget_get_preferred_width (GTK_WIDGET (window), &width, NULL);
      g_assert_cmpint (width, <=, 750);
    }
}

static void
give_uris (GtkWidget *source, GdkDragContext *context, GtkSelectionData *data, guint info,
           guint time, gpointer uris)
{
  gtk_selection_data_set_uris (data, uris);
}

static void
test_dropped_files_are_merged (void)
{
  g_autofree char *one = ui_write_file ("one", "main;a 3\n"),
                  *two = ui_write_file ("two", "main;b 2\n");
  g_auto (GStrv) uris = g_new0 (char *, 3);
  WickWindow *window = ui_open_file (NULL);
  GtkWidget *desk = gtk_window_new (GTK_WINDOW_TOPLEVEL), *icon = gtk_event_box_new ();

  uris[0] = g_filename_to_uri (one, NULL, NULL);
  uris[1] = g_filename_to_uri (two, NULL, NULL);
  gtk_drag_source_set (icon, GDK_BUTTON1_MASK, NULL, 0, GDK_ACTION_COPY);
  gtk_drag_source_add_uri_targets (icon);
  g_signal_connect (icon, "drag-data-get", G_CALLBACK (give_uris), uris);
  gtk_container_add (GTK_CONTAINER (desk), icon);
  gtk_window_move (GTK_WINDOW (desk), 1350, 100);
  gtk_widget_show_all (desk);
  ui_settle ();

  ui_drag (ui_point (icon, 50, 50), ui_point (window, 300, 300));
  ui_wait_for (window, "5 samples");
  ui_assert_shows (window, "one and 1 more");
  gtk_widget_destroy (desk);
}

static void
test_exports_what_is_shown (void)
{
  WickWindow *window = ui_open_fixture (game_fixture);

  ui_click (ui_at (ui_widget ("Flame Graph"), "physics"));
  ui_key ("f");

  g_autofree char *svg_path = ui_export (window, "svg", "out.svg"), *svg = NULL;
  g_autofree char *png_path = ui_export (window, "png", "out.png"), *png = NULL;
  gsize length;

  g_assert_true (g_file_get_contents (svg_path, &svg, NULL, NULL));
  g_assert_true (g_file_get_contents (png_path, &png, &length, NULL));
  ui_assert_matches (svg, "*<title>sin (20.0 ms, 55.6%)</title>*");
  g_assert_null (strstr (svg, "collect"));
  g_assert_cmpmem (png, MIN (length, 4), "\x89PNG", 4);
}

static void
test_export_gets_its_extension (void)
{
  WickWindow *window = ui_open_fixture ("main;draw 3\n");
  g_autofree char *bare = ui_path ("v1.2");

  ui_start_export (window, "svg", "v1.2");
  ui_wait_for (window, "Saved v1.2.svg");
  ui_assert_file ("v1.2.svg", "<?xml *");
  g_assert_false (g_file_test (bare, G_FILE_TEST_EXISTS));

  ui_start_export (window, "folded", "other.png");
  ui_wait_for (window, "Saved other.png.folded");
  ui_assert_file ("other.png.folded", "main;draw 3\n");

  ui_focus (window);
  ui_key ("<Control>e");

  GtkFileChooser *chooser = GTK_FILE_CHOOSER (gtk_grab_get_current ());
  /* The dialog starts with the format of the last export. */
  g_assert_cmpstr (gtk_combo_box_get_active_id (g_object_get_data (G_OBJECT (chooser), "formats")),
                   ==, "folded");
  gtk_file_chooser_set_current_name (chooser, "v1.2.folded");
  gtk_combo_box_set_active_id (g_object_get_data (G_OBJECT (chooser), "formats"), "pprof");

  g_autofree char *name = gtk_file_chooser_get_current_name (chooser);
  g_assert_cmpstr (name, ==, "v1.2.pb.gz");
}

static void
test_export_asks_before_replacing (void)
{
  WickWindow *window = ui_open_fixture ("main;draw 3\n");

  g_free (ui_write_file ("earlier.folded", "main;old 1\n"));
  ui_start_export (window, "folded", "earlier");
  ui_wait_for (NULL, "A file named “earlier.folded” already exists. *");
  ui_assert_file ("earlier.folded", "main;old 1\n");
  ui_click (ui_at (NULL, "Replace"));
  ui_wait_for (window, "Saved earlier.folded");
  ui_assert_file ("earlier.folded", "main;draw 3\n");

  g_free (ui_write_file ("logo.svg", "<svg/>"));
  ui_start_export (window, "svg", "logo.svg");
  ui_wait_for (NULL, "Replace");
  ui_click (ui_at (NULL, "Replace"));
  ui_wait_for (window, "*logo.svg exists and is not an export*");
  ui_assert_file ("logo.svg", "<svg/>");
}

static void
test_failed_open_keeps_the_profile (void)
{
  g_autofree char *good = ui_write_file ("good", "main;a 3\nmain;b;c 1\n");
  g_autofree char *bad = ui_write_file ("letter", "Dear reader,\nthis is no profile.\n");
  WickWindow *window = ui_open_file (good);

  ui_click (ui_at (ui_widget ("Flame Graph"), "b"));
  ui_key ("f");
  ui_key ("<Control>o");
  ui_choose_file (bad);
  ui_wait_for (window, "*letter: This is not a profile*");
  ui_settle ();
  g_assert_cmpstr (gtk_window_get_title (GTK_WINDOW (window)), ==, "good");
  ui_assert_flame (ui_widget ("Flame Graph"), "0 All 1 b 2 c");

  /* Reloading reads the good file, and keeps the profile when that is gone. */
  g_free (ui_write_file ("good", "main;a 3\nmain;b;d 2\n"));
  ui_key ("F5");
  ui_wait_for (window, "2 of 5 samples");
  g_assert_no_errno (g_unlink (good));
  ui_key ("F5");
  ui_wait_for (window, "*good: No such file*");
  ui_settle ();
  ui_assert_flame (ui_widget ("Flame Graph"), "0 All 1 b 2 d");
}

/* Runs `first` until its input has a line, and `second` until the input ends. */
static const char two_phases[] =
    "#include <poll.h>\n#include <unistd.h>\n"
    "#define SPIN while (!poll (&(struct pollfd){ 0, POLLIN }, 1, 2)) "
    "for (volatile int i = 0; i < 300000;) i++;\n"
    "void first (void) { SPIN }\n"
    "void second (void) { SPIN }\n"
    "int main (void) { first (); read (0, (char[1]){ 0 }, 1); second (); }\n";

static void
test_follows_a_recording (void)
{
  g_autofree char *program = ui_path ("phases");
  g_autofree char *path = ui_path ("live.cpuprofile");
  GStatBuf info;

  g_free (ui_write_file ("phases.c", two_phases));
  ui_run ("gcc -g phases.c -o phases");

  g_autoptr (GSubprocess) recorder =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL,
                        UI_WICK, "record", "-o", path, program, NULL);
  GOutputStream *input = g_subprocess_get_stdin_pipe (recorder);

  ui_wait_until (g_stat (path, &info) == 0 && info.st_size > 200);

  WickWindow *window = ui_open_file (path);

  ui_assert_shows (window, "*unfinished*");
  ui_wait_for (window, "first");
  ui_key ("slash");
  ui_type ("^first");
  ui_key ("Return");

  GtkWidget *graph = ui_widget ("Flame Graph");

  g_assert_cmpint (g_output_stream_write (input, "\n", 1, NULL, NULL), ==, 1);
  ui_wait_for (graph, "second");
  ui_assert_matches (ui_selected (graph), "first\n*");

  g_assert_true (g_output_stream_close (input, NULL, NULL));
  g_assert_true (g_subprocess_wait_check (recorder, NULL, NULL));
  ui_wait_until (!ui_find (window, "*unfinished*", NULL));
  ui_assert_matches (ui_selected (graph), "first\n*");
  ui_assert_shows (window, "* match");
}

void
add_file_tests (void)
{
  ui_add_test ("/files/opens-reloads-and-remembers", test_opens_reloads_and_remembers);
  ui_add_test ("/files/fits-a-small-screen", test_fits_a_small_screen);
  ui_add_test ("/files/dropped-files-are-merged", test_dropped_files_are_merged);
  ui_add_test ("/files/exports-what-is-shown", test_exports_what_is_shown);
  ui_add_test ("/files/export-gets-its-extension", test_export_gets_its_extension);
  ui_add_test ("/files/export-asks-before-replacing", test_export_asks_before_replacing);
  ui_add_test ("/files/failed-open-keeps-the-profile", test_failed_open_keeps_the_profile);
  ui_add_test ("/files/follows-a-recording", test_follows_a_recording);
}
