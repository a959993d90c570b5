/* The CPU timers that stop traced threads for a sample. */
#pragma once

#include "outside/tracee.h"

#include <signal.h>

/* Whether the signal comes from a timer of Wick's. */
bool wick_tick_timer_has_sent (const siginfo_t *info);
/* Whether a tick waits for the stopped thread. If so, fills in `tick`. */
bool wick_tick_timer_is_pending (const WickTracee *tracee, siginfo_t *tick);
/* Whether a timer of the process is to be created, started or deleted. */
bool wick_tick_timers_have_work (const WickTracedProcess *process);
/* Begins a remote call for the next of those steps. Returns false if it has not. */
bool wick_tick_timers_begin_call (WickTracee *tracee);
/* Call it with the purpose that the call had. `result` is 0, -errno, or -EINTR if the call was not
 * made. */
void wick_tick_timers_end_call (WickTracee *tracee, WickCallPurpose purpose, long result,
                                uint64_t output);
/* Makes the thread's timer one to delete. */
void wick_tick_timer_drop (WickTracee *tracee);
/* From now on the work is to undo all that was done to the process. */
void wick_tick_timers_end (WickTracedProcess *process);
