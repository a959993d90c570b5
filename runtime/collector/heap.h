/* Writes the sampled allocations and frees of a client. The collector keeps nothing about them:
 * readers match each free with its allocation. */
#pragma once

#include "collector/client.h"

/* With --memory, only static programs are recorded from outside. This has the stream say why it
 * holds no blocks. `parent` is the client that this one is a fork of, or NULL. */
void wick_heap_note_static_program (WickClient *client, const WickClient *parent);
/* Functions such as pthread_create allocate, and the runtime stands between them and their callers.
 * This takes its frames out of the stack of an allocation. */
void wick_heap_remove_runtime_frames (WickClient *client, WickStack *stack);
/* `text` is that of a sample with WICK_SAMPLE_ALLOCATION, and `node` its stack. */
void wick_heap_write_allocation (WickClient *client, WickClientThread *thread, uint32_t node,
                                 WickBytes text);
/* `block` is a WICK_BLOCK_HEAP_EVENT. `thread` may be NULL. */
void wick_heap_read_event (WickClient *client, WickClientThread *thread, const WickBlock *block);
