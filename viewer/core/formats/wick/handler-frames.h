/* Finds the frames in a plain cpuprofile that belong to its writer's signal handler. */
#pragma once

#include "core/formats/wick/memory-map.h"
#include "format/cursor.h"

/* A frame that follows the leaf in nearly all records. */
typedef struct
{
  guint64 pc;
  /* The numbers in the map's addresses of the byte before `pc`, and of `pc` itself. A handler
   * returns to the very start of a function, which no call does. */
  guint32 call_address, return_address;
  gboolean is_followed_by_leaf, has_distant_leaves, has_several_callers;
} WickCommonFrame;

typedef struct
{
  WickCommonFrame frames[2];
  guint n_frames;
} WickHandlerFrames;

/* The cursor is at the first summed record, and stays there. Call this before the map's addresses
 * are resolved, and the next function after that. */
WickHandlerFrames wick_handler_frames_find_candidates (const WickCursor *cursor,
                                                       WickMemoryMap *map);
/* Removes the candidates that may be real callers. */
void wick_handler_frames_confirm (WickHandlerFrames *handler, const WickChains *chains);
/* Adds the stack of the cursor's record to the builder, and returns it. With `handler` NULL, it
 * keeps every frame. */
guint32 wick_summed_record_add_stack (const WickCursor *cursor, const WickHandlerFrames *handler,
                                      WickMemoryMap *map, const WickChains *chains);
/* The number in the map's addresses of a frame of the cursor's record. Level 0 is the leaf. */
guint32 wick_summed_record_get_address (const WickCursor *cursor, WickMemoryMap *map, gsize level);
