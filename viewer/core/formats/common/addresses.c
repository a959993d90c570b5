#include "core/formats/common/addresses.h"

#include "core/formats/common/symbol-terms.h"
#include "core/profile/category.h"
#include "core/util/columns.h"
#include "core/util/interner.h"

#include <glib/gi18n.h>

typedef struct
{
  WickSymbolModule symbols;
  guint32 index; /* in the builder; WICK_NONE for code outside any file */
} Module;

struct _WickAddresses
{
  WickInput *input;
  WickSymbolizer *symbolizer;
  GStringChunk *strings;
  WickInterner module_keys;
  GArray *modules;
  WickInterner places; /* module and address */
  WickChains *chains;
};

WickAddresses *
wick_addresses_new (WickInput *input)
{
  WickAddresses *self = g_new0 (WickAddresses, 1);
  WickSymbolOptions options = wick_load_options_for_symbols (input->options);

  self->input = input;
  self->symbolizer = wick_symbolizer_new (&options, input->cancellable);
  self->strings = g_string_chunk_new (4096);
  self->module_keys = WICK_INTERNER_INIT (2);
  self->modules = g_array_new (FALSE, FALSE, sizeof (Module));
  self->places = WICK_INTERNER_INIT (2);
  return self;
}

void
wick_addresses_free (WickAddresses *self)
{
  wick_symbolizer_free (self->symbolizer);
  g_string_chunk_free (self->strings);
  wick_interner_clear (&self->module_keys);
  wick_interner_clear (&self->places);
  g_array_unref (self->modules);
  g_clear_pointer (&self->chains, wick_chains_unref);
  g_free (self);
}

WickSymbolizer *
wick_addresses_get_symbolizer (WickAddresses *self)
{
  return self->symbolizer;
}

static guint32
add_profile_module (WickAddresses *self, const WickSymbolModule *module, gboolean is_program)
{
  g_autoptr (GString) build_id = g_string_new (NULL);

  for (gsize i = 0; i < module->build_id.size; i++)
    g_string_append_printf (build_id, "%02x", (guint8) module->build_id.data[i]);
  return wick_profile_builder_add_module (
      self->input->builder, &(WickModule){
                                .path = module->path,
                                .build_id = build_id->str,
                                .file_size = module->file_size,
                                .mtime_ns = module->mtime_ns,
                                .is_program = is_program,
                                .by_file_offset = module->address_kind == WICK_ADDRESS_FILE_OFFSET,
                            });
}

guint32
wick_addresses_add_module (WickAddresses *self, const WickSymbolModule *symbols,
                           gboolean is_program)
{
  Module module = { *symbols, WICK_NONE };
  guint32 number;

  module.symbols.profile_mtime_ns = self->input->mtime_ns;
  if (symbols->path != NULL)
    module.index = add_profile_module (self, symbols, is_program);
  number = wick_interner_add (
      &self->module_keys,
      (const guint64[]){ wick_pack (module.index, symbols->pid), symbols->start_unix_ns });
  if (number < self->modules->len)
    return number;

  if (symbols->path != NULL)
    module.symbols.path = g_string_chunk_insert (self->strings, symbols->path);
  if (symbols->build_id.size > 0)
    module.symbols.build_id.data =
        g_string_chunk_insert_len (self->strings, symbols->build_id.data, symbols->build_id.size);
  g_array_append_val (self->modules, module);
  return number;
}

guint32
wick_addresses_add (WickAddresses *self, guint32 module, guint64 address)
{
  return wick_interner_add (&self->places, (const guint64[]){ module, address });
}

static void
add_unnamed_frame (WickAddresses *self, const Module *module, guint32 place, guint64 address)
{
  g_autofree char *file = module->symbols.path ? g_path_get_basename (module->symbols.path) : NULL;
  g_autofree char *name =
      g_strdup_printf ("%s%s0x%" G_GINT64_MODIFIER "x", file ? file : "", file ? "+" : "", address);
  WickFunction function = { .name = name, .module = module->index, .kind = WICK_FUNCTION_UNNAMED };

  wick_chains_append (
      self->chains, place,
      &(WickFrame){
          .function = wick_profile_builder_add_function (self->input->builder, &function),
          .address = address,
      });
}

/* Go's DWARF names no file for a wrapper, or for a function that is inlined anywhere. Without one,
 * a function of Go's library would count as the user's own. */
static const char *
get_function_file (const WickSymbolFrame *frame)
{
  if (frame->function->file == NULL && frame->file != NULL
      && (g_str_has_suffix (frame->file, ".go")
          || g_str_has_suffix (frame->file, WICK_GO_WRAPPER_FILE)))
    return frame->file;
  return frame->function->file;
}

