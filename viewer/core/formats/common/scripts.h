/* Functions of JavaScript and other languages whose profiles name a script and no binary. */
#pragma once

#include "core/formats/common/json-reader.h"

/* Returns the path if the text is a file: URL, and otherwise a copy. It is NULL for no text. */
char *wick_script_url_to_file (const char *url);
/* Adds a function whose module is its script. `file` may be NULL, and `column` 0.
 *
 * Minified code has many functions of one name on one line. All but the first get their position
 * into their name, so that they are not added up. Other names stay as they are. */
guint32 wick_add_script_function (WickJsonReader *reader, const char *name, const char *file,
                                  guint32 line, guint32 column);
