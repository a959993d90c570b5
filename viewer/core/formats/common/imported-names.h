/* Function names that come from another tool's profile. */
#pragma once

#include "core/profile/builder.h"

/* Adds the function with its name demangled and shortened. Names such as `[truncated]`, which
 * Wick's own exports give to frames that are not code, get their kind back. */
guint32 wick_add_foreign_function (WickProfileBuilder *builder, const WickFunction *function);
