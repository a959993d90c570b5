/* Functions of JavaScript and other languages whose profiles name a script and no binary. */
#pragma once

#include "core/profile/builder.h"

/* Returns the path if the text is a file: URL, and otherwise a copy. It is NULL for no text. */
char *wick_script_url_to_file (const char *url);
/* Adds a function whose module is its script. `file` may be NULL. The name stays as it is. */
guint32 wick_add_script_function (WickProfileBuilder *builder, const char *name, const char *file,
                                  guint32 line);
