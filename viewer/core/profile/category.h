/* Tells the user's own code from libraries and the system, by where it comes from. */
#pragma once

#include "core/profile/rows.h"

WickCategory wick_categorize_module (const WickModule *module);
/* `module` may be NULL. */
WickCategory wick_categorize_function (const WickFunction *function, const WickModule *module);
/* Some modules of a Python program are known as libraries only by the paths of others. Call this
 * when the arrays of WickModule and WickFunction are complete. */
void wick_categorize_python_libraries (GArray *modules, GArray *functions);
