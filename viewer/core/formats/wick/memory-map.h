/* Parses the /proc/PID/maps text at the end of a gperftools file, and finds the module of an
 * address. */
#pragma once

#include "core/formats/common/addresses.h"

typedef struct _WickMemoryMap WickMemoryMap;

/* Skips the lines that it does not know. */
WickMemoryMap *wick_memory_map_new (WickBytes text, WickAddresses *addresses);
void wick_memory_map_free (WickMemoryMap *map);

/* Converts a runtime address to a module and file offset, adds it to the WickAddresses, and returns
 * its number there. */
guint32 wick_memory_map_add_address (WickMemoryMap *map, guint64 runtime_pc);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickMemoryMap, wick_memory_map_free)
