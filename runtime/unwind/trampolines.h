/* Rules for the generated code of `python3 -X perf`, which has no unwind data and, in some versions
 * for x86-64, no frame pointer. It is one short template, copied for each Python function. */
#pragma once

#include "unwind/target.h"

/* Returns WICK_RULE_NO_DATA unless `pc`, which must be in a module, is in such a copy. */
WickRule wick_trampoline_find_rule (WickTarget *target, uintptr_t pc);
