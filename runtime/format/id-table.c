#include "format/id-table.h"

void
wick_id_table_clear (WickIdTable *table)
{
  g_clear_pointer (&table->earlier, g_array_unref);
  table->last = (WickIdRun){ 0 };
}

gboolean
wick_id_table_define (WickIdTable *table, guint32 id, guint32 row)
{
  WickIdRun *last = &table->last;

  if (id < last->first_id + last->length)
    return FALSE;
  if (row == WICK_NO_ROW)
    return TRUE;

  if (id != last->first_id + last->length || row != last->first_row + last->length)
    {
      if (table->earlier == NULL)
        table->earlier = g_array_new (FALSE, FALSE, sizeof (WickIdRun));
      g_array_append_vals (table->earlier, last, 1);
      *last = (WickIdRun){ id, row, 0 };
    }
  last->length++;
  return TRUE;
}

static int
compare_with_id (gconstpointer element, gconstpointer key)
{
  const WickIdRun *run = element;
  guint32 id = *(const guint32 *) key;

  return (run->first_id > id) - (run->first_id + run->length <= id);
}

guint32
wick_id_table_find_earlier (const WickIdTable *table, guint32 id)
{
  const WickIdRun *run;
  guint index;

  if (table->earlier == NULL
      || !g_array_binary_search (table->earlier, &id, compare_with_id, &index))
    return WICK_NO_ROW;
  run = &g_array_index (table->earlier, WickIdRun, index);
  return run->first_row + (id - run->first_id);
}
