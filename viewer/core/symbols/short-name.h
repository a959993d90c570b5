/* Shortens demangled names for display. */
#pragma once

/* "ns::Grid<float>::fill(int) const" gives "ns::Grid<…>::fill". The caller frees the result. */
char *wick_shorten_name (const char *name);
