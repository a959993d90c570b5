/* Parses the lines that `perf script` prints. The results point into the line.
 *
 *   my worker 41/43 [002] 933.490531:    5000000 cpu-clock:u:       a heading
 *           11d9 step+0x29 (/opt/app)                               its frames, innermost first
 *     app.c:4 (inlined)                                             with -F +srcline
 *    ABI:2    SP:0x7ffd0880d608                                     fields that follow the frames
 *
 * Without call graphs, the one frame and the fields after it are in the heading's line. With -F any
 * field can be left out. The text does not say which were, but their order is fixed, and numbers
 * can be told apart by the widths of their columns. */
#pragma once

#include "core/formats/common/span.h"

typedef enum
{
  WICK_PERF_FIELD_NAME = 1 << 0,
  WICK_PERF_FIELD_IDS = 1 << 1,
  WICK_PERF_FIELD_TIME = 1 << 2,
  WICK_PERF_FIELD_PERIOD = 1 << 3,
  WICK_PERF_FIELD_EVENT = 1 << 4,
  WICK_PERF_FIELD_FRAME = 1 << 5,
} WickPerfFields;

typedef struct
{
  guint64 address;
  WickBytes symbol; /* without the offset; empty if unknown */
  WickBytes module; /* empty if unknown, and for inlined frames */
  WickBytes file;
  guint32 line;
  gboolean inlined;
} WickPerfFrame;

/* What is not printed is 0 or empty. */
typedef struct
{
  WickPerfFields fields;
  WickBytes thread_name;
  /* The name together with the tid, if that is too narrow for perf's column. The number then ends
   * the name, as in `worker 2`, unless the text has lost its padding. */
  WickBytes longer_name;
  guint32 pid;
  guint32 tid;
  guint64 time_ns;
  guint64 period;
  WickBytes event;     /* with its modifiers */
  WickPerfFrame frame; /* in a recording without call graphs */
  gboolean is_sample;
  gboolean is_aligned; /* the name, if any, fills the column that it has without call graphs */
  gboolean has_wide_columns; /* an address or another number of 64 bits is printed */
  gboolean has_trailer;      /* the line has registers, an instruction or a page size */
} WickPerfHeading;

/* Any line that does not start with a tab can be a heading, if only of a thread's name. Without
 * `lacks_events`, a name such as `sshd: ann` may be taken for an event. */
gboolean wick_perf_parse_heading (WickBytes line, gboolean lacks_events, WickPerfHeading *heading);
gboolean wick_perf_parse_frame (WickBytes line, WickPerfFrame *frame);
/* Whether the line is a frame of a call graph exactly as perf indents it. */
gboolean wick_perf_is_indented_frame (WickBytes line);
/* Parses a source line, and sets the file and line of the frame that was printed above it. */
gboolean wick_perf_parse_source (WickBytes line, WickPerfFrame *frame);
/* Whether the line has only fields that follow the frames, such as registers. */
gboolean wick_perf_is_trailer (WickBytes line);
/* Whether the line is source code or an instruction, as with -F +srccode and +brstackinsn. */
gboolean wick_perf_is_listing (WickBytes line);
