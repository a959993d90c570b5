/* Recordings as the runtime writes them, with their symbols stored so that they need no binary. */
#pragma once

#include "core/profile/profile.h"
#include "format/stream-writer.h"

#define FIXTURE_START_NS G_GUINT64_CONSTANT (5000000000)

typedef struct
{
  WickStreamWriter writer; /* its module 1 is /opt/app */
  WickProcessRecord process;
  gboolean is_killed; /* set it to leave out the END record */
  GString *lines;
  GPtrArray *chains; /* by address, from 1 */
} FixtureRecording;

/* Starts a process with thread 1, `main`. */
FixtureRecording *fixture_recording_new (guint32 pid, guint64 period_ns);
void fixture_recording_free (FixtureRecording *recording);
/* Starts another generation. */
void fixture_recording_restart (FixtureRecording *recording);

/* Writes the nodes of a stack and returns the last. Frames are split by `;`. One is
 * `step:10/dot:3` for line 3 of dot, inlined at line 10 of step, or `#text@step:9` for a label and
 * where it was pushed. */
guint32 fixture_recording_stack (FixtureRecording *recording, const char *stack);
void fixture_recording_sample (FixtureRecording *recording, guint32 thread, const char *stack,
                               guint32 weight, guint32 time_ms);
/* Makes it a recording by the wall clock. Call it before adding anything. */
void fixture_recording_use_wall_clock (FixtureRecording *recording);
/* These add to thread 1. A wait lasts for a whole number of periods. */
void fixture_recording_kernel_sample (FixtureRecording *recording, const char *stack,
                                      guint32 weight, guint32 time_ms);
void fixture_recording_wait (FixtureRecording *recording, const char *stack, WickWireState state,
                             guint32 from_ms, guint32 to_ms);
void fixture_recording_no_stack (FixtureRecording *recording, WickNoStackReason reason,
                                 guint32 weight, guint32 time_ms);
void fixture_recording_status (FixtureRecording *recording, WickStatusFlags flags, guint32 cpu_ms,
                               guint32 time_ms);
/* A span from thread 1; the span number is its start. */
void fixture_recording_span (FixtureRecording *recording, const char *name, guint32 from_ms,
                             guint32 to_ms);
/* A sampled block of thread 1. With a `to_ms` of 0 it is never freed. */
void fixture_recording_block (FixtureRecording *recording, guint64 serial, const char *stack,
                              guint64 size, guint32 from_ms, guint32 to_ms);

/* Ends the process and returns the file. */
GBytes *fixture_recording_finish (FixtureRecording *recording, gboolean sealed);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FixtureRecording, fixture_recording_free)
