#include "core/formats/common/imported-names.h"

#include "core/symbols/demangle.h"
#include "core/symbols/short-name.h"

/* A name that is not mangled may come from any language, in which `@` and `.cold` can be ordinary
 * parts of a name, so it is left as it is. */
static char *
demangle_foreign (const char *name)
{
  g_autofree char *demangled = NULL;

  if (!wick_is_mangled (name))
    {
      demangled = wick_finish_demangling_rust (name);
      return g_strdup (demangled != NULL ? demangled : name);
    }
  demangled = wick_demangle (name);
  return g_strconcat (demangled, g_str_has_suffix (name, "@plt") ? "@plt" : "", NULL);
}

guint32
wick_add_foreign_function (WickProfileBuilder *builder, const WickFunction *function)
{
  WickFunction row = *function;

  if (strcmp (row.name, "[truncated]") == 0)
    row.kind = WICK_FUNCTION_TRUNCATED;
  else if (strcmp (row.name, "[no stack]") == 0)
    row.kind = WICK_FUNCTION_NO_STACK;
  else if (strcmp (row.name, WICK_NOT_RECORDED_NAME) == 0
           || strcmp (row.name, WICK_START_UP_NAME) == 0
           || strcmp (row.name, WICK_HOLDER_UNKNOWN_NAME) == 0
           || strcmp (row.name, WICK_HOLDER_NOT_SAMPLED_NAME) == 0)
    row.kind = WICK_FUNCTION_UNSAMPLED;
  else if (strcmp (row.name, "[unknown]") == 0)
    row.kind = WICK_FUNCTION_UNNAMED;
  if (row.kind != WICK_FUNCTION_CODE)
    return wick_profile_builder_add_function (builder, &row);

  g_autofree char *name = demangle_foreign (row.name);
  g_autofree char *short_name = wick_shorten_name (name);
  row.name = name;
  row.short_name = short_name;
  return wick_profile_builder_add_function (builder, &row);
}
