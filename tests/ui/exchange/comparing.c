#include "ui/exchange/tests.h"

static const char before[] = "main;draw 3000\nmain;parse 1000\nmain;gone 300\nother 700\n";
static const char after[] = "main;draw 3020\nmain;parse 1500\nother 690\n";

static void
assert_table (const char *pattern)
{
  g_autofree char *text = ui_read (ui_widget ("Changes"));

  ui_assert_matches (g_strdelimit (text, "\n", '|'), pattern);
}

static GtkWidget *
compare_files (WickWindow *window)
{
  g_autofree char *path = ui_write_file ("before", before);

  ui_click (ui_point (ui_widget ("Main Menu"), 10, 10));
  ui_click (ui_at (NULL, "Compare with File…"));
  ui_choose_file (path);
  return ui_enter_dialog (window);
}

static void
test_two_files (void)
{
  g_autofree char *path = ui_write_file ("after", after), *svg_path = ui_path ("diff.svg");
  GtkWidget *comparison = compare_files (ui_open_file (path));
  GtkWidget *graph = ui_widget ("Differential flame graph");

  ui_assert_shows (comparison, "before → after");
  assert_table ("*slower|+500|+500|*parse|*faster|−300|−300|300|0|gone|*noise|+20|*draw*");
  ui_assert_shows (graph, "+500");
  ui_assert_lacks (graph, "+20");
  ui_click (ui_at (graph, "draw"));
  ui_assert_matches (ui_selected (ui_widget ("Changes")), "*draw*");

  ui_click (ui_at (comparison, "Shares"));
  assert_table ("*slower|+8.8%|+8.8%|20.0%|28.8%|parse*");
  ui_click (ui_at (comparison, "Swap Sides"));
  ui_assert_shows (comparison, "after → before");
  assert_table ("*slower|+6.0%|+6.0%|0.0%|6.0%|gone|*faster|−8.8%*");

  ui_key ("<Control>e");
  ui_choose_file (svg_path);
  ui_assert_file ("diff.svg", "*<title>gone (0.0% → 6.0%, slower)</title>*");
}

static void
test_file_with_two_counts (void)
{
  g_autofree char *path = ui_write_file (
      "both", "main;draw 3000 3020\nmain;parse 1000 1500\nmain;gone 300 0\nother 700 690\n");
  GtkWidget *comparison = ui_enter_dialog (ui_open_file (path));

  ui_assert_shows (comparison, "both › before → both › after");
  assert_table ("*slower|+500|+500|*parse|*faster|−300|−300|300|0|gone|*noise|+20|*draw*");
}

static void
test_file_gets_the_filters (void)
{
  g_autofree char *path = ui_write_file ("after", after);
  WickWindow *window = ui_open_file (path);

  ui_click (ui_at (ui_widget ("Flame Graph"), "parse"));
  ui_key ("f");

  GtkWidget *comparison = compare_files (window);
  ui_assert_shows (comparison, "Total: 1*000 → 1*500 (+50.0%).");
  ui_assert_lacks (comparison, "draw");
}

/* Writes NAME-1 and so on into a folder of their own, and returns that. */
static char *
write_runs (const char *name, const int *parse_counts)
{
  char *folder = ui_path (name);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  for (int i = 0; parse_counts[i] != 0; i++)
    {
      g_autofree char *file = g_strdup_printf ("%s/%s-%d", name, name, i + 1);
      g_autofree char *text = g_strdup_printf ("main;draw 500\nmain;parse %d\n", parse_counts[i]);

      g_free (ui_write_file (file, text));
    }
  return folder;
}

/* Selects what the dialog lists by now, and counts those that are in the folder. */
static guint
select_all (GtkFileChooser *chooser, const char *folder)
{
  GSList *paths;
  guint n_paths = 0;

  gtk_file_chooser_select_all (chooser);
  paths = gtk_file_chooser_get_filenames (chooser);
  for (GSList *item = paths; item != NULL; item = item->next)
    n_paths += g_str_has_prefix (item->data, folder);
  g_slist_free_full (paths, g_free);
  return n_paths;
}

static void
choose_all (gpointer parent, const char *folder, guint n_files, const char *button)
{
  GtkFileChooser *chooser = GTK_FILE_CHOOSER (ui_enter_dialog (parent));

  gtk_file_chooser_set_current_folder (chooser, folder);
  ui_wait_until (select_all (chooser, folder) == n_files);
  ui_click (ui_at (chooser, button));
}

