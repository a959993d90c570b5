/* Everything that calls libunwind. It never sees the live process: stacks are copies or made up,
 * and tables are read with a call that cannot fault. Collector only, but for the first. */
#pragma once

#include "signal/rules.h"
#include "signal/walk.h"

/* Call it on a thread of the program, holding no lock: that thread may be inside dlopen. */
bool wick_libunwind_load (void);

/* The rule for a frame at `pc`; WICK_RULE_UNKNOWN if no code is there. */
WickLesson wick_libunwind_learn (uintptr_t pc);
/* Where the function around `pc` starts, or 0 if it has no unwind data. */
uintptr_t wick_libunwind_function_start (uintptr_t pc);

/* Steps the walk's next frame. `leaf_registers`, if not NULL, are all those of its first frame. */
bool wick_libunwind_step (WickWalk *walk, const WickStackView *view,
                          const uintptr_t *leaf_registers);
