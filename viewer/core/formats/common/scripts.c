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

guint32
wick_add_script_function (WickProfileBuilder *builder, const char *name, const char *file,
                          guint32 line)
{
  WickFunction function = { .name = name, .file = file, .line = line, .module = WICK_NONE };

  if (file != NULL)
    function.module = wick_profile_builder_add_module (builder, &(WickModule){ .path = file });
  return wick_profile_builder_add_function (builder, &function);
}
