/* Markers on the time axis: bars for spans, diamonds for instants. */
#pragma once

#include "core/analysis/marker-lanes.h"
#include "core/analysis/matcher.h"
#include "render/time-axis.h"

G_BEGIN_DECLS

/* Where the markers of one name or thread go. Instants have a lane of their own, the last. */
typedef struct
{
  const WickMarkerLanes *lanes;
  const WickMarkerGroup *group;
  const WickTimeAxis *axis;
  double top_px, lane_px;
} WickMarkerBand;

guint wick_marker_group_count_lanes (const WickMarkerGroup *group);

/* `selected` is a marker or WICK_NONE. With `search`, markers that do not match are pale. */
void wick_marker_band_paint (const WickMarkerBand *band, WickPainter *painter, guint32 selected,
                             const WickMatcher *search);
/* The marker at that point, preferring an outlier, or WICK_NONE. */
guint32 wick_marker_band_pick (const WickMarkerBand *band, double x, double y, WickRect *rect);

/* Paints a button with that text at the selected span, in the row at `top_px`, and returns its
 * place. That is empty if the span is out of view. */
WickRect wick_paint_span_button (WickPainter *painter, const WickTimeAxis *axis,
                                 const WickMarker *span, double top_px, const char *text);

/* The durations of one name, with the bin of `marked_ns` standing out unless that is negative. */
void wick_marker_histogram_paint (WickPainter *painter, WickRect rect, const WickMarkerStats *stats,
                                  gint64 outlier_ns, gint64 marked_ns);

G_END_DECLS
