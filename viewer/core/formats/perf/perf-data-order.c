#include "core/formats/perf/perf-data-order.h"

#include "core/util/columns.h"

/* When the waiting records take this much memory, all of them become due. */
#define MAX_HELD_BYTES (1024 * 1024 * 1024)

typedef struct
{
  guint64 time_ns;
  WickPerfDataRecord record;
  void *copy; /* of the body, or NULL */
} Entry;

struct _WickPerfDataOrder
{
  GArray *entries;
  guint n_taken, n_due; /* at the start of `entries` */
  gsize n_held_bytes;
  guint64 newest_ns;
  guint64 newest_of_last_round_ns;
};

static void
clear_entry (gpointer entry)
{
  g_clear_pointer (&((Entry *) entry)->copy, g_free);
}

WickPerfDataOrder *
wick_perf_data_order_new (void)
{
  WickPerfDataOrder *self = g_new0 (WickPerfDataOrder, 1);

  self->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_array_set_clear_func (self->entries, clear_entry);
  return self;
}

void
wick_perf_data_order_free (WickPerfDataOrder *self)
{
  g_array_unref (self->entries);
  g_free (self);
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const Entry *) a)->time_ns, ((const Entry *) b)->time_ns);
}

static void
release_until (WickPerfDataOrder *self, guint64 time_ns)
{
  /* This sort is stable. */
  g_array_sort (self->entries, compare_entries);
  while (self->n_due < self->entries->len
         && g_array_index (self->entries, Entry, self->n_due).time_ns <= time_ns)
    self->n_due++;
}

static gsize
measure_entry (const Entry *entry)
{
  return sizeof *entry + (entry->copy != NULL ? entry->record.body.size : 0);
}

void
wick_perf_data_order_add (WickPerfDataOrder *self, const WickPerfDataRecord *record,
                          guint64 time_ns, gboolean is_borrowed)
{
  Entry entry = { time_ns, *record, NULL };

  if (!is_borrowed)
    entry.record.body.data = entry.copy = g_memdup2 (record->body.data, record->body.size);
  g_array_append_val (self->entries, entry);
  self->newest_ns = MAX (self->newest_ns, time_ns);
  self->n_held_bytes += measure_entry (&entry);
  if (self->n_held_bytes > MAX_HELD_BYTES)
    wick_perf_data_order_finish (self);
}

void
wick_perf_data_order_end_round (WickPerfDataOrder *self)
{
  release_until (self, self->newest_of_last_round_ns);
  self->newest_of_last_round_ns = self->newest_ns;
}

void
wick_perf_data_order_finish (WickPerfDataOrder *self)
{
  release_until (self, G_MAXUINT64);
}

gboolean
wick_perf_data_order_take (WickPerfDataOrder *self, WickPerfDataRecord *record, guint64 *time_ns)
{
  const Entry *entry;

  if (self->n_taken == self->n_due)
    {
      if (self->n_due > 0)
        g_array_remove_range (self->entries, 0, self->n_due);
      self->n_taken = self->n_due = 0;
      return FALSE;
    }
  entry = &g_array_index (self->entries, Entry, self->n_taken++);
  self->n_held_bytes -= measure_entry (entry);
  *record = entry->record;
  *time_ns = entry->time_ns;
  return TRUE;
}
