#include "core/formats/common/symbol-terms.h"

WickSymbolOptions
wick_load_options_for_symbols (const WickLoadOptions *options)
{
  if (options == NULL)
    return (WickSymbolOptions){ 0 };
  return (WickSymbolOptions){ (char *) options->sysroot, (char **) options->symbol_paths,
                              options->offline };
}

WickSymbolModule *
wick_module_for_symbols (const WickModule *module)
{
  gsize id_size = module->build_id != NULL ? strlen (module->build_id) / 2 : 0;
  WickSymbolModule *symbols = g_malloc (sizeof *symbols + id_size);
  char *id = (char *) (symbols + 1);

  for (gsize i = 0; i < id_size; i++)
    id[i] = g_ascii_xdigit_value (module->build_id[2 * i]) * 16
            + g_ascii_xdigit_value (module->build_id[2 * i + 1]);
  *symbols = (WickSymbolModule){
    .address_kind = module->by_file_offset ? WICK_ADDRESS_FILE_OFFSET : WICK_ADDRESS_ELF,
    .path = module->path,
    .build_id = { id, id_size },
    .file_size = module->file_size,
    .mtime_ns = module->mtime_ns,
  };
  return symbols;
}
