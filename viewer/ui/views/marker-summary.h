/* WickMarkerSummary shows the statistics of one marker name and a histogram of its durations. */
#pragma once

#include "core/analysis/marker-stats.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_MARKER_SUMMARY (wick_marker_summary_get_type ())
G_DECLARE_FINAL_TYPE (WickMarkerSummary, wick_marker_summary, WICK, MARKER_SUMMARY, WickCanvas)

/* `stats` is copied, and may be NULL. wick_marker_histogram_paint() explains the other
 * arguments. */
void wick_marker_summary_set (WickMarkerSummary *self, const WickMarkerStats *stats,
                              gint64 outlier_ns, gint64 marked_ns);

G_END_DECLS
