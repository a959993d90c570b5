/* Turns the samples in chunks into the summed records that pprof reads.
 *
 * A sample names a node of its stream's call tree, and the node's ancestors are its callers. The
 * weights are first added up by node. When a generation ends, each node that has a weight becomes
 * one record, and the generation's tree is freed. */
#pragma once

#include "format/address-space.h"
#include "format/cursor.h"
#include "format/record-table.h"

typedef struct WickSummation WickSummation;

/* The sums go to `table`, which must be started, and the modules to `space`. */
WickSummation *wick_summation_new (WickRecordTable *table, WickAddressSpace *space);
/* Reads the records of the cursor's current chunk. */
void wick_summation_add_chunk (WickSummation *summation, WickCursor *cursor);
/* Adds the remaining sums to the table, and frees the summation. */
void wick_summation_finish (WickSummation *summation);
