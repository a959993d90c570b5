/* The marker chart: a row for each name. */
#pragma once

#include "ui/widgets/time-canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_MARKER_ROWS (wick_marker_rows_get_type ())
G_DECLARE_FINAL_TYPE (WickMarkerRows, wick_marker_rows, WICK, MARKER_ROWS, WickTimeCanvas)

G_END_DECLS
