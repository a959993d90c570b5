/* Takes the stack of a thread that waits in the kernel, from outside and without waking it. */
#pragma once

#include "collector/client.h"

typedef struct
{
  uintptr_t sp;
  uintptr_t pc; /* 0 if the collector may not see where it waits */
} WickBlockedPlace;

/* False if the thread is running or ready to run. */
bool wick_blocked_place_read (WickClient *client, WickClientThread *thread,
                              WickBlockedPlace *place);
/* The stack is in the run's arrays. It is right only if the thread has not run meanwhile. */
WickStack wick_blocked_stack_take (WickClient *client, const WickClientThread *thread,
                                   WickBlockedPlace place);
