/* Finds the function in a name that a JIT compiler gives to a piece of its code.
 *
 *   JS:*draw /srv/app.js:3:14     V8; the sign tells which of its compilers made the code
 *   _ZN4Grid4fillEi               LLVM
 *
 * Any other name stays as it is. */
#pragma once

#include <glib.h>

typedef struct
{
  char *name;
  char *file;         /* or NULL */
  guint32 line;       /* or 0 */
  gboolean is_native; /* the name is C++ or Rust, and has a short form */
} WickJitName;

WickJitName wick_jit_name_parse (const char *text);
void wick_jit_name_clear (WickJitName *name);

/* The name for code that may be any of several functions: "a or b", or "a or 7 others". Sorts
 * `names`. The result is not translated, because it may be stored in the profile. */
char *wick_jit_name_join (const char **names, guint n_names);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickJitName, wick_jit_name_clear)
