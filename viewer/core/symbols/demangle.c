#include "core/symbols/demangle.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define RUST_HASH_DIGITS 16

/* Unknown suffixes stay: Go has dots in its names, and "f._omp_fn.0" is a function of its own. */
static gboolean
is_piece_suffix (const char *suffix)
{
  static const char *const bare[] = { "cold", "localalias", NULL };
  static const char *const numbered[] = {
    "__part", "__uniq",     "clone",    "cold", "constprop",   "isra",
    "llvm",   "localalias", "lto_priv", "part", "specialized", NULL,
  };
  const char *dot = strchr (suffix, '.');
  g_autofree char *word = NULL;

  if (dot == NULL)
    return g_strv_contains (bare, suffix);
  word = g_strndup (suffix, dot - suffix);
  return g_ascii_isdigit (dot[1]) && g_strv_contains (numbered, word);
}

char *
wick_strip_symbol_suffixes (const char *symbol)
{
  char *name = g_strndup (symbol, symbol[0] == '@' ? strlen (symbol) : strcspn (symbol, "@"));

  for (char *dot = strchr (name, '.'); dot != NULL; dot = strchr (dot + 1, '.'))
    if (dot > name && is_piece_suffix (dot + 1))
      {
        *dot = '\0';
        break;
      }
  return name;
}

gboolean
wick_is_mangled (const char *symbol)
{
  return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

char *
wick_demangle (const char *symbol)
{
  g_autofree char *bare = wick_strip_symbol_suffixes (symbol);
  char *name;

  if (!wick_is_mangled (bare))
    return g_steal_pointer (&bare);
  /* Rust's legacy names are also valid C++ names, so Rust goes first. */
  name = rust_demangle (bare, DMGL_NO_OPTS);
  if (name == NULL)
    name = cplus_demangle_v3 (bare, DMGL_PARAMS | DMGL_ANSI);
  return name != NULL ? name : g_steal_pointer (&bare);
}

/* Mangles the path again, because libiberty undoes escapes only in a whole symbol. */
static char *
unescape_rust_path (const char *path)
{
  g_auto (GStrv) parts = g_strsplit (path, "::", -1);
  g_autoptr (GString) symbol = g_string_new ("_ZN");

  for (char **part = parts; *part != NULL; part++)
    g_string_append_printf (symbol, "%zu%s", strlen (*part), *part);
  return rust_demangle (g_string_append (symbol, "17h0123456789abcdefE")->str, DMGL_NO_OPTS);
}

char *
wick_finish_demangling_rust (const char *name)
{
  const char *hash = g_strrstr (name, "::h"), *module_end = strchr (name, '`');
  const char *start = module_end != NULL ? module_end + 1 : name, *end, *rest;
  g_autofree char *path = NULL, *unescaped = NULL;

  if (hash != NULL && hash > start && strspn (hash + 3, "0123456789abcdef") == RUST_HASH_DIGITS
      && !g_ascii_isalnum (hash[3 + RUST_HASH_DIGITS]))
    {
      end = hash;
      rest = hash + 3 + RUST_HASH_DIGITS;
    }
  else if (strstr (start, "::") != NULL
           && (strstr (start, "$LT$") != NULL || strstr (start, "$u7b$") != NULL))
    end = rest = name + strlen (name);
  else
    return NULL;
  path = g_strndup (start, end - start);
  unescaped = unescape_rust_path (path);
  /* dtrace puts the module and a backquote in front. LLVM adds suffixes that start with a dot. */
  return g_strdup_printf ("%.*s%s%s", (int) (start - name), name,
                          unescaped != NULL ? unescaped : path, *rest == '.' ? "" : rest);
}
