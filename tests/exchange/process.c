#include "exchange/process.h"

void
record_example (void)
{
  if (!g_file_test ("example.cpuprofile", G_FILE_TEST_EXISTS))
    g_free (run (0, NULL, "wick record -o example.cpuprofile wick-example"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_client_tests ();
  add_diff_tests ();
  add_gate_tests ();
  add_explain_tests ();
  return run_command_tests (NULL);
}
