#include "core/symbols/stored.h"

#include "core/symbols/demangle.h"
#include "core/util/columns.h"
#include "format/records.h"

enum
{
  TAG_MODULE = WICK_TAG_FIRST_SYMBOLS,
  TAG_STRINGS,
  TAG_FUNCTIONS,
  TAG_ADDRESSES,
};

/* The collector sets this flag, because it does not demangle the names that it stores. */
#define FLAG_RAW_NAMES 1

/* This is enough for the longest name and for the deepest chain. */
#define MAX_ITEM_BYTES (WICK_MAX_NAME_BYTES + WICK_UINT_MAX_BYTES)
G_STATIC_ASSERT ((WICK_MAX_INLINE_DEPTH * 3 + 2) * WICK_UINT_MAX_BYTES <= MAX_ITEM_BYTES);

/* One module's symbols. Ids count from 1, so both arrays start with NULL. */
typedef struct
{
  uint64_t stream;
  uint32_t number;
  WickModuleTable *table;
  WickSymbolStatus status;
  WickSymbolDetail detail;
  gboolean has_raw_names;
  GPtrArray *strings;
  GPtrArray *functions;
} Generation;

struct _WickStoredReader
{
  WickModuleTables *tables;
  GHashTable *generations; /* the latest of each stream */
};

static void
free_generation (void *data)
{
  Generation *generation = data;

  g_ptr_array_unref (generation->strings);
  g_ptr_array_unref (generation->functions);
  g_free (generation);
}

WickStoredReader *
wick_stored_reader_new (WickModuleTables *tables)
{
  WickStoredReader *reader = g_new0 (WickStoredReader, 1);

  reader->tables = tables;
  reader->generations = g_hash_table_new_full (g_int64_hash, g_int64_equal, free_generation, NULL);
  return reader;
}

void
wick_stored_reader_free (WickStoredReader *reader)
{
  g_hash_table_unref (reader->generations);
  g_free (reader);
}

static uint32_t
decode_up_to (WickDecoder *body, uint32_t limit)
{
  uint32_t value = wick_decode_uint32 (body);

  if (value <= limit)
    return value;
  wick_decoder_fail (body);
  return 0;
}

static void *
decode_reference (WickDecoder *body, GPtrArray *items)
{
  return items->pdata[decode_up_to (body, items->len - 1)];
}

static char *
decode_string (WickDecoder *body)
{
  WickBytes text = wick_decode_bytes (body);

  return g_strndup (text.data, text.size);
}

static gboolean
read_module (WickStoredReader *reader, const WickChunkId *id, WickDecoder *body)
{
  Generation generation = { .stream = id->stream, .number = id->generation };
  WickSymbolModule module = { 0 };
  g_autofree char *path = NULL;

  module.address_kind = decode_up_to (body, WICK_ADDRESS_JIT);
  generation.status = decode_up_to (body, WICK_SYMBOLS_INCOMPLETE);
  generation.detail = decode_up_to (body, WICK_DETAIL_LINES);
  module.file_size = wick_decode_uint (body);
  module.mtime_ns = wick_decode_uint (body);
  module.pid = wick_decode_uint32 (body);
  module.start_unix_ns = wick_decode_uint (body);
  module.build_id = wick_decode_bytes (body);
  path = decode_string (body);
  module.path = path[0] != '\0' ? path : NULL;
  if (wick_decoder_has_more (body))
    generation.has_raw_names = (wick_decode_uint (body) & FLAG_RAW_NAMES) != 0;
  if (body->failed)
    return FALSE;

  generation.table = wick_module_tables_get (reader->tables, &module);
  generation.table->has_stored = TRUE;
  generation.strings = g_ptr_array_new ();
  generation.functions = g_ptr_array_new ();
  g_ptr_array_add (generation.strings, NULL);
  g_ptr_array_add (generation.functions, NULL);
  g_hash_table_add (reader->generations, g_memdup2 (&generation, sizeof generation));
  return TRUE;
}

static gboolean
read_strings (Generation *generation, WickDecoder *body)
{
  /* If a chunk is lost, the ids no longer match the array, and addresses would get wrong names. */
  if (wick_decode_uint (body) != generation->strings->len)
    return FALSE;
  while (wick_decoder_has_more (body))
    {
      g_autofree char *text = decode_string (body);

      if (!body->failed)
        g_ptr_array_add (generation->strings,
                         (char *) wick_module_table_intern (generation->table, text));
    }
  return !body->failed;
}

