#include "core/symbols/binary.h"

#include "core/symbols/demangle.h"
#include "core/symbols/dwarf-index.h"
#include "core/symbols/go-names.h"
#include "core/symbols/plt.h"

struct _WickBinary
{
  WickModuleFiles *files;
  WickModuleTable *table;
  WickEhFrame eh_frame;
  WickPlt *plt;
  WickSymbolTable *symbols;
  WickDwarfIndex *dwarf;
  WickGoNames *go_names; /* or NULL */
  GHashTable *functions; /* WickElfSymbol to WickSymbolFunction */
  gboolean is_go;        /* where main.cold is a function, and no piece of main */
};

WickBinary *
wick_binary_new (WickModuleFiles *files, WickModuleTable *table)
{
  WickBinary *binary = g_new0 (WickBinary, 1);

  binary->files = files;
  binary->table = table;
  wick_eh_frame_init (&binary->eh_frame, files->image);
  binary->plt = wick_plt_new (files->image);
  binary->symbols = wick_symbol_table_new (files, &binary->eh_frame);
  binary->dwarf = wick_dwarf_index_new (files, binary->symbols, table);
  binary->functions = g_hash_table_new (NULL, NULL);
  binary->is_go =
      files->image != NULL && wick_elf_file_get_section (files->image, ".go.buildinfo").size > 0;
  if (binary->is_go)
    binary->go_names = wick_go_names_new (files->image, table);
  return binary;
}

void
wick_binary_free (WickBinary *binary)
{
  g_hash_table_unref (binary->functions);
  g_clear_pointer (&binary->go_names, wick_go_names_free);
  wick_dwarf_index_free (binary->dwarf);
  wick_symbol_table_free (binary->symbols);
  wick_plt_free (binary->plt);
  g_free (binary);
}

gboolean
wick_binary_translate (WickBinary *binary, uint64_t recorded, uint64_t *address)
{
  *address = recorded;
  return binary->table->module.address_kind != WICK_ADDRESS_FILE_OFFSET
         || wick_elf_file_offset_to_address (binary->files->image, recorded, address);
}

static const WickSymbolFunction *
name_stub (WickBinary *binary, const WickPltStub *stub)
{
  const char *symbol = stub->target;
  g_autofree char *target = NULL;
  g_autofree char *name = NULL;

  if (symbol == NULL)
    {
      const WickElfSymbol *resolver = wick_symbol_table_find (binary->symbols, stub->resolver);

      if (resolver == NULL)
        return wick_module_table_add_nameless (binary->table, stub->start);
      symbol = resolver->name;
    }
  target = wick_demangle (symbol);
  name = g_strconcat (target, "@plt", NULL);
  return wick_module_table_add_function (binary->table, WICK_NAME_NATIVE, name, NULL, 0);
}

static const WickSymbolFunction *
name_symbol (WickBinary *binary, const WickElfSymbol *symbol)
{
  const WickSymbolFunction *function = g_hash_table_lookup (binary->functions, symbol);
  g_autofree char *name = NULL;
  const char *unit;

  if (function != NULL)
    return function;
  name = binary->is_go && !wick_is_mangled (symbol->name) ? g_strdup (symbol->name)
                                                          : wick_demangle (symbol->name);
  unit = wick_symbol_table_get_namesake_unit (binary->symbols, symbol);
  function = wick_module_table_add_function (binary->table, WICK_NAME_NATIVE, name,
                                             wick_module_table_intern (binary->table, unit), 0);
  g_hash_table_insert (binary->functions, (void *) symbol, (void *) function);
  return function;
}

static gboolean
find_unwind_entry (WickBinary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
  return wick_eh_frame_find_before (&binary->eh_frame, address, start, end) && address < *end;
}

static const WickSymbolFunction *
name_without_dwarf (WickBinary *binary, uint64_t address)
{
  const WickElfSymbol *symbol;
  uint64_t start, end;
  WickPltStub stub;

  if (wick_plt_find (binary->plt, address, &stub))
    return name_stub (binary, &stub);
  symbol = wick_symbol_table_find (binary->symbols, address);
  if (symbol != NULL)
    return name_symbol (binary, symbol);

  /* A signal handler returns to the first byte of this, so its caller is the byte before. */
  symbol = wick_symbol_table_find (binary->symbols, address + 1);
  if (symbol != NULL && g_str_equal (symbol->name, "__restore_rt"))
    return name_symbol (binary, symbol);

  return wick_module_table_add_nameless (
      binary->table, find_unwind_entry (binary, address, &start, &end) ? start : address);
}

static gboolean
find_go_function (WickBinary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
  return binary->go_names != NULL
         && wick_go_names_get_bounds (binary->go_names, address, start, end);
}

gboolean
wick_binary_has_go_code (WickBinary *binary, uint64_t address)
{
  uint64_t start, end;

  return find_go_function (binary, address, &start, &end);
}

uint32_t
wick_binary_resolve (WickBinary *binary, uint64_t address, WickSymbolFrame *frames)
{
  uint32_t n_frames = wick_dwarf_index_find (binary->dwarf, address, frames);

  if (frames[0].function == NULL && wick_binary_has_go_code (binary, address))
    {
      n_frames = wick_go_names_find (binary->go_names, address, frames);
      n_frames = MAX (n_frames, 1);
    }
  if (frames[0].function == NULL)
    frames[0].function = name_without_dwarf (binary, address);
  return n_frames;
}

gboolean
wick_binary_get_bounds (WickBinary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
  const WickElfSymbol *symbol = wick_symbol_table_find (binary->symbols, address);
  WickPltStub stub;

  if (wick_plt_find (binary->plt, address, &stub))
    {
      *start = stub.start;
      *end = stub.end;
    }
  else if (symbol != NULL)
    {
      *start = symbol->start;
      *end = symbol->end;
    }
  else
    return find_go_function (binary, address, start, end)
           || find_unwind_entry (binary, address, start, end);
  return TRUE;
}

WickSymbolStatus
wick_binary_get_status (WickBinary *binary)
{
  const WickModuleFiles *files = binary->files;

  if (files->debug->incomplete)
    return WICK_SYMBOLS_INCOMPLETE;
  if (files->status == WICK_SYMBOLS_DAMAGED || files->debug->damaged
      || (binary->go_names != NULL && files->image->damaged))
    return WICK_SYMBOLS_DAMAGED;
  return files->debug->detail < WICK_DETAIL_SYMBOLS ? WICK_SYMBOLS_STRIPPED : WICK_SYMBOLS_OK;
}