static void
test_several_runs (void)
{
  g_autofree char *old = write_runs ("old", (const int[]){ 190, 200, 210, 0 });
  g_autofree char *new = write_runs ("new", (const int[]){ 400, 410, 0 });
  g_autofree char *path = ui_write_file ("shown", "main;draw 500\nmain;parse 420\n");
  WickWindow *window = ui_open_file (path);

  g_action_group_activate_action (G_ACTION_GROUP (window), "compare-file", NULL);
  choose_all (window, old, 3, "Compare");
  ui_wait_for (NULL, "old-? and 2 more → shown");

  GtkWidget *comparison = ui_enter_dialog (window);
  ui_wait_for (comparison, "Total: 700 → 920 * Means of the runs: 3 before, 1 after.*");
  ui_click (ui_at (comparison, "Add Runs"));
  ui_click (ui_at (NULL, "To the Side After…"));
  choose_all (comparison, new, 2, "Add");
  ui_wait_for (comparison, "Total: 700 → 910 * Means of the runs: 3 before, 3 after.*");
  ui_assert_shows (comparison, "old-? and 2 more → shown and 2 more");
  assert_table ("*slower|+210|+210|200|410|parse|slower?|0|+210|700|910|main*");
  ui_assert_shows (comparison, "A change with “?” is small enough *");

  ui_click (ui_at (comparison, "Add Runs"));
  gtk_widget_destroy (comparison);
  g_assert_null (ui_find_dialog (window));
}

static void
test_merged_files_become_runs (void)
{
  g_autofree char *old = write_runs ("earlier", (const int[]){ 190, 210, 0 });
  g_autofree char *one = ui_write_file ("one", "main;draw 500\nmain;parse 205\n");
  g_autofree char *two = ui_write_file ("two", "main;draw 500\nmain;parse 195\n");
  WickWindow *window = ui_open_file (NULL);

  wick_loader_open (wick_window_get_loader (window), (const char *[]){ one, two, NULL }, FALSE);
  ui_wait_for (window, "1*400 samples");
  g_action_group_activate_action (G_ACTION_GROUP (window), "compare-file", NULL);
  choose_all (window, old, 2, "Compare");
  ui_wait_for (NULL, "Total: 700 → 700 * Means of the runs: 2 before, 2 after. No change *");
}

static void
test_two_threads (void)
{
  WickWindow *window = ui_open_fixture ("thread left 1 1\nrun;hash 300 at 0\n"
                                        "thread right 2 1\nrun;hash 310 at 0\nrun;lock 200\n");

  ui_click (ui_at (ui_widget ("Timeline"), "left"));
  ui_key ("<Control>b");
  ui_assert_shows (window, "The baseline is * › Thread left. *");
  ui_key ("<Control>d");
  g_assert_null (ui_find_dialog (window));

  ui_click (ui_at (ui_widget ("Timeline"), "right"));
  ui_click (ui_at (window, "Compare"));
  ui_assert_shows (ui_enter_dialog (window), "Total: 300 ms → 510 ms (+70.0%).");
  assert_table ("*slower|+200 ms|+200 ms|0 ms|200 ms|lock|*|noise|+10.0 ms|*hash*");
  ui_key ("Escape");
  g_assert_null (ui_find_dialog (window));

  ui_click (ui_point (ui_widget ("Forget the Baseline"), 10, 10));
  ui_assert_lacks (window, "Compare");
}

static void
drag_range (double from, double to)
{
  GtkWidget *timeline = ui_widget ("Timeline");
  int width = gtk_widget_get_allocated_width (timeline), y = ui_at (timeline, "main").y;

  ui_drag ((GdkPoint){ ui_point (timeline, from * width, 0).x, y },
           (GdkPoint){ ui_point (timeline, to * width, 0).x, y });
}

static void
test_two_ranges (void)
{
  WickWindow *window = ui_open_fixture ("main;start 1000 at 0\nmain;serve 1000\n");

  drag_range (0.25, 0.45);
  ui_key ("<Control>b");
  drag_range (0.7, 0.9);
  ui_key ("<Control>d");
  ui_assert_shows (ui_enter_dialog (window), "Total: * within noise).");
  assert_table ("*slower|+*|0 ms|*|serve|*|faster|−*|0 ms|start|*|noise|*|main*");
}

void
add_comparing_tests (void)
{
  ui_add_test ("/comparing/two-files", test_two_files);
  ui_add_test ("/comparing/file-with-two-counts", test_file_with_two_counts);
  ui_add_test ("/comparing/file-gets-the-filters", test_file_gets_the_filters);
  ui_add_test ("/comparing/several-runs", test_several_runs);
  ui_add_test ("/comparing/merged-files-become-runs", test_merged_files_become_runs);
  ui_add_test ("/comparing/two-threads", test_two_threads);
  ui_add_test ("/comparing/two-ranges", test_two_ranges);
}
