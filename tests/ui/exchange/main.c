/* Tests recording, comparing, explaining and other tools' formats in the window. */
#include "ui/exchange/tests.h"

int
main (int argc, char **argv)
{
  ui_init (&argc, &argv);
  add_comparing_tests ();
  add_explaining_tests ();
  add_formats_tests ();
  add_memory_tests ();
  add_recording_tests ();
  add_saving_tests ();

  int status = g_test_run ();
  ui_finish ();
  return status;
}
