/* Tells from the system call in which a thread is blocked what it waits for. */
#pragma once

#include "collector/blocked-stack.h"
#include "collector/wait-object.h"

/* The result is correct only if the thread has not run since `place` was read. */
WickWaitObject wick_blocked_call_describe (WickClient *client, const WickClientThread *thread,
                                           const WickBlockedPlace *place, const WickStack *stack);
