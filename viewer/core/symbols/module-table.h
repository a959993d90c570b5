/* Holds the frames of one module's addresses, whether they were read from its files or from a
 * profile. */
#pragma once

#include "core/symbols/elf-file.h"
#include "core/symbols/types.h"

/* Longer names are cut, and frames inlined more deeply are left out. */
#define WICK_MAX_NAME_BYTES 16384
#define WICK_MAX_INLINE_DEPTH 512

typedef enum
{
  WICK_NAME_NONE,   /* made up from the address */
  WICK_NAME_PLAIN,  /* its own short form */
  WICK_NAME_NATIVE, /* may be C++ or Rust, with a short form */
} WickNameKind;

typedef struct
{
  uint64_t address;
  WickSymbolStatus status; /* of the module, when the address was looked up */
  WickSymbolDetail detail;
  gboolean is_stored;
  uint32_t n_frames;
  WickSymbolFrame frames[];
} WickSymbolEntry;

typedef struct
{
  WickSymbolModule module;
  GHashTable *entries; /* a set, by address */
  gboolean has_stored; /* whether the profile has stored symbols for this module */

  /* private */
  GHashTable *functions;
  GStringChunk *strings;
  GPtrArray *all_entries; /* owns them; callers may still point to a replaced entry */
} WickModuleTable;

WickModuleTable *wick_module_table_new (const WickSymbolModule *module);
void wick_module_table_free (WickModuleTable *table);

/* Equal strings give one pointer, and NULL gives NULL. */
const char *wick_module_table_intern (WickModuleTable *table, const char *text);
/* Equal arguments give one function. `file` is interned already. */
const WickSymbolFunction *wick_module_table_add_function (WickModuleTable *table, WickNameKind kind,
                                                          const char *name, const char *file,
                                                          uint32_t line);
/* The nameless function that starts at `address`. */
const WickSymbolFunction *wick_module_table_add_nameless (WickModuleTable *table, uint64_t address);

/* Replaces any entry for the address. The caller fills in the rest. */
WickSymbolEntry *wick_module_table_add_entry (WickModuleTable *table, uint64_t address,
                                              const WickSymbolFrame *frames, uint32_t n_frames);
WickSymbolEntry *wick_module_table_get_entry (WickModuleTable *table, uint64_t address);

/* The tables of several modules. */
typedef struct
{
  GPtrArray *all;        /* in the order in which they were made */
  GHashTable *by_module; /* private */
} WickModuleTables;

WickModuleTables *wick_module_tables_new (void);
void wick_module_tables_free (WickModuleTables *tables);
/* Makes the table on first use. For modules with a build ID, the size and time are not compared. */
WickModuleTable *wick_module_tables_get (WickModuleTables *tables, const WickSymbolModule *module);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickModuleTables, wick_module_tables_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickModuleTable, wick_module_table_free)
