#include "support/loopback.h"
#include "ui/harness.h"
#include "ui/suites.h"

#define BUILD                                                                                      \
  "W=$WICK_TEST_SOURCE_ROOT/tests/symbols/workloads; cp $W/plugin.c .\n"                           \
  "gcc -O2 $W/plugin-host.c -o host; gcc -g -O2 -fPIC -shared plugin.c -o a.so\n"
#define RECORD UI_WICK " record ./host ./a.so\n"

/* `step` spends 30 ms 300 lines before the end of a file, and later 10 ms on line 20. */
static void
open_long_file (int n_lines)
{
  g_autofree char *path = ui_path ("step.c");
  g_autofree char *write = g_strdup_printf ("seq -f 'line_%%g ();' %d >step.c", n_lines);
  g_autofree char *fixture = g_strdup_printf ("main;step@%s:%d 30 at 1\n"
                                              "main;step@%s:20;other@%s:3 10\n"
                                              "main;#label 10\n",
                                              path, n_lines - 300, path, path);

  ui_run (write);
  ui_open_fixture (fixture);
}

static void
select_function (const char *name)
{
  ui_click (ui_at (ui_widget ("Flame Graph"), name));
}

static GtkTextIter
get_cursor (void)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (ui_widget ("Code")));
  GtkTextIter cursor;

  gtk_text_buffer_get_iter_at_mark (buffer, &cursor, gtk_text_buffer_get_insert (buffer));
  return cursor;
}

/* Where the cursor's row is in the widget. */
static int
get_cursor_y (void)
{
  GtkTextView *view = GTK_TEXT_VIEW (ui_widget ("Code"));
  GtkTextIter cursor = get_cursor ();
  int y, height;

  gtk_text_view_get_line_yrange (view, &cursor, &y, &height);
  gtk_text_view_buffer_to_window_coords (view, GTK_TEXT_WINDOW_WIDGET, 0, y + height / 2, NULL, &y);
  return y;
}

static void
assert_cursor_row (const char *code, const char *times)
{
  GtkWidget *view = ui_widget ("Code");
  GtkTextIter start = get_cursor (), end = start;
  g_autofree char *text = NULL;

  gtk_text_iter_forward_to_line_end (&end);
  text = gtk_text_iter_get_text (&start, &end);
  ui_assert_matches (text, code);
  ui_assert_matches (atk_object_get_description (gtk_widget_get_accessible (view)), times);
  ui_wait_until (get_cursor_y () > 0 && get_cursor_y () < gtk_widget_get_allocated_height (view));
}

static void
test_opens_at_the_hottest_line (void)
{
  open_long_file (1000);
  select_function ("step");
  ui_assert_lacks (NULL, "Assembly");
  ui_key ("Return");
  ui_assert_shows (NULL, "*/step.c");
  assert_cursor_row ("line_700 ();", "Total 30.0 ms · 60.0% ± *\nSelf 30.0 ms · 60.0% ± *");

  ui_hover (ui_point (ui_widget ("Code"), 20, get_cursor_y ()));
  ui_wait_for_gtk_tooltip ("Total 30.0 ms · 60.0%*");
}

static void
test_follows_selection_and_filter (void)
{
  open_long_file (1000);
  select_function ("other");
  ui_key ("Return");
  assert_cursor_row ("line_3 ();", "Total 10.0 ms · 20.0%*");
  ui_key ("f");
  assert_cursor_row ("line_3 ();", "Total 10.0 ms · 100.0%*");
  ui_key ("<Alt>Left");
  select_function ("step");
  assert_cursor_row ("line_700 ();", "Total 30.0 ms*");
  select_function ("label");
  ui_assert_shows (NULL, "Select a function to see its code.");
}

static void
test_sidebar_leads_to_its_line (void)
{
  open_long_file (20000);
  select_function ("step");
  ui_click (ui_at (NULL, "step.c:20"));
  assert_cursor_row ("line_20 ();", "Total 10.0 ms*");
  ui_click (ui_at (NULL, "step.c:19700"));
  assert_cursor_row ("line_19700 ();", "Total 30.0 ms*");
}

static void
test_keyboard_enters_and_leaves (void)
{
  open_long_file (319);
  select_function ("step");
  ui_key ("Return");
  g_assert_true (gtk_widget_is_focus (ui_widget ("Flame Graph")));
  ui_key ("Return");
  ui_key ("Down");
  assert_cursor_row ("line_20 ();", "Total 10.0 ms*\nSelf 0 ms*");
  ui_key ("Escape");
  ui_assert_lacks (NULL, "Assembly");
  g_assert_true (gtk_widget_is_focus (ui_widget ("Flame Graph")));
}

static void
test_huge_file_is_shown_in_part (void)
{
  open_long_file (200000);
  select_function ("step");
  ui_key ("Return");
  assert_cursor_row ("line_199700 ();", "Total 30.0 ms*");
  ui_assert_shows (NULL, "Only a part of this long listing is shown.");
}

