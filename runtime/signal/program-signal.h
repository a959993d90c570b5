/* The program's own use of the tick signal.
 *
 * Once our handler is installed it stays, and the signal stays unblocked. What the program asks for
 * is kept here instead: its action, which threads block the signal, and what is pending for them.
 * The first two functions may run the program's handler, and then need not return. */
#pragma once

#include "signal/program-stack.h"

/* The signal, or 0 while the handler has never been installed. */
extern _Atomic int wick_taken_signal;

/* For a signal that is no tick: does what the kernel would have done for the program. */
WICK_SIGNAL_SAFE void wick_program_signal_deliver (const WickSignalFrame *frame);
/* After a tick. The kernel drops a reminder that finds a tick waiting, so the tick stands in. */
WICK_SIGNAL_SAFE void wick_program_signal_deliver_pending (const WickSignalFrame *frame);

/* Either may be NULL. */
WICK_SIGNAL_SAFE void wick_program_signal_swap_action (const struct sigaction *action,
                                                       struct sigaction *before);
/* For the calling thread. Unblocking delivers what is pending. */
WICK_SIGNAL_SAFE void wick_program_signal_set_blocked (bool is_blocked);
/* Moves a real block of the calling thread, inherited or older than the handler, to here. */
WICK_SIGNAL_SAFE void wick_program_signal_take_over_mask (void);

/* Sends the signal to a thread of this process, given by its id or else by its thread pointer. The
 * kernel would drop it if a tick were waiting there. Returns false if the thread is unknown. */
WICK_SIGNAL_SAFE bool wick_program_signal_send (pid_t tid, uintptr_t thread_pointer);
/* Keeps a signal that the runtime has taken from the kernel's queue. */
WICK_SIGNAL_SAFE void wick_program_signal_keep_pending (const siginfo_t *info);
/* In a new child, nothing is pending. */
void wick_program_signal_reset_after_fork (void);

WICK_SIGNAL_SAFE bool wick_program_signal_is_pending (void);
WICK_SIGNAL_SAFE bool wick_program_signal_take_pending (siginfo_t *info);
/* Whether this signal only says that something is pending here. */
WICK_SIGNAL_SAFE bool wick_program_signal_is_reminder (const siginfo_t *info);
