#include "format/record-table.h"

#include "format/file.h"
#include "format/hash.h"

#include <errno.h>

#define MAX_SLOTS (128 * 1024)
#define MAX_RECORDS 8192

/* A record is laid out as in the file: its count, its depth, then that many addresses. */
static guint
hash_stack (gconstpointer key)
{
  const uint64_t *record = key;
  uint64_t hash = 0;

  for (size_t i = 0; i < record[1]; i++)
    hash = wick_hash_step (hash, record[2 + i]);
  return (guint) hash;
}

static gboolean
have_same_stack (gconstpointer a, gconstpointer b)
{
  const uint64_t *x = a, *y = b;

  return x[1] == y[1] && memcmp (x + 2, y + 2, x[1] * sizeof *x) == 0;
}

int
wick_record_table_start (WickRecordTable *table, int fd, uint64_t period_us)
{
  int result;

  if (table->state.enabled)
    return -EALREADY;
  result = wick_file_write_header (fd, period_us);
  if (result < 0)
    return result;
  *table = (WickRecordTable){ .fd = fd,
                              .slots = g_new (uint64_t, MAX_SLOTS),
                              .records = g_hash_table_new (hash_stack, have_same_stack) };
  table->state = (WickRecordTableState){ .enabled = true, .start_time = time (NULL) };
  return 0;
}

void
wick_record_table_add (WickRecordTable *table, const uint64_t *pcs, size_t depth, uint64_t count)
{
  uint64_t *record, *earlier;

  if (!table->state.enabled || depth == 0 || count == 0)
    return;
  if (depth > WICK_RECORD_MAX_FRAMES)
    depth = WICK_RECORD_MAX_FRAMES;
  if (table->n_slots + 2 + depth > MAX_SLOTS || g_hash_table_size (table->records) == MAX_RECORDS)
    {
      wick_record_table_flush (table);
      table->state.n_evictions++;
    }
  table->state.samples_gathered += count;

  /* The record is written after the last one, and stays there only if its stack is new. */
  record = &table->slots[table->n_slots];
  record[0] = count;
  record[1] = depth;
  memcpy (record + 2, pcs, depth * sizeof *pcs);
  earlier = g_hash_table_lookup (table->records, record);
  if (earlier != NULL)
    earlier[0] += count;
  else
    {
      g_hash_table_add (table->records, record);
      table->n_slots += 2 + depth;
    }
}

int
wick_record_table_flush (WickRecordTable *table)
{
  if (table->n_slots > 0)
    {
      if (table->error == 0)
        table->error = wick_write_all (table->fd, table->slots, table->n_slots * sizeof (uint64_t));
      g_hash_table_remove_all (table->records);
      table->n_slots = 0;
    }
  return table->error;
}

int
wick_record_table_stop (WickRecordTable *table)
{
  int result = wick_record_table_flush (table);

  if (result == 0 && table->state.enabled)
    result = wick_file_write_trailer (table->fd);
  wick_record_table_reset (table);
  return result;
}

void
wick_record_table_reset (WickRecordTable *table)
{
  g_clear_pointer (&table->records, g_hash_table_unref);
  g_free (table->slots);
  *table = (WickRecordTable){ 0 };
}

WickRecordTableState
wick_record_table_get_state (const WickRecordTable *table)
{
  return table->state;
}
