/* Words and numbers in borrowed text, which has no NUL at its end. */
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
/* The first place of `needle`, or NULL. */
const char *wick_span_find (WickBytes text, const char *needle);
/* Cut a word off one end of trimmed text, which stays trimmed. At the end the word is empty. */
WickBytes wick_span_take_first_word (WickBytes *text);
WickBytes wick_span_take_last_word (WickBytes *text);
/* Cuts `suffix` off, if the text ends in it. */
gboolean wick_span_take_suffix (WickBytes *text, const char *suffix);
/* Digits alone, in base 10 or 16. */
gboolean wick_span_to_number (WickBytes text, guint base, guint64 *number);
/* Digits with an optional fraction, times `unit`, a power of ten. Past WICK_MAX_NS it fails. */
gboolean wick_span_to_scaled (WickBytes text, guint64 unit, guint64 *number);

static inline WickBytes
wick_span_of_bytes (GBytes *bytes)
{
  return (WickBytes){ g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) };
}
