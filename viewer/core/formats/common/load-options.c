#include "core/formats/common/load-options.h"

WickLoadOptions *
wick_load_options_copy_places (const WickLoadOptions *options)
{
  WickLoadOptions copy = {
    .sysroot = g_strdup (options->sysroot),
    .symbol_paths = (const char *const *) g_strdupv ((GStrv) options->symbol_paths),
  };

  return g_memdup2 (&copy, sizeof copy);
}

void
wick_load_options_free (WickLoadOptions *options)
{
  g_free ((char *) options->sysroot);
  g_strfreev ((GStrv) options->symbol_paths);
  g_free (options);
}
