/* The recording of this process, from its start to its end by a call, by exit or by exec.
 * All of it is thread-safe and signal-safe, keeps errno, and does nothing in a child of vfork.
 * Ints are 0 or -errno. */
#pragma once

#include "channel/protocol.h"
#include "include/wick/gperftools/profiler.h"

typedef struct
{
  WickCollectorOptions collector;
  char path[PATH_MAX]; /* absolute */
  size_t given_offset; /* where the part that the program gave begins */
  bool is_whole_run;   /* and not a part that the program chose */
  int (*filter) (void *arg);
  void *filter_arg;
} WickRecordingOptions;

/* Once, before the rest. Not signal-safe. */
void wick_recording_init (void);

/* Joins the recording of `wick record`. */
int wick_recording_join (const WickCollectorAddress *address);
/* Starts a collector for this process and the children that it forks. -EALREADY if a recording is
 * running, unless that was only inherited. -EBUSY if `is_whole_run` and another has the file. */
int wick_recording_start (const WickRecordingOptions *options);
/* These two return once the file is complete. They leave a recording of `wick record` alone. */
void wick_recording_stop (void);
void wick_recording_flush (void);
void wick_recording_get_state (struct ProfilerState *state);

/* Returns once the collector has named every sample so far, and looked for unloaded libraries. */
void wick_recording_sync (bool only_if_samples_wait);
/* After that slot of WickFrameTables was emptied: waits until its table's rules are forgotten. */
void wick_recording_withdraw_frame_table (uint32_t slot);
/* A child may connect soon, even if this process has ended by then. */
void wick_recording_expect_child (void);

/* The process is ending. */
void wick_recording_finish (void);
/* If the first returns true and the exec fails, call the second. */
bool wick_recording_before_exec (void);
void wick_recording_after_failed_exec (void);
/* A seccomp filter is about to forbid ticks. With the lock. */
void wick_recording_before_sandbox (void);
void wick_recording_after_failed_sandbox (void);
/* In a new child that has a copy of our memory. */
void wick_recording_continue_in_child (void);

/* Takes the recording lock. False, without it, where our state describes another process. */
bool wick_recording_lock (void);
void wick_recording_unlock (void);
