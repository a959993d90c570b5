#include "core/formats/firefox/libraries.h"

#include "core/formats/common/symbol-terms.h"
#include "core/symbols/locate.h"
#include "core/util/columns.h"

typedef struct
{
  const WickJson *json;
  guint32 module; /* in the builder; WICK_NONE until it is needed, like the next */
  guint32 number; /* in the WickAddresses */
  guint64 base;   /* the ELF address of the first segment */
} Library;

/* Only a Gecko profile says where a library was loaded. */
typedef struct
{
  guint64 start, end, offset;
  guint32 library;
} Mapping;

struct _WickLibraries
{
  WickJsonReader *reader;
  WickAddresses *addresses;
  const WickJson *list;
  GArray *libraries;
  GArray *mappings;  /* by start */
  GHashTable *bases; /* by number, since the processes of a profile share most libraries */
  GHashTable *paths; /* by `codeId` */
};

WickLibraries *
wick_libraries_new (WickJsonReader *reader, WickAddresses *addresses)
{
  WickLibraries self = { reader,
                         addresses,
                         NULL,
                         g_array_new (FALSE, FALSE, sizeof (Library)),
                         g_array_new (FALSE, FALSE, sizeof (Mapping)),
                         g_hash_table_new_full (NULL, NULL, NULL, g_free),
                         g_hash_table_new (g_str_hash, g_str_equal) };

  return g_memdup2 (&self, sizeof self);
}

void
wick_libraries_free (WickLibraries *self)
{
  g_array_unref (self->libraries);
  g_array_unref (self->mappings);
  g_hash_table_unref (self->bases);
  g_hash_table_unref (self->paths);
  g_free (self);
}

static int
compare_mappings (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const Mapping *) a)->start, ((const Mapping *) b)->start);
}

/* NULL if it is absent or empty. */
static const char *
get_text (const WickJson *library, const char *key)
{
  const char *text = wick_json_get_string (library, key);

  return text != NULL && *text != '\0' ? text : NULL;
}

guint32
wick_libraries_use_list (WickLibraries *self, const WickJson *list)
{
  if (list == self->list)
    return self->libraries->len;
  self->list = list;
  g_array_set_size (self->libraries, 0);
  g_array_set_size (self->mappings, 0);
  WICK_JSON_FOR_EACH (item, list)
    {
      Mapping mapping = { wick_json_scale_or (wick_json_get (item, "start"), 0, 0),
                          wick_json_scale_or (wick_json_get (item, "end"), 0, 0),
                          wick_json_scale_or (wick_json_get (item, "offset"), 0, 0),
                          self->libraries->len };

      g_array_append_vals (self->libraries, &(Library){ item, WICK_NONE, WICK_NONE, 0 }, 1);
      if (mapping.start < mapping.end)
        g_array_append_val (self->mappings, mapping);
      if (get_text (item, "codeId") != NULL && get_text (item, "path") != NULL)
        g_hash_table_insert (self->paths, (gpointer) get_text (item, "codeId"),
                             (gpointer) get_text (item, "path"));
    }
  g_array_sort (self->mappings, compare_mappings);
  return self->libraries->len;
}

/* On Linux the `codeId` is the build ID. Free the result's `build_id`.
 *
 * Firefox gives no path for the program of a sandboxed process, but the parent lists that too. */
static WickModule
describe_library (WickLibraries *self, const WickJson *json)
{
  const char *path = get_text (json, "path");
  const char *id = get_text (json, "codeId");
  gboolean is_build_id =
      id != NULL && strlen (id) % 2 == 0 && id[strspn (id, "0123456789abcdefABCDEF")] == '\0';

  if (path == NULL && id != NULL)
    path = g_hash_table_lookup (self->paths, id);
  if (path == NULL)
    path = get_text (json, "name");
  if (path == NULL)
    path = id;
  if (g_strcmp0 (path, "linux-vdso.so.1") == 0)
    path = "[vdso]";
  return (WickModule){ .path = path != NULL ? path : "[unknown]",
                       .build_id = is_build_id ? g_ascii_strdown (id, -1) : NULL };
}

guint32
wick_libraries_get_module (WickLibraries *self, guint32 index)
{
  Library *library = &g_array_index (self->libraries, Library, index);

  if (library->module == WICK_NONE)
    {
      WickModule module = describe_library (self, library->json);

      library->module = wick_profile_builder_add_module (self->reader->builder, &module);
      g_free ((char *) module.build_id);
    }
  return library->module;
}

/* It is 0 except in a program that is not position-independent. */
static guint64
find_base (const WickInput *input, WickSymbolModule *symbols)
{
  WickSymbolOptions options = wick_load_options_for_symbols (input->options);
  g_autoptr (WickModuleFiles) files = NULL;
  GElf_Phdr segment;

  if (input->options->skip_binaries)
    return 0;
  symbols->profile_mtime_ns = input->mtime_ns;
  files = wick_module_files_find (symbols, &options, FALSE, input->cancellable);
  return files->debug != NULL && wick_elf_file_find_segment (files->debug, PT_LOAD, &segment)
             ? segment.p_vaddr
             : 0;
}

static void
prepare_library (WickLibraries *self, Library *library)
{
  WickModule module = describe_library (self, library->json);
  g_autofree WickSymbolModule *symbols = wick_module_for_symbols (&module);
  const guint64 *known;

  g_free ((char *) module.build_id);
  library->number = wick_addresses_add_module (self->addresses, symbols, FALSE);
  known = g_hash_table_lookup (self->bases, GUINT_TO_POINTER (library->number));
  library->base = known != NULL ? *known : find_base (self->reader->input, symbols);
  g_hash_table_insert (self->bases, GUINT_TO_POINTER (library->number),
                       g_memdup2 (&library->base, sizeof library->base));
}

guint32
wick_libraries_add_relative (WickLibraries *self, guint32 index, guint64 address)
{
  Library *library = &g_array_index (self->libraries, Library, index);

  if (library->number == WICK_NONE)
    prepare_library (self, library);
  return wick_addresses_add (self->addresses, library->number, library->base + address);
}

static int
compare_with_pc (gconstpointer mapping, gconstpointer runtime_pc)
{
  guint64 pc = *(const guint64 *) runtime_pc;

  return (((const Mapping *) mapping)->start > pc) - (((const Mapping *) mapping)->end <= pc);
}

guint32
wick_libraries_add_runtime_pc (WickLibraries *self, guint64 runtime_pc)
{
  const WickSymbolModule no_module = { .address_kind = WICK_ADDRESS_JIT };
  const Mapping *mapping;
  guint index;

  if (!g_array_binary_search (self->mappings, &runtime_pc, compare_with_pc, &index))
    return wick_addresses_add (self->addresses,
                               wick_addresses_add_module (self->addresses, &no_module, FALSE),
                               runtime_pc);
  mapping = &g_array_index (self->mappings, Mapping, index);
  return wick_libraries_add_relative (self, mapping->library,
                                      runtime_pc - mapping->start + mapping->offset);
}
