#include "core/symbols/elf-file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <link.h>
#include <linux/magic.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zstd.h>

#include "core/symbols/range-table.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* Deflate cannot do better, and no real debug information comes near. */
#define MAX_COMPRESSION_RATIO 1032
#define MAX_EMBEDDED_BYTES (256 << 20)

Elf_Scn *
wick_elf_file_next_section (WickElfFile *file, Elf_Scn *section, GElf_Shdr *header,
                            const char **name)
{
  size_t names;

  if (elf_getshdrstrndx (file->elf, &names) != 0)
    return NULL;
  section = elf_nextscn (file->elf, section);
  if (section == NULL || gelf_getshdr (section, header) == NULL)
    return NULL;
  *name = elf_strptr (file->elf, names, header->sh_name);
  if (*name == NULL)
    {
      file->damaged = TRUE;
      *name = "";
    }
  return section;
}

static void
survey_sections (WickElfFile *file)
{
  gboolean has_sections = FALSE;
  Elf_Scn *section = NULL;
  GElf_Ehdr elf_header;
  GElf_Shdr header;
  const char *name;

  file->detail = WICK_DETAIL_EXPORTS;
  while ((section = wick_elf_file_next_section (file, section, &header, &name)) != NULL)
    {
      has_sections = TRUE;
      if (header.sh_flags & SHF_EXECINSTR)
        {
          file->has_code |= header.sh_type != SHT_NOBITS;
          wick_range_table_add (file->code_sections, header.sh_addr,
                                header.sh_addr + header.sh_size, 0);
        }
      if (header.sh_type == SHT_NOBITS)
        continue;
      if (header.sh_offset > file->contents.size
          || header.sh_size > file->contents.size - header.sh_offset)
        file->damaged = TRUE;
      else if (g_str_equal (name, ".debug_info") || g_str_equal (name, ".zdebug_info"))
        file->detail = WICK_DETAIL_LINES;
      else if (header.sh_type == SHT_SYMTAB || g_str_equal (name, ".gnu_debugdata"))
        file->detail = MAX (file->detail, WICK_DETAIL_SYMBOLS);
    }

  wick_range_table_sort (file->code_sections);
  if (!has_sections)
    {
      file->has_code = TRUE;
      file->damaged = gelf_getehdr (file->elf, &elf_header) == NULL || elf_header.e_shoff != 0;
    }
}

static WickElfFile *
new_file (int fd)
{
  WickElfFile *file = g_new0 (WickElfFile, 1);

  elf_version (EV_CURRENT);
  file->fd = fd;
  file->code_sections = wick_range_table_new ();
  file->buffers = g_ptr_array_new_with_free_func (g_free);
  return file;
}

static WickElfFile *
finish_opening (WickElfFile *file, Elf *elf)
{
  const void *build_id;
  ssize_t size;

  file->elf = elf;
  if (elf_kind (elf) != ELF_K_ELF)
    {
      wick_elf_file_free (file);
      return NULL;
    }
  file->contents.data = elf_rawfile (elf, &file->contents.size);
  size = dwelf_elf_gnu_build_id (elf, &build_id);
  if (size > 0)
    file->build_id = (WickBytes){ build_id, size };
  survey_sections (file);
  return file;
}

static WickElfFile *
open_memory (char *bytes, size_t size)
{
  WickElfFile *file = new_file (-1);

  g_ptr_array_add (file->buffers, bytes);
  return finish_opening (file, elf_memory (bytes, size));
}

/* The files of these systems look regular, but reading or mapping one can have effects. */
static gboolean
is_kernel_interface (const char *path)
{
  static const guint32 types[] = { PROC_SUPER_MAGIC, SYSFS_MAGIC,    DEBUGFS_MAGIC, TRACEFS_MAGIC,
                                   SECURITYFS_MAGIC, EFIVARFS_MAGIC, BPF_FS_MAGIC };
  struct statfs system;

  if (statfs (path, &system) != 0)
    return FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS (types); i++)
    if ((guint32) system.f_type == types[i])
      return TRUE;
  return FALSE;
}

