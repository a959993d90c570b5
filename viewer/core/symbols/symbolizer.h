/* Turns addresses into functions, inlined frames and lines. It knows nothing of profiles.
 * One thread at a time may use a symbolizer; it may read large files and ask debuginfod servers,
 * so keep it off the main loop. */
#pragma once

#include <gio/gio.h>

#include "format/chunk.h"

/* NULL, or all zeros, gives the defaults. */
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
  uint64_t profile_mtime_ns; /* with nothing else to go by, a file newer than this has changed */
} WickSymbolModule;

typedef enum
{
  WICK_SYMBOLS_OK,
  WICK_SYMBOLS_STRIPPED,   /* only exported functions have names */
  WICK_SYMBOLS_MISSING,    /* no file at that path, or no perf map */
  WICK_SYMBOLS_CHANGED,    /* the file is another build, so it was not used */
  WICK_SYMBOLS_DAMAGED,    /* all or part of it could not be read */
  WICK_SYMBOLS_INCOMPLETE, /* a .dwo or dwz file is missing, so inlined frames are */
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

typedef struct _WickSymbolizer WickSymbolizer;

WickSymbolizer *wick_symbolizer_new (const WickSymbolOptions *options, GCancellable *cancellable);
void wick_symbolizer_free (WickSymbolizer *self);

/* Takes a record with a tag from 32 to 47 from the chunk `id`. Give it all of them, in file order,
 * before resolving. They come in streams of their own, which have no PROCESS record.
 * FALSE if the record is damaged. */
gboolean wick_symbolizer_add_stored (WickSymbolizer *self, const WickChunkId *id, unsigned tag,
                                     WickDecoder *body);

/* Fills one chain per address, from stored symbols unless the module's files tell more. Addresses
 * lie inside the instruction (a return address minus one), in any order. What the chains point to
 * lasts as long as the symbolizer. Each call opens the module anew, so pass all of its addresses at
 * once. After cancellation it returns early, with nameless chains. */
WickSymbolStatus wick_symbolizer_resolve (WickSymbolizer *self, const WickSymbolModule *module,
                                          const uint64_t *addresses, size_t n_addresses,
                                          WickSymbolChain *chains);

/* Emits, as chunk lines, the symbols of every address resolved so far; with `only_new`, just those
 * that were not stored already. */
void wick_symbolizer_write_stored (WickSymbolizer *self, gboolean only_new, WickLineSink sink,
                                   void *sink_data);
/* A WickLineSink that appends to a GString. */
void wick_append_line (const char *line, size_t size, void *lines);

/* Appends symbols for all addresses in the chunks of a cpuprofile file that lack them, under a
 * shared flock. Modules that cannot be read are left out; only a failure on `path` is an error. */
gboolean wick_symbols_append_to_file (const char *path, const WickSymbolOptions *options,
                                      GCancellable *cancellable, GError **error);

/* The short form of a demangled name, for names that come from other formats too. */
char *wick_shorten_name (const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickSymbolizer, wick_symbolizer_free)
