/* Undoes what tracing does to the system calls of a thread. */
#pragma once

#include "collector/blocked-stack.h"
#include "outside/tracee.h"

/* Call this at a stop that the thread would not have noticed without the tracer. It makes a wait
 * that would fail with EINTR go on. `waited_ns` is how long the thread has at least been in it. */
void wick_interrupted_call_repeat_wait (WickTracee *tracee, uint64_t waited_ns);
/* Likewise for a read or write that was cut short. It may begin a remote call for the next part. */
void wick_interrupted_call_finish_transfer (WickTracee *tracee);
/* Call this when such a remote call has ended with `result`. */
void wick_interrupted_call_end_part (WickTracee *tracee, long result);
/* Call this at the start and at the end of a system call, if the thread has a `repeated_wait`. */
void wick_interrupted_call_follow_wait (WickTracee *tracee, bool is_start);

/* Whether stopping a thread that is blocked there changes nothing, not even its timeout. */
bool wick_interrupted_call_is_exact (const WickBlockedPlace *place);
/* Whether the call may have moved a part of its bytes. */
bool wick_interrupted_call_may_transfer (const WickBlockedPlace *place);