int
wick_open_stored_file (const char *path)
{
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR) || is_kernel_interface (path))
    return -1;
  return open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

WickElfFile *
wick_elf_file_open (const char *path, gboolean *exists)
{
  int fd = wick_open_stored_file (path);
  WickElfFile *file;

  *exists = fd >= 0;
  if (fd < 0)
    return NULL;

  file = new_file (fd);
  file->path = g_strdup (path);
  fstat (fd, &file->info);
  return finish_opening (file, elf_begin (fd, ELF_C_READ_MMAP_PRIVATE, NULL));
}

WickElfFile *
wick_elf_file_open_vdso (void)
{
  const ElfW (Ehdr) *header = (const void *) getauxval (AT_SYSINFO_EHDR);
  size_t size;

  if (header == NULL)
    return NULL;
  size = header->e_shoff + header->e_shnum * header->e_shentsize;
  return open_memory (g_memdup2 (header, size), size);
}

WickElfFile *
wick_elf_file_open_embedded (WickElfFile *file)
{
  WickBytes packed = wick_elf_file_get_section (file, ".gnu_debugdata");
  lzma_ret result = LZMA_BUF_ERROR;

  if (packed.size == 0)
    return NULL;
  for (size_t room = 16 * packed.size; result == LZMA_BUF_ERROR && room <= MAX_EMBEDDED_BYTES;
       room *= 2)
    {
      uint8_t *bytes = g_malloc (room);
      uint64_t memory_limit = MAX_EMBEDDED_BYTES;
      size_t n_read = 0, size = 0;

      result = lzma_stream_buffer_decode (&memory_limit, 0, NULL, (const uint8_t *) packed.data,
                                          &n_read, packed.size, bytes, &size, room);
      if (result == LZMA_OK)
        return open_memory ((char *) bytes, size);
      g_free (bytes);
    }
  file->damaged = TRUE;
  return NULL;
}

void
wick_elf_file_free (WickElfFile *file)
{
  dwarf_end (file->dwarf);
  elf_end (file->elf);
  if (file->fd >= 0)
    close (file->fd);
  g_ptr_array_unref (file->buffers);
  g_array_unref (file->code_sections);
  g_free (file->path);
  g_free (file);
}

WickBytes
wick_elf_file_get_section (WickElfFile *file, const char *name)
{
  Elf_Scn *section = NULL;
  const char *found;
  GElf_Shdr header;

  while ((section = wick_elf_file_next_section (file, section, &header, &found)) != NULL)
    if (g_str_equal (found, name))
      {
        Elf_Data *data = elf_getdata (section, NULL);

        if (data != NULL && data->d_buf != NULL)
          return (WickBytes){ data->d_buf, data->d_size };
      }
  return (WickBytes){ 0 };
}

gboolean
wick_elf_file_is_x86_64 (WickElfFile *file)
{
  GElf_Ehdr header;

  return gelf_getehdr (file->elf, &header) != NULL && header.e_machine == EM_X86_64;
}

gboolean
wick_elf_file_find_segment (WickElfFile *file, uint32_t type, GElf_Phdr *segment)
{
  for (int i = 0; gelf_getphdr (file->elf, i, segment) != NULL; i++)
    if (segment->p_type == type)
      return TRUE;
  return FALSE;
}

WickBytes
wick_elf_file_read (WickElfFile *file, uint64_t address)
{
  GElf_Phdr segment;

  for (int i = 0; file->has_code && gelf_getphdr (file->elf, i, &segment) != NULL; i++)
    {
      uint64_t skip = address - segment.p_vaddr;
      uint64_t offset = segment.p_offset + skip;

      if (segment.p_type == PT_LOAD && skip < segment.p_filesz && offset < file->contents.size)
        return (WickBytes){ file->contents.data + offset,
                            MIN (segment.p_filesz - skip, file->contents.size - offset) };
    }
  return (WickBytes){ 0 };
}

