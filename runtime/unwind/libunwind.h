/* Everything that calls libunwind. It never sees the live process: stacks are copies or made up,
 * and it reads a copy of each unwind entry. */
#pragma once

#include "signal/walk.h"
#include "unwind/target.h"

/* One serves any number of targets. */
typedef struct unw_addr_space WickLibunwind;

WickLibunwind *wick_libunwind_new (void);
void wick_libunwind_free (WickLibunwind *libunwind);

/* The rule for a frame at `pc`; WICK_RULE_UNKNOWN if no code is there. */
WickRuleRange wick_libunwind_learn (WickTarget *target, uintptr_t pc);
/* Where the function around `pc` starts, or 0 if it has no unwind data. */
uintptr_t wick_libunwind_function_start (WickTarget *target, uintptr_t pc);

/* Steps the walk's next frame. `leaf_registers`, if not NULL, are all those of its first frame.
 * `n_reads_left` bounds the work, and is counted down. */
bool wick_libunwind_step (WickTarget *target, WickWalk *walk, const WickStackView *view,
                          const uintptr_t *leaf_registers, uint32_t *n_reads_left);
