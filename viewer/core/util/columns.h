/* Arrays with millions of rows. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* How far a pass looks ahead to fetch what a row refers to. */
#define WICK_PREFETCH_ROWS 24

/* Like g_new() and g_new0(), for g_free(), but never NULL and with huge pages where the kernel
 * gives them: faulting in small pages takes longer than most passes over a column. */
#define wick_column_new(type, n) ((type *) wick_column_alloc ((n), sizeof (type), FALSE))
#define wick_column_new0(type, n) ((type *) wick_column_alloc ((n), sizeof (type), TRUE))
gpointer wick_column_alloc (gsize n_rows, gsize row_size, gboolean zeroed);
/* Like g_try_realloc(). */
gpointer wick_column_try_resize (gpointer column, gsize size);
/* Every row is G_MAXUINT32. */
guint32 *wick_column_new_unset (gsize n_rows);

/* Makes the process keep freed columns for the next ones, on whichever thread those are made. For a
 * program that analyses again and again; call it before any thread starts. */
void wick_columns_recycle (void);
/* After that, has the kernel supply about `size` bytes for later columns now. */
void wick_columns_reserve (gsize size);

/* Rows grouped by a small key: those of `key` are rows[start[key]] up to rows[start[key + 1]]. */
typedef struct
{
  guint32 *start;
  guint32 *rows;
} WickGroups;

/* Keeps the order within a group, and leaves out rows whose key is G_MAXUINT32. */
void wick_groups_init (WickGroups *groups, const guint32 *keys, guint32 n_rows, guint32 n_keys);
void wick_groups_clear (WickGroups *groups);

/* The rows in order of time, equal times as they came; NULL if they are in order already. */
guint32 *wick_order_by_time (const gint64 *times, guint32 n_rows);

/* -1, 0 or 1, for sorting. */
#define WICK_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickGroups, wick_groups_clear)

G_END_DECLS
