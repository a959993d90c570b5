/* Keeps the totals right where ticks have missed CPU time, or have found too much of it. */
#pragma once

#include "collector/client.h"

/* Writes the time that the thread knows no tick has seen. */
void wick_totals_write_unseen (WickClient *client, WickClientThread *thread, uint64_t now_ns);
/* When the thread or the recording ends, and `thread->cpu_ns` is its last reading. */
void wick_totals_finish_thread (WickClient *client, WickClientThread *thread, uint64_t end_ns);
/* After that, if it is the thread that has ended. */
void wick_totals_add_ended_thread (WickClient *client, WickClientThread *thread);
/* Whether ticks have favoured the brief threads so far. */
bool wick_totals_have_surplus (const WickClient *client);
/* When the recording ends, after all its threads are settled. */
void wick_totals_finish_process (WickClient *client, uint64_t end_ns);
