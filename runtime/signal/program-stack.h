/* Runs a handler of the program on the stack that it would have without Wick.
 *
 * Each thread has a signal stack for the ticks. So the kernel also puts two kinds of the program's
 * handlers there: that for the tick signal, and any with SA_ONSTACK on a thread that has no signal
 * stack of its own. They may need more room than it has, or switch contexts. For them the signal
 * frame is copied to the interrupted stack, where the kernel would have put it, and the handler is
 * entered there. It returns from the copy, and the signal stack is free again at once. */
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

/* For use in that function. */
#define WICK_SIGNAL_FRAME(number, info, context)                                                   \
  ((WickSignalFrame){ number, info, context, (uintptr_t) __builtin_dwarf_cfa (),                   \
                      __builtin_return_address (0) })

/* Calls `function` for the signal. If that needs another stack, this does not return.
 * `is_onstack`: the program has asked for SA_ONSTACK. */
WICK_SIGNAL_SAFE void wick_run_on_program_stack (const WickSignalFrame *frame, bool is_onstack,
                                                 WickSignalFunction function, void *data);
