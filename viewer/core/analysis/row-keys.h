/* Keys that identify a profile's rows by their content, so that they hold for any reader of the
 * file. docs/file-format.md lists their fields, under "Saved view". */
#pragma once

#include "core/profile/profile.h"

typedef enum
{
  WICK_KEY_FUNCTION,
  WICK_KEY_MODULE,
  WICK_KEY_THREAD,
  WICK_KEY_PROCESS,
  WICK_KEY_MARKER,
} WickKeyKind;

/* The `uint` and `bytes` of the file format. `text` may be NULL for an empty one. */
void wick_put_uint (GByteArray *out, guint64 value);
void wick_put_text (GByteArray *out, const char *text);

/* Writes the number of `rows`, which are guint32, and then the key of each. */
void wick_put_row_keys (GByteArray *out, const WickProfile *profile, WickKeyKind kind,
                        const GArray *rows);
/* Reads such a list. Returns a guint32 for each key: its row, or WICK_NONE if there is none. */
GArray *wick_take_row_keys (WickDecoder *in, const WickProfile *profile, WickKeyKind kind);
