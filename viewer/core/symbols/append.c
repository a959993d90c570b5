/* Stores symbols in a finished recording. Only modules and frames are decoded, never samples. */
#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <sys/file.h>

#include "core/symbols/module-table.h"
#include "format/records.h"

typedef struct
{
  uint64_t stream;
  uint32_t generation;
  WickSymbolModule jit;
  GHashTable *modules; /* id to WickModuleTable */
} Process;

typedef struct
{
  WickSymbolizer *symbolizer;
  GHashTable *processes; /* a set, by stream */
  GHashTable *addresses; /* WickModuleTable to a GArray of uint64_t */
} Scan;

static void
free_process (void *data)
{
  Process *process = data;

  g_hash_table_unref (process->modules);
  g_free (process);
}

static void
scan_process (Scan *scan, const WickChunkId *id, WickDecoder *body)
{
  WickProcessRecord record;
  Process *process;

  if (!wick_decode_process (body, &record))
    return;
  process = g_new (Process, 1);
  *process = (Process){
    .stream = id->stream,
    .generation = id->generation,
    .jit = { WICK_ADDRESS_JIT, .pid = record.pid, .start_unix_ns = record.start_unix_ns },
    .modules = g_hash_table_new (NULL, NULL),
  };
  g_hash_table_add (scan->processes, process);
}

static void
scan_module (Scan *scan, Process *process, WickDecoder *body)
{
  g_autofree char *path = NULL;
  WickModuleRecord record;
  WickSymbolModule module;

  if (!wick_decode_module (body, &record) || record.id == 0)
    return;
  path = g_strndup (record.path.data, record.path.size);
  module = (WickSymbolModule){ .path = path,
                               .build_id = record.build_id,
                               .file_size = record.file_size,
                               .mtime_ns = record.mtime_ns };
  g_hash_table_insert (process->modules, GUINT_TO_POINTER (record.id),
                       wick_symbolizer_get_table (scan->symbolizer, &module));
}

static void
scan_frames (Scan *scan, Process *process, WickDecoder *body)
{
  WickWireFrame frame = { 0 };

  while (wick_decode_next_frame (body, &frame))
    {
      WickModuleTable *table;
      GArray *addresses;

      if (frame.address == 0
          || (frame.kind != WICK_WIRE_FRAME_CODE && frame.kind != WICK_WIRE_FRAME_LABEL))
        continue;
      table = frame.module == 0
                  ? wick_symbolizer_get_table (scan->symbolizer, &process->jit)
                  : g_hash_table_lookup (process->modules, GUINT_TO_POINTER (frame.module));
      if (table == NULL)
        continue;

      addresses = g_hash_table_lookup (scan->addresses, table);
      if (addresses == NULL)
        {
          addresses = g_array_new (FALSE, FALSE, sizeof (uint64_t));
          g_hash_table_insert (scan->addresses, table, addresses);
        }
      g_array_append_val (addresses, frame.address);
    }
}

static void
scan_chunk (Scan *scan, WickChunk *chunk)
{
  WickDecoder body;
  unsigned tag;

  while (wick_chunk_next_record (chunk, &tag, &body))
    {
      Process *process = g_hash_table_lookup (scan->processes, &chunk->id.stream);

      if (tag >= WICK_TAG_FIRST_SYMBOLS)
        wick_symbolizer_add_stored (scan->symbolizer, &chunk->id, tag, &body);
      else if (tag == WICK_TAG_PROCESS)
        scan_process (scan, &chunk->id, &body);
      else if (process == NULL || process->generation != chunk->id.generation)
        continue;
      else if (tag == WICK_TAG_MODULE)
        scan_module (scan, process, &body);
      else if (tag == WICK_TAG_FRAMES)
        scan_frames (scan, process, &body);
    }
}

/* No address in the summed records spells the prefix, and a chunk has its checksum besides. */
static void
resolve_all (WickSymbolizer *symbolizer, WickBytes text)
{
  g_autoptr (GHashTable) processes =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, free_process, NULL);
  g_autoptr (GHashTable) by_table =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  WickChunk *chunk = g_new (WickChunk, 1);
  Scan scan = { symbolizer, processes, by_table };
  WickModuleTable *table;
  GHashTableIter iter;
  GArray *addresses;
  const char *line;

  while (text.size > 0
         && (line = memmem (text.data, text.size, WICK_CHUNK_PREFIX, strlen (WICK_CHUNK_PREFIX))))
    {
      text = (WickBytes){ line, text.data + text.size - line };
      if (wick_chunk_read (&text, chunk) == WICK_LINE_CHUNK)
        scan_chunk (&scan, chunk);
    }
  g_free (chunk);

  g_hash_table_iter_init (&iter, by_table);
  while (g_hash_table_iter_next (&iter, (void **) &table, (void **) &addresses))
    {
      g_autofree WickSymbolChain *chains = g_new (WickSymbolChain, addresses->len);

      wick_symbolizer_resolve (symbolizer, &table->module, (const uint64_t *) addresses->data,
                               addresses->len, chains);
    }
}

/* Sealing replaces the file, so the one that was locked must still be the one at the path. */
static int
open_locked (const char *path)
{
  for (;;)
    {
      int fd = open (path, O_WRONLY | O_APPEND | O_CLOEXEC);
      struct stat opened, current;

      if (fd < 0 || flock (fd, LOCK_SH) != 0 || fstat (fd, &opened) != 0
          || (stat (path, &current) == 0 && current.st_ino == opened.st_ino))
        return fd;
      close (fd);
    }
}

static gboolean
append_lines (const char *path, const GString *lines, GError **error)
{
  g_autoptr (GOutputStream) stream = NULL;
  int fd = open_locked (path);

  if (fd < 0)
    {
      int code = errno;

      g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (code), g_strerror (code));
      return FALSE;
    }
  stream = g_unix_output_stream_new (fd, TRUE);
  return g_output_stream_write_all (stream, lines->str, lines->len, NULL, NULL, error)
         && g_output_stream_close (stream, NULL, error);
}

gboolean
wick_symbols_append_to_file (const char *path, const WickSymbolOptions *options,
                             GCancellable *cancellable, GError **error)
{
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (options, cancellable);
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autoptr (GMappedFile) file = NULL;
  struct stat info;
  WickBytes text;

  /* What went into a FIFO or a device cannot be read back. */
  if (stat (path, &info) == 0 && !S_ISREG (info.st_mode))
    return TRUE;
  file = g_mapped_file_new (path, FALSE, error);
  if (file == NULL)
    return FALSE;
  text = (WickBytes){ g_mapped_file_get_contents (file), g_mapped_file_get_length (file) };
  resolve_all (symbolizer, text);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;

  wick_symbolizer_write_stored (symbolizer, TRUE, wick_append_line, lines);
  if (lines->len == 0 || append_lines (path, lines, error))
    return TRUE;
  g_prefix_error (error, _ ("Cannot store symbols in %s: "), path);
  return FALSE;
}
