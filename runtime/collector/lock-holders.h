/* Records which threads hold the locks that others wait for, in wall-clock mode. */
#pragma once

#include "collector/client.h"

/* Call this after each poll of all the client's threads. */
void wick_lock_holders_poll (WickClient *client);
/* `held` and `time_ns` are from a sample of the thread that has been written. */
void wick_lock_holders_add_tick (WickClient *client, WickClientThread *thread, uint16_t held,
                                 uint64_t time_ns);
/* Call this too for each such sample. */
void wick_lock_holders_add_gil_tick (WickClient *client, WickClientThread *thread,
                                     const WickStack *stack, uint64_t time_ns);
/* `hold` is as the process reported it. */
void wick_lock_holders_add_hold (WickClient *client, WickClientThread *thread,
                                 const WickLockHold *hold);
void wick_lock_holders_clear (WickClient *client);
