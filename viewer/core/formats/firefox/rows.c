#include "core/formats/firefox/rows.h"

WickRows
wick_rows_of (WickJsonReader *reader, const WickJson *table, const char *const *keys)
{
  const WickJson *schema = wick_json_get (table, "schema");
  WickRows rows = { .reader = reader, .keys = keys, .is_by_row = schema != NULL };

  wick_json_pick (rows.is_by_row ? schema : table, keys, rows.next_cells);
  for (; keys[rows.n_columns] != NULL; rows.n_columns++)
    {
      const WickJson **column = &rows.next_cells[rows.n_columns];

      if (rows.is_by_row)
        rows.positions[rows.n_columns] = wick_json_scale_or (*column, 0, -1);
      else if (wick_json_is_null (*column))
        rows.positions[rows.n_columns] = -1;
      else if (wick_json_get_type (*column) != WICK_JSON_ARRAY)
        wick_json_fail_type (reader, keys[rows.n_columns]);
      *column = wick_json_first (*column);
    }
  if (rows.is_by_row)
    rows.next_row = wick_json_first (wick_json_need (reader, table, "data", WICK_JSON_ARRAY));
  return rows;
}

/* A row leaves out the empty cells at its end. */
static gboolean
read_row (WickRows *rows)
{
  const WickJson *row = rows->next_row;
  gint64 position = 0;

  if (row != NULL && wick_json_get_type (row) != WICK_JSON_ARRAY)
    wick_json_fail_type (rows->reader, "data");
  memset (rows->cells, 0, sizeof rows->cells);
  WICK_JSON_FOR_EACH (cell, row)
    {
      for (guint i = 0; i < rows->n_columns; i++)
        if (rows->positions[i] == position)
          rows->cells[i] = cell;
      position++;
    }
  rows->next_row = wick_json_next (row);
  return row != NULL && wick_json_proceed (rows->reader, row);
}

/* Some writers give a column that they do not use as an empty list, so that counts as absent. */
static gboolean
read_columns (WickRows *rows)
{
  int ended = -1, going = -1;

  for (guint i = 0; i < rows->n_columns; i++)
    {
      if (rows->next_cells[i] != NULL)
        going = i;
      else if (rows->cells[i] != NULL && wick_rows_has_column (rows, i))
        ended = i;
      rows->cells[i] = rows->next_cells[i];
      rows->next_cells[i] = wick_json_next (rows->cells[i]);
    }
  if (ended >= 0 && going >= 0)
    wick_json_fail_lengths (rows->reader, rows->keys[ended], rows->keys[going]);
  return going >= 0 && wick_json_proceed (rows->reader, rows->cells[going]);
}

gboolean
wick_rows_next (WickRows *rows)
{
  return rows->is_by_row ? read_row (rows) : read_columns (rows);
}

guint32
wick_rows_need_index (const WickRows *rows, guint column, guint32 length)
{
  return wick_json_need_index (rows->reader, rows->cells[column], rows->keys[column], length);
}

guint32
wick_rows_take_index (const WickRows *rows, guint column, guint32 length)
{
  return wick_json_take_index (rows->reader, rows->cells[column], rows->keys[column], length);
}

static const char *
get_string (const WickRows *rows, guint column, const GPtrArray *strings, guint32 index)
{
  const char *text = index != WICK_NONE ? wick_json_to_string (strings->pdata[index]) : NULL;

  if (index != WICK_NONE && text == NULL)
    wick_json_fail_reference (rows->reader, rows->keys[column]);
  return text;
}

const char *
wick_rows_need_string (const WickRows *rows, guint column, const GPtrArray *strings)
{
  const char *text =
      get_string (rows, column, strings, wick_rows_need_index (rows, column, strings->len));

  return text != NULL ? text : "";
}

const char *
wick_rows_take_string (const WickRows *rows, guint column, const GPtrArray *strings)
{
  return get_string (rows, column, strings, wick_rows_take_index (rows, column, strings->len));
}
