/* Names the tool that wrote a file which Wick does not read, and says what to do with the file.
 * Some of these would otherwise pass for folded stacks, because their lines end in numbers. */
#pragma once

#include "core/formats/common/json-tree.h"
#include "format/wire.h"

/* These return FALSE and set a WICK_ERROR_FOREIGN if they know the tool. */
gboolean wick_check_output_of_other_tools (WickBytes content, GError **error);
gboolean wick_check_json_of_other_tools (const WickJson *root, GError **error);
