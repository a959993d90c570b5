/* Goes over the records of a perf.data file in the file's order.
 *
 * With `perf record -z`, some records hold pieces of one zstd stream, which in turn holds records.
 * That stream can be hundreds of times as large as the file, so it is unpacked a little at a time.
 */
#pragma once

#include "core/formats/perf/perf-data-header.h"

/* The kernel's types are lower. perf adds records from this type on. */
#define WICK_PERF_FIRST_OWN_RECORD 64
#define WICK_PERF_RECORD_END_OF_ROUND 68

typedef struct
{
  WickBytes rest;       /* of the file's records */
  gboolean is_borrowed; /* the last record lies in the file; any other lasts until the next call */
  gboolean has_trace;   /* it has skipped a hardware trace, such as Intel PT's */
  gboolean is_cut;      /* the last record is not whole */
  gboolean is_damaged;  /* it has stopped at `rest` */

  /* Private. */
  struct ZSTD_DCtx_s *zstd;
  WickBytes packed;         /* what zstd has not taken yet */
  WickBytes unpacked;       /* in `buffer` */
  gboolean may_have_output; /* zstd has filled the buffer, and may hold more */
  char *buffer;
  guint64 *aligned;
} WickPerfDataRecords;

/* A small zstd stream can hold any number of records. In a real one, each takes a few bytes. */
#define WICK_PERF_ROWS_PER_BYTE 4

/* The most records, and the most distinct frames, that a reader should take from the file. */
static inline guint64
wick_perf_data_get_max_rows (const WickPerfDataHeader *header)
{
  return 1000000 + WICK_PERF_ROWS_PER_BYTE * header->records.size;
}

WickPerfDataRecords wick_perf_data_records_of (const WickPerfDataHeader *header);
void wick_perf_data_records_clear (WickPerfDataRecords *records);
gboolean wick_perf_data_records_next (WickPerfDataRecords *records, WickPerfDataRecord *record);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickPerfDataRecords, wick_perf_data_records_clear)
