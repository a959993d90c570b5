/* Converts load options and a profile's modules to the types that the symbolizer takes. */
#pragma once

#include "core/formats/common/load-options.h"
#include "core/profile/profile.h"
#include "core/symbols/symbolizer.h"

/* Borrows the strings of `options`, which may be NULL. */
WickSymbolOptions wick_load_options_for_symbols (const WickLoadOptions *options);

/* Borrows the path. Free it with g_free(). */
WickSymbolModule *wick_module_for_symbols (const WickModule *module);
