/* What the collector thread does: its rounds, and the changes of state that it is asked for.
 * Collector only, unless noted. Ints are 0 or -errno. */
#pragma once

#include "collector/recording.h"

/* Any thread: the other thread of the runtime, or 0. */
extern _Atomic pid_t wick_keeper_tid;
/* Any thread: samples have left the queue but are not named yet. */
extern _Atomic bool wick_engine_is_draining;
/* The thread whose request is being served; it may be inside a tick callback. */
extern const WickThread *wick_engine_caller;

void wick_engine_enter (void);
void wick_engine_leave (void);

/* Drains the queues and does what is due. Returns when the next round is, or 0 without ticks. */
uint64_t wick_engine_round (void);
/* Drains the queues, and checks for unloaded modules even if nothing is queued. */
void wick_engine_sync (void);

/* Starts or stops the ticks, according to the recording, the callbacks and suspensions. */
void wick_engine_settle_ticks (void);
/* Suspensions nest. While there is one, no clock runs. */
void wick_engine_suspend (void);
void wick_engine_resume (void);

int wick_engine_start_recording (const WickRecordingOptions *options);
/* Writes all that has happened and seals; with WICK_END_EXEC the recording stays open. */
int wick_engine_end_recording (WickEndReason reason);
int wick_engine_flush_recording (void);

/* Any thread, before the collector starts: each toggle starts or stops a numbered recording. */
void wick_engine_set_toggled (const WickRecordingOptions *options);
bool wick_engine_is_toggled (void);
WICK_SIGNAL_SAFE void wick_engine_toggle (void);

/* In the child of a fork, before its collector starts. */
void wick_engine_reset_after_fork (void);
