/* The `libs` of a Firefox profile, and the addresses in them that still need names.
 *
 * Firefox and samply save native frames as addresses, and leave the names to whoever opens the
 * file. An address is relative to its library's first segment. */
#pragma once

#include "core/formats/common/addresses.h"
#include "core/formats/common/json-reader.h"

typedef struct _WickLibraries WickLibraries;

WickLibraries *wick_libraries_new (WickJsonReader *reader, WickAddresses *addresses);
void wick_libraries_free (WickLibraries *libraries);

/* Makes `list` the one that the calls below refer to. Each process of a Gecko profile has its own.
 * Returns its length. */
guint32 wick_libraries_use_list (WickLibraries *libraries, const WickJson *list);

/* The builder's module. */
guint32 wick_libraries_get_module (WickLibraries *libraries, guint32 library);
/* These two return the number that the WickAddresses gave the address. */
guint32 wick_libraries_add_relative (WickLibraries *libraries, guint32 library, guint64 address);
guint32 wick_libraries_add_runtime_pc (WickLibraries *libraries, guint64 runtime_pc);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickLibraries, wick_libraries_free)
