/* Finds the instruction that has called Go's systemstack or asmcgocall, without the goroutine's
 * stack. For x86-64.
 *
 * Before Go 1.21 those two have no frame, so a chain of frame pointers lacks their caller. The next
 * return address in the chain usually follows a direct call, which names the missing function. A
 * goroutine's first function has no such call. But what runs on the system stack is a closure of
 * it, and the linker puts closures next to their function. In either case the function's code is
 * searched for the call that follows the closure's address, or else for its only such call. */
#pragma once

#include "unwind/go-table.h"
#include "unwind/image.h"

/* All are ELF virtual addresses. */
typedef struct
{
  uintptr_t switcher; /* the start of systemstack or asmcgocall */
  uintptr_t caller;   /* in the function that has called it, or 0 if that is unknown */
  uintptr_t callee;   /* in the function that it has called, or 0 */
} WickGoSwitch;

/* Returns the return address of the call, or 0 unless exactly one call fits. */
uintptr_t wick_go_find_switch_call (WickImage *image, WickGoTable *table,
                                    const WickGoSwitch *known);
