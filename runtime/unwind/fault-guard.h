/* libunwind trusts unwind tables, and ours come from files that the program chooses. A crafted one
 * can make it divide by zero or read far outside an array. This turns such a fault into a failed
 * call, so that it costs one stack and not the whole recording. */
#pragma once

#include <stdbool.h>

/* Once for the process. A fault outside a guarded call still ends it. */
void wick_fault_guard_install (void);
/* Returns false if the function faulted. It may then have leaked memory, and nothing else. */
bool wick_fault_guard_call (void (*function) (void *data), void *data);