gboolean
wick_elf_file_offset_to_address (WickElfFile *file, uint64_t file_offset, uint64_t *address)
{
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (file->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)
        && file_offset - segment.p_offset < segment.p_filesz)
      {
        *address = file_offset - segment.p_offset + segment.p_vaddr;
        return TRUE;
      }
  return FALSE;
}

static gboolean
decompress (uint32_t method, WickBytes packed, void *bytes, size_t size)
{
  struct libdeflate_decompressor *inflater;
  gboolean whole;

  if (method == ELFCOMPRESS_ZSTD)
    return ZSTD_decompress (bytes, size, packed.data, packed.size) == size;

  inflater = libdeflate_alloc_decompressor ();
  whole = method == ELFCOMPRESS_ZLIB && inflater != NULL
          && libdeflate_zlib_decompress (inflater, packed.data, packed.size, bytes, size, NULL)
                 == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor (inflater);
  return whole;
}

/* libdw would do this itself, but at a third of the speed and, before 0.189, not for zstd. */
static gboolean
decompress_section (WickElfFile *file, Elf_Scn *section)
{
  size_t header_size = gelf_fsize (file->elf, ELF_T_CHDR, 1, EV_CURRENT);
  Elf_Data *raw = elf_rawdata (section, NULL);
  Elf_Data *data = elf_getdata (section, NULL);
  GElf_Chdr header;
  WickBytes packed;
  char *bytes;

  if (raw == NULL || data == NULL || gelf_getchdr (section, &header) == NULL
      || header.ch_size / MAX_COMPRESSION_RATIO > data->d_size)
    return FALSE;

  packed = (WickBytes){ (const char *) data->d_buf + header_size, data->d_size - header_size };
  bytes = g_try_malloc0 (header.ch_size + 1);
  g_ptr_array_add (file->buffers, bytes);
  if (bytes == NULL || !decompress (header.ch_type, packed, bytes, header.ch_size))
    return FALSE;
  /* Which of the two libdw reads depends on its version. */
  raw->d_buf = data->d_buf = bytes;
  raw->d_size = data->d_size = header.ch_size;
  raw->d_type = data->d_type = ELF_T_BYTE;
  return TRUE;
}

static gboolean
is_needed_for_lines (const char *name)
{
  static const char *const needed[] = {
    "debug_abbrev", "debug_addr",     "debug_info", "debug_line",        "debug_line_str",
    "debug_ranges", "debug_rnglists", "debug_str",  "debug_str_offsets", NULL,
  };

  return g_strv_contains (needed, strstr (name, "debug_"));
}

Dwarf *
wick_elf_file_get_dwarf (WickElfFile *file)
{
  Elf_Scn *section = NULL;
  GElf_Shdr header;
  const char *name;

  if (file->dwarf != NULL)
    return file->dwarf;

  /* libdw passes over sections without bits. Left to itself it would unpack every section, and
   * would take a dwz file without checking its build ID. */
  while ((section = wick_elf_file_next_section (file, section, &header, &name)) != NULL)
    {
      gboolean is_dwarf = g_str_has_prefix (name, ".debug_") || g_str_has_prefix (name, ".zdebug_");

      if (g_str_equal (name, ".gnu_debugaltlink") || (is_dwarf && !is_needed_for_lines (name)))
        header.sh_type = SHT_NOBITS;
      else if (!is_dwarf || !(header.sh_flags & SHF_COMPRESSED))
        continue;
      else if (!decompress_section (file, section))
        return NULL;
      header.sh_flags &= ~(uint64_t) SHF_COMPRESSED;
      gelf_update_shdr (section, &header);
    }
  file->dwarf = dwarf_begin_elf (file->elf, DWARF_C_READ, NULL);
  return file->dwarf;
}
