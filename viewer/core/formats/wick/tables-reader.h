/* Reads a converted profile: one that a cpuprofile holds as tables, and not as a recording. */
#pragma once

#include "core/formats/common/reader.h"

/* `packed` is the text of the TABLES records. It is NULL if a piece of that was missing. */
gboolean wick_read_tables (WickInput *input, GBytes *packed, GError **error);
