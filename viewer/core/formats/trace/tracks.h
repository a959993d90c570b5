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
} WickTraceTrack;

typedef struct _WickTracks WickTraceTracks;

WickTraceTracks *wick_trace_tracks_new (WickJsonReader *reader);
void wick_trace_tracks_free (WickTraceTracks *tracks);

/* Adds the track if it is new. Its two arrays start as NULL. */
WickTraceTrack *wick_trace_tracks_find (WickTraceTracks *tracks, const WickJson *pid,
                                        const WickJson *tid);
WickTraceTrack *wick_trace_tracks_find_for_event (WickTraceTracks *tracks, const WickJson *event);
GPtrArray *wick_trace_tracks_get_all (WickTraceTracks *tracks);

/* Takes the name from a `thread_name` or `process_name` event, and ignores any other. */
void wick_trace_tracks_read_name (WickTraceTracks *tracks, const WickJson *event);

/* These add the row to the builder at the first call, so read the names before. A trace names many
 * threads that have no events, which are left out in this way. */
guint32 wick_trace_tracks_get_thread (WickTraceTracks *tracks, WickTraceTrack *track);
guint32 wick_trace_tracks_get_process (WickTraceTracks *tracks, WickTraceTrack *track);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickTraceTracks, wick_trace_tracks_free)
