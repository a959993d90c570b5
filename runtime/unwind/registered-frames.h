/* Finds the unwind entries of generated code, in the tables that the program has registered. */
#pragma once

#include "channel/frame-tables.h"
#include "unwind/cfi.h"
#include "unwind/image.h"

typedef struct WickRegisteredFrames WickRegisteredFrames;

/* `list_address` is that of the process's WickFrameTables. */
WickRegisteredFrames *wick_registered_frames_new (uintptr_t list_address,
                                                  WickMemoryReader read_memory, void *reader_data);
void wick_registered_frames_free (WickRegisteredFrames *self);

/* Reads the list again, and forgets the rules for code whose table has come or gone. Returns
 * whether there was such code. */
bool wick_registered_frames_update (WickRegisteredFrames *self, WickRules *rules);
/* `table` is valid as long as `self`. The entry's table number is that of its slot. */
bool wick_registered_frames_find (WickRegisteredFrames *self, uintptr_t pc, WickCfiTable *table,
                                  WickCfiEntry *entry);