static gboolean
read_functions (Generation *generation, WickDecoder *body)
{
  if (wick_decode_uint (body) != generation->functions->len)
    return FALSE;
  while (wick_decoder_has_more (body))
    {
      WickNameKind kind = decode_up_to (body, WICK_NAME_NATIVE);
      const char *name = decode_reference (body, generation->strings);
      const char *file = decode_reference (body, generation->strings);
      uint32_t line = wick_decode_uint32 (body);
      g_autofree char *demangled = NULL;

      if (body->failed || name == NULL)
        return FALSE;
      if (generation->has_raw_names && kind == WICK_NAME_NATIVE)
        demangled = wick_demangle (name);
      g_ptr_array_add (
          generation->functions,
          (void *) wick_module_table_add_function (
              generation->table, kind, demangled != NULL ? demangled : name, file, line));
    }
  return TRUE;
}

static gboolean
read_addresses (Generation *generation, WickDecoder *body)
{
  WickSymbolFrame frames[WICK_MAX_INLINE_DEPTH];
  uint64_t address = 0;

  while (wick_decoder_has_more (body))
    {
      WickSymbolEntry *entry;
      uint32_t n_frames;

      address += wick_decode_uint (body);
      n_frames = decode_up_to (body, WICK_MAX_INLINE_DEPTH);
      for (uint32_t i = 0; i < n_frames; i++)
        {
          frames[i].function = decode_reference (body, generation->functions);
          frames[i].file = decode_reference (body, generation->strings);
          frames[i].line = wick_decode_uint32 (body);
          if (frames[i].function == NULL)
            return FALSE;
        }
      if (body->failed || n_frames == 0)
        return FALSE;

      entry = wick_module_table_get_entry (generation->table, address);
      if (entry != NULL && entry->detail >= generation->detail)
        continue;
      entry = wick_module_table_add_entry (generation->table, address, frames, n_frames);
      entry->status = generation->status;
      entry->detail = generation->detail;
      entry->is_stored = TRUE;
    }
  return TRUE;
}

gboolean
wick_stored_reader_add (WickStoredReader *reader, const WickChunkId *id, unsigned tag,
                        WickDecoder *body)
{
  Generation *generation = g_hash_table_lookup (reader->generations, &id->stream);

  if (tag == TAG_MODULE)
    return read_module (reader, id, body);
  if (tag > TAG_ADDRESSES)
    return TRUE;
  if (generation == NULL || generation->number != id->generation)
    return FALSE;
  if (tag == TAG_STRINGS)
    return read_strings (generation, body);
  return tag == TAG_FUNCTIONS ? read_functions (generation, body)
                              : read_addresses (generation, body);
}

typedef struct
{
  WickChunkWriter chunks;
  GHashTable *ids; /* of strings and of functions, by pointer */
  GPtrArray *strings;
  GPtrArray *functions;
  uint8_t *at;
  uint8_t record[WICK_RECORD_MAX_BYTES];
} Writer;

static void
put (Writer *writer, uint64_t value)
{
  writer->at = wick_encode_uint (writer->at, value);
}

static void
put_reference (Writer *writer, const void *item)
{
  put (writer, GPOINTER_TO_UINT (g_hash_table_lookup (writer->ids, item)));
}

static void
end_record (Writer *writer, unsigned tag)
{
  if (writer->at > writer->record)
    wick_chunk_writer_add (&writer->chunks, tag, writer->record, writer->at - writer->record);
  writer->at = writer->record;
}

/* Makes room for one more item of a list. TRUE if it will be the first of its record. */
static gboolean
begin_item (Writer *writer, unsigned tag)
{
  if (writer->at - writer->record > WICK_RECORD_MAX_BYTES - MAX_ITEM_BYTES)
    end_record (writer, tag);
  return writer->at == writer->record;
}

static void
assign_id (Writer *writer, GPtrArray *items, const void *item)
{
  if (item == NULL || g_hash_table_contains (writer->ids, item))
    return;
  g_ptr_array_add (items, (void *) item);
  g_hash_table_insert (writer->ids, (void *) item, GUINT_TO_POINTER (items->len));
}

static void
assign_ids (Writer *writer, WickSymbolEntry **entries, guint n_entries)
{
  g_hash_table_remove_all (writer->ids);
  g_ptr_array_set_size (writer->strings, 0);
  g_ptr_array_set_size (writer->functions, 0);
  for (guint i = 0; i < n_entries; i++)
    for (uint32_t j = 0; j < entries[i]->n_frames; j++)
      {
        const WickSymbolFrame *frame = &entries[i]->frames[j];

        assign_id (writer, writer->functions, frame->function);
        assign_id (writer, writer->strings, frame->function->name);
        assign_id (writer, writer->strings, frame->function->file);
        assign_id (writer, writer->strings, frame->file);
      }
}

static void
write_module (Writer *writer, const WickSymbolModule *module, const WickSymbolEntry *first)
{
  put (writer, module->address_kind);
  put (writer, first->status);
  put (writer, first->detail);
  put (writer, module->file_size);
  put (writer, module->mtime_ns);
  put (writer, module->pid);
  put (writer, module->start_unix_ns);
  writer->at = wick_encode_bytes (writer->at, module->build_id, WICK_MAX_STRING_BYTES);
  writer->at = wick_encode_bytes (writer->at, wick_bytes_of (module->path), WICK_MAX_STRING_BYTES);
  end_record (writer, TAG_MODULE);
}

