/* Each adds the tests of the file of its name. */
#pragma once

void add_flame_graph_tests (void);
void add_thread_state_tests (void);
void add_timeline_tests (void);
void add_table_tests (void);
void add_chart_tests (void);
void add_transform_tests (void);
void add_measure_tests (void);
void add_process_tests (void);
void add_search_tests (void);
void add_keyboard_tests (void);
void add_state_tests (void);
void add_file_tests (void);
void add_source_pane_tests (void);
void add_wait_tests (void);

/* Two threads over 100 ms. See main.c. */
extern const char game_fixture[];
#define GAME_FLAME                                                                                 \
  "0 All 1 main 2 frame 3 collect 3 draw 4 render 5 blend 3 physics 4 sin 1 work 2 walk 3 walk "   \
  "4 walk 5 read"
