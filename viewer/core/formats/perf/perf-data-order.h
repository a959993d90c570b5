/* Puts the records of a perf.data file in order of time.
 *
 * The kernel has a buffer for each processor, and perf copies one after the other. So a sample can
 * come before the record that maps its code. perf marks the end of each round of copying. Once a
 * round has ended, no record is still to come that is older than the newest of the round before.
 * Records wait here until then. */
#pragma once

#include "core/formats/perf/perf-data-header.h"

typedef struct _WickPerfDataOrder WickPerfDataOrder;

WickPerfDataOrder *wick_perf_data_order_new (void);
void wick_perf_data_order_free (WickPerfDataOrder *order);

/* Copies the record's body unless `is_borrowed` says that it lasts. Records of the same time keep
 * their order. Take all records that are due before you add another. */
void wick_perf_data_order_add (WickPerfDataOrder *order, const WickPerfDataRecord *record,
                               guint64 time_ns, gboolean is_borrowed);
void wick_perf_data_order_end_round (WickPerfDataOrder *order);
/* Makes all records due. */
void wick_perf_data_order_finish (WickPerfDataOrder *order);
/* Takes the oldest record that is due. It lasts until the next call. */
gboolean wick_perf_data_order_take (WickPerfDataOrder *order, WickPerfDataRecord *record,
                                    guint64 *time_ns);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPerfDataOrder, wick_perf_data_order_free)
