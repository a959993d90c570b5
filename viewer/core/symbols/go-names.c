#include "core/symbols/go-names.h"

#include "unwind/go-table.h"

#define MAX_SEGMENTS 64

struct _WickGoNames
{
  WickElfFile *file;
  WickModuleTable *table;
  Elf64_Phdr segments[MAX_SEGMENTS];
  WickGoTable *go_table;
};

static bool
read_file (void *file, uintptr_t address, void *bytes, size_t size)
{
  WickBytes rest = wick_elf_file_read (file, address);

  if (size > 0 && rest.size >= size)
    memcpy (bytes, rest.data, size);
  return rest.size >= size;
}

WickGoNames *
wick_go_names_new (WickElfFile *file, WickModuleTable *table)
{
  g_autofree WickGoNames *names = g_new0 (WickGoNames, 1);
  int n_segments = 0;

  while (n_segments < MAX_SEGMENTS
         && gelf_getphdr (file->elf, n_segments, &names->segments[n_segments]) != NULL)
    n_segments++;
  names->go_table =
      wick_go_table_new (&(WickGoFile){ names->segments, n_segments, read_file, file });
  if (names->go_table == NULL)
    return NULL;
  names->file = file;
  names->table = table;
  return g_steal_pointer (&names);
}

void
wick_go_names_free (WickGoNames *names)
{
  wick_go_table_free (names->go_table);
  g_free (names);
}

uint32_t
wick_go_names_find (WickGoNames *names, uint64_t address, WickSymbolFrame *frames)
{
  WickGoFrame found[WICK_MAX_INLINE_DEPTH];
  WickModuleTable *table = names->table;
  WickGoFunction function;
  size_t n_frames;

  if (!wick_go_table_find_function (names->go_table, address, &function))
    return 0;
  n_frames =
      wick_go_table_find_frames (names->go_table, &function, address, found, G_N_ELEMENTS (found));
  if (n_frames == 0)
    {
      names->file->damaged = TRUE;
      found[0] = (WickGoFrame){ .name = wick_go_table_get_name (names->go_table, function.name) };
      n_frames = found[0].name != NULL;
    }
  for (size_t i = 0; i < n_frames; i++)
    frames[i] = (WickSymbolFrame){
      wick_module_table_add_function (table, WICK_NAME_NATIVE, found[i].name,
                                      wick_module_table_intern (table, found[i].function_file),
                                      found[i].function_line),
      wick_module_table_intern (table, found[i].file),
      found[i].line,
    };
  return n_frames;
}

gboolean
wick_go_names_get_bounds (WickGoNames *names, uint64_t address, uint64_t *start, uint64_t *end)
{
  WickGoFunction function;

  if (!wick_go_table_find_function (names->go_table, address, &function))
    return FALSE;
  *start = function.start;
  *end = function.end;
  return TRUE;
}
