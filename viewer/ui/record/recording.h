/* A WickRecording runs `wick record` as a child process and collects its output in the main
 * loop. */
#pragma once

#include <gio/gio.h>

#include "ui/record/running-processes.h"

/* Says what to record. The request owns its strings, which are in the file name encoding and are
 * never NULL. */
typedef struct
{
  WickProcessId process; /* The process to attach to. Its pid is 0 to start a program. */
  char **command;        /* The program and its arguments, or only the name of that process. */
  char *directory;       /* An empty string means the viewer's working directory. */
  char **environment;    /* These NAME=VALUE settings are added to the viewer's environment. */
  guint rate_hz;
  gboolean wall;
  gboolean memory, jit; /* Only for a program that is started. */
} WickRecordRequest;

WickRecordRequest *wick_record_request_copy (const WickRecordRequest *request);
void wick_record_request_free (WickRecordRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickRecordRequest, wick_record_request_free)

/* It emits `finished (WickRecording *)` when `wick record` has ended. */
#define WICK_TYPE_RECORDING (wick_recording_get_type ())
G_DECLARE_FINAL_TYPE (WickRecording, wick_recording, WICK, RECORDING, GObject)

/* Records into a new file in the user's cache folder. */
WickRecording *wick_recording_start (const WickRecordRequest *request, GError **error);
/* Asks the program to end, or with `force` kills it and its children. A process that was attached
 * to runs on. The profile is kept in all cases. */
void wick_recording_stop (WickRecording *self, gboolean force);

/* Returns the last lines of the output as UTF-8 without control characters, or NULL if nothing was
 * printed since the last call. */
char *wick_recording_take_output (WickRecording *self);
/* Call these after `finished`. The status is the exit status, or 128+N after signal N. The profile
 * is NULL if none was written. */
int wick_recording_get_status (WickRecording *self);
GFile *wick_recording_get_profile (WickRecording *self);
