#include "perf/support.h"
#include "support/scratch.h"

int
main (int argc, char **argv)
{
  char *folder;
  int status;

  g_test_init (&argc, &argv, NULL);
  folder = enter_scratch_folder ();
  g_setenv ("HOME", folder, TRUE);
  add_model_tests ();
  add_record_tests ();
  add_name_tests ();
  status = g_test_run ();
  leave_scratch_folder (folder);
  return status;
}
