/* Starts the collector for a program that runs without `wick record`, in such a way that the
 * program's `wait` and SIGCHLD never see it. The caller holds the recording lock. */
#pragma once

#include "channel/protocol.h"

/* Finds the runtime's own path. Call it once, before the program can change its directory or its
 * environment. */
void wick_collector_launch_init (void);

/* The collector gets a copy of `output_fd`. Returns 0 or -errno, which is -ELIBACC if
 * wick-collector cannot be run. Signal-safe. */
int wick_collector_launch (const WickCollectorOptions *options, int output_fd,
                           WickCollectorAddress *address);
/* Reaps the collector's parent, if that process had to stay. Call it after the recording has ended.
 * Signal-safe. */
void wick_collector_reap_parent (void);
