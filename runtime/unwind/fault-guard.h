/* Turns a crash inside libunwind into a failed call.
 *
 * libunwind trusts unwind tables, but these come from files that the program chooses. A crafted
 * table can make it divide by zero or read far outside an array. A signal handler then jumps out of
 * the call, so that the fault costs one stack and not the whole recording. */
#pragma once

#include <stdbool.h>

/* Call it once in the process. A fault outside a guarded call still ends the process. */
void wick_fault_guard_install (void);
/* Returns false if the function faulted. Memory that the function had allocated is then leaked. */
bool wick_fault_guard_call (void (*function) (void *data), void *data);
