/* Parses the lines that `perf script` prints. The results point into the line.
 *
 *   my worker 41/43 [002] 933.490531:    5000000 cpu-clock:u:       a heading
 *           11d9 step+0x29 (/opt/app)                               its frames, innermost first
 *     app.c:4 (inlined)                                             with -F +srcline
 */
#pragma once

#include "core/formats/common/span.h"

typedef struct
{
  WickBytes thread_name;
  guint32 pid; /* 0 unless printed */
  guint32 tid;
  guint64 time_ns;
  guint64 period;  /* 0 unless printed */
  WickBytes event; /* without modifiers; empty unless printed */
  WickBytes rest;  /* in a recording without call graphs, the one frame */
  gboolean is_sample;
} WickPerfHeading;

typedef struct
{
  guint64 address;
  WickBytes symbol; /* without the offset; empty if unknown */
  WickBytes module; /* empty if unknown, and for inlined frames */
  WickBytes file;
  guint32 line;
  gboolean inlined;
} WickPerfFrame;

gboolean wick_perf_parse_heading (WickBytes line, WickPerfHeading *heading);
gboolean wick_perf_parse_frame (WickBytes line, WickPerfFrame *frame);
/* Parses a source line, and sets the file and line of the frame that was printed above it. */
gboolean wick_perf_parse_source (WickBytes line, WickPerfFrame *frame);
