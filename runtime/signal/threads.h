/* The table of threads, with their CPU timers and their slots in the channel.
 *
 * A thread normally adds itself to the table when it starts. A thread that the runtime did not see
 * start is called "found". It is added by another thread, or by its own first tick. To announce a
 * thread is to give it a slot and tell the collector. */
#pragma once

#include "signal/state.h"

/* The next four functions take `threads_lock` themselves. */

/* Returns an entry for a thread that is about to be created, or NULL. */
WickThread *wick_threads_reserve (void);
void wick_threads_unreserve (WickThread *thread);
/* Adds the calling thread, which must later call wick_threads_leave. `reserved` may be NULL. */
WickThread *wick_threads_enter (WickThread *reserved);
void wick_threads_leave (void);

/* The next two functions are for the handler. They do nothing if another thread holds the lock. */

/* Binds the calling thread to its entry in the table, and adds an entry if there is none. */
WICK_SIGNAL_SAFE WickThread *wick_threads_bind_caller (void);
/* Adds the threads that the collector has found, and announces the calling thread if it has no
 * slot. */
WICK_SIGNAL_SAFE void wick_threads_add_found (void);

/* For the functions below, the caller holds `threads_lock`. */

WICK_SIGNAL_SAFE WickThread *wick_threads_find (pid_t tid);
/* Adds a thread that existed before the ticks began. */
void wick_threads_add_existing (pid_t tid);
/* Gives every thread a timer and a new account, and while recording a slot too. */
void wick_threads_start_timers (void);
void wick_threads_stop_timers (void);
/* Copies the thread's name and whether it is sampled to its slot. */
WICK_SIGNAL_SAFE void wick_threads_publish (const WickThread *thread);
/* Writes the calling thread's last name, CPU time and end to its slot. With `has_ended` false,
 * marks the thread as running again. */
void wick_threads_publish_end (bool has_ended);
/* Drops all pointers into the channel, which is about to be unmapped. */
void wick_threads_forget_slots (void);
/* Resets the table in a new child, where only the calling thread is left. Another thread may have
 * been changing the table at the moment of the fork. */
void wick_threads_reset_after_fork (void);

/* Asks the collector for a perf clock. Unlike the functions above, this needs no lock. */
WICK_SIGNAL_SAFE void wick_threads_ask_for_perf (WickThreadSlot *slot);

/* The value that the signals of our timers carry. */
#define WICK_TIMER_VALUE ((void *) &wick_settings)