/* `functions` maps each of the symbolizer's functions to its index in the builder, plus one. */
static void
add_frames (WickAddresses *self, const Module *module, guint32 place, guint64 address,
            WickSymbolChain chain, GHashTable *functions)
{
  for (guint32 i = 0; i < chain.n_frames; i++)
    {
      const WickSymbolFunction *symbol = chain.frames[i].function;
      guint32 function = GPOINTER_TO_UINT (g_hash_table_lookup (functions, symbol)) - 1;

      if (function == WICK_NONE)
        {
          function = wick_profile_builder_add_function (
              self->input->builder,
              &(WickFunction){ symbol->name, symbol->short_name,
                               get_function_file (&chain.frames[i]), symbol->line, module->index,
                               .kind =
                                   symbol->is_named ? WICK_FUNCTION_CODE : WICK_FUNCTION_UNNAMED });
          g_hash_table_insert (functions, (gpointer) symbol, GUINT_TO_POINTER (function + 1));
        }
      wick_chains_append (
          self->chains, place,
          &(WickFrame){ function, chain.frames[i].line, chain.frames[i].file, address, i > 0 });
    }
}

static void
report_status (WickAddresses *self, const Module *module, WickSymbolStatus status)
{
  WickProfileBuilder *builder = self->input->builder;
  const char *path = module->symbols.path;

  if (module->index == WICK_NONE)
    return;
  if (status == WICK_SYMBOLS_MISSING)
    wick_profile_builder_add_notice (builder, WICK_NOTICE_MISSING_BINARY, module->index,
                                     _ ("%s is missing, so its functions have no names."), path);
  else if (status == WICK_SYMBOLS_CHANGED)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_CHANGED_BINARY, module->index,
        _ ("%s has changed since the recording: it is another build, so its names are not used."),
        path);
  else if (status == WICK_SYMBOLS_DAMAGED)
    wick_profile_builder_add_notice (builder, WICK_NOTICE_DAMAGED_BINARY, module->index,
                                     _ ("%s is damaged, so names or lines are missing."), path);
  else if (status == WICK_SYMBOLS_INCOMPLETE)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_DAMAGED_BINARY, module->index,
        _ ("A .dwo or dwz file of %s was not found, so inlined functions are missing."), path);
}

static void
resolve_module (WickAddresses *self, const Module *module, const guint32 *places, guint32 n_places)
{
  g_autofree guint64 *addresses = wick_column_new (guint64, n_places);
  g_autofree WickSymbolChain *chains = wick_column_new0 (WickSymbolChain, n_places);
  g_autoptr (GHashTable) functions = g_hash_table_new (NULL, NULL);

  for (guint32 i = 0; i < n_places; i++)
    addresses[i] = wick_interner_get (&self->places, places[i])[1];
  if (!self->input->options->skip_binaries && (module->symbols.path || module->symbols.pid != 0))
    report_status (
        self, module,
        wick_symbolizer_resolve (self->symbolizer, &module->symbols, addresses, n_places, chains));

  for (guint32 i = 0; i < n_places; i++)
    if (chains[i].n_frames > 0)
      add_frames (self, module, places[i], addresses[i], chains[i], functions);
    else
      add_unnamed_frame (self, module, places[i], addresses[i]);
}

gboolean
wick_addresses_resolve (WickAddresses *self, double from, double to, GError **error)
{
  guint32 n_places = self->places.n_keys;
  g_autofree guint32 *modules = wick_column_new (guint32, n_places);
  g_auto (WickGroups) places = { 0 };

  for (guint32 i = 0; i < n_places; i++)
    modules[i] = wick_interner_get (&self->places, i)[0];
  wick_groups_init (&places, modules, n_places, self->modules->len);
  self->chains = wick_chains_new (self->input->builder, n_places);

  for (guint i = 0; i < self->modules->len; i++)
    {
      guint32 first = places.start[i], end = places.start[i + 1];

      if (first == end)
        continue;
      if (!wick_input_advance (self->input, _ ("Finding symbols"),
                               from + (to - from) * first / n_places, error))
        return FALSE;
      resolve_module (self, &g_array_index (self->modules, Module, i), places.rows + first,
                      end - first);
    }
  if (self->input->options->new_symbols != NULL)
    wick_symbolizer_write_stored (self->symbolizer, TRUE, wick_append_line,
                                  self->input->options->new_symbols);
  return wick_input_advance (self->input, NULL, to, error);
}

WickChains *
wick_addresses_get_chains (const WickAddresses *self)
{
  return self->chains;
}
