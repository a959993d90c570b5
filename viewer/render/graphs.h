/* The graphs in the timeline's tracks. Each fills the axis from `top_px` down. */
#pragma once

#include "core/analysis/activity.h"
#include "render/time-axis.h"

G_BEGIN_DECLS

/* The activity of the `position`th thread, stacked by category and kind of wait. It may be for
 * another view than the axis has, while the right one is being worked out. */
void wick_paint_activity (WickPainter *painter, const WickTimeAxis *axis, double top_px,
                          double height_px, const WickActivity *activity, guint position,
                          gboolean has_highlight);

/* The last value holds until `end_ns`. The top is the highest value, or `max_value` if that is
 * higher and above 0. The heap gets a mark at its peak. */
void wick_paint_counter (WickPainter *painter, const WickTimeAxis *axis, double top_px,
                         double height_px, const WickCounter *counter, double max_value,
                         gint64 end_ns);

G_END_DECLS
