/* Parses the kernel's records in a perf.data file. Which fields they have depends on the attributes
 * of their event; perf_event_open(2) lists them. The results point into the record. */
#pragma once

#include "core/formats/perf/perf-data-header.h"
#include "unwind/perf-sample.h"

#define WICK_PERF_WORDS_OF_BRANCH 3 /* from, to and flags */

typedef struct
{
  const WickPerfDataEvent *event;
  guint16 mode; /* PERF_RECORD_MISC_USER and the like */
  guint32 pid;
  guint32 tid;
  guint64 pc; /* 0 if it is not recorded */
  guint64 period;
  /* With `:S`, the running totals of the event or of all in its group. */
  WickBytes totals;
  guint64 n_totals;
  WickPerfSample stack;
  gboolean is_chain_cut; /* the kernel has stopped at its limit, or has left the user's part out */
  gboolean has_stack_copy; /* even if it is empty or of another processor */
  gboolean has_full_copy;  /* it fills the room that perf has asked for */
  /* With `--call-graph lbr`, the calls that have not returned yet, innermost first. */
  const guint64 *calls;
  guint64 n_calls;
} WickPerfDataSample;

/* Which file is mapped. What the record does not tell is 0. */
typedef struct
{
  WickPerfBuildId build_id;
  guint64 device;
  guint64 inode;
  guint64 generation; /* tells apart the files that have had one inode number */
} WickPerfFileId;

typedef struct
{
  guint32 pid;
  guint64 start;
  guint64 end;
  guint64 file_offset;
  WickPerfFileId file;
  WickBytes path; /* ends at its first NUL */
  gboolean is_in_kernel;
} WickPerfDataMapping;

/* Returns FALSE if the record has no time. */
gboolean wick_perf_data_parse_time (const WickPerfDataHeader *header,
                                    const WickPerfDataRecord *record, guint64 *time_ns);
/* Returns FALSE if the record is damaged. */
gboolean wick_perf_data_parse_sample (const WickPerfDataHeader *header,
                                      const WickPerfDataRecord *record, WickPerfDataSample *sample);
/* Returns one of the sample's totals, and sets the id of its event. */
guint64 wick_perf_data_sample_get_total (const WickPerfDataSample *sample, guint64 index,
                                         guint64 *id);
/* Returns FALSE unless the record maps code, of a process or of the host's kernel. */
gboolean wick_perf_data_parse_mapping (const WickPerfDataRecord *record,
                                       WickPerfDataMapping *mapping);
