#include <json-glib/json-glib.h>

#include "support/fixture.h"
#include "ui/exchange/tests.h"

static char *
make_perf_script (const char *name, const char *function, int period_ms)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (int i = 0; i < 10; i++)
    g_string_append_printf (
        text, "app 7 1.%03d000: %d000000 cpu-clock:\n\t2 %s (/app)\n\t1 main (/app)\n\n",
        i * period_ms, period_ms, function);
  return ui_write_file (name, text->str);
}

static void
test_open_merges_rates (void)
{
  g_autofree char *fast = make_perf_script ("rank-0", "solve", 1);
  g_autofree char *slow = make_perf_script ("rank-1", "wait", 4);
  WickWindow *window = ui_open_file (NULL);

  ui_key ("<Control>o");
  ui_choose_file (slow);
  ui_wait_for (window, "*40.0 ms of CPU time*250 Hz");

  wick_loader_open (wick_window_get_loader (window), (const char *[]){ fast, slow, NULL }, FALSE);
  ui_wait_for (window, "*50.0 ms of CPU time*");

  g_autofree char *graph = ui_read (ui_widget ("Flame Graph"));
  ui_assert_shows (window, "rank-0 and 1 more");
  ui_assert_matches (graph, "*solve\n20.0%\nwait\n80.0%*");
}

static void
test_bad_line_is_reported (void)
{
  g_autofree char *path = ui_write_file ("stacks", "main;a b 3\r\nmain;oops\r\nmain 1\r\n");
  WickWindow *window = ui_open_file (path);

  ui_assert_shows (window, "*line 2: “main;oops”.");
  ui_assert_shows (ui_widget ("Flame Graph"), "a b");
}

static void
test_export_keeps_the_filters (void)
{
  WickWindow *window =
      ui_open_fixture ("main;draw 30 at 0\nmain;+blend 12\nmain;noise 20\nspan frame 0 9\n");

  ui_click (ui_at (ui_widget ("Flame Graph"), "noise"));
  ui_key ("d");

  g_autofree char *pprof = ui_export (window, "pprof", "out.pb.gz");
  g_autofree char *firefox = ui_export (window, "firefox", "out.json");
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_assert_true (json_parser_load_from_file (parser, firefox, NULL));

  g_autoptr (JsonNode) weights =
      json_path_query ("$.threads[0].samples.weight[*]", json_parser_get_root (parser), NULL);
  gint64 total = 0;
  for (guint i = 0; i < json_array_get_length (json_node_get_array (weights)); i++)
    total += json_array_get_int_element (json_node_get_array (weights), i);
  g_assert_cmpint (total, ==, 42);

  gtk_widget_destroy (GTK_WIDGET (window));
  g_autofree char *folded =
      fixture_fold (wick_document_get_profile (wick_window_get_document (ui_open_file (pprof))));
  g_assert_cmpstr (folded, ==, "main;blend 12\nmain;draw 30\n");
}

void
add_formats_tests (void)
{
  ui_add_test ("/formats/open-merges-rates", test_open_merges_rates);
  ui_add_test ("/formats/bad-line-is-reported", test_bad_line_is_reported);
  ui_add_test ("/formats/export-keeps-the-filters", test_export_keeps_the_filters);
}
