/* Turns what threads have queued into records. Collector only. */
#pragma once

#include "collector/unwinder.h"
#include "signal/pool.h"

/* All that was queued, oldest first. */
WickBlock *wick_samples_collect (void);
/* Consumes that list. Without a recording it is dropped. */
void wick_samples_drain (WickBlock *queue);

/* A walk over arrays that the next call reuses. */
WickWalk wick_samples_new_walk (WickRegisters registers);
