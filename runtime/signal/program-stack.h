/* Runs a handler of the program on the stack that it would have without Wick.
 *
 * Wick gives each thread a signal stack for the ticks. The kernel then also runs two kinds of the
 * program's handlers on that stack: the handler for the tick signal, and any handler with
 * SA_ONSTACK on a thread that has no signal stack of its own. Those handlers may need more room
 * than Wick's stack has, or may switch contexts. So the signal frame is copied to the interrupted
 * stack, where the kernel would have put it, and the handler is entered there. The handler returns
 * through the copied frame, and Wick's signal stack is free again at once. */
#pragma once

#include "signal/system.h"

typedef struct
{
  int number;
  siginfo_t *info;
  ucontext_t *context;
  uintptr_t cfa; /* of the function that the kernel, or another handler, has called */
  void *return_address;
} WickSignalFrame;

/* Use this directly in the function that was called as the signal handler. */
#define WICK_SIGNAL_FRAME(number, info, context)                                                   \
  ((WickSignalFrame){ number, info, context, (uintptr_t) __builtin_dwarf_cfa (),                   \
                      __builtin_return_address (0) })

/* Calls `function` for the signal. If `function` must run on another stack, this call does not
 * return. `is_onstack` says whether the program has asked for SA_ONSTACK. */
WICK_SIGNAL_SAFE void wick_run_on_program_stack (const WickSignalFrame *frame, bool is_onstack,
                                                 WickSignalFunction function, void *data);
