/* The program's own use of the tick signal.
 *
 * Once our handler is installed it stays, and the signal stays unblocked. What the program asks for
 * is kept here instead: its action, which threads block the signal, and what is pending for them.
 * All but the first function keep errno. */
#pragma once

#include "signal/system.h"

/* The signal, or 0 while the handler has never been installed. */
extern _Atomic int wick_taken_signal;
/* Tells the process from a child of vfork, which shares its memory but not its signals. */
extern pid_t wick_own_pid;

/* For a signal that is no tick: does what the kernel would have done for the program. */
WICK_SIGNAL_SAFE void wick_program_signal_deliver (siginfo_t *info, ucontext_t *context);
/* After a tick. The kernel drops a reminder that finds a tick waiting, so the tick stands in. */
WICK_SIGNAL_SAFE void wick_program_signal_catch_up (ucontext_t *context);

/* Either may be NULL. */
WICK_SIGNAL_SAFE void wick_program_signal_swap_action (const struct sigaction *action,
                                                       struct sigaction *before);
/* For the calling thread. Unblocking delivers what is pending. */
WICK_SIGNAL_SAFE void wick_program_signal_set_blocked (bool is_blocked);
/* Moves a real block of the calling thread, inherited or older than the handler, to here. */
WICK_SIGNAL_SAFE void wick_program_signal_take_over_mask (void);

WICK_SIGNAL_SAFE bool wick_program_signal_is_pending (void);
WICK_SIGNAL_SAFE bool wick_program_signal_take_pending (siginfo_t *info);
/* Whether this signal only says that something is pending here. */
WICK_SIGNAL_SAFE bool wick_program_signal_is_reminder (const siginfo_t *info);
