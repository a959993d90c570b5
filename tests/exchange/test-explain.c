#include "exchange/process.h"
#include "exchange/support.h"
#include "support/measured.h"

#include <glib/gstdio.h>

/* Time off the CPU may come first on a busy machine, and rightly. */
static void
test_explain_the_example (void)
{
  /* A second attempt needs a new recording. */
  g_remove ("example.cpuprofile");
  record_example ();

  g_autofree char *json = run (0, NULL, "wick report --explain frame --json example.cpuprofile");
  g_autofree char *text = run (0, NULL, "wick report --explain frame example.cpuprofile");
  g_autoptr (JsonNode) first = query (json, "$.causes[0].name");
  gboolean was_busy = g_str_equal (json_node_get_string (first), "[off the CPU]");
  g_autoptr (JsonNode) cause = query (json, was_busy ? "$.causes[1].name" : "$.causes[0].name");

  assert_measured_text (json_node_get_string (cause), "^rebuild_navigation_mesh$");
  assert_measured_text (text, "mostly in relax_distances");
}

static void
test_explain_errors (void)
{
  g_autofree char *unknown = NULL;
  g_autofree char *instant = NULL;

  record_example ();
  g_free (run (1, &unknown, "wick report --explain fram example.cpuprofile"));
  g_free (run (1, &instant, "wick report --explain 'level change' example.cpuprofile"));
  g_free (run (2, NULL, "wick report --explain frame --tree example.cpuprofile"));
  assert_contains (unknown, "no marker “fram”");
  assert_contains (instant, "0 finished spans");
}

void
add_explain_tests (void)
{
  add_measuring_test ("/explain/the-example", test_explain_the_example);
  g_test_add_func ("/explain/errors", test_explain_errors);
}
