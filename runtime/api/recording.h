/* The recording of this process, from its start until a call, exit or exec ends it. All functions
 * are thread-safe and signal-safe, preserve errno, and do nothing in a child of vfork. Those that
 * return an int return 0 or -errno. */
#pragma once

#include "channel/protocol.h"
#include "include/wick/gperftools/profiler.h"

typedef struct
{
  WickCollectorOptions collector;
  char path[PATH_MAX]; /* absolute */
  size_t given_offset; /* where in `path` the name that the program gave begins */
  bool is_whole_run;   /* false for a part of the run that the program chose */
  int (*filter) (void *arg);
  void *filter_arg;
} WickRecordingOptions;

/* Call this once, before the other functions. It is not signal-safe. */
void wick_recording_init (void);

/* Joins the recording of `wick record`. */
int wick_recording_join (const WickCollectorAddress *address);
/* Starts a collector for this process and the children that it forks. Returns -EALREADY if a
 * recording is running, unless that recording was inherited from the parent. Returns -EBUSY if
 * `is_whole_run` is set and another recording is writing to the file. */
int wick_recording_start (const WickRecordingOptions *options);
/* Stopping and flushing both return once the collector has written everything. A recording of `wick
 * record` is not stopped. */
void wick_recording_stop (void);
void wick_recording_flush (void);
void wick_recording_get_state (struct ProfilerState *state);

/* Returns once the collector has read every sample so far, and has looked for unloaded
 * libraries. */
void wick_recording_sync (bool only_if_samples_wait);
/* Call this after emptying `slot` of WickFrameTables. Waits until the collector has forgotten the
 * rules that it took from the slot's table. */
void wick_recording_withdraw_frame_table (uint32_t slot);
/* Tells the collector that a child or, after exec, another program may start soon. It then waits
 * for that to connect even if this process has ended, and looks whether it is static. */
void wick_recording_expect_program (void);
/* Lets the collector of `wick record` trace the next program, which may be static. The Yama
 * security module would otherwise allow that only to an ancestor. */
void wick_recording_allow_tracing (void);

/* Ends the recording because the process is exiting. */
void wick_recording_finish (uint32_t exit_code);
/* Ends the recording before exec. If this returns true and exec fails, call
 * wick_recording_after_failed_exec. */
bool wick_recording_before_exec (void);
void wick_recording_after_failed_exec (void);
/* Ends the recording before a seccomp filter forbids ticks. For this function and the next, the
 * caller holds the recording lock. */
void wick_recording_before_sandbox (void);
void wick_recording_after_failed_sandbox (void);
/* Restarts the runtime in a new child that has a copy of the parent's memory. */
void wick_recording_continue_in_child (void);

/* Takes the recording lock. Returns false without taking it if the runtime's state describes
 * another process, as in a child of vfork. */
bool wick_recording_lock (void);
void wick_recording_unlock (void);
