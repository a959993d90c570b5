/* Tells which modules of several profiles are the same program or library, although it was rebuilt,
 * moved or renamed. */
#pragma once

#include "core/profile/profile.h"

/* For each WickProfile an array of guint32, with an id for each of its modules. */
GPtrArray *wick_identify_modules (GPtrArray *profiles);

/* A text that is equal only for modules with the same code, or NULL if the profile does not say. */
char *wick_describe_build (const WickModule *module);
