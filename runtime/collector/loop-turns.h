/* Writes the turns of a thread's event loop, as spans named `loop turn`. */
#pragma once

#include "channel/event-waits.h"
#include "collector/client.h"

void wick_loop_turns_begin_wait (WickClient *client, WickClientThread *thread,
                                 const WickWaitBegin *wait, uint64_t time_ns);
void wick_loop_turns_end_wait (WickClientThread *thread, const WickWaitEnd *wait, uint64_t time_ns);
/* Call it after the thread's events have been read, before the stream is flushed. */
void wick_loop_turns_flush (WickClientThread *thread, uint64_t now_ns);
/* Writes the turn that the thread is in, if any, as a span without an end. This is for a program
 * that was killed or runs on. In one that has exited, the time after its last wait is no turn. */
void wick_loop_turns_write_running (WickClientThread *thread);
/* The thread or its recording has ended. */
void wick_loop_turns_finish (WickClientThread *thread);
void wick_loop_turns_clear (WickClientThread *thread);
