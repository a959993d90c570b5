/* The fields of each kind of row in a TABLES record. docs/file-format.md lists them.
 *
 * One function both writes and reads a kind of row, so that the two cannot disagree. Reading checks
 * that each number is within the range of its field, and that each index is that of a known row. */
#pragma once

#include "core/profile/profile.h"

/* The tables that other rows refer to. */
typedef enum
{
  WICK_TABLE_MODULES,
  WICK_TABLE_FUNCTIONS,
  WICK_TABLE_FRAMES,
  WICK_TABLE_STACKS,
  WICK_TABLE_PROCESSES,
  WICK_TABLE_THREADS,
  WICK_TABLE_WAITS,
  WICK_TABLE_MARKER_NAMES,
  WICK_N_TABLES,
} WickTable;

typedef struct
{
  GString *out; /* NULL when reading */
  /* Only when reading: */
  WickDecoder in;
  GPtrArray *texts;               /* owns the strings of the row that was read */
  GArray *indexes[WICK_N_TABLES]; /* the builder's index for each row so far */
} WickRowCoder;

/* What holds for the whole profile. */
typedef struct
{
  WickClock clock;
  guint64 period_ns; /* or 0 */
  gboolean has_mixed_rates;
  gint64 duration_ns; /* 0 without times */
  guint64 start_unix_ns;
  WickRecordingStatus status;
} WickTablesHeader;

/* Each of these writes its argument and returns it, or else returns what it reads. */
guint64 wick_code_uint (WickRowCoder *coder, guint64 value, guint64 max);
gint64 wick_code_ns (WickRowCoder *coder, gint64 ns);
const char *wick_code_text (WickRowCoder *coder, const char *text);
guint32 wick_code_index (WickRowCoder *coder, WickTable table, guint32 index);
guint32 wick_code_index_or_none (WickRowCoder *coder, WickTable table, guint32 index);

/* Each of these writes the row, or else fills it in. */
void wick_code_header (WickRowCoder *coder, WickTablesHeader *row);
void wick_code_measure (WickRowCoder *coder, WickMeasure *row);
void wick_code_module (WickRowCoder *coder, WickModule *row);
void wick_code_function (WickRowCoder *coder, WickFunction *row);
void wick_code_frame (WickRowCoder *coder, WickFrame *row);
void wick_code_process (WickRowCoder *coder, WickProcess *row);
void wick_code_thread (WickRowCoder *coder, WickThread *row);
void wick_code_wait (WickRowCoder *coder, WickWait *row);
/* The fields that samples of one kind share. */
void wick_code_sample_kind (WickRowCoder *coder, WickSample *row, WickAmount *amounts,
                            guint32 n_amounts);
void wick_code_allocation (WickRowCoder *coder, WickAllocation *row);
void wick_code_marker (WickRowCoder *coder, WickMarker *row);
void wick_code_summed_spans (WickRowCoder *coder, WickSummedSpans *row);
void wick_code_counter_point (WickRowCoder *coder, WickCounterPoint *row);
void wick_code_notice (WickRowCoder *coder, WickNotice *row);
