#include "exchange/support.h"

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_folded_tests ();
  add_perf_script_tests ();
  add_pprof_tests ();
  add_comparison_tests ();
  add_namesake_tests ();
  add_run_tests ();
  add_explanation_tests ();
  add_converted_tests ();
  add_fuzz_tests ();
  return g_test_run ();
}
