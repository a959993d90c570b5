/* Finds out how a process has ended. */
#pragma once

#include "collector/client.h"

WickExitStatus wick_exit_status_from_wait (int wait_status);
/* Asks the kernel about a process that has ended. `pidfd` may be -1. */
WickExitStatus wick_exit_status_read (const WickProc *proc, pid_t pid_in_proc, int pidfd);
/* Gives the client's stream the best status that is known. Call it after the client's last blocks
 * have been read. */
void wick_exit_status_write (WickClient *client);
