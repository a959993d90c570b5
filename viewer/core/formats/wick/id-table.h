/* Leads from the ids of one generation to rows. Ids and rows mostly count up together, so it holds
 * runs: it stays in the cache, and an id that skips ahead costs no memory. */
#pragma once

#include "core/profile/profile.h"

typedef struct
{
  guint32 first_id;
  guint32 first_row;
  guint32 length;
} WickIdRun;

/* All zeros is an empty table. */
typedef struct
{
  WickIdRun last;
  GArray *earlier; /* or NULL */
} WickIdTable;

void wick_id_table_clear (WickIdTable *table);
/* FALSE unless `id` is above all before it. A `row` of WICK_NONE leaves the id undefined. */
gboolean wick_id_table_define (WickIdTable *table, guint32 id, guint32 row);
guint32 wick_id_table_find_earlier (const WickIdTable *table, guint32 id);

/* WICK_NONE for an id that was never defined. */
static inline guint32
wick_id_table_find (const WickIdTable *table, guint32 id)
{
  guint32 offset = id - table->last.first_id;

  return offset < table->last.length ? table->last.first_row + offset
                                     : wick_id_table_find_earlier (table, id);
}
