#include "unwind/image.h"

#include "format/hash.h"

#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SEGMENTS 64
#define MAX_NOTE_BYTES 1024
#define MAX_CACHED_RULES 65536
/* With more files than this, those that no process uses are closed. */
#define MAX_IDLE_FILES 128
#define CACHE_LINE_BYTES 1024
#define N_CACHE_LINES 2048
/* A sparse or compressed file can claim tables of any size. */
#define MAX_TABLE_BYTES (128 * 1024 * 1024)
#define MAX_BYTES_OF_ALL_TABLES (512 * 1024 * 1024)

typedef struct
{
  uint64_t serial; /* of the image; 0 if unused */
  uintptr_t address;
} LineKey;

struct WickImages
{
  GHashTable *files; /* by device, inode, size and time; holds a reference */
  WickImage *vdso;
  uint64_t last_serial;
  size_t n_table_bytes;
  LineKey keys[N_CACHE_LINES];
  uint8_t lines[N_CACHE_LINES][CACHE_LINE_BYTES];
};

WickImages *
wick_images_new (void)
{
  WickImages *images = g_new0 (WickImages, 1);

  images->files =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) wick_image_unref);
  return images;
}

void
wick_images_free (WickImages *images)
{
  g_hash_table_unref (images->files);
  g_clear_pointer (&images->vdso, wick_image_unref);
  g_free (images);
}

static size_t
read_file (const WickImage *image, uint64_t offset, void *bytes, size_t size)
{
  if (image->fd >= 0)
    {
      ssize_t n_read = pread (image->fd, bytes, size, (off_t) offset);

      return MAX (n_read, 0);
    }
  for (guint i = 0; i < image->mappings->len; i++)
    {
      const WickMapping *mapping = &g_array_index (image->mappings, WickMapping, i);
      uint64_t distance = offset - mapping->file_offset;

      if (distance < mapping->end - mapping->start)
        return image->read_memory (image->reader_data, mapping->start + distance, bytes,
                                   MIN (size, mapping->end - mapping->start - distance));
    }
  return 0;
}

bool
wick_image_read_file (const WickImage *image, uint64_t offset, void *bytes, size_t size)
{
  return read_file (image, offset, bytes, size) == size;
}

typedef struct
{
  WickImages *owner;
  size_t size;
  char data[];
} Table;

static void
free_table (void *data)
{
  Table *table = data;

  table->owner->n_table_bytes -= table->size;
  g_free (table);
}

GBytes *
wick_image_allocate (WickImage *image, uint64_t size, void **data)
{
  Table *table;

  if (size == 0 || size > MAX_TABLE_BYTES
      || image->owner->n_table_bytes + size > MAX_BYTES_OF_ALL_TABLES
      || (table = g_try_malloc0 (sizeof *table + size + 1)) == NULL)
    return NULL;
  table->owner = image->owner;
  table->size = size;
  image->owner->n_table_bytes += size;
  *data = table->data;
  return g_bytes_new_with_free_func (table->data, size, free_table, table);
}

static const uint8_t *
get_cache_line (WickImage *image, uintptr_t address)
{
  size_t index = (address / CACHE_LINE_BYTES + image->serial * 0x2545) % N_CACHE_LINES;
  LineKey *key = &image->owner->keys[index];
  uint8_t *line = image->owner->lines[index];

  if (key->serial == image->serial && key->address == address)
    return line;
  for (size_t i = 0; i < image->n_segments; i++)
    {
      const Elf64_Phdr *segment = &image->segments[i];
      size_t size;

      if (segment->p_type != PT_LOAD || address + CACHE_LINE_BYTES <= segment->p_vaddr
          || address >= segment->p_vaddr + segment->p_memsz)
        continue;
      key->serial = 0;
      size =
          read_file (image, address - segment->p_vaddr + segment->p_offset, line, CACHE_LINE_BYTES);
      /* What lies past the end of the file is zero in memory. */
      if (size == 0 && address < segment->p_vaddr + segment->p_filesz)
        return NULL;
      memset (line + size, 0, CACHE_LINE_BYTES - size);
      *key = (LineKey){ image->serial, address };
      return line;
    }
  return NULL;
}

