/* Saves the blocks that are still alive from chunks that are thrown away.
 *
 * `--delay` and the flight recorder leave the earlier generations of a stream out of the file. The
 * heap at any later moment still holds blocks from those generations. So their chunks are passed
 * through this, which keeps each sampled block with its stack until the block is freed, and then
 * writes one generation that stands for all of them. */
#pragma once

#include "format/chunk.h"
#include "format/records.h"

typedef struct WickOlderBlocks WickOlderBlocks;

WickOlderBlocks *wick_older_blocks_new (void);
void wick_older_blocks_free (WickOlderBlocks *self);

/* `lines` are the next chunks of one stream, each with its newline. */
void wick_older_blocks_read (WickOlderBlocks *self, WickBytes lines);
/* Writes a generation in place of the last one that was read, or nothing if there is nothing to
 * tell. `process` is the first record of the generation that will follow it. */
void wick_older_blocks_write (const WickOlderBlocks *self, const WickProcessRecord *process,
                              WickLineSink sink, void *sink_data);
