/* Finds the turns of event loops in one thread's calls of poll, select and epoll_wait. It depends
 * on its arguments alone, so a test can feed it. */
#pragma once

#include "channel/event-waits.h"

/* From the return of one wait for events to the call of the next. */
typedef struct
{
  uint64_t start_ns;
  uint64_t end_ns;
  bool has_sample;
} WickTurn;

typedef void (*WickTurnSink) (const WickTurn *turn, void *data);

typedef struct WickLoopFinder WickLoopFinder;

/* `sink` gets each turn once it is known to be a loop's, which can be some seconds after its end.
 */
WickLoopFinder *wick_loop_finder_new (WickTurnSink sink, void *data);
void wick_loop_finder_free (WickLoopFinder *self);

void wick_loop_finder_begin_wait (WickLoopFinder *self, const WickWaitBegin *wait,
                                  uint64_t time_ns);
void wick_loop_finder_end_wait (WickLoopFinder *self, const WickWaitEnd *wait, uint64_t time_ns);
/* Reports the turns that have been held back for long enough by now. */
void wick_loop_finder_advance (WickLoopFinder *self, uint64_t now_ns);
/* The thread has ended. Reports or drops every turn that is still held back. */
void wick_loop_finder_finish (WickLoopFinder *self);
/* When the turn began that the thread's loop is in now. 0 if it has no loop, or waits for events.
 */
uint64_t wick_loop_finder_get_running_turn (const WickLoopFinder *self);
