/* Walks the rows of a table of the Firefox Profiler, which comes in two forms:
 *
 *   Gecko       { "schema": { "stack": 0, "time": 1 }, "data": [[4, 0.5], [7, 1.5]] }
 *   processed   { "length": 2, "stack": [4, 7], "time": [0.5, 1.5] }
 *
 * The versions of the formats differ mostly in which columns they have. So the readers ask for the
 * columns of all versions, and use those that exist. */
#pragma once

#include "core/formats/common/json-reader.h"

#define WICK_ROWS_MAX_COLUMNS 8

typedef struct
{
  const WickJson *cells[WICK_ROWS_MAX_COLUMNS]; /* of the current row; NULL if there is none */

  /* private */
  WickJsonReader *reader;
  const char *const *keys;
  guint n_columns;
  gboolean is_by_row;
  const WickJson *next_row;
  gint64 positions[WICK_ROWS_MAX_COLUMNS]; /* in a row; -1 for a column that the table lacks */
  const WickJson *next_cells[WICK_ROWS_MAX_COLUMNS];
} WickRows;

/* Starts before the first row. `keys` ends with NULL. A table that is absent has no rows. */
WickRows wick_rows_of (WickJsonReader *reader, const WickJson *table, const char *const *keys);
/* FALSE at the end, and after an error. */
gboolean wick_rows_next (WickRows *rows);

static inline gboolean
wick_rows_has_column (const WickRows *rows, guint column)
{
  return rows->positions[column] >= 0;
}

/* wick_json_need_index() and wick_json_take_index() on a cell of the current row. */
guint32 wick_rows_need_index (const WickRows *rows, guint column, guint32 length);
guint32 wick_rows_take_index (const WickRows *rows, guint column, guint32 length);
/* The string whose index the cell holds. `strings` is a list of JSON values. The first returns ""
 * after an error, and the second NULL if the cell is null. */
const char *wick_rows_need_string (const WickRows *rows, guint column, const GPtrArray *strings);
const char *wick_rows_take_string (const WickRows *rows, guint column, const GPtrArray *strings);
