/* The perf clocks of a client's threads.
 *
 * A thread's CPU timer fires only at the kernel's tick. So a thread that has used WICK_BUSY_NS also
 * gets a perf task clock, which can fire at any rate. The collector holds the clock's descriptor
 * and makes the clock signal the thread. The clock therefore ends with the collector, and the
 * program holds no descriptor. */
#pragma once

#include "collector/client.h"

/* Returns a period near `usual_ns` for a clock that cannot change its period. */
uint64_t wick_perf_clock_choose_fixed_period (uint64_t usual_ns);
/* Opens the clocks that threads have asked for, or closes all if the process wants no ticks. */
void wick_perf_clocks_update (WickClient *client);
/* Checks a few threads in /proc, and gives a clock to those that are busy but have not asked for
 * one because the kernel's tick keeps missing them. */
void wick_perf_clocks_find_busy (WickClient *client);
/* Gives a new period to each clock whose thread has run for some time with the old one. Call it at
 * each flush, and more often until the client's `changes_periods_until_ns`. */
void wick_perf_clocks_change_periods (WickClient *client, uint64_t now_ns);
void wick_perf_clock_open (WickClient *client, WickClientThread *thread);
void wick_perf_clock_close (WickClientThread *thread);
