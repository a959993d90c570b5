/* Tells the user's own code from libraries and the system, by where it comes from. */
#pragma once

#include "core/profile/rows.h"

WickCategory wick_categorize_module (const WickModule *module);
/* `module` may be NULL. */
WickCategory wick_categorize_function (const WickFunction *function, const WickModule *module);
