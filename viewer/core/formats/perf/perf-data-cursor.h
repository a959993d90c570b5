/* Reads the numbers and strings of a perf.data file, which are in this machine's byte order. A read
 * past the end gives zeros, and marks the cursor. */
#pragma once

#include <glib.h>
#include <string.h>

#include "format/wire.h"

typedef struct
{
  WickBytes rest;
  gboolean has_failed;
} WickPerfCursor;

/* The result is empty if there are fewer than `count` items. */
static inline WickBytes
wick_perf_take (WickPerfCursor *cursor, guint64 count, gsize item_size)
{
  WickBytes taken = { cursor->rest.data, 0 };

  cursor->has_failed |= count > cursor->rest.size / item_size;
  if (cursor->has_failed || count == 0)
    return taken;
  taken.size = count * item_size;
  cursor->rest = (WickBytes){ taken.data + taken.size, cursor->rest.size - taken.size };
  return taken;
}

static inline guint64
wick_perf_take_number (WickPerfCursor *cursor, gsize size)
{
  WickBytes bytes = wick_perf_take (cursor, 1, size);
  guint64 number = 0;

  if (bytes.size > 0)
    memcpy (&number, bytes.data, size);
  return number;
}

static inline guint16
wick_perf_take_u16 (WickPerfCursor *cursor)
{
  return wick_perf_take_number (cursor, sizeof (guint16));
}

static inline guint32
wick_perf_take_u32 (WickPerfCursor *cursor)
{
  return wick_perf_take_number (cursor, sizeof (guint32));
}

static inline guint64
wick_perf_take_u64 (WickPerfCursor *cursor)
{
  return wick_perf_take_number (cursor, sizeof (guint64));
}

/* Copies the text before the first NUL. */
static inline char *
wick_perf_copy_text (WickBytes bytes)
{
  return bytes.size > 0 ? g_strndup (bytes.data, bytes.size) : g_strdup ("");
}
