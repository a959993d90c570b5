/* One recording: its stream of records, from the first to END. Collector only, but for reading
 * the options. Ints are 0 or -errno. */
#pragma once

#include "collector/output.h"
#include "collector/stacks.h"

typedef struct
{
  WickOutputOptions output;
  uint64_t generation_ns; /* if not 0, no generation lasts longer */
  int (*filter) (void *arg);
  void *filter_arg;
} WickRecordingOptions;

typedef struct
{
  bool is_active;
  WickRecordingOptions options;
  uint64_t start_ns;
  uint64_t start_unix_ns;
  uint32_t status_flags;
  int write_error; /* the first */
} WickRecording;

extern WickRecording wick_recording;

int wick_recording_begin (const WickRecordingOptions *options);
/* Writes END and seals. Unless it is closed, the recording goes on with the next sample. */
int wick_recording_end (WickEndReason reason);
void wick_recording_close (void);
/* For a new collector thread, whose CPU clock starts from zero. */
void wick_recording_restart_accounts (void);

/* Comes before interning anything for a sample or event. It may start a new generation. */
void wick_recording_prepare (void);
/* Returns the thread's serial, after writing its THREAD record if that is due. */
uint32_t wick_recording_announce (WickThread *thread, uint64_t now_ns);
void wick_recording_add_sample (WickThread *thread, uint32_t node, uint32_t weight,
                                uint64_t time_ns, bool off_cpu);
/* Time on the CPU that no tick saw. It prepares the recording itself. */
void wick_recording_add_unseen (WickThread *thread, uint32_t weight, uint64_t time_ns);
void wick_recording_add_event (WickThread *thread, WickWireEvent *event);
void wick_recording_flush (void);
