#include "cli/record/recent-past.h"

#include "format/file.h"
#include "format/memory.h"

#include <sys/file.h>
#include <unistd.h>

#define MAX_BYTES (256 * 1024 * 1024)

typedef struct
{
  guint64 key; /* of stream and generation */
  guint64 added_ns;
  GString *lines;
} Generation;

struct _WickRecentPast
{
  guint64 duration_ns;
  GQueue generations; /* in the order they began */
  GHashTable *by_key;
  gsize n_bytes;
  gboolean has_begun;
};

static void
free_generation (gpointer generation)
{
  g_string_free (((Generation *) generation)->lines, TRUE);
  g_free (generation);
}

WickRecentPast *
wick_recent_past_new (guint64 duration_ns)
{
  WickRecentPast *past = g_new0 (WickRecentPast, 1);

  past->duration_ns = duration_ns;
  past->by_key = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_generation);
  return past;
}

void
wick_recent_past_free (WickRecentPast *past)
{
  g_queue_clear (&past->generations);
  g_hash_table_unref (past->by_key);
  g_free (past);
}

static void
add_chunk (WickRecentPast *past, const WickChunk *chunk, guint64 now_ns)
{
  guint64 key = wick_hash_step (chunk->id.stream, chunk->id.generation);
  Generation *generation = g_hash_table_lookup (past->by_key, &key);

  if (generation == NULL)
    {
      /* The rest of one whose beginning is forgotten means nothing. */
      if (chunk->id.sequence > 0)
        return;
      generation = g_new (Generation, 1);
      *generation = (Generation){ key, 0, g_string_new (NULL) };
      g_queue_push_tail (&past->generations, generation);
      g_hash_table_insert (past->by_key, &generation->key, generation);
    }
  g_string_append_len (generation->lines, chunk->line.data, chunk->line.size);
  g_string_append_c (generation->lines, '\n');
  generation->added_ns = now_ns;
  past->n_bytes += chunk->line.size + 1;
}

static void
forget_old (WickRecentPast *past, guint64 now_ns)
{
  for (GList *link = past->generations.head, *next; link != NULL; link = next)
    {
      Generation *generation = link->data;

      next = link->next;
      if (past->n_bytes <= MAX_BYTES && now_ns - generation->added_ns <= past->duration_ns)
        continue;
      past->n_bytes -= generation->lines->len;
      g_queue_delete_link (&past->generations, link);
      g_hash_table_remove (past->by_key, &generation->key);
    }
}

void
wick_recent_past_absorb (WickRecentPast *past, int fd, WickTriggers *triggers, guint64 now_ns)
{
  WickFileReader *reader;
  WickLineKind kind;
  int result;

  flock (fd, LOCK_EX);
  reader = wick_file_reader_new (fd, &result);
  while (reader != NULL && wick_file_reader_next (reader, &kind))
    if (kind == WICK_LINE_CHUNK)
      {
        past->has_begun = TRUE;
        add_chunk (past, &reader->chunk, now_ns);
        wick_triggers_read (triggers, &reader->chunk);
      }
  if (reader != NULL && ftruncate (fd, reader->first_offset) < 0)
    g_warn_if_reached ();
  flock (fd, LOCK_UN);
  wick_file_reader_free (reader);
  forget_old (past, now_ns);
}

gboolean
wick_recent_past_has_begun (const WickRecentPast *past)
{
  return past->has_begun;
}

int
wick_recent_past_write (const WickRecentPast *past, int fd)
{
  int result = 0;

  for (const GList *link = past->generations.head; link != NULL && result == 0; link = link->next)
    {
      const GString *lines = ((const Generation *) link->data)->lines;

      result = wick_write_all (fd, lines->str, lines->len);
    }
  return result;
}
