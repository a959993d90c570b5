/* Makes the text of a marker from the named values that another tool gave it. */
#pragma once

#include "core/formats/common/json-tree.h"

/* Appends `key: value`, after a comma if the text is not empty. Of an object it appends the
 * members, and of an array nothing. A long text is cut short. */
void wick_marker_text_add (GString *text, const char *key, const WickJson *value);
