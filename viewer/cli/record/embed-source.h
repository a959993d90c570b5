/* `wick record --embed-source`: adds the source of the sampled functions to a finished file. */
#pragma once

#include <glib.h>

/* Prints the path of each file that goes in, and of each that is refused. */
gboolean wick_embed_source (const char *path, GError **error);
