/* Tells a signal that was sent to `wick` alone from one that was sent to its process group.
 *
 * `wick` must forward the first kind to the program. The second kind has already reached the
 * program, which would then get it twice. The kernel does not say how a signal was addressed. So
 * `wick` forks a listener process into the same group, with the same signals blocked, and after
 * each signal asks over a socket whether that signal is pending in the listener too. */
#pragma once

#include <glib.h>

typedef struct
{
  pid_t pid; /* of the listener; -1 if it could not be started */
  int fd;
} WickGroupSignals;

/* The caller must already have blocked the signals that it will ask about. */
WickGroupSignals wick_group_signals_start (void);
/* Returns whether the group was sent this signal, and clears it in the listener. */
gboolean wick_group_signals_take (const WickGroupSignals *listener, int number);
void wick_group_signals_stop (WickGroupSignals *listener);
