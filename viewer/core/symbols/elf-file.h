/* One ELF file, mapped privately: its identity, sections and code. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>

#include "format/wire.h"

/* How much a file tells. Profiles store these numbers. */
typedef enum
{
  WICK_DETAIL_NONE,
  WICK_DETAIL_EXPORTS,
  WICK_DETAIL_SYMBOLS,
  WICK_DETAIL_LINES,
} WickSymbolDetail;

typedef struct
{
  Elf *elf;
  char *path;       /* NULL if it came from memory */
  struct stat info; /* zeros if it came from memory */
  WickBytes contents;
  WickBytes build_id;
  WickSymbolDetail detail;
  gboolean has_code;     /* a separate debug file has none */
  gboolean damaged;      /* some part could not be read */
  gboolean incomplete;   /* its DWARF refers to a file that was not found */
  GArray *code_sections; /* a range table */

  /* private */
  int fd;
  Dwarf *dwarf;
  GPtrArray *buffers;
} WickElfFile;

/* Opens a path that comes from a profile, for reading. Returns -1 for a FIFO, a device or a file in
 * /proc or /sys, because opening or reading that could block, or worse. */
int wick_open_stored_file (const char *path);

/* NULL unless `path` is a regular file in ELF format; `exists` tells which of the two it is not. */
WickElfFile *wick_elf_file_open (const char *path, gboolean *exists);
/* The vDSO of the running kernel, or NULL. */
WickElfFile *wick_elf_file_open_vdso (void);
/* The MiniDebugInfo inside `file`, or NULL. */
WickElfFile *wick_elf_file_open_embedded (WickElfFile *file);
void wick_elf_file_free (WickElfFile *file);

/* NULL at the end. Start with `section` NULL. The name is never NULL. */
Elf_Scn *wick_elf_file_next_section (WickElfFile *file, Elf_Scn *section, GElf_Shdr *header,
                                     const char **name);
/* Empty if there is no such section. */
WickBytes wick_elf_file_get_section (WickElfFile *file, const char *name);
gboolean wick_elf_file_is_x86_64 (WickElfFile *file);
gboolean wick_elf_file_find_segment (WickElfFile *file, uint32_t type, GElf_Phdr *segment);
/* What is loaded at `address`, up to the end of its segment; empty if the file lacks it. */
WickBytes wick_elf_file_read (WickElfFile *file, uint64_t address);
/* FALSE unless the offset lies in an executable segment. */
gboolean wick_elf_file_offset_to_address (WickElfFile *file, uint64_t file_offset,
                                          uint64_t *address);

/* Owned by the file; NULL if unreadable. It follows no link to a dwz file: use dwarf_setalt (). */
Dwarf *wick_elf_file_get_dwarf (WickElfFile *file);

static inline uint64_t
wick_mtime_ns (const struct stat *info)
{
  return (uint64_t) info->st_mtim.tv_sec * 1000000000 + info->st_mtim.tv_nsec;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickElfFile, wick_elf_file_free)
