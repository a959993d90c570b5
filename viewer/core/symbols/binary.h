/* A module opened for lookups: asks DWARF, Go's table, the PLT, the symbols and the unwind tables
 * in turn. */
#pragma once

#include "core/symbols/locate.h"
#include "core/symbols/module-table.h"

typedef struct _WickBinary WickBinary;

/* `files` must have found something, and outlive the binary. Names are kept in `table`. */
WickBinary *wick_binary_new (WickModuleFiles *files, WickModuleTable *table);
void wick_binary_free (WickBinary *binary);

/* From an address of the module's kind to an ELF address. FALSE if it lies in no code. */
gboolean wick_binary_translate (WickBinary *binary, uint64_t recorded, uint64_t *address);

/* Fills from 1 to WICK_MAX_INLINE_DEPTH frames for an ELF address and returns how many. */
uint32_t wick_binary_resolve (WickBinary *binary, uint64_t address, WickSymbolFrame *frames);

/* Whether Go's table has names and lines for an ELF address, as it does in a stripped file too. */
gboolean wick_binary_has_go_code (WickBinary *binary, uint64_t address);

/* The function, or piece of one, that holds an ELF address. */
gboolean wick_binary_get_bounds (WickBinary *binary, uint64_t address, uint64_t *start,
                                 uint64_t *end);

/* Takes in the damage that lookups have met so far. */
WickSymbolStatus wick_binary_get_status (WickBinary *binary);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickBinary, wick_binary_free)
