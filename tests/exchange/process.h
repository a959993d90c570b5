/* What the tests that run programs share. */
#pragma once

#include "support/command.h"

void add_client_tests (void);
void add_diff_tests (void);
void add_gate_tests (void);
void add_explain_tests (void);

/* Records the example into example.cpuprofile, once. */
void record_example (void);
