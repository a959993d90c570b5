/* The process's connection to a collector: getting the channel, asking for things, letting go.
 * The caller holds the recording lock. All of it is signal-safe. Ints are 0 or -errno. */
#pragma once

#include "channel/channel.h"
#include "channel/protocol.h"

/* Maps the channel and takes over the collector's settings. No descriptor stays open. */
int wick_connection_open (const WickCollectorAddress *address, WickHello hello);
/* Returns once the collector has done it, or has died. Unless `waits_forever`, it also gives up
 * after some seconds. Returns whether it was done. */
bool wick_connection_request (WickRequestKind kind, bool waits_forever);
/* Call it once `is_recording` is cleared and the ticks are stopped. */
void wick_connection_close (void);

/* Receives one message of that size, with up to two descriptors if `fds` is not NULL. */
int wick_connection_receive (long fd, void *message, size_t size, int fds[2]);
