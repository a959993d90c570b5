#include "ui/harness.h"
#include "ui/suites.h"

/* Ten frames of 6 ms but for the seventh, which spends 30 ms more in collect. */
const char game_fixture[] = "thread main 1 1\n"
                            "main;frame;physics@physics.c:16;libm.so.6!sin 20 at 1\n"
                            "main;frame;physics@physics.c:17 16\n"
                            "main;frame;collect@gc.c:5 30\n"
                            "main;frame;#draw;render;+blend 24\n"
                            "span frame 0 6 first\n"
                            "span frame 6 12\n"
                            "span frame 12 18\n"
                            "span frame 18 24\n"
                            "span frame 24 30\n"
                            "span frame 30 36.5\n"
                            "span frame 36.5 72.5 slow\n"
                            "span frame 72.5 78\n"
                            "span frame 78 84\n"
                            "span frame 84 90 last\n"
                            "instant saved 50 level.dat\n"
                            "counter heap 0 5\n"
                            "counter heap 50 42\n"
                            "thread indexer 2 1\n"
                            "work;walk;walk;walk;libc.so.6!read 10 at 90\n";

int
main (int argc, char **argv)
{
  ui_init (&argc, &argv);
  add_flame_graph_tests ();
  add_thread_state_tests ();
  add_timeline_tests ();
  add_table_tests ();
  add_chart_tests ();
  add_transform_tests ();
  add_measure_tests ();
  add_process_tests ();
  add_search_tests ();
  add_keyboard_tests ();
  add_state_tests ();
  add_file_tests ();
  add_source_pane_tests ();
  add_wait_tests ();
  int status = g_test_run ();

  ui_finish ();
  return status;
}