bool
wick_image_read (WickImage *image, uintptr_t address, void *bytes, size_t size)
{
  for (size_t n_read = 0; n_read < size;)
    {
      size_t offset = (address + n_read) % CACHE_LINE_BYTES;
      size_t part = MIN (size - n_read, CACHE_LINE_BYTES - offset);
      const uint8_t *line = get_cache_line (image, address + n_read - offset);

      if (line == NULL)
        return false;
      memcpy ((char *) bytes + n_read, line + offset, part);
      n_read += part;
    }
  return true;
}

static void
read_build_id (WickImage *image, const Elf64_Phdr *segment)
{
  size_t alignment = segment->p_align == 8 ? 8 : 4;
  uint8_t notes[MAX_NOTE_BYTES];
  size_t size = read_file (image, segment->p_offset, notes, MIN (segment->p_filesz, sizeof notes));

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
          && note.n_descsz <= sizeof image->build_id)
        {
          image->build_id_size = note.n_descsz;
          memcpy (image->build_id, notes + content, note.n_descsz);
        }
      at = (content + note.n_descsz + alignment - 1) & -alignment;
    }
}

static void
read_frame_header (WickImage *image, uintptr_t address)
{
  struct
  {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    uint32_t pointer, count;
  } header;

  /* Only the form that every linker writes is accepted: a 4-byte pointer, a count in udata4, and a
   * table in datarel sdata4. */
  if (wick_image_read (image, address, &header, sizeof header) && header.version == 1
      && (header.pointer_encoding & 7) == 3 && header.count_encoding == 0x03
      && header.table_encoding == 0x3b)
    {
      image->frame_header = address;
      image->n_frame_entries = header.count;
    }
}

static WickImage *
new_image (WickImages *images, int fd)
{
  WickImage *image = g_new0 (WickImage, 1);

  image->owner = images;
  image->n_references = 1;
  image->serial = ++images->last_serial;
  image->fd = fd;
  image->mappings = g_array_new (FALSE, FALSE, sizeof (WickMapping));
  image->rules = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return image;
}

/* Reads the ELF header and the segments. If they are missing, it frees the image and returns
 * NULL. */
