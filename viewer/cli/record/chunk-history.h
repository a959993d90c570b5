/* Holds the last seconds of a recording in memory, for the flight recorder.
 *
 * A chunk refers to stacks and strings that earlier chunks defined, so single old chunks cannot be
 * dropped. The collector therefore starts a new generation, which defines everything again, several
 * times within the duration to keep. This module groups chunks by process and generation, and drops
 * a whole generation when its last chunk is too old or memory is over the limit. */
#pragma once

#include "cli/record/triggers.h"

typedef struct _WickChunkHistory WickChunkHistory;

/* With `keeps_blocks`, the sampled blocks of older chunks are held for as long as they are alive.
 */
WickChunkHistory *wick_chunk_history_new (guint64 duration_ns, gboolean keeps_blocks);
void wick_chunk_history_free (WickChunkHistory *history);

/* Moves the chunks out of the profile `fd`, passes them to the triggers, and drops old ones. */
void wick_chunk_history_move_from_file (WickChunkHistory *history, int fd, WickTriggers *triggers,
                                        guint64 now_ns);
/* Whether there has ever been a chunk, including those that were dropped. */
gboolean wick_chunk_history_has_seen_chunks (const WickChunkHistory *history);
/* Appends the chunks to the profile `fd`. Returns 0 or -errno. */
int wick_chunk_history_write (const WickChunkHistory *history, int fd);
/* Appends a RUNNING record for each process that is alive now, so that readers do not take its
 * missing END for a crash. Returns 0 or -errno. */
int wick_chunk_history_write_running (const WickChunkHistory *history, int fd);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickChunkHistory, wick_chunk_history_free)
