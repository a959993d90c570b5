/* Unwinds the copies of the stack that `perf record --call-graph dwarf` makes, with the collector's
 * unwinder. Its targets get their maps from the file, and can read no memory but the copy. */
#pragma once

#include "core/formats/perf/perf-data-binaries.h"
#include "core/formats/perf/perf-data-maps.h"

typedef struct _WickPerfUnwinder WickPerfUnwinder;

typedef struct
{
  const uintptr_t *pcs; /* innermost first, and each inside its instruction */
  guint32 n_frames;
  gboolean is_complete;
  gboolean needs_longer_copy;
} WickPerfUnwound;

WickPerfUnwinder *wick_perf_unwinder_new (WickPerfBinaries *binaries);
void wick_perf_unwinder_free (WickPerfUnwinder *unwinder);

/* Call this for each mapping that a process gets. `process` is any number that is its alone. */
void wick_perf_unwinder_add_mapping (WickPerfUnwinder *unwinder, guint32 process,
                                     const WickPerfMapping *mapping);
/* The sample must have registers. The result lasts until the next call. */
WickPerfUnwound wick_perf_unwinder_unwind (WickPerfUnwinder *unwinder, guint32 process,
                                           const WickPerfMaps *maps, const WickPerfSample *sample);
