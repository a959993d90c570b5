#include "core/symbols/module-table.h"

#include "core/symbols/short-name.h"

#include <inttypes.h>

/* Names and files are interned, so it is enough to compare their pointers. */
static guint
hash_function (gconstpointer key)
{
  const WickSymbolFunction *function = key;

  return g_direct_hash (function->name) * 31 + g_direct_hash (function->file) + function->line;
}

static gboolean
functions_equal (gconstpointer a, gconstpointer b)
{
  const WickSymbolFunction *x = a, *y = b;

  return x->name == y->name && x->file == y->file && x->line == y->line;
}

WickModuleTable *
wick_module_table_new (const WickSymbolModule *module)
{
  WickModuleTable *table = g_new0 (WickModuleTable, 1);

  table->entries = g_hash_table_new (g_int64_hash, g_int64_equal);
  table->functions = g_hash_table_new_full (hash_function, functions_equal, g_free, NULL);
  table->strings = g_string_chunk_new (4096);
  table->all_entries = g_ptr_array_new_with_free_func (g_free);
  table->module = *module;
  table->module.path = wick_module_table_intern (table, module->path);
  if (module->build_id.size > 0)
    table->module.build_id.data =
        g_string_chunk_insert_len (table->strings, module->build_id.data, module->build_id.size);
  return table;
}

void
wick_module_table_free (WickModuleTable *table)
{
  g_hash_table_unref (table->entries);
  g_hash_table_unref (table->functions);
  g_string_chunk_free (table->strings);
  g_ptr_array_unref (table->all_entries);
  g_free (table);
}

const char *
wick_module_table_intern (WickModuleTable *table, const char *text)
{
  g_autofree char *cut = NULL;

  if (text == NULL)
    return NULL;
  if (strnlen (text, WICK_MAX_NAME_BYTES) == WICK_MAX_NAME_BYTES)
    cut = g_strndup (text, WICK_MAX_NAME_BYTES);
  return g_string_chunk_insert_const (table->strings, cut != NULL ? cut : text);
}

const WickSymbolFunction *
wick_module_table_add_function (WickModuleTable *table, WickNameKind kind, const char *name,
                                const char *file, uint32_t line)
{
  WickSymbolFunction key = {
    .is_named = kind != WICK_NAME_NONE,
    .name = wick_module_table_intern (table, name),
    .file = file,
    .line = line,
  };
  WickSymbolFunction *function = g_hash_table_lookup (table->functions, &key);

  if (function != NULL)
    return function;

  function = g_memdup2 (&key, sizeof key);
  function->short_name = function->name;
  if (kind == WICK_NAME_NATIVE)
    {
      g_autofree char *short_name = wick_shorten_name (function->name);

      function->short_name = wick_module_table_intern (table, short_name);
    }
  g_hash_table_add (table->functions, function);
  return function;
}

/* Programs ask for "libz.so.1", and the kernel reports the file behind it, "libz.so.1.2.13". */
static char *
get_link_name (const char *path)
{
  char *name = g_path_get_basename (path);
  char *version = strstr (name, ".so.");
  char *minor = version != NULL ? strchr (version + strlen (".so."), '.') : NULL;

  if (minor != NULL && minor[strspn (minor, ".0123456789")] == '\0')
    *minor = '\0';
  return name;
}

const WickSymbolFunction *
wick_module_table_add_nameless (WickModuleTable *table, uint64_t address)
{
  const char *path = table->module.path;
  g_autofree char *module = path != NULL ? get_link_name (path) : NULL;
  g_autofree char *name = module != NULL ? g_strdup_printf ("%s+0x%" PRIx64, module, address)
                                         : g_strdup_printf ("0x%" PRIx64, address);

  return wick_module_table_add_function (table, WICK_NAME_NONE, name, NULL, 0);
}

WickSymbolEntry *
wick_module_table_add_entry (WickModuleTable *table, uint64_t address,
                             const WickSymbolFrame *frames, uint32_t n_frames)
{
  WickSymbolEntry *entry = g_malloc (sizeof *entry + n_frames * sizeof *frames);

  *entry = (WickSymbolEntry){ .address = address, .n_frames = n_frames };
  memcpy (entry->frames, frames, n_frames * sizeof *frames);
  g_ptr_array_add (table->all_entries, entry);
  g_hash_table_add (table->entries, entry);
  return entry;
}

WickSymbolEntry *
wick_module_table_get_entry (WickModuleTable *table, uint64_t address)
{
  return g_hash_table_lookup (table->entries, &address);
}

static guint
hash_module (gconstpointer module)
{
  const WickSymbolModule *self = module;

  return self->address_kind == WICK_ADDRESS_JIT || self->path == NULL ? self->pid
                                                                      : g_str_hash (self->path);
}

static gboolean
are_same_module (gconstpointer a, gconstpointer b)
{
  const WickSymbolModule *x = a, *y = b;

  if (x->address_kind != y->address_kind)
    return FALSE;
  if (x->address_kind == WICK_ADDRESS_JIT)
    return x->pid == y->pid && x->start_unix_ns == y->start_unix_ns;
  if (g_strcmp0 (x->path, y->path) != 0 || x->build_id.size != y->build_id.size)
    return FALSE;
  if (x->build_id.size > 0)
    return memcmp (x->build_id.data, y->build_id.data, x->build_id.size) == 0;
  return x->file_size == y->file_size && x->mtime_ns == y->mtime_ns;
}

WickModuleTables *
wick_module_tables_new (void)
{
  WickModuleTables *tables = g_new (WickModuleTables, 1);

  tables->all = g_ptr_array_new_with_free_func ((GDestroyNotify) wick_module_table_free);
  tables->by_module = g_hash_table_new (hash_module, are_same_module);
  return tables;
}

void
wick_module_tables_free (WickModuleTables *tables)
{
  g_hash_table_unref (tables->by_module);
  g_ptr_array_unref (tables->all);
  g_free (tables);
}

WickModuleTable *
wick_module_tables_get (WickModuleTables *tables, const WickSymbolModule *module)
{
  WickModuleTable *table = g_hash_table_lookup (tables->by_module, module);

  if (table == NULL)
    {
      table = wick_module_table_new (module);
      g_ptr_array_add (tables->all, table);
      g_hash_table_insert (tables->by_module, &table->module, table);
    }
  return table;
}
