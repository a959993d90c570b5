/* The signal actions that the kernel has, where they differ from those that the program set.
 * All of this is signal-safe, and only wick_actions_swap changes errno. */
#pragma once

#include <signal.h>

/* Installs the tick handler. What was there before becomes the program's action. */
void wick_actions_take_tick_signal (void);
/* Before a second thread starts: finds the signals that the program ignores. See signal/lock.h. */
void wick_actions_find_ignored (void);
/* sigaction, as the program sees it. */
int wick_actions_swap (int number, const struct sigaction *action, struct sigaction *before);

/* For functions that set a handler by other means. Call the first beforehand. The second takes
 * the handler that the kernel had, and returns the program's. */
void wick_actions_note_handler (int number, sighandler_t handler);
sighandler_t wick_actions_unwrap (int number, sighandler_t handler);
