/* Numbers and names as people read them. The numbers follow the locale. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Three significant digits and a unit: `912 ms`, `1.66 s`. */
char *wick_format_duration (double ns);
/* Three significant digits and a binary unit: `912 B`, `12.5 MiB`. */
char *wick_format_bytes (guint64 bytes);
/* `1,647` */
char *wick_format_count (guint64 count);
/* `48.2%` for 0.482 */
char *wick_format_share (double share);
/* Writes control characters as `\x1b`, so that the text is safe on a terminal and is one line. */
char *wick_escape_controls (const char *text);

G_END_DECLS
