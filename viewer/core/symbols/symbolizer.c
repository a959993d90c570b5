#include "core/symbols/symbolizer.h"

#include "core/symbols/binary.h"
#include "core/symbols/perf-map.h"
#include "core/symbols/stored.h"

struct _WickSymbolizer
{
  WickSymbolOptions options;
  GCancellable *cancellable;
  WickModuleTables *tables;
  WickStoredReader *stored;
};

/* The addresses of one call. */
typedef struct
{
  const WickSymbolModule *module;
  WickModuleTable *table;
  const uint64_t *addresses;
  size_t n_addresses;
} Batch;

WickSymbolizer *
wick_symbolizer_new (const WickSymbolOptions *options, GCancellable *cancellable)
{
  WickSymbolizer *self = g_new0 (WickSymbolizer, 1);

  if (options != NULL)
    self->options = (WickSymbolOptions){ g_strdup (options->sysroot),
                                         g_strdupv (options->symbol_paths), options->offline };
  g_set_object (&self->cancellable, cancellable);
  self->tables = wick_module_tables_new ();
  self->stored = wick_stored_reader_new (self->tables);
  return self;
}

void
wick_symbolizer_free (WickSymbolizer *self)
{
  wick_stored_reader_free (self->stored);
  wick_module_tables_free (self->tables);
  g_clear_object (&self->cancellable);
  g_free (self->options.sysroot);
  g_strfreev (self->options.symbol_paths);
  g_free (self);
}

gboolean
wick_symbolizer_add_stored (WickSymbolizer *self, const WickChunkId *id, unsigned tag,
                            WickDecoder *body)
{
  return wick_stored_reader_add (self->stored, id, tag, body);
}

void
wick_symbolizer_write_stored (WickSymbolizer *self, gboolean only_new, WickLineSink sink,
                              void *sink_data)
{
  wick_stored_write (self->tables, only_new, sink, sink_data);
}

/* Whether the entry for address number `i` is missing or has less than that detail. */
static gboolean
has_less_detail (const Batch *batch, size_t i, WickSymbolDetail detail)
{
  const WickSymbolEntry *entry = wick_module_table_get_entry (batch->table, batch->addresses[i]);

  return entry == NULL || entry->detail < detail;
}

static gboolean
any_has_less_detail (const Batch *batch, WickSymbolDetail detail)
{
  for (size_t i = 0; i < batch->n_addresses; i++)
    if (has_less_detail (batch, i, detail))
      return TRUE;
  return FALSE;
}

static WickSymbolStatus
resolve_from_perf_map (WickSymbolizer *self, const Batch *batch)
{
  gboolean was_tried = !any_has_less_detail (batch, WICK_DETAIL_NONE);
  WickSymbolStatus status;
  g_autoptr (WickPerfMap) map =
      wick_perf_map_open (batch->table, &self->options, was_tried, &status);

  for (size_t i = 0; map != NULL && i < batch->n_addresses; i++)
    if (has_less_detail (batch, i, WICK_DETAIL_LINES))
      {
        WickSymbolFrame frame = wick_perf_map_resolve (map, batch->addresses[i]);

        wick_module_table_add_entry (batch->table, batch->addresses[i], &frame, 1)->detail =
            WICK_DETAIL_LINES;
      }
  return status;
}

static WickModuleFiles *
find_files (WickSymbolizer *self, const Batch *batch)
{
  WickSymbolModule module = *batch->module;

  /* A gperftools file with stored symbols is a later copy of the recording. Its modification time
   * therefore cannot show that a binary is unchanged, and every binary counts as newer. */
  if (module.address_kind == WICK_ADDRESS_FILE_OFFSET && batch->table->has_stored)
    module.profile_mtime_ns = 1;
  return wick_module_files_find (&module, &self->options, FALSE, self->cancellable);
}

static WickSymbolStatus
resolve_from_files (WickSymbolizer *self, const Batch *batch)
{
  g_autoptr (WickModuleFiles) files = find_files (self, batch);
  g_autoptr (GPtrArray) added = g_ptr_array_new ();
  WickSymbolFrame frames[WICK_MAX_INLINE_DEPTH];
  g_autoptr (WickBinary) binary = NULL;
  WickSymbolDetail detail;
  WickSymbolStatus status;

  if (files->debug == NULL || !any_has_less_detail (batch, files->debug->detail))
    return files->status;

  binary = wick_binary_new (files, batch->table);
  detail = files->debug->detail;
  for (size_t i = 0; i < batch->n_addresses && !g_cancellable_is_cancelled (self->cancellable); i++)
    {
      uint32_t n_frames = 1;
      WickSymbolEntry *entry;
      uint64_t address;

      if (!has_less_detail (batch, i, detail))
        continue;
      if (wick_binary_translate (binary, batch->addresses[i], &address))
        n_frames = wick_binary_resolve (binary, address, frames);
      else
        frames[0] = (WickSymbolFrame){
          .function = wick_module_table_add_nameless (batch->table, batch->addresses[i]),
        };
      entry = wick_module_table_add_entry (batch->table, batch->addresses[i], frames, n_frames);
      entry->detail = wick_binary_has_go_code (binary, address) ? WICK_DETAIL_LINES : detail;
      g_ptr_array_add (added, entry);
    }

  /* Entries from a damaged file get a lower detail, so that those from a whole file can replace
   * them later. */
  status = wick_binary_get_status (binary);
  for (guint i = 0; i < added->len; i++)
    {
      WickSymbolEntry *entry = added->pdata[i];

      entry->status = status == WICK_SYMBOLS_STRIPPED && entry->detail == WICK_DETAIL_LINES
                          ? WICK_SYMBOLS_OK
                          : status;
      if (status == WICK_SYMBOLS_DAMAGED || status == WICK_SYMBOLS_INCOMPLETE)
        entry->detail = MIN (detail, WICK_DETAIL_SYMBOLS);
    }
  return files->status;
}

WickSymbolStatus
wick_symbolizer_resolve (WickSymbolizer *self, const WickSymbolModule *module,
                         const uint64_t *addresses, size_t n_addresses, WickSymbolChain *chains)
{
  Batch batch = { module, wick_module_tables_get (self->tables, module), addresses, n_addresses };
  WickSymbolStatus unread_status = WICK_SYMBOLS_MISSING, status = WICK_SYMBOLS_OK;

  if (!g_cancellable_is_cancelled (self->cancellable)
      && any_has_less_detail (&batch, WICK_DETAIL_LINES))
    unread_status = module->address_kind == WICK_ADDRESS_JIT ? resolve_from_perf_map (self, &batch)
                                                             : resolve_from_files (self, &batch);

  for (size_t i = 0; i < n_addresses; i++)
    {
      WickSymbolEntry *entry = wick_module_table_get_entry (batch.table, addresses[i]);

      if (entry == NULL)
        {
          WickSymbolFrame frame = {
            .function = wick_module_table_add_nameless (batch.table, addresses[i]),
          };

          entry = wick_module_table_add_entry (batch.table, addresses[i], &frame, 1);
          entry->status = unread_status;
        }
      chains[i] = (WickSymbolChain){ entry->frames, entry->n_frames };
      status = MAX (status, entry->status);
    }
  return status;
}
