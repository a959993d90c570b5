#include "import/support.h"

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_json_tests ();
  add_v8_tests ();
  add_trace_tests ();
  add_speedscope_tests ();
  add_firefox_tests ();
  add_heap_tests ();
  add_other_tools_tests ();
  return g_test_run ();
}
