/* Starts and stops the runtime's machinery for the program's threads. All of it is thread-safe,
 * keeps errno, and does nothing in a child that was not made by fork. Ints are 0 or -errno. */
#pragma once

#include "collector/recording.h"
#include "include/wick/profile-handler.h"

/* Once, before the rest. */
void wick_control_init (void);
/* Whether the collector runs in this very process. */
bool wick_control_is_active (void);

/* -EALREADY if one is running, unless that was only inherited through fork. */
int wick_control_start (const WickRecordingOptions *options);
/* Readies the collector for wick_engine_toggle. */
int wick_control_stand_by (const WickRecordingOptions *options);
/* These two leave a recording of `wick record` alone. */
void wick_control_stop (void);
void wick_control_flush (void);
/* The process is ending. Signal-safe. */
void wick_control_finish (void);

ProfileHandlerToken *wick_control_add_callback (ProfileHandlerCallback callback, void *arg);
/* NULL removes all. */
void wick_control_remove_callback (ProfileHandlerToken *token);

/* Runs the function on the collector, if there is one. */
void wick_control_call (int (*function) (void *data), void *data);

/* Signal-safe. If the first returns true and the exec fails, call the second. */
bool wick_control_before_exec (void);
void wick_control_after_failed_exec (void);

/* Runs the function while the runtime has no thread, and returns its result and errno. */
int wick_control_run_alone (int (*function) (void *data), void *data);
