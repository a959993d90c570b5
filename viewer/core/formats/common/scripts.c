#include "core/formats/common/scripts.h"

char *
wick_script_url_to_file (const char *url)
{
  char *path;

  if (url == NULL || *url == '\0')
    return NULL;
  path = g_str_has_prefix (url, "file:///") ? g_filename_from_uri (url, NULL, NULL) : NULL;
  return path != NULL ? path : g_strdup (url);
}

static guint32
add_function (WickProfileBuilder *builder, const char *name, const char *file, guint32 line)
{
  WickFunction function = { .name = name, .file = file, .line = line, .module = WICK_NONE };

  if (file != NULL)
    function.module = wick_profile_builder_add_module (builder, &(WickModule){ .path = file });
  return wick_profile_builder_add_function (builder, &function);
}

guint32
wick_add_script_function (WickJsonReader *reader, const char *name, const char *file, guint32 line,
                          guint32 column)
{
  guint32 function = add_function (reader->builder, name, file, line);
  gpointer key = GUINT_TO_POINTER (function);
  guint32 first_column = GPOINTER_TO_UINT (g_hash_table_lookup (reader->columns, key));
  g_autofree char *longer = NULL;

  if (first_column == 0 && column != 0)
    g_hash_table_insert (reader->columns, key, GUINT_TO_POINTER (column));
  if (first_column == 0 || column == 0 || column == first_column)
    return function;
  longer = g_strdup_printf ("%s:%u:%u", name, line, column);
  return add_function (reader->builder, longer, file, line);
}
