/* The only module that calls libunwind.
 *
 * A signal handler cannot afford to interpret unwind tables, so it walks by simple rules such as
 * "the caller's frame is 32 bytes above the stack pointer". This module derives those rules: it
 * lets libunwind unwind one synthetic frame, and sees from the result which register and offset
 * were used. A frame that no rule can describe is unwound by libunwind itself, on a copy of the
 * stack. libunwind never sees the live stack, and reads only a copy of each unwind entry. */
#pragma once

#include "signal/walk.h"
#include "unwind/target.h"

/* One instance can be used for any number of targets. */
typedef struct unw_addr_space WickLibunwind;

WickLibunwind *wick_libunwind_new (void);
void wick_libunwind_free (WickLibunwind *libunwind);

/* Derives the rule for a frame at `pc`. It is WICK_RULE_UNKNOWN if no code is there. */
WickRuleRange wick_libunwind_learn (WickTarget *target, uintptr_t pc);
/* Returns the start of the function that contains `pc`, or 0 if that has no unwind data. */
uintptr_t wick_libunwind_function_start (WickTarget *target, uintptr_t pc);

/* Unwinds the walk's next frame. `leaf_registers` holds all registers of the walk's first frame, or
 * is NULL. Each word that libunwind reads is subtracted from `n_reads_left`, and the call fails
 * when that reaches 0. */
bool wick_libunwind_step (WickTarget *target, WickWalk *walk, const WickStackView *view,
                          const uintptr_t *leaf_registers, uint32_t *n_reads_left);
