/* WickTimeline shows a track for each process, thread and counter. The user selects threads, a
 * range and markers in it. */
#pragma once

#include "ui/widgets/time-canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_TIMELINE (wick_timeline_get_type ())
G_DECLARE_FINAL_TYPE (WickTimeline, wick_timeline, WICK, TIMELINE, WickTimeCanvas)

/* Returns `wanted_px` rounded up to the bottom of a track, but no more than the height of all
 * tracks. */
int wick_timeline_round_height_to_track (WickTimeline *self, int wanted_px);

G_END_DECLS
