/* Each thread's clocks: a CPU timer for all, and the perf clock for those that prove busy.
 *
 * The timer fires only at the kernel's tick, but sees system time. The perf clock keeps any rate,
 * but without privileges it is silent in the kernel. With both, the timer accounts system time
 * alone. */
#pragma once

#include "signal/thread.h"

/* The thread's exact CPU time, or 0 if it is gone. */
uint64_t wick_clocks_read (const WickThread *thread);

/* With the threads' lock. `is_new`: the thread has used no CPU time worth a clock reading. */
void wick_clocks_arm (WickThread *thread, bool is_new);
void wick_clocks_disarm (WickThread *thread);

/* Collector only: the descriptors are in its table. */
/* Looks at a few threads for busy ones that the kernel's tick keeps missing. */
void wick_clocks_find_busy (void);
void wick_clocks_grant_perf (void);
void wick_clocks_close_perf (WickThread *thread);
/* WickStatusFlags. */
uint32_t wick_clocks_get_status (void);
/* After fork. */
void wick_clocks_forget (void);
