/* Parses words and numbers in a span, which is borrowed text without a NUL at its end. */
#pragma once

#include <glib.h>

#include "format/wire.h"

static inline WickBytes
wick_span_between (const char *start, const char *end)
{
  return (WickBytes){ start, end - start };
}

WickBytes wick_span_trim (WickBytes text);
gboolean wick_span_equal (WickBytes a, WickBytes b);
/* Returns the first occurrence of `needle`, or NULL. */
const char *wick_span_find (WickBytes text, const char *needle);
/* These two remove a word from one end of trimmed text, and trim the rest. They return an empty
 * word if no text is left. */
WickBytes wick_span_take_first_word (WickBytes *text);
WickBytes wick_span_take_last_word (WickBytes *text);
/* Cuts `suffix` off, if the text ends in it. */
gboolean wick_span_take_suffix (WickBytes *text, const char *suffix);
/* The text must consist only of digits, in base 10 or 16. */
gboolean wick_span_to_number (WickBytes text, guint base, guint64 *number);
/* Parses digits with an optional fraction, and multiplies them by `unit`, which is a power of ten.
 * It fails if the result is above WICK_MAX_NS. */
gboolean wick_span_to_scaled (WickBytes text, guint64 unit, guint64 *number);

static inline WickBytes
wick_span_of_bytes (GBytes *bytes)
{
  return (WickBytes){ g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) };
}
