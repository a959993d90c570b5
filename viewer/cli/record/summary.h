/* The line that `wick record` ends with. */
#pragma once

#include "cli/record/destination.h"

/* With `blames_start`, a file without any process is put down to how the program started. */
void wick_print_summary (const WickDestination *destination, gboolean blames_start);
