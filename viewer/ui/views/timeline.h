/* A track for each thread and counter: where threads, ranges and markers are chosen. */
#pragma once

#include "ui/widgets/time-canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_TIMELINE (wick_timeline_get_type ())
G_DECLARE_FINAL_TYPE (WickTimeline, wick_timeline, WICK, TIMELINE, WickTimeCanvas)

/* The height that ends with the track that `wanted_px` falls in, or with the last one. */
int wick_timeline_fit_height (WickTimeline *self, int wanted_px);

G_END_DECLS
