#include "core/formats/wick/memory-map.h"

#include "core/util/columns.h"
#include "core/util/interner.h"

#define MAX_LINE_BYTES 8192
#define HUGE_PAGES_PATH "/anon_hugepage"

/* A line of /proc/PID/maps, or the brief form `0x4000-0x8000 PATH (@OFFSET) BUILD_ID`, whose last
 * two parts may be missing. A line that went through glog starts with `... file.cc:12] `. */
#define LOG_PREFIX "(?:[^][]+:\\d+\\]\\s+)?"
#define HEX "[[:xdigit:]]+"
#define MAPPING                                                                                    \
  "^" LOG_PREFIX "(?:0x)?(?<start>" HEX ")[- ] *(?:0x)?(?<end>" HEX "):?\\s+(?:"                   \
  "..x.\\s+(?<offset>" HEX ")\\s+\\S+\\s+\\d+\\s+(?<path>\\S.*?)(?: \\(deleted\\))?"               \
  "|(?:..x.?\\s+)?(?![-r][-w][-x])(?<path>\\S+)(?:\\s+\\(@(?<offset>" HEX ")\\))?(?:\\s+" HEX      \
  ")?)$"

typedef struct
{
  guint64 start, end, file_offset;
  guint32 module;
} Mapping;

struct _WickMemoryMap
{
  WickAddresses *addresses;
  GArray *mappings;  /* by start */
  guint32 no_module; /* the module for addresses outside all mappings */
  gboolean has_program;
  Mapping huge_pages; /* the last such mapping that was read */
  WickInterner runtime_pcs;
  GArray *numbers; /* the number in `addresses` of each runtime pc */
};

static guint64
fetch_hex (const GMatchInfo *match, const char *group)
{
  g_autofree char *digits = g_match_info_fetch_named (match, group);

  return digits != NULL ? g_ascii_strtoull (digits, NULL, 16) : 0;
}

/* Replaces the first `$build` that is not the start of a longer word. */
static void
expand_build (GString *path, const char *build)
{
  const gsize size = strlen ("$build");

  for (const char *at = path->str; (at = strstr (at, "$build")) != NULL; at += size)
    if (!g_ascii_isalnum (at[size]) && at[size] != '_')
      {
        gssize offset = at - path->str;

        g_string_insert (g_string_erase (path, offset, size), offset, build);
        return;
      }
}

static void
add_mapping (WickMemoryMap *map, const GMatchInfo *match, const char *build)
{
  g_autofree char *text = g_match_info_fetch_named (match, "path");
  g_autoptr (GString) path = g_string_new (text);
  Mapping mapping = { fetch_hex (match, "start"), fetch_hex (match, "end"),
                      fetch_hex (match, "offset"), 0 };
  gboolean is_program;

  /* The start of a program's code may have been copied to huge pages. It then belongs to the
   * mapping that follows. */
  if (g_str_has_prefix (text, HUGE_PAGES_PATH))
    {
      map->huge_pages = mapping;
      return;
    }
  if (mapping.start == map->huge_pages.end
      && mapping.start - map->huge_pages.start <= mapping.file_offset)
    {
      mapping.file_offset -= mapping.start - map->huge_pages.start;
      mapping.start = map->huge_pages.start;
    }
  if (build != NULL)
    expand_build (path, build);
  /* The map does not mark the program. It is taken to be the first mapping that is not a library,
   * since the program lies at lower addresses than the libraries. */
  is_program = !map->has_program && path->str[0] != '[' && !g_str_has_suffix (path->str, ".so")
               && strstr (path->str, ".so.") == NULL;
  map->has_program |= is_program;
  mapping.module = wick_addresses_add_module (
      map->addresses,
      &(WickSymbolModule){ .address_kind = WICK_ADDRESS_FILE_OFFSET, .path = path->str },
      is_program);
  g_array_append_val (map->mappings, mapping);
}

static int
compare_mappings (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const Mapping *) a)->start, ((const Mapping *) b)->start);
}

static void
read_lines (WickMemoryMap *map, WickBytes text)
{
  g_autoptr (GRegex) mapping = g_regex_new (MAPPING, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
  g_autofree char *build = NULL;

  for (const char *at = text.data, *end = at + text.size, *stop; at < end; at = stop + 1)
    {
      g_autoptr (GMatchInfo) match = NULL;
      g_autofree char *line = NULL;

      /* A last line without its newline was cut, and could name another file. */
      stop = memchr (at, '\n', end - at);
      if (stop == NULL)
        break;
      line = g_strstrip (g_strndup (at, MIN (stop - at, MAX_LINE_BYTES)));
      if (g_str_has_prefix (line, "build="))
        {
          g_free (build);
          build = g_strdup (line + strlen ("build="));
        }
      else if (*line != '#' && g_regex_match (mapping, line, 0, &match))
        add_mapping (map, match, build);
    }
}

WickMemoryMap *
wick_memory_map_new (WickBytes text, WickAddresses *addresses)
{
  WickMemoryMap *map = g_new0 (WickMemoryMap, 1);

  map->addresses = addresses;
  map->mappings = g_array_new (FALSE, FALSE, sizeof (Mapping));
  map->no_module = wick_addresses_add_module (
      addresses, &(WickSymbolModule){ .address_kind = WICK_ADDRESS_JIT }, FALSE);
  map->runtime_pcs = WICK_INTERNER_INIT (1);
  map->numbers = g_array_new (FALSE, FALSE, sizeof (guint32));
  read_lines (map, text);
  g_array_sort (map->mappings, compare_mappings);
  return map;
}

void
wick_memory_map_free (WickMemoryMap *map)
{
  g_array_unref (map->mappings);
  g_array_unref (map->numbers);
  wick_interner_clear (&map->runtime_pcs);
  g_free (map);
}

static int
compare_with_pc (gconstpointer mapping, gconstpointer runtime_pc)
{
  guint64 pc = *(const guint64 *) runtime_pc;

  return (((const Mapping *) mapping)->start > pc) - (((const Mapping *) mapping)->end <= pc);
}

static guint32
locate (WickMemoryMap *map, guint64 runtime_pc)
{
  const Mapping *mapping;
  guint index;

  if (!g_array_binary_search (map->mappings, &runtime_pc, compare_with_pc, &index))
    return wick_addresses_add (map->addresses, map->no_module, runtime_pc);
  mapping = &g_array_index (map->mappings, Mapping, index);
  return wick_addresses_add (map->addresses, mapping->module,
                             runtime_pc - mapping->start + mapping->file_offset);
}

guint32
wick_memory_map_add_address (WickMemoryMap *map, guint64 runtime_pc)
{
  guint32 index = wick_interner_add (&map->runtime_pcs, &runtime_pc);

  if (index == map->numbers->len)
    {
      guint32 number = locate (map, runtime_pc);

      g_array_append_val (map->numbers, number);
    }
  return g_array_index (map->numbers, guint32, index);
}
