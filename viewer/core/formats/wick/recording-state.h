/* What has been read from the chunks so far. recording.c and recording-events.c fill it. */
#pragma once

#include "core/formats/common/sample-time.h"
#include "core/formats/wick/nodes.h"
#include "format/cursor.h"
#include "format/id-table.h"

G_STATIC_ASSERT (WICK_NO_ROW == WICK_NONE);

typedef struct _WickStreamHeap WickStreamHeap;

/* The stream of one process, up to its exit or exec. */
typedef struct
{
  guint64 id;
  WickStreamPosition position;
  WickIdTable modules, strings, frames, nodes; /* map ids to rows that all generations share */
  GHashTable *python_frames; /* a WickPythonFrameRecord by the id of a frame to come; or NULL */

  guint32 process; /* in the builder; WICK_NONE while the stream has held only symbols */
  WickProcess row; /* owns its strings */
  guint64 period_ns;
  guint64 start_unix_ns;
  GHashTable *threads;  /* WickStreamThread by serial */
  GHashTable *spans;    /* unmatched span begins and ends, by span number */
  gpointer last_half;   /* the latest of those, which is not in the table; or NULL */
  guint64 running_ns;   /* the latest time of a RUNNING record for it, or 0 */
  WickStreamHeap *heap; /* NULL until a record about the heap is read */
} WickStream;

typedef struct
{
  guint32 serial;
  guint32 index; /* in the builder */
  WickThread row;
  WickLatestWait latest_wait;
} WickStreamThread;

typedef struct
{
  const char *text;
  guint32 marker_name; /* in the builder, or WICK_NONE until it is needed */
} WickStreamString;

typedef struct WickJitFrames WickJitFrames;

#define WICK_RECENT_THREADS 1024

typedef struct
{
  WickInput *input;
  WickProfileBuilder *builder;
  WickAddresses *addresses;
  guint64 period_ns;
  GHashTable *streams;  /* by id */
  GPtrArray *processes; /* the streams that have one */
  GStringChunk *texts;
  GArray *strings, *frames, *nodes;
  GArray *node_traits; /* a guint8 of WickNodeTraits for each node, up to the last that has any */
  GArray *node_waits;  /* likewise a guint32: the builder's wait */
  GArray *holds;       /* of WickHold */
  WickJitFrames *jit;  /* NULL while no address is outside any file */
  guint64 n_cpu_stacks;
  gboolean has_status, has_perf_clock, has_holds;
  gboolean has_python_notice;
  guint32 truncated_node;                                /* the parent of nodes whose own is lost */
  WickStreamThread *recent_threads[WICK_RECENT_THREADS]; /* by serial */
} WickRecording;

/* Extends the process's lifetime to that time, and returns it as a signed number. An impossibly
 * large time is clamped to one that the builder refuses. */
static inline gint64
wick_stream_extend_to (WickStream *stream, guint64 time_ns)
{
  gint64 time = MIN (time_ns, (guint64) WICK_MAX_NS);

  stream->row.end_ns = MAX (stream->row.end_ns, time);
  return time;
}
