#include "core/symbols/perf-map.h"

#include "core/symbols/range-table.h"

/* File times come from a clock that lags by up to a tick. */
#define MTIME_SLACK_NS 20000000
/* A JIT that is killed leaves whole buffers, which end in the middle of a name. */
#define STDIO_BLOCK_BYTES 4096

/* "JS:*name /path/file.js:line:column", where the sign tells which compiler made the code. */
#define V8_FUNCTION                                                                                \
  "^(?:JS|LazyCompile|Function|Script|Eval|InterpretedFunction):[~^+*]?'?"                         \
  "((?:[gs]et )?[^ ]*) (?:file://)?(.*?):([0-9]+)(?::[0-9]+)?$"

struct _WickPerfMap
{
  WickModuleTable *table;
  char *text;
  GPtrArray *names;                     /* point into `text` */
  GArray *ranges;                       /* to indexes of names */
  const WickSymbolFunction **functions; /* for each name, once it is needed */
  GRegex *v8_function;
};

static void
parse_line (WickPerfMap *map, char *line)
{
  char *size_text, *name;
  uint64_t start = g_ascii_strtoull (line, &size_text, 16);
  uint64_t size = g_ascii_strtoull (size_text, &name, 16);

  if (size_text == line || name == size_text || !g_ascii_isspace (*name)
      || *g_strstrip (name) == '\0')
    return;
  wick_range_table_add (map->ranges, start, start + size, map->names->len);
  g_ptr_array_add (map->names, name);
}

static WickPerfMap *
parse (WickModuleTable *table, char *text)
{
  WickPerfMap *map = g_new0 (WickPerfMap, 1);

  if (strlen (text) % STDIO_BLOCK_BYTES == 0 && strrchr (text, '\n') != NULL)
    *strrchr (text, '\n') = '\0';
  map->table = table;
  map->text = text;
  map->names = g_ptr_array_new ();
  map->ranges = wick_range_table_new ();
  map->v8_function = g_regex_new (V8_FUNCTION, G_REGEX_RAW, 0, NULL);
  while (text != NULL)
    parse_line (map, strsep (&text, "\n"));
  wick_range_table_sort (map->ranges);
  map->functions = g_new0 (const WickSymbolFunction *, map->names->len);
  return map;
}

static WickPerfMap *
try_folder (WickModuleTable *table, const char *root, const char *folder, WickSymbolStatus *status)
{
  g_autofree char *path = g_strdup_printf ("%s/%s/perf-%u.map", root, folder, table->module.pid);
  struct stat info;
  char *text;

  if (stat (path, &info) != 0 || !S_ISREG (info.st_mode))
    return NULL;
  /* Maps stay behind when their process ends, and its number is given out again. */
  if (wick_mtime_ns (&info) + MTIME_SLACK_NS < table->module.start_unix_ns)
    {
      *status = WICK_SYMBOLS_CHANGED;
      return NULL;
    }
  if (!g_file_get_contents (path, &text, NULL, NULL))
    return NULL;
  *status = WICK_SYMBOLS_OK;
  return parse (table, text);
}

WickPerfMap *
wick_perf_map_open (WickModuleTable *table, const WickSymbolOptions *options, gboolean only_moved,
                    WickSymbolStatus *status)
{
  WickPerfMap *map = NULL;

  *status = WICK_SYMBOLS_MISSING;
  for (char **path = options->symbol_paths; map == NULL && path != NULL && *path != NULL; path++)
    map = try_folder (table, *path, ".", status);
  if (map == NULL && (options->sysroot != NULL || !only_moved))
    map = try_folder (table, options->sysroot != NULL ? options->sysroot : "", "tmp", status);
  return map;
}

void
wick_perf_map_free (WickPerfMap *map)
{
  g_regex_unref (map->v8_function);
  g_array_unref (map->ranges);
  g_ptr_array_unref (map->names);
  g_free (map->functions);
  g_free (map->text);
  g_free (map);
}

/* One function, whichever of V8's compilers made the code. */
static const WickSymbolFunction *
add_v8_function (WickModuleTable *table, const GMatchInfo *match)
{
  g_autofree char *name = g_match_info_fetch (match, 1);
  g_autofree char *file = g_match_info_fetch (match, 2);
  g_autofree char *line = g_match_info_fetch (match, 3);

  if (name[0] == '\0')
    {
      g_autofree char *file_name = g_path_get_basename (file);

      g_free (name);
      name = g_strdup_printf ("(anonymous %s:%s)", file_name, line);
    }
  return wick_module_table_add_function (
      table, WICK_NAME_PLAIN, name, wick_module_table_intern (table, file[0] != '\0' ? file : NULL),
      g_ascii_strtoull (line, NULL, 10));
}

static const WickSymbolFunction *
get_function (WickPerfMap *map, const WickRange *range)
{
  const WickSymbolFunction **function = &map->functions[range->value];
  const char *name = map->names->pdata[range->value];
  g_autoptr (GMatchInfo) match = NULL;

  if (*function == NULL)
    *function = g_regex_match (map->v8_function, name, 0, &match)
                    ? add_v8_function (map->table, match)
                    : wick_module_table_add_function (map->table, WICK_NAME_PLAIN, name, NULL, 0);
  return *function;
}

static int
compare_names (const void *a, const void *b)
{
  return strcmp ((*(WickSymbolFunction *const *) a)->name,
                 (*(WickSymbolFunction *const *) b)->name);
}

/* Not translated: the name is stored in the profile. */
static const WickSymbolFunction *
add_alternatives (WickModuleTable *table, GHashTable *set)
{
  guint n_functions;
  g_autofree WickSymbolFunction **functions =
      (WickSymbolFunction **) g_hash_table_get_keys_as_array (set, &n_functions);
  g_autofree char *name = NULL;

  qsort (functions, n_functions, sizeof (void *), compare_names);
  name = n_functions == 2
             ? g_strconcat (functions[0]->name, " or ", functions[1]->name, NULL)
             : g_strdup_printf ("%s or %u others", functions[0]->name, n_functions - 1);
  return wick_module_table_add_function (table, WICK_NAME_PLAIN, name, NULL, 0);
}

WickSymbolFrame
wick_perf_map_resolve (WickPerfMap *map, uint64_t address)
{
  g_autoptr (GHashTable) functions = g_hash_table_new (NULL, NULL);
  const WickSymbolFunction *function = NULL;

  for (const WickRange *range = wick_range_table_find_first (map->ranges, address); range != NULL;
       range = wick_range_table_find_next (map->ranges, address, range))
    {
      function = get_function (map, range);
      g_hash_table_add (functions, (void *) function);
    }
  if (function == NULL)
    function = wick_module_table_add_nameless (map->table, address);
  else if (g_hash_table_size (functions) > 1)
    function = add_alternatives (map->table, functions);
  return (WickSymbolFrame){ function, function->file, 0 };
}
