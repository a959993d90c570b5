/* The table of threads, with their CPU timers and their slots in the channel.
 *
 * A thread enters the table itself when it starts. One that the runtime did not see start is
 * "found": it is entered by another thread, or by its own first tick. */
#pragma once

#include "signal/state.h"

/* These four take the threads' lock themselves. */

/* Memory for a thread that is about to be created, or NULL. */
WickThread *wick_threads_reserve (void);
void wick_threads_unreserve (WickThread *thread);
/* Enters the calling thread, which promises to call wick_threads_leave. `reserved` may be NULL. */
WickThread *wick_threads_enter (WickThread *reserved);
void wick_threads_leave (void);

/* For the handler. These do nothing if another thread holds the lock. */

/* Binds the calling thread to its entry, and makes one if it has none. */
WICK_SIGNAL_SAFE WickThread *wick_threads_bind_caller (void);
/* Enters the threads that the collector has found, and announces the calling one if it is not. */
WICK_SIGNAL_SAFE void wick_threads_add_found (void);

/* The rest needs the threads' lock. */

WICK_SIGNAL_SAFE WickThread *wick_threads_find (pid_t tid);
/* Enters a thread that existed before the ticks began. */
void wick_threads_add_existing (pid_t tid);
/* Gives every thread a timer and a new account, and while recording a slot too. */
void wick_threads_start_timers (void);
void wick_threads_stop_timers (void);
/* Copies the thread's name and whether it is sampled to its slot. */
WICK_SIGNAL_SAFE void wick_threads_publish (const WickThread *thread);
/* Tells the collector the calling thread's last name and CPU time, or takes that back. */
void wick_threads_publish_end (bool has_ended);
/* The channel is about to go. */
void wick_threads_forget_slots (void);
/* In a new child: only the calling thread is left. The table may have been in any state. */
void wick_threads_reset_after_fork (void);

/* Needs no lock. */
WICK_SIGNAL_SAFE void wick_threads_ask_for_perf (WickThreadSlot *slot);

/* The value that the signals of our timers carry. */
#define WICK_TIMER_VALUE ((void *) &wick_settings)
