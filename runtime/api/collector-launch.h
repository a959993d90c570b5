/* Starts the collector of a program that records by itself, so that the program's `wait` and
 * SIGCHLD never see it. The caller holds the recording lock. */
#pragma once

#include "channel/protocol.h"

/* Once, before the program can change its directory or its environment. */
void wick_collector_launch_init (void);

/* The collector gets a copy of `output_fd`. Returns 0 or -errno: -ELIBACC if its program cannot be
 * run. Signal-safe. */
int wick_collector_launch (const WickCollectorOptions *options, int output_fd,
                           WickCollectorAddress *address);
/* After the recording has ended. Signal-safe. */
void wick_collector_reap_parent (void);