static void
test_opens_the_editor (void)
{
  g_autofree char *opened = ui_path ("opened");
  g_autoptr (GAppInfo) editor = NULL;
  g_autofree char *command = g_strdup_printf ("sh -c 'cp \"$0\" %s'", opened);

  editor = g_app_info_create_from_commandline (command, "Editor", G_APP_INFO_CREATE_NONE, NULL);
  g_assert_true (g_app_info_set_as_default_for_type (editor, "text/plain", NULL));
  open_long_file (400);
  select_function ("step");
  ui_key ("Return");
  ui_click (ui_at (NULL, "Open in Editor"));
  ui_wait_until (g_file_test (opened, G_FILE_TEST_EXISTS));
}

static void
test_recording_with_assembly (void)
{
  g_autofree char *folder = ui_path ("sources/");

  ui_run (BUILD RECORD);
  ui_open_recording ();
  select_function ("stir");
  ui_key ("Return");
  assert_cursor_row ("*the hot line*", "Total * ms*");
  ui_assert_lacks (NULL, "*has changed*");

  ui_click (ui_at (NULL, "Assembly"));
  ui_assert_shows (NULL, "Address");
  assert_cursor_row ("*e?x*", "Total * ms*");

  ui_run ("touch -d tomorrow plugin.c; gcc -g -fPIC -shared plugin.c -o a.so");
  ui_click (ui_at (NULL, "Source"));
  ui_assert_shows (NULL, "plugin.c has changed since the program was built*");
  ui_click (ui_at (NULL, "Assembly"));
  ui_assert_shows (NULL, "a.so was rebuilt after the recording*");

  ui_run ("mkdir -p sources; mv plugin.c sources");
  ui_click (ui_at (NULL, "Source"));
  ui_assert_shows (NULL, "The source file */plugin.c is not on this machine.");
  ui_click (ui_at (NULL, "Locate…"));
  ui_choose_file (folder);
  ui_wait_for (NULL, "*/sources/plugin.c");
  assert_cursor_row ("*the hot line*", "Total * ms*");
}

static void
test_without_lines_shows_assembly (void)
{
  ui_run (BUILD "strip -g a.so\n" RECORD);
  ui_open_recording ();
  select_function ("spin");
  ui_key ("Return");
  ui_assert_shows (NULL, "Address");
  ui_assert_shows (NULL, "To see the source, build with -g*");
}

static gboolean
queue_client (GSocketService *service, GSocketConnection *connection, GObject *source,
              GQueue *clients)
{
  g_queue_push_tail (clients, g_object_ref (connection));
  return TRUE;
}

/* Every client gets the one debug file; those that asked for another must refuse it. */
static gboolean
answer_clients (gpointer clients)
{
  g_autoptr (GSocketConnection) connection = g_queue_pop_head (clients);
  g_autofree char *path = ui_path ("served");
  char request[4096];

  if (connection == NULL)
    return G_SOURCE_CONTINUE;
  g_socket_receive (g_socket_connection_get_socket (connection), request, sizeof request, NULL,
                    NULL);
  answer_with_file (connection, path);
  return G_SOURCE_CONTINUE;
}

static void
test_slow_debuginfod_holds_nothing_up (void)
{
  g_autoptr (GSocketService) service = g_socket_service_new ();
  g_autofree char *cache = ui_path ("debuginfod");
  GQueue clients = G_QUEUE_INIT;
  guint answering_id;

  ui_run (BUILD "cp a.so served; strip a.so\n" RECORD);
  g_signal_connect (service, "incoming", G_CALLBACK (queue_client), &clients);
  start_debuginfod (G_SOCKET_LISTENER (service), cache);

  ui_open_recording ();
  ui_wait_until (clients.length > 0);
  select_function ("a.so+0x*");
  ui_assert_matches (ui_selected (ui_widget ("Flame Graph")), "*a.so+0x*");

  answering_id = g_timeout_add (10, answer_clients, &clients);
  ui_wait_until (ui_find (ui_widget ("Flame Graph"), "stir", NULL));
  g_source_remove (answering_id);
  g_socket_service_stop (service);
  stop_debuginfod ();
}

void
add_source_pane_tests (void)
{
  ui_add_test ("/source/opens-at-the-hottest-line", test_opens_at_the_hottest_line);
  ui_add_test ("/source/follows-selection-and-filter", test_follows_selection_and_filter);
  ui_add_test ("/source/sidebar-leads-to-its-line", test_sidebar_leads_to_its_line);
  ui_add_test ("/source/keyboard-enters-and-leaves", test_keyboard_enters_and_leaves);
  ui_add_test ("/source/huge-file-is-shown-in-part", test_huge_file_is_shown_in_part);
  ui_add_test ("/source/opens-the-editor", test_opens_the_editor);
  ui_add_test ("/source/recording-with-assembly", test_recording_with_assembly);
  ui_add_test ("/source/without-lines-shows-assembly", test_without_lines_shows_assembly);
  ui_add_test ("/source/slow-debuginfod-holds-nothing-up", test_slow_debuginfod_holds_nothing_up);
}
