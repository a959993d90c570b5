/* Finds a function of a library that may be loaded late, privately, or several times. */
#pragma once

/* The definition of `name` that would be called without ours, or NULL. `caller` is an address in
 * the code that has called ours.
 *
 * Where one other library defines it, which is the usual case, this neither waits for a dlopen in
 * another thread nor changes what dlerror returns. */
void *wick_find_other_definition (const char *name, const void *caller);
