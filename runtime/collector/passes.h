/* Schedules the collector's periodic work on its processes. */
#pragma once

#include "collector/processes.h"

/* Does the periodic work that is due, and reads the channels of the processes that have woken the
 * collector. */
void wick_passes_work (WickProcesses *processes);
/* The time at which to call that again. */
uint64_t wick_passes_get_due_time (const WickProcesses *processes);
/* Writes all that has happened until now. */
void wick_passes_flush (WickProcesses *processes);
/* See WICK_ORDER_END_DELAY. Call it right after a flush. */
void wick_passes_end_delay (WickProcesses *processes);
