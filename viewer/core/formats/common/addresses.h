/* The distinct code addresses of a file: collected, named a module at a time, and then turned into
 * the builder's frames. */
#pragma once

#include "core/formats/common/chains.h"
#include "core/formats/common/reader.h"
#include "core/symbols/symbolizer.h"

typedef struct _WickAddresses WickAddresses;

WickAddresses *wick_addresses_new (WickInput *input);
void wick_addresses_free (WickAddresses *addresses);

WickSymbolizer *wick_addresses_get_symbolizer (WickAddresses *addresses);

/* Both give equal arguments the same number. */
guint32 wick_addresses_add_module (WickAddresses *addresses, const WickSymbolModule *module,
                                   gboolean is_program);
guint32 wick_addresses_add (WickAddresses *addresses, guint32 module, guint64 address);

/* Reports progress from `from` to `to`, and adds a notice for each binary that it cannot use. */
gboolean wick_addresses_resolve (WickAddresses *addresses, double from, double to, GError **error);

/* After that, the frames of each address. Take a reference to keep them longer. */
WickChains *wick_addresses_get_chains (const WickAddresses *addresses);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickAddresses, wick_addresses_free)
