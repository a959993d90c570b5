/* The /proc/PID/maps text at the end of a gperftools file. */
#pragma once

#include "core/formats/common/addresses.h"

typedef struct _WickMemoryMap WickMemoryMap;

/* Skips the lines that it does not know. */
WickMemoryMap *wick_memory_map_new (WickBytes text, WickAddresses *addresses);
void wick_memory_map_free (WickMemoryMap *map);

/* Adds a runtime address to the addresses, by its module and file offset, and returns its number.
 */
guint32 wick_memory_map_add_address (WickMemoryMap *map, guint64 runtime_pc);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickMemoryMap, wick_memory_map_free)
