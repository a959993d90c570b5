/* Turns a sample that a thread has queued into records. */
#pragma once

#include "collector/client.h"

/* Frees its blocks too. `thread` is NULL if it is unknown, and then the sample is dropped. */
void wick_samples_read (WickClient *client, WickClientThread *thread, WickBlockNumber first);
