#include "core/symbols/perf-map.h"

#include "core/symbols/jit-name.h"
#include "core/symbols/range-table.h"

#include <unistd.h>

/* File times come from a clock that lags by up to a tick. */
#define MTIME_SLACK_NS 20000000
/* A JIT that is killed leaves whole buffers, which end in the middle of a name. */
#define STDIO_BLOCK_BYTES 4096

struct _WickPerfMap
{
  WickModuleTable *table;
  char *text;
  GPtrArray *names;                     /* point into `text` */
  GArray *ranges;                       /* to indexes of names */
  const WickSymbolFunction **functions; /* for each name, once it is needed */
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
  while (text != NULL)
    parse_line (map, strsep (&text, "\n"));
  wick_range_table_sort (map->ranges);
  map->functions = g_new0 (const WickSymbolFunction *, map->names->len);
  return map;
}

/* Anybody can put a file into /tmp, or a link to one that only this user may read. */
static gboolean
is_safe_in_tmp (const char *path)
{
  struct stat info;

  return lstat (path, &info) == 0 && S_ISREG (info.st_mode) && info.st_nlink == 1
         && (info.st_uid == geteuid () || info.st_uid == 0);
}

static WickPerfMap *
try_folder (WickModuleTable *table, const char *root, const char *folder, WickSymbolStatus *status)
{
  g_autofree char *path = g_strdup_printf ("%s/%s/perf-%u.map", root, folder, table->module.pid);
  struct stat info;
  char *text;

  if (stat (path, &info) != 0 || !S_ISREG (info.st_mode)
      || (root[0] == '\0' && !is_safe_in_tmp (path)))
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
  g_array_unref (map->ranges);
  g_ptr_array_unref (map->names);
  g_free (map->functions);
  g_free (map->text);
  g_free (map);
}

static const WickSymbolFunction *
get_function (WickPerfMap *map, const WickRange *range)
{
  const WickSymbolFunction **function = &map->functions[range->value];

  if (*function == NULL)
    {
      g_auto (WickJitName) name = wick_jit_name_parse (map->names->pdata[range->value]);

      *function = wick_module_table_add_function (
          map->table, name.is_native ? WICK_NAME_NATIVE : WICK_NAME_PLAIN, name.name,
          wick_module_table_intern (map->table, name.file), name.line);
    }
  return *function;
}

static const WickSymbolFunction *
add_alternatives (WickModuleTable *table, GHashTable *set)
{
  guint n_functions;
  g_autofree WickSymbolFunction **functions =
      (WickSymbolFunction **) g_hash_table_get_keys_as_array (set, &n_functions);
  g_autofree const char **names = g_new (const char *, n_functions);
  g_autofree char *name = NULL;

  for (guint i = 0; i < n_functions; i++)
    names[i] = functions[i]->name;
  name = wick_jit_name_join (names, n_functions);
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
