/* Lets the program use the tick signal for its own purposes.
 *
 * Once Wick's handler is installed it stays installed, and the signal stays unblocked. The runtime
 * emulates what the program asks for: it keeps the program's action, which threads block the
 * signal, and which signals are pending. To deliver a pending signal, it sends the thread a
 * reminder, which is the tick signal with a special value.
 *
 * The two functions that deliver a signal may run the program's handler, and then may not
 * return. */
#pragma once

#include "signal/program-stack.h"

/* The tick signal's number, or 0 if Wick's handler has never been installed. */
extern _Atomic int wick_taken_signal;

/* Handles a signal that is not a tick, as the kernel would have done for the program. */
WICK_SIGNAL_SAFE void wick_program_signal_deliver (const WickSignalFrame *frame);
/* Delivers a pending signal of the program, if there is one. Call it after each tick, because the
 * kernel drops a reminder that is sent while a tick is pending. */
WICK_SIGNAL_SAFE void wick_program_signal_deliver_pending (const WickSignalFrame *frame);

/* Sets and gets the program's action, like sigaction. Either argument may be NULL. */
WICK_SIGNAL_SAFE void wick_program_signal_swap_action (const struct sigaction *action,
                                                       struct sigaction *before);
/* Records whether the calling thread blocks the signal. Unblocking delivers a pending signal. */
WICK_SIGNAL_SAFE void wick_program_signal_set_blocked (bool is_blocked);
/* If the calling thread really blocks the signal, unblocks it and emulates the block. Such a block
 * was inherited, or set before Wick's handler was installed. */
WICK_SIGNAL_SAFE void wick_program_signal_take_over_mask (void);

/* Sends the signal to a thread of this process, given by `tid` or, if that is 0, by its thread
 * pointer. Sent through the kernel, the signal would be dropped if a tick were pending on that
 * thread. Returns false if the thread is unknown. */
WICK_SIGNAL_SAFE bool wick_program_signal_send (pid_t tid, uintptr_t thread_pointer);
/* Marks as pending a signal of the program that the runtime has taken from the kernel's queue. */
WICK_SIGNAL_SAFE void wick_program_signal_keep_pending (const siginfo_t *info);
/* Forgets pending signals, because a new child inherits none. */
void wick_program_signal_reset_after_fork (void);

WICK_SIGNAL_SAFE bool wick_program_signal_is_pending (void);
WICK_SIGNAL_SAFE bool wick_program_signal_take_pending (siginfo_t *info);
/* Whether this signal is a reminder, which only says that a signal of the program is pending. */
WICK_SIGNAL_SAFE bool wick_program_signal_is_reminder (const siginfo_t *info);
