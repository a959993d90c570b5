/* Finds the frames in a plain cpuprofile that belong to its writer's signal handler. */
#pragma once

#include "core/formats/wick/memory-map.h"
#include "format/cursor.h"

/* The frames that follow the leaf in nearly all records, by their runtime addresses. */
typedef struct
{
  guint64 pcs[2];
  guint n_pcs;
} WickHandlerFrames;

/* The cursor is at the first summed record, and stays there. The addresses of all records must be
 * resolved. */
WickHandlerFrames wick_handler_frames_find (const WickCursor *cursor, WickMemoryMap *map,
                                            const WickChains *chains);
/* Adds the stack of the cursor's record to the builder, and returns it. With `handler` NULL, it
 * keeps every frame. */
guint32 wick_summed_record_add_stack (const WickCursor *cursor, const WickHandlerFrames *handler,
                                      WickMemoryMap *map, const WickChains *chains);
/* The number in the map's addresses of a frame of the cursor's record. Level 0 is the leaf. */
guint32 wick_summed_record_get_address (const WickCursor *cursor, WickMemoryMap *map, gsize level);
