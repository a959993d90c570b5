/* Names the kernel's code in a perf.data file.
 *
 * The names come from a list of symbols: the running kernel's, or the copy that perf keeps for each
 * build ID. A list is used only if it is of the recorded build. The kernel moves at each boot, so
 * its addresses are shifted by the recorded place of one symbol. Each module moves by itself, and
 * has names only if the list has it at the recorded place. */
#pragma once

#include "core/formats/common/reader.h"
#include "core/formats/perf/perf-data-fields.h"

typedef struct _WickPerfKernel WickPerfKernel;

WickPerfKernel *wick_perf_kernel_new (const WickPerfDataHeader *header, WickInput *input);
void wick_perf_kernel_free (WickPerfKernel *kernel);

void wick_perf_kernel_add_mapping (WickPerfKernel *kernel, const WickPerfDataMapping *mapping);
/* Takes a record of the type KSYMBOL, which names code such as a BPF program. */
void wick_perf_kernel_add_symbol (WickPerfKernel *kernel, const WickPerfDataRecord *record);
/* Returns a number for what is at the address now, to pass to wick_perf_kernel_add_frame(). */
guint32 wick_perf_kernel_find_owner (const WickPerfKernel *kernel, guint64 address);

/* These return a frame of the builder. The first is `[kernel]`, which comes before all others. The
 * second returns WICK_NONE if no list of symbols fits. Call it after the last record. */
guint32 wick_perf_kernel_add_outer_frame (WickPerfKernel *kernel);
guint32 wick_perf_kernel_add_frame (WickPerfKernel *kernel, guint32 owner, guint64 address);
