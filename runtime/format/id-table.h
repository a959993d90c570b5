/* Maps the ids of one generation to the rows of a reader's array.
 *
 * Ids and rows mostly count up together, so the table stores only runs of consecutive ones, and
 * usually has a single run. An id that skips far ahead, as in a damaged file, costs no memory. For
 * the nodes of a large profile a GHashTable takes 37 times as long, and a GArray 7 times. */
#pragma once

#include <glib.h>

#define WICK_NO_ROW G_MAXUINT32

typedef struct
{
  guint32 first_id;
  guint32 first_row;
  guint32 length;
} WickIdRun;

/* A zeroed struct is an empty table. */
typedef struct
{
  WickIdRun last;
  GArray *earlier; /* or NULL */
} WickIdTable;

void wick_id_table_clear (WickIdTable *table);
/* Returns FALSE unless `id` is above all earlier ones. A `row` of WICK_NO_ROW leaves the id
 * undefined. */
gboolean wick_id_table_define (WickIdTable *table, guint32 id, guint32 row);
guint32 wick_id_table_find_earlier (const WickIdTable *table, guint32 id);

/* Returns WICK_NO_ROW for an id that was never defined. */
static inline guint32
wick_id_table_find (const WickIdTable *table, guint32 id)
{
  guint32 offset = id - table->last.first_id;

  return offset < table->last.length ? table->last.first_row + offset
                                     : wick_id_table_find_earlier (table, id);
}
