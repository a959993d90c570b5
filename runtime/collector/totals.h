/* Keeps the totals right where ticks have missed CPU time, or have found too much of it. */
#pragma once

#include "collector/client.h"

/* Writes, without a stack, the thread's CPU time that no tick has seen. */
void wick_totals_write_unseen (WickClient *client, WickClientThread *thread, uint64_t now_ns);
/* Writes the thread's time after its last tick. Call it when the thread or the recording ends, with
 * the last reading of the thread's clock in `thread->cpu_ns`. */
void wick_totals_finish_thread (WickClient *client, WickClientThread *thread, uint64_t end_ns);
/* Adds an ended thread to the client's shortfall. Call it after wick_totals_finish_thread. */
void wick_totals_add_ended_thread (WickClient *client, WickClientThread *thread);
/* Whether ended threads were given more time than they used, by more than chance explains. */
bool wick_totals_have_surplus (const WickClient *client);
/* Writes the process's time that no thread accounts for. Call it when the recording ends, after
 * wick_totals_finish_thread for every thread. */
void wick_totals_finish_process (WickClient *client, uint64_t end_ns);
