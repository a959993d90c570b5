#include "runtime/run.h"

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  add_accuracy_tests ();
  add_annotation_tests ();
  add_collector_tests ();
  add_drop_in_tests ();
  add_flight_tests ();
  add_go_tests ();
  add_harm_tests ();
  add_jit_tests ();
  add_library_tests ();
  add_loop_tests ();
  add_memory_tests ();
  add_name_tests ();
  add_outside_tests ();
  add_outside_harm_tests ();
  add_program_tests ();
  add_record_tests ();
  add_last_stack_tests ();
  add_tree_tests ();
  add_wait_tests ();
  status = g_test_run ();
  remove_stage ();
  return status;
}
