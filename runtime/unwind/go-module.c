#include "unwind/go-module.h"

#define WORD 8
#define MAX_SEARCHED_BYTES (256 * 1024 * 1024)
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_FUNCTIONS (16 * 1024 * 1024)
#define BLOCK_WORDS 512

/* The words of `moduledata`. A slice has three: a pointer, a length and a capacity. */
enum
{
  HEADER_WORD = 0,
  FIRST_SLICE_WORD = 1,
  FUNCTION_SLICE_WORD = 16,
  PATTERN_WORDS = 19,
  MAX_PC_WORD = 21,
  TEXT_WORD = 22,
};

/* Linkers put the relative relocations first, sorted by address. */
static void
find_relocations (WickGoModule *module, const Elf64_Phdr *dynamic)
{
  Elf64_Dyn entry;

  for (size_t i = 0; i < MAX_DYNAMIC_ENTRIES; i++)
    if (!wick_go_module_read (module, dynamic->p_vaddr + i * sizeof entry, &entry, sizeof entry)
        || entry.d_tag == DT_NULL)
      return;
    else if (entry.d_tag == DT_RELA)
      module->relocations = entry.d_un.d_ptr;
    else if (entry.d_tag == DT_RELACOUNT)
      module->n_relocations = MIN (entry.d_un.d_val, UINT32_MAX);
}

uintptr_t
wick_go_module_read_pointer (const WickGoModule *module, uintptr_t address)
{
  uint64_t pointer, low = 0, high = module->n_relocations;

  if (!wick_go_module_read (module, address, &pointer, sizeof pointer))
    return 0;
  while (pointer == 0 && low < high)
    {
      uint64_t middle = (low + high) / 2;
      Elf64_Rela relocation;

      if (!wick_go_module_read (module, module->relocations + middle * sizeof relocation,
                                &relocation, sizeof relocation))
        return 0;
      if (relocation.r_offset == address)
        return relocation.r_addend;
      if (relocation.r_offset < address)
        low = middle + 1;
      else
        high = middle;
    }
  return pointer;
}

static uintptr_t
read_field (const WickGoModule *module, size_t word)
{
  return wick_go_module_read_pointer (module, module->address + word * WORD);
}

static bool
has_slices (const uint64_t words[PATTERN_WORDS])
{
  for (int i = FIRST_SLICE_WORD; i < PATTERN_WORDS; i += 3)
    if (words[i + 1] == 0 || words[i + 1] != words[i + 2])
      return false;
  return true;
}

/* Returns whether the variable at `module->address` agrees with the header that it points to. */
static bool
read_header (WickGoModule *module, const uint64_t words[PATTERN_WORDS])
{
  uintptr_t address = read_field (module, HEADER_WORD);
  uintptr_t *parts[] = { &module->names, &module->unit_files, &module->file_names, &module->values,
                         &module->functions };
  struct
  {
    uint32_t layout;
    uint8_t padding[2], instruction_bytes, pointer_bytes;
    uint64_t n_functions, n_files;
    uint64_t offsets[1 + G_N_ELEMENTS (parts)]; /* from Go 1.18, another word comes first */
  } header;

  if (!wick_go_module_read (module, address, &header, sizeof header)
      || (header.layout != WICK_GO_1_16 && header.layout != WICK_GO_1_18
          && header.layout != WICK_GO_1_20)
      || header.pointer_bytes != WORD || header.instruction_bytes == 0
      || header.n_functions > MAX_FUNCTIONS
      || header.n_functions + 1 != words[FUNCTION_SLICE_WORD + 1])
    return false;
  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      *parts[i] = address + header.offsets[i + (header.layout != WICK_GO_1_16)];
      if (*parts[i] != read_field (module, FIRST_SLICE_WORD + 3 * i)
          || (i > 0 && *parts[i] < *parts[i - 1]))
        return false;
    }
  module->layout = header.layout;
  module->instruction_bytes = header.instruction_bytes;
  module->n_functions = header.n_functions;
  module->text = read_field (module, TEXT_WORD);
  module->text_end = read_field (module, MAX_PC_WORD);
  return true;
}

static bool
search_segment (WickGoModule *module, const Elf64_Phdr *segment, uint64_t *n_bytes_left)
{
  uint64_t words[BLOCK_WORDS + PATTERN_WORDS];
  uint64_t size = MIN (segment->p_filesz, *n_bytes_left);

  *n_bytes_left -= size;
  for (uint64_t at = -segment->p_vaddr % WORD; at < size; at += BLOCK_WORDS * WORD)
    {
      size_t n_words = MIN (G_N_ELEMENTS (words), (size - at) / WORD);

      if (!wick_go_module_read (module, segment->p_vaddr + at, words, n_words * WORD))
        return false;
      for (size_t i = 0; i + PATTERN_WORDS <= n_words; i++)
        {
          module->address = segment->p_vaddr + at + i * WORD;
          if (has_slices (words + i) && read_header (module, words + i))
            return true;
        }
    }
  return false;
}

bool
wick_go_module_find (WickGoModule *module, const WickGoFile *file)
{
  uint64_t n_bytes_left = MAX_SEARCHED_BYTES;

  *module = (WickGoModule){ .file = *file };
  for (size_t i = 0; i < file->n_segments; i++)
    if (file->segments[i].p_type == PT_DYNAMIC)
      find_relocations (module, &file->segments[i]);
  /* The variables are in the last segment. An earlier writable one can be large. */
  for (size_t i = file->n_segments; i-- > 0;)
    if (file->segments[i].p_type == PT_LOAD && file->segments[i].p_flags & PF_W
        && search_segment (module, &file->segments[i], &n_bytes_left))
      return true;
  return false;
}
