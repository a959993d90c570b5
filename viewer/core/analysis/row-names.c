#include "core/analysis/row-names.h"

typedef struct
{
  const char *name;
  const char *long_name; /* or NULL */
  guint32 id;            /* or 0 */
} Names;

static Names
get_names (const WickProfile *profile, WickRowKind kind, guint32 row)
{
  if (kind == WICK_ROW_FUNCTION)
    return (Names){ profile->functions[row].short_name, profile->functions[row].name, 0 };
  if (kind == WICK_ROW_MODULE)
    return (Names){ profile->modules[row].name, profile->modules[row].path, 0 };
  if (kind == WICK_ROW_THREAD)
    return (Names){ profile->threads[row].name, NULL, profile->threads[row].tid };
  return (Names){ profile->processes[row].name, NULL, profile->processes[row].pid };
}

static GArray *
find_literally (const WickProfile *profile, WickRowKind kind, const char *wanted)
{
  const guint32 n_rows[] = {
    [WICK_ROW_FUNCTION] = profile->n_functions,
    [WICK_ROW_MODULE] = profile->n_modules,
    [WICK_ROW_THREAD] = profile->n_threads,
    [WICK_ROW_PROCESS] = profile->n_processes,
  };
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint64 id = 0;

  g_ascii_string_to_unsigned (wanted, 10, 1, G_MAXUINT32, &id, NULL);
  for (guint32 row = 0; row < n_rows[kind]; row++)
    {
      Names names = get_names (profile, kind, row);

      if (g_str_equal (names.name, wanted) || g_strcmp0 (names.long_name, wanted) == 0
          || (id != 0 && names.id == id))
        g_array_append_val (rows, row);
    }
  return rows;
}

GArray *
wick_find_named_rows (const WickProfile *profile, WickRowKind kind, const char *wanted)
{
  GArray *rows = find_literally (profile, kind, wanted);
  const char *mark = strrchr (wanted, '#');
  g_autofree char *name = NULL;
  g_autoptr (GArray) namesakes = NULL;
  guint64 number;

  if (rows->len > 0 || mark == NULL
      || !g_ascii_string_to_unsigned (mark + 1, 10, 1, G_MAXUINT32, &number, NULL))
    return rows;
  name = g_strndup (wanted, mark - wanted);
  namesakes = find_literally (profile, kind, name);
  if (number <= namesakes->len)
    g_array_append_val (rows, g_array_index (namesakes, guint32, number - 1));
  return rows;
}

static guint
count_named (const WickProfile *profile, WickRowKind kind, const char *name)
{
  g_autoptr (GArray) rows = find_literally (profile, kind, name);

  return rows->len;
}

char *
wick_name_one_row (const WickProfile *profile, WickRowKind kind, guint32 row)
{
  Names names = get_names (profile, kind, row);
  g_autofree char *exact = names.id != 0
                               ? g_strdup_printf ("%u", names.id)
                               : g_strdup (names.long_name ? names.long_name : names.name);
  g_autoptr (GArray) namesakes = NULL;
  guint place = 0;

  if (*names.name != '\0' && count_named (profile, kind, names.name) == 1)
    return g_strdup (names.name);
  namesakes = find_literally (profile, kind, exact);
  if (*exact != '\0' && namesakes->len == 1)
    return g_steal_pointer (&exact);

  while (g_array_index (namesakes, guint32, place) != row)
    place++;
  /* Leading zeros get past a row that is really called so. */
  for (int n_digits = 1;; n_digits++)
    {
      g_autofree char *numbered = g_strdup_printf ("%s#%0*u", exact, n_digits, place + 1);

      if (count_named (profile, kind, numbered) == 0)
        return g_steal_pointer (&numbered);
    }
}
