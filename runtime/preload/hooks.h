/* What the wrapper libraries in this folder call in the runtime.
 *
 * Only `wick record` preloads those libraries, always together with a runtime of the same build. So
 * these functions are exported, but are no part of the public interface. All are signal-safe and
 * keep errno. */
#pragma once

#include "channel/event-waits.h"

/* The calling thread is about to wait for events. Returns whether that was recorded, and only then
 * must the wrapper call the second function when the wait has returned. */
bool wick_hook_begin_event_wait (const WickWaitPlace *place);
void wick_hook_end_event_wait (const WickWaitPlace *place, int descriptor);
