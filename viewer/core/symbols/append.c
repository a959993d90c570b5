#include "core/symbols/append.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <sys/file.h>

#include "core/symbols/module-table.h"
#include "core/symbols/symbolizer.h"
#include "format/cursor.h"
#include "format/jit-records.h"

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
  WickModuleTables *modules; /* they tell which are the same, and hold the named JIT addresses */
  GHashTable *processes;     /* a set, by stream */
  GHashTable *addresses;     /* WickModuleTable to a GArray of uint64_t */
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
                       wick_module_tables_get (scan->modules, &module));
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
                  ? wick_module_tables_get (scan->modules, &process->jit)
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
scan_jit_code (Scan *scan, Process *process, WickDecoder *body)
{
  WickModuleTable *table = wick_module_tables_get (scan->modules, &process->jit);
  WickWireJitAddress address = { 0 };
  WickJitCodeRecord record;

  if (!wick_decode_jit_code (body, &record) || record.name.size == 0)
    return;
  while (wick_decode_next_jit_address (body, &address))
    if (wick_module_table_get_entry (table, address.address) == NULL)
      wick_module_table_add_entry (table, address.address, &(WickSymbolFrame){ 0 }, 1);
}

static void
remove_named (WickModuleTable *table, GArray *addresses)
{
  for (guint i = addresses->len; i-- > 0 && table->module.address_kind == WICK_ADDRESS_JIT;)
    if (wick_module_table_get_entry (table, g_array_index (addresses, uint64_t, i)) != NULL)
      g_array_remove_index_fast (addresses, i);
}

static void
scan_record (Scan *scan, WickCursor *cursor)
{
  const WickChunkId *id = &cursor->chunk.id;
  Process *process = g_hash_table_lookup (scan->processes, &id->stream);
  gboolean knows_process = process != NULL && process->generation == id->generation;

  if (cursor->tag >= WICK_TAG_FIRST_SYMBOLS)
    wick_symbolizer_add_stored (scan->symbolizer, id, cursor->tag, &cursor->body);
  else if (cursor->tag == WICK_TAG_PROCESS)
    scan_process (scan, id, &cursor->body);
  else if (cursor->tag == WICK_TAG_MODULE && knows_process)
    scan_module (scan, process, &cursor->body);
  else if (cursor->tag == WICK_TAG_FRAMES && knows_process)
    scan_frames (scan, process, &cursor->body);
  else if (cursor->tag == WICK_TAG_JIT_CODE && knows_process)
    scan_jit_code (scan, process, &cursor->body);
}

/* The FRAMES records list every address, so the samples need not be decoded. */
static void
resolve_all (WickSymbolizer *symbolizer, WickBytes file)
{
  g_autoptr (GHashTable) processes =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, free_process, NULL);
  g_autoptr (GHashTable) by_table =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  g_autoptr (WickModuleTables) modules = wick_module_tables_new ();
  g_autoptr (WickCursor) cursor = wick_cursor_new (file);
  Scan scan = { symbolizer, modules, processes, by_table };
  WickModuleTable *table;
  GHashTableIter iter;
  GArray *addresses;

  if (wick_cursor_read_header (cursor))
    wick_cursor_skip_summed (cursor);
  while (wick_cursor_next_record (cursor))
    scan_record (&scan, cursor);

  g_hash_table_iter_init (&iter, by_table);
  while (g_hash_table_iter_next (&iter, (void **) &table, (void **) &addresses))
    {
      g_autofree WickSymbolChain *chains = g_new (WickSymbolChain, addresses->len);

      remove_named (table, addresses);
      wick_symbolizer_resolve (symbolizer, &table->module, (const uint64_t *) addresses->data,
                               addresses->len, chains);
    }
}

/* Sealing replaces the file, so this opens it again if it was replaced before the lock was
 * granted. */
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

gboolean
wick_append_lines_to_file (const char *path, const GString *lines, GError **error)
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
  if (lines->len == 0 || wick_append_lines_to_file (path, lines, error))
    return TRUE;
  g_prefix_error (error, _ ("Cannot store symbols in %s: "), path);
  return FALSE;
}
