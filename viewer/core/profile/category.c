#include "core/profile/category.h"

static const char *const system_names[] = {
  "libc.so", "libc-2.",    "ld-linux",   "ld-2.",          "ld-musl", "libpthread", "libdl.",
  "librt.",  "libgcc_s",   "libwick.so", "libprofiler.so", "[vdso",   "[vsyscall",  "[kernel",
  "vmlinux", "linux-vdso", NULL,
};
/* Not /usr/src or /usr/local/src, where containers and people keep their own projects. */
static const char *const installed_folders[] = {
  "/lib/",
  "/lib32/",
  "/lib64/",
  "/usr/lib",
  "/usr/include/",
  "/usr/local/lib",
  "/usr/local/go/",
  "/usr/local/include/",
  "/usr/share/",
  "/usr/src/rustc-",
  "/rustc/",
  "/rust/deps/",
  "/nix/store/",
  "/gnu/store/",
  "/snap/",
  "node:",
  NULL,
};
#define PYTHON_FOLDER "/lib/python3."
static const char *const dependency_folders[] = {
  "/site-packages/", "/node_modules/", "/.cargo/registry/", "/go/pkg/mod/", "/include/c++/",
  "/dist-packages/", PYTHON_FOLDER,    "/lib64/python3.",   NULL,
};
/* The file of a module that is compiled into Python begins like this. */
#define FROZEN_PYTHON_PREFIX "<frozen "
/* The file of code that Python has compiled from a string. That is the user's program with
 * `python3 -c`. Beside a script of the user's it is mostly generated code, as of dataclasses. */
#define PYTHON_STRING "<string>"
/* What JavaScript engines put in place of a function. */
static const char *const engine_states[] = { "(root)", "(program)", "(idle)", "(garbage collector)",
                                             NULL };
static const char *const standard_namespaces[] = { "std::", "__gnu_cxx::", NULL };

static gboolean
has_any_prefix (const char *text, const char *const *prefixes)
{
  for (; *prefixes != NULL; prefixes++)
    if (g_str_has_prefix (text, *prefixes))
      return TRUE;
  return FALSE;
}

static gboolean
is_installed (const char *path)
{
  for (const char *const *folder = dependency_folders; *folder != NULL; folder++)
    if (strstr (path, *folder) != NULL)
      return TRUE;
  return has_any_prefix (path, installed_folders) || g_str_has_prefix (path, FROZEN_PYTHON_PREFIX);
}

/* An installed interpreter is not the user's code, even though it is the program. */
static gboolean
is_python (const WickModule *module)
{
  return g_str_has_prefix (module->name, "libpython3")
         || g_str_has_suffix (module->path, "/bin/python")
         || (g_str_has_prefix (module->name, "python3") && strstr (module->path, "/bin/") != NULL);
}

WickCategory
wick_categorize_module (const WickModule *module)
{
  if (has_any_prefix (module->name, system_names))
    return WICK_CATEGORY_SYSTEM;
  if (is_python (module))
    return WICK_CATEGORY_LIBRARY;
  return !module->is_program && is_installed (module->path) ? WICK_CATEGORY_LIBRARY
                                                            : WICK_CATEGORY_OWN;
}

WickCategory
wick_categorize_function (const WickFunction *function, const WickModule *module)
{
  if (function->kind == WICK_FUNCTION_LABEL)
    return WICK_CATEGORY_LABEL;
  if (module == NULL
      && (function->kind != WICK_FUNCTION_CODE
          || (*function->name == '(' && g_strv_contains (engine_states, function->name))))
    return WICK_CATEGORY_SYSTEM;
  if (module != NULL && module->category != WICK_CATEGORY_OWN)
    return module->category;

  /* A program also holds start-up code, stubs, and templates from other people's headers. */
  if (g_str_equal (function->name, "_start"))
    return WICK_CATEGORY_SYSTEM;
  if ((function->file != NULL && is_installed (function->file))
      || (function->file != NULL && g_str_has_suffix (function->file, WICK_GO_WRAPPER_FILE))
      || has_any_prefix (function->short_name, standard_namespaces)
      || g_str_has_suffix (function->name, "@plt"))
    return WICK_CATEGORY_LIBRARY;
  return WICK_CATEGORY_OWN;
}

/* A Python environment, such as one of conda, has native libraries beside its lib/python3.N. */
static GHashTable *
find_environment_folders (const WickModule *modules, guint n_modules)
{
  GHashTable *folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < n_modules; i++)
    {
      const char *path = modules[i].path, *found = strstr (path, PYTHON_FOLDER);

      if (found != NULL)
        g_hash_table_add (folders, g_strndup (path, found - path + strlen ("/lib")));
    }
  return folders;
}

static gboolean
has_own_script (const WickModule *modules, guint n_modules)
{
  for (guint i = 0; i < n_modules; i++)
    if (modules[i].category == WICK_CATEGORY_OWN && g_str_has_suffix (modules[i].path, ".py"))
      return TRUE;
  return FALSE;
}

void
wick_categorize_python_libraries (GArray *modules, GArray *functions)
{
  WickModule *rows = (WickModule *) modules->data;
  g_autoptr (GHashTable) folders = find_environment_folders (rows, modules->len);
  gboolean has_script = has_own_script (rows, modules->len);

  if (g_hash_table_size (folders) == 0 && !has_script)
    return;
  for (guint i = 0; i < modules->len; i++)
    {
      g_autofree char *folder = g_path_get_dirname (rows[i].path);

      if (rows[i].category == WICK_CATEGORY_OWN && !rows[i].is_program
          && (g_hash_table_contains (folders, folder)
              || (has_script && g_str_equal (rows[i].path, PYTHON_STRING))))
        rows[i].category = WICK_CATEGORY_LIBRARY;
    }
  for (guint i = 0; i < functions->len; i++)
    {
      WickFunction *function = &g_array_index (functions, WickFunction, i);

      if (function->category == WICK_CATEGORY_OWN && function->module != WICK_NONE)
        function->category = rows[function->module].category;
    }
}
