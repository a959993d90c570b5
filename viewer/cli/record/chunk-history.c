#include "cli/record/chunk-history.h"

#include "format/file.h"
#include "format/hash.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_BYTES (256 * 1024 * 1024)

typedef struct
{
  guint64 key; /* of stream and generation */
  guint64 stream;
  guint32 pid; /* 0 if unknown */
  guint64 added_ns;
  GString *lines;
} Generation;

struct _WickChunkHistory
{
  guint64 duration_ns;
  GQueue generations; /* in the order they began */
  GHashTable *by_key;
  gsize n_bytes;
  gboolean has_seen_chunks;
};

static void
free_generation (gpointer generation)
{
  g_string_free (((Generation *) generation)->lines, TRUE);
  g_free (generation);
}

WickChunkHistory *
wick_chunk_history_new (guint64 duration_ns)
{
  WickChunkHistory *history = g_new0 (WickChunkHistory, 1);

  history->duration_ns = duration_ns;
  history->by_key = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_generation);
  return history;
}

void
wick_chunk_history_free (WickChunkHistory *history)
{
  g_queue_clear (&history->generations);
  g_hash_table_unref (history->by_key);
  g_free (history);
}

/* The first chunk of a generation starts with a PROCESS record. Leaves the chunk unread. */
static guint32
read_pid (WickCursor *cursor)
{
  WickDecoder unread = cursor->chunk.records;
  WickProcessRecord process;
  gboolean has_process = wick_cursor_next_in_chunk (cursor) && cursor->tag == WICK_TAG_PROCESS
                         && wick_decode_process (&cursor->body, &process);

  cursor->chunk.records = unread;
  return has_process ? process.pid : 0;
}

static void
add_chunk (WickChunkHistory *history, WickCursor *cursor, guint64 now_ns)
{
  const WickChunk *chunk = &cursor->chunk;
  guint64 key = wick_hash_step (chunk->id.stream, chunk->id.generation);
  Generation *generation = g_hash_table_lookup (history->by_key, &key);

  if (generation == NULL)
    {
      /* The start of this generation was dropped, and its later chunks cannot be read alone. */
      if (chunk->id.sequence > 0)
        return;
      generation = g_new (Generation, 1);
      *generation =
          (Generation){ key, chunk->id.stream, read_pid (cursor), 0, g_string_new (NULL) };
      g_queue_push_tail (&history->generations, generation);
      g_hash_table_insert (history->by_key, &generation->key, generation);
    }
  g_string_append_len (generation->lines, chunk->line.data, chunk->line.size);
  g_string_append_c (generation->lines, '\n');
  generation->added_ns = now_ns;
  history->n_bytes += chunk->line.size + 1;
}

static void
drop_old_generations (WickChunkHistory *history, guint64 now_ns)
{
  for (GList *link = history->generations.head, *next; link != NULL; link = next)
    {
      Generation *generation = link->data;

      next = link->next;
      if (history->n_bytes <= MAX_BYTES && now_ns - generation->added_ns <= history->duration_ns)
        continue;
      history->n_bytes -= generation->lines->len;
      g_queue_delete_link (&history->generations, link);
      g_hash_table_remove (history->by_key, &generation->key);
    }
}

void
wick_chunk_history_move_from_file (WickChunkHistory *history, int fd, WickTriggers *triggers,
                                   guint64 now_ns)
{
  g_autoptr (WickCursor) cursor = NULL;
  int result;

  flock (fd, LOCK_EX);
  cursor = wick_cursor_open (fd, &result);
  while (cursor != NULL && wick_cursor_next_chunk (cursor))
    {
      history->has_seen_chunks = TRUE;
      add_chunk (history, cursor, now_ns);
      wick_triggers_read (triggers, cursor);
    }
  if (cursor != NULL && ftruncate (fd, cursor->after_file_record) < 0)
    g_warn_if_reached ();
  flock (fd, LOCK_UN);
  drop_old_generations (history, now_ns);
}

gboolean
wick_chunk_history_has_seen_chunks (const WickChunkHistory *history)
{
  return history->has_seen_chunks;
}

int
wick_chunk_history_write (const WickChunkHistory *history, int fd)
{
  int result = 0;

  for (const GList *link = history->generations.head; link != NULL && result == 0;
       link = link->next)
    {
      const GString *lines = ((const Generation *) link->data)->lines;

      result = wick_write_all (fd, lines->str, lines->len);
    }
  return result;
}

/* A pidfd becomes readable when its process ends. kill (pid, 0) would take a zombie for alive. */
static gboolean
is_alive (guint32 pid)
{
  struct pollfd process = { .fd = (int) syscall (SYS_pidfd_open, pid, 0), .events = POLLIN };
  gboolean has_not_ended = process.fd >= 0 && poll (&process, 1, 0) == 0;

  if (process.fd >= 0)
    close (process.fd);
  return has_not_ended;
}

static void
append_line (const char *line, size_t size, void *lines)
{
  g_string_append_len (lines, line, size);
}

int
wick_chunk_history_write_running (const WickChunkHistory *history, int fd)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autofree WickChunkWriter *writer = g_new (WickChunkWriter, 1);
  g_autoptr (GString) lines = g_string_new (NULL);
  guint64 now_ns = g_get_monotonic_time () * 1000;

  /* The records get a stream of their own. In a process's stream they would take the sequence
   * number of its next chunk, which a merge with a later snapshot would then drop as a repeat. */
  wick_chunk_writer_init (writer, (guint64) g_random_int () << 32 | g_random_int () | 1,
                          append_line, lines);
  for (const GList *link = history->generations.head; link != NULL; link = link->next)
    {
      Generation *generation = link->data;
      guint8 body[2 * WICK_UINT_MAX_BYTES];

      if (g_hash_table_add (seen, &generation->stream) && is_alive (generation->pid))
        wick_chunk_writer_add (
            writer, WICK_TAG_RUNNING, body,
            wick_encode_uint (wick_encode_uint (body, generation->stream), now_ns) - body);
    }
  wick_chunk_writer_flush (writer);
  return wick_write_all (fd, lines->str, lines->len);
}
