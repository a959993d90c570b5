/* Collects the distinct code addresses of a file, and turns them into the builder's frames.
 *
 * Opening a binary and its debug information is slow. A reader therefore adds all addresses first,
 * and gets a number for each. They are then named in one step, which opens each module once. */
#pragma once

#include "core/formats/common/chains.h"
#include "core/formats/common/reader.h"
#include "core/symbols/symbolizer.h"

typedef struct _WickAddresses WickAddresses;

WickAddresses *wick_addresses_new (WickInput *input);
void wick_addresses_free (WickAddresses *addresses);

WickSymbolizer *wick_addresses_get_symbolizer (WickAddresses *addresses);

/* Both return the same number whenever they get the same arguments. */
guint32 wick_addresses_add_module (WickAddresses *addresses, const WickSymbolModule *module,
                                   gboolean is_program);
guint32 wick_addresses_add (WickAddresses *addresses, guint32 module, guint64 address);

/* Names all addresses. It reports progress from `from` to `to`, and adds a notice for each binary
 * that it cannot use. */
gboolean wick_addresses_resolve (WickAddresses *addresses, double from, double to, GError **error);

/* Returns the frames of each address, once they are resolved. Take a reference to keep them after
 * `addresses` is freed. */
WickChains *wick_addresses_get_chains (const WickAddresses *addresses);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickAddresses, wick_addresses_free)
