/* Finds a Go program's `moduledata`, the variable that says where its tables are.
 *
 * A stripped file has no symbol for it. It begins with a pointer to the table's header and six
 * slices whose length equals their capacity, so the writable segments are searched for that
 * pattern. Some linkers leave the pointers of a position-independent file at zero; their values are
 * then taken from the relocations. */
#pragma once

#include <elf.h>
#include <glib.h>
#include <stdbool.h>

typedef struct
{
  const Elf64_Phdr *segments;
  size_t n_segments;
  /* Returns whether it could read all `size` bytes. */
  bool (*read) (void *data, uintptr_t address, void *bytes, size_t size);
  void *data;
} WickGoFile;

/* The first word of the header. Each layout is named after the first release that has it. */
typedef enum
{
  WICK_GO_1_16 = 0xfffffffa,
  WICK_GO_1_18 = 0xfffffff0,
  WICK_GO_1_20 = 0xfffffff1,
} WickGoLayout;

typedef struct
{
  WickGoFile file;
  uintptr_t address; /* of the variable */
  WickGoLayout layout;
  uint8_t instruction_bytes; /* the unit of distances in code */
  uint32_t n_functions;
  uintptr_t text;     /* what the starts of functions are relative to */
  uintptr_t text_end; /* the end of the last function */

  /* The parts of the table, in the order in which they follow each other. */
  uintptr_t names, unit_files, file_names, values, functions;

  /* Private. */
  uintptr_t relocations;
  uint64_t n_relocations;
} WickGoModule;

bool wick_go_module_find (WickGoModule *module, const WickGoFile *file);
/* Returns 0 if it cannot be read. */
uintptr_t wick_go_module_read_pointer (const WickGoModule *module, uintptr_t address);

static inline bool
wick_go_module_read (const WickGoModule *module, uintptr_t address, void *bytes, size_t size)
{
  return module->file.read (module->file.data, address, bytes, size);
}
