/* Tells the user's own code from libraries and the system, by where it comes from. */
#pragma once

#include "core/profile/rows.h"

WickCategory wick_categorize_module (const WickModule *module);
/* `module` may be NULL. */
WickCategory wick_categorize_function (const WickFunction *function, const WickModule *module);
/* A Python environment, such as one of conda, has native libraries beside its folder lib/python3.N.
 * Only another module's path tells that they are installed ones. So call this when the arrays of
 * WickModule and WickFunction are complete. */
void wick_categorize_python_environments (GArray *modules, GArray *functions);
