/* The threads of a trace. Events name them by a pid and a tid, each a number or any text. */
#pragma once

#include "core/formats/common/json-reader.h"

typedef struct
{
  GArray *slices; /* of WickSlice */
  GArray *edges;  /* of WickEdge */

  /* private */
  guint32 process; /* among the trace's own */
  guint32 thread;  /* in the builder, or WICK_NONE */
  guint32 tid;
  const char *name;
} WickTrack;

typedef struct _WickTracks WickTracks;

WickTracks *wick_tracks_new (WickJsonReader *reader);
void wick_tracks_free (WickTracks *tracks);

/* Adds the track if it is new. Its two arrays start as NULL. */
WickTrack *wick_tracks_find (WickTracks *tracks, const WickJson *pid, const WickJson *tid);
WickTrack *wick_tracks_find_for_event (WickTracks *tracks, const WickJson *event);
GPtrArray *wick_tracks_get_all (WickTracks *tracks);

/* Takes the name from a `thread_name` or `process_name` event, and ignores any other. */
void wick_tracks_read_name (WickTracks *tracks, const WickJson *event);

/* These add the row to the builder at the first call, so read the names before. A trace names many
 * threads that have no events, which are left out in this way. */
guint32 wick_tracks_get_thread (WickTracks *tracks, WickTrack *track);
guint32 wick_tracks_get_process (WickTracks *tracks, WickTrack *track);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickTracks, wick_tracks_free)
