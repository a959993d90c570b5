/* Turns a sample that a thread has queued into records. */
#pragma once

#include "collector/client.h"

/* Reads the sample that begins in block `first`, and frees its blocks. If `thread` is NULL because
 * the thread is unknown, the sample is dropped. */
void wick_samples_read (WickClient *client, WickClientThread *thread, WickBlockNumber first);
