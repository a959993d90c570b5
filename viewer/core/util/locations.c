#include "config.h"

#include "core/util/locations.h"

#include <glib/gi18n.h>
#include <locale.h>

static const struct
{
  const char *built;     /* below the build folder */
  const char *installed; /* under the configured prefix */
} places[] = {
  [WICK_LOCATION_CLI] = { "viewer/cli/wick", WICK_BINDIR "/wick" },
  [WICK_LOCATION_VIEWER] = { "viewer/ui/wick-viewer", WICK_BINDIR "/wick-viewer" },
  [WICK_LOCATION_RUNTIME] = { "runtime/libwick.so.0", WICK_LIBDIR "/libwick.so.0" },
  [WICK_LOCATION_LOOP_WRAPPERS] = { "runtime/libwick-loops.so",
                                    WICK_LIBDIR "/wick/libwick-loops.so" },
  [WICK_LOCATION_MEMORY_WRAPPERS] = { "runtime/libwick-memory.so",
                                      WICK_LIBDIR "/wick/libwick-memory.so" },
  [WICK_LOCATION_LOCK_WRAPPERS] = { "runtime/libwick-locks.so",
                                    WICK_LIBDIR "/wick/libwick-locks.so" },
  [WICK_LOCATION_JIT_HELPER] = { "runtime/libwick-jit.so", WICK_LIBDIR "/wick/libwick-jit.so" },
  [WICK_LOCATION_COLLECTOR] = { "runtime/wick-collector", WICK_LIBDIR "/wick/wick-collector" },
  [WICK_LOCATION_LOCALES] = { "po", WICK_LOCALEDIR },
  [WICK_LOCATION_SCHEMAS] = { "data", WICK_DATADIR "/glib-2.0/schemas" },
};

/* Programs and tests are built two folders below the top of the build tree. */
static char *
find_build_root (const char *folder)
{
  g_autofree char *root = g_canonicalize_filename ("../..", folder);
  g_autofree char *sign = g_build_filename (root, "meson-info", NULL);
  g_autofree char *core = g_build_filename (root, "viewer", "core", NULL);
  g_autofree char *sibling = g_canonicalize_filename ("../core", folder);
  g_autofree char *parent = g_path_get_dirname (folder);

  /* The second test tells the build tree from a prefix that lies inside it. */
  if (g_file_test (sign, G_FILE_TEST_IS_DIR)
      && (g_str_equal (core, sibling) || g_str_has_suffix (parent, "/tests")))
    return g_steal_pointer (&root);
  return NULL;
}

/* Goes from `bindir` to `installed` as one would from the configured bin folder. */
static char *
relocate (const char *installed, const char *bindir)
{
  g_auto (GStrv) from = g_strsplit (WICK_BINDIR, "/", 0);
  g_auto (GStrv) to = g_strsplit (installed, "/", 0);
  g_autoptr (GString) path = g_string_new (".");
  guint shared = 0;

  while (from[shared] != NULL && g_strcmp0 (from[shared], to[shared]) == 0)
    shared++;
  for (guint i = shared; from[i] != NULL; i++)
    g_string_append (path, "/..");
  for (guint i = shared; to[i] != NULL; i++)
    g_string_append_printf (path, "/%s", to[i]);
  return g_canonicalize_filename (path->str, bindir);
}

char *
wick_locate (WickLocation location)
{
  g_autofree char *executable = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (executable != NULL ? executable : WICK_BINDIR "/");
  g_autofree char *build_root = find_build_root (folder);

  if (build_root != NULL)
    return g_build_filename (build_root, places[location].built, NULL);
  return relocate (places[location].installed, folder);
}

void
wick_init_locale (void)
{
  g_autofree char *locales = wick_locate (WICK_LOCATION_LOCALES);

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, locales);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
}
