#pragma once

#include "ui/harness.h"

/* Each adds the tests of the file of its name. */
void add_comparing_tests (void);
void add_explaining_tests (void);
void add_formats_tests (void);
void add_memory_tests (void);
void add_recording_tests (void);
void add_saving_tests (void);
