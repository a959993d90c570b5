#include "collector/module.h"

#include "collector/proc.h"

#include <elf.h>
#include <stddef.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define MAX_SEGMENTS 64
#define MAX_NOTE_BYTES 1024

typedef struct
{
  uintptr_t address; /* of the ELF header */
  size_t n_segments;
  Elf64_Phdr segments[MAX_SEGMENTS];
} Headers;

static bool
read_exactly (uintptr_t address, void *bytes, size_t size)
{
  return wick_proc_read_memory (address, bytes, size) == size;
}

/* The headers are in the nearest mapping below of the same file's start. */
static bool
read_headers (const WickMapping *code, Headers *headers)
{
  size_t n_mappings;
  const WickMapping *first = wick_maps_get (&n_mappings);
  const WickMapping *mapping = code;
  Elf64_Ehdr header;

  while (mapping > first && (mapping->inode != code->inode || mapping->file_offset != 0))
    mapping--;
  headers->address = mapping->start;
  if (mapping->inode != code->inode || mapping->file_offset != 0
      || !read_exactly (mapping->start, &header, sizeof header)
      || memcmp (header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
    return false;
  headers->n_segments = WICK_MIN (header.e_phnum, MAX_SEGMENTS);
  return read_exactly (mapping->start + header.e_phoff, headers->segments,
                       headers->n_segments * sizeof (Elf64_Phdr));
}

/* Takes the whole segment, of which mprotect may have made several mappings. */
static bool
place_code (WickModule *module, const WickMapping *code, const Headers *headers)
{
  uintptr_t page = getauxval (AT_PAGESZ);

  for (size_t i = 0; i < headers->n_segments; i++)
    {
      const Elf64_Phdr *segment = &headers->segments[i];

      if (segment->p_type == PT_LOAD && segment->p_flags & PF_X
          && code->file_offset >= (segment->p_offset & -page)
          && code->file_offset < segment->p_offset + segment->p_filesz)
        {
          module->bias = code->start - (segment->p_vaddr + code->file_offset - segment->p_offset);
          module->start = (module->bias + segment->p_vaddr) & -page;
          module->end = (module->bias + segment->p_vaddr + segment->p_memsz + page - 1) & -page;
          module->file_offset = segment->p_offset & -page;
          return true;
        }
    }
  return false;
}

static void
read_build_id (WickModule *module, const Elf64_Phdr *segment)
{
  uintptr_t address = module->bias + segment->p_vaddr;
  size_t alignment = segment->p_align == 8 ? 8 : 4;
  uint8_t notes[MAX_NOTE_BYTES];
  size_t size = wick_proc_read_memory (address, notes, WICK_MIN (segment->p_filesz, sizeof notes));

  for (size_t at = 0; at + sizeof (Elf64_Nhdr) <= size;)
    {
      Elf64_Nhdr note;
      size_t content;

      memcpy (&note, notes + at, sizeof note);
      content = (at + sizeof note + note.n_namesz + alignment - 1) & -alignment;
      if (content + note.n_descsz > size)
        return;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4
          && memcmp (notes + at + sizeof note, "GNU", 4) == 0
          && note.n_descsz <= sizeof module->build_id)
        {
          module->build_id_size = note.n_descsz;
          memcpy (module->build_id, notes + content, note.n_descsz);
          /* Ending with the ID, since what follows it may be writable. */
          module->fingerprint_address = address + content + note.n_descsz - WICK_FINGERPRINT_BYTES;
        }
      at = (content + note.n_descsz + alignment - 1) & -alignment;
    }
}

static void
read_frame_header (WickModule *module, uintptr_t address)
{
  struct
  {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    uint32_t pointer, count;
  } header;

  /* What every linker writes: a 4-byte pointer, udata4, and datarel sdata4. */
  if (read_exactly (address, &header, sizeof header) && header.version == 1
      && (header.pointer_encoding & 7) == 3 && header.count_encoding == 0x03
      && header.table_encoding == 0x3b)
    {
      module->frame_header = address;
      module->n_frame_entries = header.count;
    }
}

void
wick_module_read (WickModule *module, const WickMapping *mapping)
{
  const char *path = wick_mapping_path (mapping);
  struct stat status;
  Headers headers;

  *module = (WickModule){ .start = mapping->start, .end = mapping->end, .found_ns = wick_now () };
  if ((mapping->inode == 0 && mapping->start != getauxval (AT_SYSINFO_EHDR))
      || !read_headers (mapping, &headers) || !place_code (module, mapping, &headers))
    return;

  module->is_file = true;
  module->is_program = getauxval (AT_ENTRY) - module->start < module->end - module->start;
  /* Without a build ID, the offset of the section table stands in for the file's size. */
  module->fingerprint_address = headers.address + offsetof (Elf64_Ehdr, e_entry);
  *(char *) mempcpy (module->path, path, strnlen (path, sizeof module->path - 1)) = '\0';
  for (size_t i = 0; i < headers.n_segments; i++)
    if (headers.segments[i].p_type == PT_NOTE)
      read_build_id (module, &headers.segments[i]);
    else if (headers.segments[i].p_type == PT_GNU_EH_FRAME)
      read_frame_header (module, module->bias + headers.segments[i].p_vaddr);
  read_exactly (module->fingerprint_address, module->fingerprint, sizeof module->fingerprint);

  if (mapping->inode != 0 && stat (module->path, &status) == 0)
    {
      /* If another file has taken its name, no file has this size and time. */
      module->file_size = status.st_ino == mapping->inode ? status.st_size : 1;
      module->mtime_ns = status.st_mtim.tv_sec * WICK_SECOND + status.st_mtim.tv_nsec;
    }
}
