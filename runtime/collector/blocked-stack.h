/* Takes the stack of a thread that waits in the kernel, from outside and without waking it. */
#pragma once

#include "collector/client.h"

typedef struct
{
  uintptr_t sp;
  uintptr_t pc; /* 0 if the collector may not see where the thread waits */
  long call;    /* the number of the system call, or -1 */
  uint64_t arguments[6];
} WickBlockedPlace;

/* Takes the text of /proc/PID/syscall, and changes it. Returns false if the thread is running. */
bool wick_blocked_place_parse (char *text, WickBlockedPlace *place);
/* Reads where the thread is blocked. Returns false if the thread is running or ready to run. */
bool wick_blocked_place_read (WickClient *client, WickClientThread *thread,
                              WickBlockedPlace *place);
/* Unwinds the blocked thread. The result points into the scratch arrays of the WickRun, and is
 * correct only if the thread has not run since `place` was read. */
WickStack wick_blocked_stack_take (WickClient *client, WickClientThread *thread,
                                   WickBlockedPlace place);
