/* Names Go code from the program's own table, which stripping leaves in place. */
#pragma once

#include "core/symbols/module-table.h"

typedef struct _WickGoNames WickGoNames;

/* Returns NULL if the file has no table that Wick reads. Both arguments must outlive the result. */
WickGoNames *wick_go_names_new (WickElfFile *file, WickModuleTable *table);
void wick_go_names_free (WickGoNames *names);

/* Fills up to WICK_MAX_INLINE_DEPTH frames, outermost first, and returns how many. Returns 0 if the
 * address is not in Go code. Sets `damaged` on the file if the table makes no sense there. */
uint32_t wick_go_names_find (WickGoNames *names, uint64_t address, WickSymbolFrame *frames);
/* Returns FALSE if the address is not in Go code. */
gboolean wick_go_names_get_bounds (WickGoNames *names, uint64_t address, uint64_t *start,
                                   uint64_t *end);
