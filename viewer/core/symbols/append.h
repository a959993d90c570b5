/* Stores the names of a finished recording's addresses in its file. */
#pragma once

#include "core/symbols/types.h"

/* Appends whole chunks under a shared flock. The error does not name the file. */
gboolean wick_append_lines_to_file (const char *path, const GString *lines, GError **error);

/* Appends symbols for all addresses in the chunks of a cpuprofile file that lack them, under a
 * shared flock. Modules that cannot be read are left out; only a failure on `path` is an error. */
gboolean wick_symbols_append_to_file (const char *path, const WickSymbolOptions *options,
                                      GCancellable *cancellable, GError **error);
