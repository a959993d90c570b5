/* Installs the kernel's signal actions where they must differ from those that the program set. The
 * tick signal always has Wick's handler, and a handler with SA_ONSTACK is wrapped so that it can be
 * moved off Wick's signal stack. All functions are signal-safe, and only wick_actions_swap changes
 * errno. */
#pragma once

#include <signal.h>

/* Installs the tick handler. The previous action is kept as the program's action. */
void wick_actions_take_tick_signal (void);
/* Finds the signals that the program ignores; signal/lock.h says why. Call it before a second
 * thread starts. */
void wick_actions_find_ignored (void);
/* sigaction, as the program sees it. */
int wick_actions_swap (int number, const struct sigaction *action, struct sigaction *before);

/* For wrappers such as `signal`, which set a handler without sigaction. Call
 * wick_actions_note_handler before the real function. wick_actions_unwrap takes the old handler
 * that the real function returns, and gives the one that the program had set. */
void wick_actions_note_handler (int number, sighandler_t handler);
sighandler_t wick_actions_unwrap (int number, sighandler_t handler);
