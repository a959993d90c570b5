/* Reads markers, spans and counters from the blocks that a client's threads are filling. */
#pragma once

#include "collector/client.h"

/* Writes what the thread has added to its block since the last call. */
void wick_events_read (WickClient *client, WickClientThread *thread);
/* Finishes the thread's block and frees it. `next`, which may be 0, takes its place. */
void wick_events_change_block (WickClient *client, WickClientThread *thread, WickBlockNumber next);
