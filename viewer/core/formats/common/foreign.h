/* Recognizes files that Wick does not read, so that the error can say what the file is and what to
 * do with it. */
#pragma once

#include <glib.h>

#include "format/wire.h"

/* Returns FALSE and sets a WICK_ERROR_FOREIGN if the start of a file shows that it has a format
 * that Wick does not read. */
gboolean wick_check_foreign (WickBytes start, GError **error);
/* Sets the error for content that no reader recognizes. */
void wick_set_unknown_format_error (WickBytes content, GError **error);
