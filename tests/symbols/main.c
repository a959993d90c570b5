#include "support.h"

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_toolchain_tests ();
  add_debug_info_tests ();
  add_name_tests ();
  add_stripped_tests ();
  add_go_tests ();
  add_stored_tests ();
  add_damage_tests ();
  add_agreement_tests ();
  add_source_tests ();
  add_record_tests ();
  return g_test_run ();
}
