/* Reads a file into memory and unpacks gzip data, both within a size limit. */
#pragma once

#include <gio/gio.h>

#define WICK_MAX_FILE_BYTES (G_GUINT64_CONSTANT (2) << 30)

/* `-` is standard input. Errors do not name the file. */
GBytes *wick_read_file (const char *path, GCancellable *cancellable, GError **error);

/* Returns 0 if the file cannot be reached. */
guint64 wick_read_mtime_ns (const char *path);

gboolean wick_is_gzip (GBytes *bytes);
/* Sets `is_cut` if the data ends early, and then returns what there is. */
GBytes *wick_gunzip (GBytes *packed, gboolean *is_cut, GCancellable *cancellable, GError **error);
