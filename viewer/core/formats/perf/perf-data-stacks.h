/* Collects the stacks of a perf.data file's samples, and names them at the end.
 *
 * What an address means depends on the mappings at the time of its sample. So each address at once
 * becomes a place, such as an offset in a binary, and each stack a node in a tree of places. */
#pragma once

#include "core/formats/common/reader.h"
#include "core/formats/perf/perf-data-fields.h"
#include "core/formats/perf/perf-data-tasks.h"

typedef struct _WickPerfStacks WickPerfStacks;

WickPerfStacks *wick_perf_stacks_new (const WickPerfDataHeader *header, WickInput *input,
                                      WickPerfTasks *tasks);
void wick_perf_stacks_free (WickPerfStacks *stacks);

/* Takes a record of the type MMAP, MMAP2 or KSYMBOL. It fails only past a limit. */
gboolean wick_perf_stacks_add_code (WickPerfStacks *stacks, const WickPerfDataRecord *record,
                                    GError **error);
/* Returns the node of the sample's stack, or WICK_NONE if it has none. */
guint32 wick_perf_stacks_add (WickPerfStacks *stacks, const WickPerfProcess *process,
                              const WickPerfDataSample *sample);
guint32 wick_perf_stacks_count_nodes (const WickPerfStacks *stacks);

/* Returns a new array with the builder's stack for each node. It reports progress from `from` to
 * `to`. `end_ns` is the time of the file's last record. */
guint32 *wick_perf_stacks_resolve (WickPerfStacks *stacks, gint64 end_ns, double from, double to,
                                   GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPerfStacks, wick_perf_stacks_free)
