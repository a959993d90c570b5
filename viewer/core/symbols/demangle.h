/* From the names in object files to the names in source code. */
#pragma once

#include <glib.h>

/* Without its version and the suffixes of compiler-made pieces: "f.isra.0.cold" gives "f". */
char *wick_strip_symbol_suffixes (const char *symbol);

gboolean wick_is_mangled (const char *symbol);

/* Strips the suffixes and demangles C++ and Rust. Rust's hashes are left out, since they change
 * from build to build. */
char *wick_demangle (const char *symbol);
/* Some tools take Rust's legacy names for C++, which leaves their escapes and their hash, as in
 * `Vec$LT$T$GT$::push::h0123456789abcdef`. Returns the real name, or NULL for any other text. */
char *wick_finish_demangling_rust (const char *name);
