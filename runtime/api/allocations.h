/* Passes the allocations and frees that libwick-memory.so has sampled on to the collector. */
#pragma once

#include "channel/heap.h"

#include <stdbool.h>

/* Call this before each recording begins. Only one of `wick record` samples allocations. */
WickHeapSetup wick_allocations_prepare (bool is_under_wick_record);
/* Call this once the recording runs. It sends what was sampled before the runtime started. */
void wick_allocations_send_early (void);
