/* The process's connection to a collector: maps the channel, sends requests and unmaps the channel.
 * The caller holds the recording lock. All functions are signal-safe, and those that return an int
 * return 0 or -errno. */
#pragma once

#include "channel/channel.h"
#include "channel/protocol.h"

/* Maps the channel and takes over the collector's settings. No descriptor stays open. */
int wick_connection_open (const WickCollectorAddress *address, WickHello hello);
/* Sends a request, and waits until the collector has answered or died. Unless `waits_forever`, it
 * also gives up after some seconds. Returns whether the collector answered. */
bool wick_connection_request (WickRequestKind kind, bool waits_forever);
/* Unmaps the channel. Call it after `is_recording` is cleared and the ticks are stopped. */
void wick_connection_close (void);

/* Receives one message of that size, with up to two descriptors if `fds` is not NULL. */
int wick_connection_receive (long fd, void *message, size_t size, int fds[2]);
