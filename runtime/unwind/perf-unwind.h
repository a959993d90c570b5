/* Unwinds the copy of the stack in a perf event's sample. */
#pragma once

#include "unwind/perf-sample.h"
#include "unwind/unwinder.h"

/* Like wick_unwind(), but sets the walk's registers itself. `spare` must have room for the copy of
 * the stack and WICK_RED_ZONE_BYTES more. */
bool wick_perf_sample_unwind (const WickPerfSample *sample, WickTarget *target, WickWalk *walk,
                              uintptr_t *spare);
