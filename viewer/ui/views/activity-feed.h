/* Keeps the activity of the threads in view up to date on a worker. Until new buckets arrive the
 * old ones are drawn stretched, so zooming never waits. */
#pragma once

#include "ui/model/document.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

typedef struct _WickActivityFeed WickActivityFeed;

/* Invalidates `canvas` when there is something new to draw. */
WickActivityFeed *wick_activity_feed_new (WickCanvas *canvas);
void wick_activity_feed_free (WickActivityFeed *feed);

/* Cheap if nothing has changed. `threads` is of guint32. */
void wick_activity_feed_request (WickActivityFeed *feed, WickDocument *document,
                                 const WickTimeAxis *axis, GArray *threads);
void wick_activity_feed_paint (WickActivityFeed *feed, WickPainter *painter,
                               const WickTimeAxis *axis, double top_px, double height_px,
                               guint32 thread);

G_END_DECLS
