/* One run of `wick record`, watched from the main loop. */
#pragma once

#include <gio/gio.h>

/* What to record. The strings are owned, in the file name encoding, and never NULL. */
typedef struct
{
  char **command;     /* the program and its arguments */
  char *directory;    /* empty for the viewer's own */
  char **environment; /* NAME=VALUE, on top of the viewer's own */
  guint rate_hz;
  gboolean wall;
} WickRecordRequest;

WickRecordRequest *wick_record_request_copy (const WickRecordRequest *request);
void wick_record_request_free (WickRecordRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickRecordRequest, wick_record_request_free)

/* Emits "finished" when `wick record` has ended. */
#define WICK_TYPE_RECORDING (wick_recording_get_type ())
G_DECLARE_FINAL_TYPE (WickRecording, wick_recording, WICK, RECORDING, GObject)

/* Records into a new file in the user's cache folder. */
WickRecording *wick_recording_start (const WickRecordRequest *request, GError **error);
/* Asks the program to end; `force` kills it and its children. Either way the profile remains. */
void wick_recording_stop (WickRecording *self, gboolean force);

/* The end of what has been printed, as plain UTF-8; NULL if nothing is new since the last call. */
char *wick_recording_take_output (WickRecording *self);
/* Once finished: the exit status, 128+N after signal N, and the profile or NULL if there is none.
 */
int wick_recording_get_status (WickRecording *self);
GFile *wick_recording_get_profile (WickRecording *self);
