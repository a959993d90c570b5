/* Reads markers, spans, counters and waits for events from the blocks that a client's threads are
 * filling. */
#pragma once

#include "collector/client.h"

/* Writes what the thread has added to its block since the last call. */
void wick_events_read (WickClient *client, WickClientThread *thread);
/* Reads the rest of the thread's block and frees the block. `next`, which may be 0, replaces it. */
void wick_events_change_block (WickClient *client, WickClientThread *thread, WickBlockNumber next);
