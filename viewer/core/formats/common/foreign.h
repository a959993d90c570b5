/* Tells the user what a file is that Wick does not read, and what to do with it. */
#pragma once

#include <glib.h>

#include "format/wire.h"

/* FALSE, with a WICK_ERROR_FOREIGN, if the start of a file shows it to be something else. */
gboolean wick_check_foreign (WickBytes start, GError **error);
/* The error for content that no reader knows. */
void wick_set_unknown_format_error (WickBytes bytes, GError **error);
