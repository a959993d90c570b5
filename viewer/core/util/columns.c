#include "core/util/columns.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_COLUMN_BYTES (4 << 20)
/* The most that glibc accepts. */
#define MAX_RECYCLED_COLUMN_BYTES (32 << 20)
/* Free at the top of the heap, before any goes back to the kernel. */
#define TRIM_BYTES (256 << 20)
#define ROWS_PER_BUCKET 4
#define INSERTION_SORT_ROWS 32

/* Whole pages, so that the mapping is not split and realloc() can still move it as one. */
static gpointer
advise_huge_pages (gpointer column, gsize size)
{
  if (column != NULL && size >= HUGE_COLUMN_BYTES)
    {
      gsize lead = (guintptr) column % getpagesize ();

      madvise ((char *) column - lead, lead + size, MADV_HUGEPAGE);
    }
  return column;
}

gpointer
wick_column_alloc (gsize n_rows, gsize row_size, gboolean zeroed)
{
  gsize size = MAX (n_rows, 1) * row_size;

  return advise_huge_pages (zeroed ? g_malloc0 (size) : g_malloc (size), size);
}

gpointer
wick_column_try_resize (gpointer column, gsize size)
{
  return advise_huge_pages (g_try_realloc (column, size), size);
}

guint32 *
wick_column_new_unset (gsize n_rows)
{
  return memset (wick_column_new (guint32, n_rows), 0xff, n_rows * sizeof (guint32));
}

void
wick_columns_recycle (void)
{
  mallopt (M_ARENA_MAX, 1);
  mallopt (M_MMAP_THRESHOLD, MAX_RECYCLED_COLUMN_BYTES);
  mallopt (M_TRIM_THRESHOLD, TRIM_BYTES);
}

void
wick_columns_reserve (gsize size)
{
  g_autoptr (GPtrArray) columns = g_ptr_array_new_with_free_func (g_free);
  gsize column_size = MAX_RECYCLED_COLUMN_BYTES - HUGE_COLUMN_BYTES;

  for (gsize i = 0; i < MIN (size, TRIM_BYTES * 3 / 4) / column_size; i++)
    {
      volatile char *column = wick_column_try_resize (NULL, column_size);

      for (gsize at = 0; column != NULL && at < column_size; at += getpagesize ())
        column[at] = 0;
      g_ptr_array_add (columns, (gpointer) column);
    }
}

void
wick_groups_init (WickGroups *groups, const guint32 *keys, guint32 n_rows, guint32 n_keys)
{
  /* Counted two places up, so that filling leaves each start where it belongs. */
  guint32 *start = wick_column_new0 (guint32, (gsize) n_keys + 2);

  for (guint32 row = 0; row < n_rows; row++)
    if (keys[row] != G_MAXUINT32)
      start[keys[row] + 2]++;
  for (guint32 key = 0; key < n_keys; key++)
    start[key + 2] += start[key + 1];

  groups->start = start;
  groups->rows = wick_column_new (guint32, start[n_keys + 1]);
  for (guint32 row = 0; row < n_rows; row++)
    if (keys[row] != G_MAXUINT32)
      groups->rows[start[keys[row] + 1]++] = row;
}

void
wick_groups_clear (WickGroups *groups)
{
  g_clear_pointer (&groups->start, g_free);
  g_clear_pointer (&groups->rows, g_free);
}

static int
compare_times (gconstpointer a, gconstpointer b, gpointer data)
{
  const gint64 *times = data;

  return WICK_COMPARE (times[*(const guint32 *) a], times[*(const guint32 *) b]);
}

static void
sort_bucket (guint32 *rows, guint32 n_rows, const gint64 *times)
{
  if (n_rows > INSERTION_SORT_ROWS)
    {
      g_qsort_with_data (rows, n_rows, sizeof *rows, compare_times, (gpointer) times);
      return;
    }
  for (guint32 i = 1; i < n_rows; i++)
    {
      guint32 row = rows[i], at = i;

      for (; at > 0 && times[rows[at - 1]] > times[row]; at--)
        rows[at] = rows[at - 1];
      rows[at] = row;
    }
}

/* Times are spread about evenly, so one pass into narrow buckets does nearly all the sorting. */
guint32 *
wick_order_by_time (const gint64 *times, guint32 n_rows)
{
  WickGroups buckets;
  guint32 *keys;
  gint64 first = G_MAXINT64, last = G_MININT64;
  gboolean sorted = TRUE;
  guint64 length;
  guint32 n_buckets;
  guint shift = 0;

  for (guint32 row = 0; row < n_rows; row++)
    {
      sorted &= times[row] >= last;
      first = MIN (first, times[row]);
      last = MAX (last, times[row]);
    }
  if (sorted)
    return NULL;

  length = (guint64) last - (guint64) first;
  while (length >> shift > n_rows / ROWS_PER_BUCKET + 1)
    shift++;
  n_buckets = (length >> shift) + 1;
  keys = wick_column_new (guint32, n_rows);
  for (guint32 row = 0; row < n_rows; row++)
    keys[row] = ((guint64) times[row] - (guint64) first) >> shift;

  wick_groups_init (&buckets, keys, n_rows, n_buckets);
  g_free (keys);
  for (guint32 i = 0; i < n_buckets; i++)
    sort_bucket (buckets.rows + buckets.start[i], buckets.start[i + 1] - buckets.start[i], times);
  g_free (buckets.start);
  return buckets.rows;
}
