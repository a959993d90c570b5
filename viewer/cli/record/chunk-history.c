#include "cli/record/chunk-history.h"

#include "format/file.h"
#include "format/hash.h"
#include "format/older-blocks.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_BYTES (256 * 1024 * 1024)
/* With --memory, a process that runs writes to every generation. One whose last generation was
 * dropped this long ago has ended. */
#define MAX_SILENCE_NS (60 * G_GUINT64_CONSTANT (1000000000))

typedef struct
{
  guint64 key; /* of stream and generation */
  guint64 stream;
  guint32 pid; /* 0 if unknown */
  guint64 added_ns;
  GString *lines;
} Generation;

/* What is left of the dropped generations of one stream. */
typedef struct
{
  guint64 stream;
  guint64 added_ns; /* the time of the stream's latest chunk */
  WickOlderBlocks *blocks;
} OlderHeap;

struct _WickChunkHistory
{
  guint64 duration_ns;
  GQueue generations; /* in the order they began */
  GHashTable *by_key;
  GHashTable *older_heaps; /* by stream; NULL if no blocks are kept */
  gsize n_bytes;
  gboolean has_seen_chunks;
};

static void
free_generation (gpointer generation)
{
  g_string_free (((Generation *) generation)->lines, TRUE);
  g_free (generation);
}

static void
free_older_heap (gpointer heap)
{
  wick_older_blocks_free (((OlderHeap *) heap)->blocks);
  g_free (heap);
}

WickChunkHistory *
wick_chunk_history_new (guint64 duration_ns, gboolean keeps_blocks)
{
  WickChunkHistory *history = g_new0 (WickChunkHistory, 1);

  history->duration_ns = duration_ns;
  history->by_key = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_generation);
  if (keeps_blocks)
    history->older_heaps =
        g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_older_heap);
  return history;
}

void
wick_chunk_history_free (WickChunkHistory *history)
{
  g_queue_clear (&history->generations);
  g_hash_table_unref (history->by_key);
  g_clear_pointer (&history->older_heaps, g_hash_table_unref);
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

static OlderHeap *
find_older_heap (const WickChunkHistory *history, guint64 stream)
{
  return history->older_heaps != NULL ? g_hash_table_lookup (history->older_heaps, &stream) : NULL;
}

static void
add_chunk (WickChunkHistory *history, WickCursor *cursor, guint64 now_ns)
{
  const WickChunk *chunk = &cursor->chunk;
  guint64 key = wick_hash_step (chunk->id.stream, chunk->id.generation);
  Generation *generation = g_hash_table_lookup (history->by_key, &key);
  OlderHeap *heap = find_older_heap (history, chunk->id.stream);

  if (heap != NULL)
    heap->added_ns = now_ns;
  /* The start of this generation was dropped, and its later chunks cannot be read alone. */
  if (generation == NULL && chunk->id.sequence > 0)
    {
      if (heap != NULL)
        wick_older_blocks_read (heap->blocks,
                                (WickBytes){ chunk->line.data, chunk->line.size + 1 });
      return;
    }
  if (generation == NULL)
    {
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
keep_older_blocks (WickChunkHistory *history, const Generation *generation, guint64 now_ns)
{
  OlderHeap *heap = find_older_heap (history, generation->stream);

  if (heap == NULL)
    {
      heap = g_new (OlderHeap, 1);
      *heap = (OlderHeap){ generation->stream, now_ns, wick_older_blocks_new () };
      g_hash_table_insert (history->older_heaps, &heap->stream, heap);
    }
  wick_older_blocks_read (heap->blocks,
                          (WickBytes){ generation->lines->str, generation->lines->len });
}

static gboolean
was_silent_since (gpointer stream, gpointer heap, gpointer time_ns)
{
  return ((const OlderHeap *) heap)->added_ns < *(const guint64 *) time_ns;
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
      if (history->older_heaps != NULL)
        keep_older_blocks (history, generation, now_ns);
      history->n_bytes -= generation->lines->len;
      g_queue_delete_link (&history->generations, link);
      g_hash_table_remove (history->by_key, &generation->key);
    }
  if (history->older_heaps != NULL && now_ns > history->duration_ns + MAX_SILENCE_NS)
    g_hash_table_foreach_remove (history->older_heaps, was_silent_since,
                                 &(guint64){ now_ns - history->duration_ns - MAX_SILENCE_NS });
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

/* `first` is the earliest generation of its stream that is left. */
static int
write_older_blocks (const WickChunkHistory *history, const Generation *first, int fd)
{
  const OlderHeap *heap = find_older_heap (history, first->stream);
  g_autoptr (WickCursor) cursor = NULL;
  g_autoptr (GString) lines = NULL;
  WickProcessRecord process;

  if (heap == NULL)
    return 0;
  cursor = wick_cursor_new ((WickBytes){ first->lines->str, first->lines->len });
  lines = g_string_new (NULL);
  if (wick_cursor_next_record (cursor) && cursor->tag == WICK_TAG_PROCESS
      && wick_decode_process (&cursor->body, &process))
    wick_older_blocks_write (heap->blocks, &process, wick_append_line, lines);
  return wick_write_all (fd, lines->str, lines->len);
}

int
wick_chunk_history_write (const WickChunkHistory *history, int fd)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_int64_hash, g_int64_equal);
  int result = 0;

  for (const GList *link = history->generations.head; link != NULL && result == 0;
       link = link->next)
    {
      Generation *generation = link->data;

      if (g_hash_table_add (seen, &generation->stream))
        result = write_older_blocks (history, generation, fd);
      if (result == 0)
        result = wick_write_all (fd, generation->lines->str, generation->lines->len);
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
                          wick_append_line, lines);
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
