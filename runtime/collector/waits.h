/* Records the time that a client's threads spend off the CPU, in wall-clock mode. */
#pragma once

#include "collector/client.h"

void wick_waits_init (WickClient *client, WickClientThread *thread);
void wick_waits_clear (WickClientThread *thread);
/* Opens `thread->waits.schedstat_fd`, if it is not open and a descriptor can be spared. */
void wick_waits_keep_schedule_open (WickClient *client, WickClientThread *thread);

void wick_waits_poll (WickClient *client, WickClientThread *thread);
/* Call this after the tracer has stopped the thread for a sample, and has read its schedstat during
 * the stop. */
void wick_waits_add_stop (WickClient *client, WickClientThread *thread, uint64_t start_ns,
                          uint64_t end_ns);
/* Writes the time that has been charged to a stack but is still pending. */
void wick_waits_flush (WickClient *client, WickClientThread *thread);
/* Makes sure that the thread's time off the CPU until now is never written. */
void wick_waits_skip_past (WickClient *client, WickClientThread *thread);
/* Writes the thread's remaining time off the CPU. Call it when the thread or the recording ends,
 * with the last reading of the thread's clock in `thread->cpu_ns`. */
void wick_waits_finish (WickClient *client, WickClientThread *thread, uint64_t end_ns);
