/* Holds the activity graphs of the timeline's visible threads.
 *
 * Summing a large profile into one bucket for every few pixels takes longer than a frame, so a
 * worker does it. Until the new buckets arrive the old ones are drawn stretched to the new axis, so
 * zooming and panning never wait. */
#pragma once

#include "ui/model/document.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

typedef struct _WickActivityCache WickActivityCache;

/* The cache invalidates `canvas` whenever new buckets arrive. */
WickActivityCache *wick_activity_cache_new (WickCanvas *canvas);
void wick_activity_cache_free (WickActivityCache *cache);

/* Starts computing the graphs of `threads`, an array of guint32, unless the last request was the
 * same. */
void wick_activity_cache_request (WickActivityCache *cache, WickDocument *document,
                                  const WickTimeAxis *axis, GArray *threads);
void wick_activity_cache_paint (WickActivityCache *cache, WickPainter *painter,
                                const WickTimeAxis *axis, double top_px, double height_px,
                                guint32 thread);

G_END_DECLS