static WickImage *
read_headers (WickImage *image)
{
  Elf64_Phdr segments[MAX_SEGMENTS] = { 0 };
  Elf64_Ehdr header;

  if (read_file (image, 0, &header, sizeof header) == sizeof header
      && memcmp (header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64)
    image->n_segments = read_file (image, header.e_phoff, segments,
                                   MIN (header.e_phnum, MAX_SEGMENTS) * sizeof *segments)
                        / sizeof *segments;
  if (image->n_segments == 0)
    {
      wick_image_unref (image);
      return NULL;
    }
  image->segments = g_memdup2 (segments, image->n_segments * sizeof *segments);
  for (size_t i = 0; i < image->n_segments; i++)
    if (segments[i].p_type == PT_NOTE)
      read_build_id (image, &segments[i]);
    else if (segments[i].p_type == PT_GNU_EH_FRAME)
      read_frame_header (image, segments[i].p_vaddr);
  return image;
}

WickImage *
wick_image_ref (WickImage *image)
{
  if (image != NULL)
    image->n_references++;
  return image;
}

static gboolean
is_idle (gpointer key, gpointer image, gpointer data)
{
  return ((WickImage *) image)->n_references == 1;
}

WickImage *
wick_images_get_file (WickImages *images, int fd)
{
  struct stat status = { 0 };
  uint64_t mtime_ns;
  WickImage *image;
  char key[80];

  fstat (fd, &status);
  mtime_ns = status.st_mtim.tv_sec * WICK_SECOND + status.st_mtim.tv_nsec;
  g_snprintf (key, sizeof key, "%lx %lx %lx %lx", status.st_dev, status.st_ino, status.st_size,
              mtime_ns);
  image = g_hash_table_lookup (images->files, key);
  if (image != NULL)
    {
      close (fd);
      return wick_image_ref (image);
    }
  image = read_headers (new_image (images, fd));
  if (image == NULL)
    return NULL;
  image->file_size = status.st_size;
  image->mtime_ns = image->opened_mtime_ns = mtime_ns;
  /* Two memfds can have the same name, size and time. */
  if (status.st_nlink == 0 && image->build_id_size == 0)
    image->mtime_ns = wick_hash_step (mtime_ns, status.st_ino) >> 1;
  if (g_hash_table_size (images->files) % MAX_IDLE_FILES == 0)
    g_hash_table_foreach_remove (images->files, is_idle, NULL);
  g_hash_table_insert (images->files, g_strdup (key), wick_image_ref (image));
  return image;
}

WickImage *
wick_images_get_mapped (WickImages *images, const WickMaps *maps, const WickMapping *mapping,
                        WickMemoryReader read_memory, void *reader_data)
{
  WickImage *image = new_image (images, -1);

  for (size_t i = 0; i < maps->n_mappings && image->mappings->len < MAX_SEGMENTS; i++)
    if (maps->mappings[i].inode == mapping->inode && maps->mappings[i].device == mapping->device
        && maps->mappings[i].is_readable)
      g_array_append_val (image->mappings, maps->mappings[i]);
  image->read_memory = read_memory;
  image->reader_data = reader_data;
  image->file_size = 1;
  image = read_headers (image);
  if (image != NULL && image->build_id_size == 0)
    image->mtime_ns = (uint64_t) g_random_int () << 31 ^ g_random_int ();
  return image;
}

WickImage *
wick_image_open_debug_file (const WickImage *image, int fd)
{
  WickImage *debug = read_headers (new_image (image->owner, fd));
  struct stat status;

  if (debug != NULL && fstat (fd, &status) == 0 && debug->build_id_size == image->build_id_size
      && memcmp (debug->build_id, image->build_id, image->build_id_size) == 0)
    debug->file_size = status.st_size;
  else
    g_clear_pointer (&debug, wick_image_unref);
  return debug;
}

bool
wick_image_has_file (const WickImage *image)
{
  return image->fd >= 0;
}

bool
wick_image_is_deleted (const WickImage *image)
{
  struct stat status;

  return image->fd < 0 || (fstat (image->fd, &status) == 0 && status.st_nlink == 0);
}

bool
wick_image_is_at (const WickImage *image, const char *path)
{
  struct stat own, other;

  return fstat (image->fd, &own) == 0 && stat (path, &other) == 0 && own.st_ino == other.st_ino
         && own.st_dev == other.st_dev;
}

bool
wick_image_has_changed (const WickImage *image)
{
  struct stat status;

  return image->fd >= 0
         && (fstat (image->fd, &status) < 0 || (uint64_t) status.st_size != image->file_size
             || status.st_mtim.tv_sec * WICK_SECOND + status.st_mtim.tv_nsec
                    != image->opened_mtime_ns);
}

static size_t
read_own_memory (void *data, uintptr_t address, void *bytes, size_t size)
{
  memcpy (bytes, (const void *) address, size);
  return size;
}

WickImage *
wick_images_get_vdso (WickImages *images)
{
  const Elf64_Ehdr *header = (const Elf64_Ehdr *) getauxval (AT_SYSINFO_EHDR);

  if (images->vdso == NULL && header != NULL)
    {
      /* The section headers are at the end of the vDSO, so their offset serves as its size. */
      WickMapping whole = { .start = (uintptr_t) header,
                            .end = (uintptr_t) header + header->e_shoff };

      images->vdso = new_image (images, -1);
      images->vdso->read_memory = read_own_memory;
      g_array_append_val (images->vdso->mappings, whole);
      images->vdso = read_headers (images->vdso);
    }
  return wick_image_ref (images->vdso);
}

void
wick_image_unref (WickImage *image)
{
  if (--image->n_references > 0)
    return;
  if (image->fd >= 0)
    close (image->fd);
  if (image->frame_index.data != NULL)
    image->frame_index.free (image->frame_index.data);
  if (image->go_table.data != NULL)
    image->go_table.free (image->go_table.data);
  if (image->symbols.data != NULL)
    image->symbols.free (image->symbols.data);
  g_array_unref (image->mappings);
  g_hash_table_unref (image->rules);
  g_free (image->segments);
  g_free (image);
}

const WickRuleRange *
wick_image_find_rule (const WickImage *image, uintptr_t address)
{
  return g_hash_table_lookup (image->rules, GSIZE_TO_POINTER (address));
}

void
wick_image_cache_rule (WickImage *image, uintptr_t address, WickRuleRange range)
{
  if (g_hash_table_size (image->rules) == MAX_CACHED_RULES)
    g_hash_table_remove_all (image->rules);
  g_hash_table_insert (image->rules, GSIZE_TO_POINTER (address), g_memdup2 (&range, sizeof range));
}
