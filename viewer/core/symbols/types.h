/* The types in which the symbolizer is asked about a module, and in which it answers. */
#pragma once

#include <gio/gio.h>

#include "format/wire.h"

/* A zeroed struct gives the defaults, and so does a NULL pointer in its place. */
typedef struct
{
  char *sysroot;       /* recorded paths are tried below this folder first */
  char **symbol_paths; /* folders with binaries, debug files, sources or perf maps */
  gboolean offline;    /* ask no debuginfod server, whatever DEBUGINFOD_URLS says */
} WickSymbolOptions;

typedef enum
{
  WICK_ADDRESS_ELF,         /* ELF virtual addresses, as in Wick's own chunks */
  WICK_ADDRESS_FILE_OFFSET, /* pc - mapping start + mapping offset, as for a plain memory map */
  WICK_ADDRESS_JIT,         /* runtime addresses outside any file, named by /tmp/perf-PID.map */
} WickAddressKind;

/* What a recording knows of a module. Leave at zero whatever is unknown. */
typedef struct
{
  WickAddressKind address_kind;
  const char *path; /* "[vdso]" for the vDSO; NULL for JIT code */
  WickBytes build_id;
  uint64_t file_size; /* with mtime_ns, identifies a file without a build ID */
  uint64_t mtime_ns;
  uint32_t pid;              /* JIT only */
  uint64_t start_unix_ns;    /* JIT only: from the PROCESS record; an older perf map is stale */
  uint64_t profile_mtime_ns; /* without a build ID or mtime, a newer file counts as changed */
} WickSymbolModule;

typedef enum
{
  WICK_SYMBOLS_OK,
  WICK_SYMBOLS_STRIPPED,   /* only exported functions have names */
  WICK_SYMBOLS_MISSING,    /* no file at that path, or no perf map */
  WICK_SYMBOLS_CHANGED,    /* the file is another build, so it was not used */
  WICK_SYMBOLS_DAMAGED,    /* all or part of it could not be read */
  WICK_SYMBOLS_INCOMPLETE, /* inlined frames are missing, because a .dwo or dwz file is */
} WickSymbolStatus;

/* One per function of a module, shared by its inlined copies, clones and cold parts, so the pointer
 * is its identity. Two static functions of one name differ in `file`.
 * Strings are bytes from other people's files: they need not be UTF-8. */
typedef struct
{
  gboolean is_named;      /* if not, the names are like "libz.so.1+0x4a2f0" or "0x7f31c2" */
  const char *name;       /* "ns::Grid<float>::fill(int) const" */
  const char *short_name; /* "ns::Grid<…>::fill" */
  const char *file;       /* where it is declared, or NULL */
  uint32_t line;          /* likewise, or 0 */
} WickSymbolFunction;

typedef struct
{
  const WickSymbolFunction *function;
  const char *file; /* or NULL */
  uint32_t line;    /* the call of the next frame, or in the last frame the address itself; or 0 */
} WickSymbolFrame;

/* Outermost first: frames[0] is the real call and the rest are inlined into it. Never empty. */
typedef struct
{
  const WickSymbolFrame *frames;
  uint32_t n_frames;
} WickSymbolChain;
