/* Finds the names of an image's functions and variables. The viewer normally names functions later,
 * but it cannot for a file that is deleted by then. The names come from the symbol table or,
 * without one, from the exported symbols, which can also be read from the process's memory. */
#pragma once

#include "unwind/image.h"

typedef struct
{
  uintptr_t start;  /* the address itself if the start of its function is unknown */
  const char *name; /* as in the file; NULL if no symbol covers the address */
  const char *unit; /* the source file, if another function has the same name; or NULL */
} WickImageFunction;

typedef struct
{
  uintptr_t start;
  const char *name; /* as in the file; NULL if no symbol covers the address */
} WickImageVariable;

typedef struct
{
  bool has_all;  /* false if only the exported symbols were found */
  bool is_of_go; /* Go's names are not mangled and have no suffixes */
} WickSymbolsKind;

typedef struct
{
  uintptr_t start; /* 0 if the image defines no such symbol */
  uint64_t size;
} WickImageSymbol;

/* Looks a name up among the exported symbols, which is quick and needs no wick_symbols_load(). */
WickImageSymbol wick_symbols_find_export (WickImage *image, uintptr_t bias, const char *name);
/* Loads all symbols, and searches them one by one. */
WickImageSymbol wick_symbols_find_named (WickImage *image, uintptr_t bias, const char *name);

/* Reads the symbols unless that has been done. `bias` is that of the process from whose memory the
 * image is read, if it is. */
WickSymbolsKind wick_symbols_load (WickImage *image, uintptr_t bias);
/* Call wick_symbols_load() first. `address` is an ELF virtual address. The strings stay valid as
 * long as the image. */
WickImageFunction wick_symbols_find (WickImage *image, uintptr_t address);
WickImageVariable wick_symbols_find_variable (WickImage *image, uintptr_t address);
