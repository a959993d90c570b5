/* In wall-clock mode: the time that a client's threads spend off the CPU. */
#pragma once

#include "collector/client.h"

void wick_waits_init (WickClient *client, WickClientThread *thread);
void wick_waits_clear (WickClientThread *thread);

void wick_waits_poll (WickClient *client, WickClientThread *thread);
/* Writes what has been charged. */
void wick_waits_flush (WickClient *client, WickClientThread *thread);
/* When the thread or the recording ends, and `thread->cpu_ns` is its last reading. */
void wick_waits_finish (WickClient *client, WickClientThread *thread, uint64_t end_ns);