static void
write_names (Writer *writer)
{
  for (guint i = 0; i < writer->strings->len; i++)
    {
      if (begin_item (writer, TAG_STRINGS))
        put (writer, i + 1);
      writer->at = wick_encode_bytes (writer->at, wick_bytes_of (writer->strings->pdata[i]),
                                      WICK_MAX_NAME_BYTES);
    }
  end_record (writer, TAG_STRINGS);

  for (guint i = 0; i < writer->functions->len; i++)
    {
      const WickSymbolFunction *function = writer->functions->pdata[i];

      if (begin_item (writer, TAG_FUNCTIONS))
        put (writer, i + 1);
      if (!function->is_named)
        put (writer, WICK_NAME_NONE);
      else
        put (writer, function->short_name == function->name ? WICK_NAME_PLAIN : WICK_NAME_NATIVE);
      put_reference (writer, function->name);
      put_reference (writer, function->file);
      put (writer, function->line);
    }
  end_record (writer, TAG_FUNCTIONS);
}

static void
write_generation (Writer *writer, WickModuleTable *table, WickSymbolEntry **entries,
                  guint n_entries)
{
  writer->chunks.id.generation++;
  writer->chunks.id.sequence = 0;
  assign_ids (writer, entries, n_entries);
  write_module (writer, &table->module, entries[0]);
  write_names (writer);

  for (guint i = 0; i < n_entries; i++)
    {
      const WickSymbolEntry *entry = entries[i];
      uint64_t previous = begin_item (writer, TAG_ADDRESSES) ? 0 : entries[i - 1]->address;

      put (writer, entry->address - previous);
      put (writer, entry->n_frames);
      for (uint32_t j = 0; j < entry->n_frames; j++)
        {
          put_reference (writer, entry->frames[j].function);
          put_reference (writer, entry->frames[j].file);
          put (writer, entry->frames[j].line);
        }
    }
  end_record (writer, TAG_ADDRESSES);
  wick_chunk_writer_flush (&writer->chunks);
}

/* Entries that share a generation have the same status and detail. */
static int
compare_origins (const WickSymbolEntry *x, const WickSymbolEntry *y)
{
  return x->status != y->status ? (int) x->status - (int) y->status
                                : (int) x->detail - (int) y->detail;
}

static int
compare_entries (const void *a, const void *b)
{
  const WickSymbolEntry *x = *(WickSymbolEntry *const *) a, *y = *(WickSymbolEntry *const *) b;
  int order = compare_origins (x, y);

  return order != 0 ? order : WICK_COMPARE (x->address, y->address);
}

/* Besides names, two failures are stored, because they could not be detected later. One is that a
 * process left no perf map, since a later process may get the same pid. The other is that a binary
 * of a gperftools file has changed, since only the profile's modification time shows that. */
static gboolean
is_worth_storing (WickAddressKind kind, const WickSymbolEntry *entry)
{
  return entry->detail != WICK_DETAIL_NONE || kind == WICK_ADDRESS_JIT
         || (kind == WICK_ADDRESS_FILE_OFFSET && entry->status == WICK_SYMBOLS_CHANGED);
}

static void
write_table (Writer *writer, WickModuleTable *table, gboolean only_new)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();
  WickAddressKind kind = table->module.address_kind;
  WickSymbolEntry *entry;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, table->entries);
  while (g_hash_table_iter_next (&iter, (void **) &entry, NULL))
    if (!(only_new && entry->is_stored) && is_worth_storing (kind, entry))
      g_ptr_array_add (entries, entry);
  g_ptr_array_sort (entries, compare_entries);

  for (guint start = 0, end = 0; start < entries->len; start = end)
    {
      while (end < entries->len
             && compare_origins (entries->pdata[start], entries->pdata[end]) == 0)
        end++;
      write_generation (writer, table, (WickSymbolEntry **) entries->pdata + start, end - start);
    }
}

void
wick_stored_write (const WickModuleTables *tables, gboolean only_new, WickLineSink sink,
                   void *sink_data)
{
  g_autofree Writer *writer = g_new (Writer, 1);

  wick_chunk_writer_init (&writer->chunks, (uint64_t) g_random_int () << 32 | g_random_int () | 1,
                          sink, sink_data);
  writer->ids = g_hash_table_new (NULL, NULL);
  writer->strings = g_ptr_array_new ();
  writer->functions = g_ptr_array_new ();
  writer->at = writer->record;
  for (guint i = 0; i < tables->all->len; i++)
    write_table (writer, tables->all->pdata[i], only_new);
  g_hash_table_unref (writer->ids);
  g_ptr_array_unref (writer->strings);
  g_ptr_array_unref (writer->functions);
}
