#include "core/symbols/jit-name.h"

#include "core/symbols/demangle.h"

#define V8_FUNCTION                                                                                \
  "^(?:JS|LazyCompile|Function|Script|Eval|InterpretedFunction):[~^+*]?'?"                         \
  "((?:[gs]et )?[^ ]*) (?:file://)?(.*?):([0-9]+)(?::[0-9]+)?$"

static WickJitName
take_v8_function (const GMatchInfo *match)
{
  g_autofree char *line = g_match_info_fetch (match, 3);
  WickJitName result = { g_match_info_fetch (match, 1), g_match_info_fetch (match, 2),
                         .line = g_ascii_strtoull (line, NULL, 10) };

  if (result.name[0] == '\0')
    {
      g_autofree char *file_name = g_path_get_basename (result.file);

      g_free (result.name);
      result.name = g_strdup_printf ("(anonymous %s:%s)", file_name, line);
    }
  if (result.file[0] == '\0')
    g_clear_pointer (&result.file, g_free);
  return result;
}

WickJitName
wick_jit_name_parse (const char *text)
{
  static GRegex *v8_function;
  g_autoptr (GMatchInfo) match = NULL;

  if (g_once_init_enter (&v8_function))
    g_once_init_leave (&v8_function, g_regex_new (V8_FUNCTION, G_REGEX_RAW, 0, NULL));
  if (g_regex_match (v8_function, text, 0, &match))
    return take_v8_function (match);
  if (wick_is_mangled (text))
    return (WickJitName){ wick_demangle (text), .is_native = TRUE };
  return (WickJitName){ .name = g_strdup (text) };
}

void
wick_jit_name_clear (WickJitName *name)
{
  g_free (name->name);
  g_free (name->file);
}

static int
compare_names (const void *a, const void *b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

char *
wick_jit_name_join (const char **names, guint n_names)
{
  qsort (names, n_names, sizeof *names, compare_names);
  return n_names == 2 ? g_strconcat (names[0], " or ", names[1], NULL)
                      : g_strdup_printf ("%s or %u others", names[0], n_names - 1);
}
