/* The names of an image's functions, for files that will be gone when the profile is read. They
 * come from the symbol table, or else from the exported symbols, which are also in memory. */
#pragma once

#include "unwind/image.h"

typedef struct
{
  uintptr_t start;  /* the address itself if nothing tells where its function starts */
  const char *name; /* as in the file; NULL if no symbol covers the address */
  const char *unit; /* the source file, if another function has the same name; or NULL */
} WickImageFunction;

typedef struct
{
  bool has_all;  /* and not only the exported ones */
  bool is_of_go; /* whose names are neither mangled nor have suffixes */
} WickSymbolsKind;

/* Reads the symbols unless that has been done. `bias` is that of the process from whose memory the
 * image is read, if it is. */
WickSymbolsKind wick_symbols_load (WickImage *image, uintptr_t bias);
/* After loading. `address` is an ELF virtual address. The strings are valid as long as the image.
 */
WickImageFunction wick_symbols_find (WickImage *image, uintptr_t address);
