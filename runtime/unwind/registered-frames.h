/* Finds the unwind entries of generated code.
 *
 * A JIT compiler describes its code by passing a table to __register_frame(). The runtime keeps a
 * list of those tables in the program's memory. This module reads that list from outside, compares
 * it with the last version, and keeps the entries of all tables sorted by address. */
#pragma once

#include "channel/frame-tables.h"
#include "unwind/cfi.h"
#include "unwind/image.h"

typedef struct WickRegisteredFrames WickRegisteredFrames;

/* `list_address` is that of the process's WickFrameTables. */
WickRegisteredFrames *wick_registered_frames_new (uintptr_t list_address,
                                                  WickMemoryReader read_memory, void *reader_data);
void wick_registered_frames_free (WickRegisteredFrames *self);

/* Reads the list again, and removes from `rules` those for code whose table was added or removed.
 * Returns whether there was such code. */
bool wick_registered_frames_update (WickRegisteredFrames *self, WickRules *rules);
/* `table` is valid as long as `self`. The entry's table number is that of its slot. */
bool wick_registered_frames_find (WickRegisteredFrames *self, uintptr_t pc, WickCfiTable *table,
                                  WickCfiEntry *entry);
