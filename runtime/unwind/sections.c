#include "unwind/sections.h"

#include <libdeflate.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif
/* A .zdebug section starts with this and its size, big-endian. */
#define GNU_MAGIC "ZLIB"
#define GNU_HEADER_BYTES 12

static GBytes *
read_range (WickImage *image, uint64_t offset, uint64_t size)
{
  g_autoptr (GBytes) bytes = NULL;
  void *data;

  if (size > image->file_size || (bytes = wick_image_allocate (image, size, &data)) == NULL
      || !wick_image_read_file (image, offset, data, size))
    return NULL;
  return g_steal_pointer (&bytes);
}

void
wick_sections_init (WickSections *sections, WickImage *image)
{
  Elf64_Ehdr header;
  size_t size;

  *sections = (WickSections){ .image = image };
  if (!wick_image_has_file (image) || !wick_image_read_file (image, 0, &header, sizeof header)
      || header.e_shstrndx >= header.e_shnum)
    return;
  size = header.e_shnum * sizeof (Elf64_Shdr);
  sections->headers = g_malloc (size);
  if (!wick_image_read_file (image, header.e_shoff, sections->headers, size))
    return;
  sections->n_headers = header.e_shnum;
  sections->names = read_range (image, sections->headers[header.e_shstrndx].sh_offset,
                                sections->headers[header.e_shstrndx].sh_size);
}

void
wick_sections_clear (WickSections *sections)
{
  g_clear_pointer (&sections->headers, g_free);
  g_clear_pointer (&sections->names, g_bytes_unref);
}

static const char *
get_name (const WickSections *sections, const Elf64_Shdr *header)
{
  if (sections->names == NULL || header->sh_name >= g_bytes_get_size (sections->names))
    return "";
  return (const char *) g_bytes_get_data (sections->names, NULL) + header->sh_name;
}

const Elf64_Shdr *
wick_sections_find (const WickSections *sections, const char *name)
{
  for (size_t i = 0; i < sections->n_headers; i++)
    if (sections->headers[i].sh_type != SHT_NOBITS
        && g_str_equal (get_name (sections, &sections->headers[i]), name))
      return &sections->headers[i];
  return NULL;
}

static GBytes *
decompress (WickImage *image, uint32_t method, const char *packed, size_t packed_size,
            uint64_t size)
{
  void *data;
  g_autoptr (GBytes) bytes = wick_image_allocate (image, size, &data);
  bool is_whole = false;

  if (bytes != NULL && method == ELFCOMPRESS_ZSTD)
    is_whole = ZSTD_decompress (data, size, packed, packed_size) == size;
  else if (bytes != NULL && method == ELFCOMPRESS_ZLIB)
    {
      struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor ();

      is_whole = decompressor != NULL
                 && libdeflate_zlib_decompress (decompressor, packed, packed_size, data, size, NULL)
                        == LIBDEFLATE_SUCCESS;
      libdeflate_free_decompressor (decompressor);
    }
  return is_whole ? g_steal_pointer (&bytes) : NULL;
}

GBytes *
wick_sections_read (const WickSections *sections, const Elf64_Shdr *header)
{
  g_autoptr (GBytes) bytes =
      header != NULL ? read_range (sections->image, header->sh_offset, header->sh_size) : NULL;
  const char *data;
  size_t size;

  if (bytes == NULL)
    return NULL;
  data = g_bytes_get_data (bytes, &size);
  if (header->sh_flags & SHF_COMPRESSED)
    {
      Elf64_Chdr packing;

      if (size < sizeof packing)
        return NULL;
      memcpy (&packing, data, sizeof packing);
      return decompress (sections->image, packing.ch_type, data + sizeof packing,
                         size - sizeof packing, packing.ch_size);
    }
  if (g_str_has_prefix (get_name (sections, header), ".zdebug") && size >= GNU_HEADER_BYTES
      && g_str_has_prefix (data, GNU_MAGIC))
    {
      uint64_t full_size;

      memcpy (&full_size, data + strlen (GNU_MAGIC), sizeof full_size);
      return decompress (sections->image, ELFCOMPRESS_ZLIB, data + GNU_HEADER_BYTES,
                         size - GNU_HEADER_BYTES, GUINT64_FROM_BE (full_size));
    }
  return g_steal_pointer (&bytes);
}

bool
wick_sections_are_of_go (const WickSections *sections)
{
  return wick_sections_find (sections, ".go.buildinfo") != NULL;
}
