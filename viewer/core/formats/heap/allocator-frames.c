#include "core/formats/heap/allocator-frames.h"

static const char *const names[] = {
  "malloc",         "calloc",        "realloc", "reallocarray", "memalign", "valloc", "pvalloc",
  "posix_memalign", "aligned_alloc", "mallocx", "rallocx",      "xallocx",  NULL,
};
/* These matter where the allocator is linked into the program. */
static const char *const name_starts[] = {
  "operator new(", "operator new[](", "tcmalloc::",
  "tc_malloc",     "tc_calloc",       "tc_realloc",
  "tc_new",        "tc_memalign",     "tc_posix_memalign",
  "tc_valloc",     "tc_pvalloc",      "je_",
  "_rjem_",        "prof_backtrace",  NULL,
};
static const char *const library_starts[] = { "libtcmalloc", "libjemalloc", NULL };

static gboolean
has_any_prefix (const char *text, const char *const *prefixes)
{
  for (; *prefixes != NULL; prefixes++)
    if (g_str_has_prefix (text, *prefixes))
      return TRUE;
  return FALSE;
}

gboolean
wick_is_allocator_function (WickProfileBuilder *builder, guint32 index)
{
  const WickFunction *function = &g_array_index (builder->rows->functions, WickFunction, index);

  return g_strv_contains (names, function->name) || has_any_prefix (function->name, name_starts)
         || (function->module != WICK_NONE
             && has_any_prefix (
                 g_array_index (builder->rows->modules, WickModule, function->module).name,
                 library_starts));
}
