/* Two paths match by their longest common tail: `/old/a/util.c` and `/new/a/util.c` by `a/util.c`.
 * No other unmatched path may have that tail. If a matched one has it, as with `util.c` here, the
 * two must also lie in folders that earlier matches have paired, such as `/old/` and `/new/`. That
 * keeps `/old/b/util.c` apart from `/new/c/util.c`. */
#include "core/util/paths.h"

#include "core/util/columns.h"

#include <string.h>

#define NO_ID G_MAXUINT32

struct _WickPathMatcher
{
  GPtrArray *known;  /* by id, the latest path */
  GHashTable *moves; /* `OLD\nNEW` for the folders in front of each matched tail */
};

/* The paths with one tail. Index 0 is for the known paths, and 1 for the new ones. */
typedef struct
{
  guint n_all[2], n_unmatched[2];
  guint32 unmatched[2];
} Tail;

const char *
wick_path_get_tail (const char *path, guint n_parts)
{
  const char *at = path + strlen (path);

  for (; at > path; at--)
    if (at[-1] == '/' && --n_parts == 0)
      break;
  return at;
}

static guint
count_parts (const char *path)
{
  guint n_parts = 1;

  for (; *path != '\0'; path++)
    n_parts += *path == '/';
  return n_parts;
}

guint
wick_paths_count_shared_parts (const char *a, const char *b)
{
  guint n_most = MIN (count_parts (a), count_parts (b)), n_parts = 0;

  while (n_parts < n_most
         && g_str_equal (wick_path_get_tail (a, n_parts + 1), wick_path_get_tail (b, n_parts + 1)))
    n_parts++;
  return n_parts;
}

WickPathMatcher *
wick_path_matcher_new (void)
{
  WickPathMatcher *self = g_new (WickPathMatcher, 1);

  self->known = g_ptr_array_new ();
  self->moves = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
wick_path_matcher_free (WickPathMatcher *self)
{
  g_ptr_array_unref (self->known);
  g_hash_table_unref (self->moves);
  g_free (self);
}

static void
count_tail (GHashTable *tails, const char *text, int side, guint32 index, gboolean is_matched)
{
  Tail *tail = g_hash_table_lookup (tails, text);

  if (tail == NULL)
    {
      tail = g_new0 (Tail, 1);
      g_hash_table_insert (tails, (gpointer) text, tail);
    }
  tail->n_all[side]++;
  if (!is_matched)
    {
      tail->n_unmatched[side]++;
      tail->unmatched[side] = index;
    }
}

static char *
describe_move (const char *old, const char *new, guint n_parts)
{
  return g_strdup_printf ("%.*s\n%.*s", (int) (wick_path_get_tail (old, n_parts) - old), old,
                          (int) (wick_path_get_tail (new, n_parts) - new), new);
}

static void
match_tails (WickPathMatcher *self, GPtrArray *paths, guint n_parts, guint32 *ids, guint8 *is_taken)
{
  g_autoptr (GHashTable) tails = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);

  for (guint i = 0; i < self->known->len; i++)
    count_tail (tails, wick_path_get_tail (self->known->pdata[i], n_parts), 0, i, is_taken[i]);
  for (guint i = 0; i < paths->len; i++)
    count_tail (tails, wick_path_get_tail (paths->pdata[i], n_parts), 1, i, ids[i] != NO_ID);

  /* The tails that only two paths have come first, since they show how the folders moved. */
  for (int needs_move = 0; needs_move < 2; needs_move++)
    for (guint i = 0; i < paths->len; i++)
      {
        const Tail *tail =
            g_hash_table_lookup (tails, wick_path_get_tail (paths->pdata[i], n_parts));

        if (ids[i] != NO_ID || tail->n_unmatched[0] != 1 || tail->n_unmatched[1] != 1)
          continue;

        g_autofree char *move =
            describe_move (self->known->pdata[tail->unmatched[0]], paths->pdata[i], n_parts);
        if (needs_move ? !g_hash_table_contains (self->moves, move)
                       : tail->n_all[0] > 1 || tail->n_all[1] > 1)
          continue;
        ids[i] = tail->unmatched[0];
        is_taken[ids[i]] = TRUE;
        g_hash_table_add (self->moves, g_steal_pointer (&move));
      }
}

void
wick_path_matcher_match (WickPathMatcher *self, GPtrArray *paths, guint32 *ids)
{
  /* Each length costs a pass over all paths, and a file can claim paths of any depth. */
  const guint max_tail_parts = 32;
  g_autofree guint8 *is_taken = wick_column_new0 (guint8, self->known->len);
  guint n_parts = 0;

  if (self->known->len == 0)
    return;
  for (guint i = 0; i < paths->len; i++)
    if (ids[i] != NO_ID)
      is_taken[ids[i]] = TRUE;
    else
      n_parts = MAX (n_parts, count_parts (paths->pdata[i]));
  match_tails (self, paths, G_MAXUINT, ids, is_taken);
  for (n_parts = MIN (n_parts, max_tail_parts); n_parts > 0; n_parts--)
    match_tails (self, paths, n_parts, ids, is_taken);
}

void
wick_path_matcher_add (WickPathMatcher *self, GPtrArray *paths, guint32 *ids)
{
  for (guint i = 0; i < paths->len; i++)
    if (ids[i] != NO_ID)
      self->known->pdata[ids[i]] = paths->pdata[i];
    else
      {
        ids[i] = self->known->len;
        g_ptr_array_add (self->known, paths->pdata[i]);
      }
}
