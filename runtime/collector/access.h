/* How the unwinder reaches a client: its maps, its memory and the files that it has mapped.
 *
 * The collector may have more rights than the client. It reads only what the client could: the
 * client's own memory, the very files that the kernel lists as mapped in it, and debug files that
 * are opened in its root folder with its rights. */
#pragma once

#include "collector/client.h"

/* Sets `client->target`. Returns false if the process is no longer the one that connected. */
bool wick_access_open (WickClient *client, pid_t living_tid);
void wick_access_close (WickClient *client);
/* Accepts the /proc/self/maps that a process has sent because the collector may not open it. Takes
 * ownership of `fd`. */
void wick_access_take_maps (WickClient *client, int fd);
/* Whether the process still runs the program that connected: false after exit and after exec. */
bool wick_access_is_alive (WickClient *client);
