/* WickMarkerRows is the chart of the Markers view. It has one row for each marker name, and a row
 * has several lanes if its spans overlap. */
#pragma once

#include "ui/widgets/time-canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_MARKER_ROWS (wick_marker_rows_get_type ())
G_DECLARE_FINAL_TYPE (WickMarkerRows, wick_marker_rows, WICK, MARKER_ROWS, WickTimeCanvas)

G_END_DECLS
