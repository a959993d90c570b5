/* The rows of the timeline: threads by process, busiest first. A process's heap and resident
 * memory follow its threads, and the program's own counters come last. */
#pragma once

#include "core/profile/profile.h"

G_BEGIN_DECLS

typedef enum
{
  WICK_TRACK_PROCESS, /* a heading, if there are several */
  WICK_TRACK_THREAD,
  WICK_TRACK_COUNTER,
  WICK_TRACK_QUIET, /* the last track, which stands for the quiet threads or folds them again */
} WickTrackKind;

typedef struct
{
  WickTrackKind kind;
  guint32 index;      /* of the process, thread or counter; the number of quiet threads */
  double top, height; /* in row heights */
  double max_value;   /* a counter's graph reaches at least this high */
} WickTrack;

typedef enum
{
  WICK_THREAD_HAS_NO_MARKERS,
  WICK_THREAD_HAS_NOTABLE_MARKERS,
  WICK_THREAD_HAS_QUICK_TURNS, /* and no others. Every idle helper thread with a loop has those. */
} WickThreadMarkers;

/* Returns a WickThreadMarkers for each thread. Free it. */
guint8 *wick_classify_thread_markers (const WickProfile *profile);
/* Returns WickTrack, top first. A thread is quiet if it has no notable markers, no long wait
 * for a lock or a file, and under a hundredth of the busiest one's CPU time. */
GArray *wick_list_tracks (const WickProfile *profile, const guint8 *thread_markers,
                          gboolean show_quiet);
/* The position of the first track that ends below `y`, or the length. */
guint wick_tracks_find (GArray *tracks, double y);
double wick_tracks_get_height (GArray *tracks);

G_END_DECLS
