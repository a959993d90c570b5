#include "unwind/file-frames.h"

#include "unwind/sections.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define MAX_RECORDS (2 * 1024 * 1024)

enum
{
  EH_FRAME,
  DEBUG_FRAME,
  N_TABLES,
};

typedef struct
{
  GBytes *bytes; /* or NULL */
  uintptr_t address;
} Section;

typedef struct
{
  Section sections[N_TABLES];
  GArray *entries; /* of both, sorted */
} FrameIndex;

static bool
read_image (void *image, uintptr_t address, void *bytes, size_t size)
{
  return wick_image_read (image, address, bytes, size);
}

static bool
read_section (void *data, uintptr_t address, void *bytes, size_t size)
{
  const Section *section = data;
  const void *from = g_bytes_get_region (section->bytes, 1, address - section->address, size);

  if (from != NULL)
    memcpy (bytes, from, size);
  return from != NULL;
}

static WickCfiTable
get_table (FrameIndex *index, uint32_t number)
{
  return (WickCfiTable){ read_section, &index->sections[number], number == DEBUG_FRAME };
}

static bool
find_in_search_table (WickImage *image, uintptr_t address, WickCfiTable *table, WickCfiEntry *entry)
{
  uintptr_t low = 0, high = image->n_frame_entries, found = 0;

  while (low < high)
    {
      uintptr_t middle = (low + high) / 2;
      int32_t row[2];

      if (!wick_image_read (image,
                            image->frame_header + WICK_FRAME_TABLE_OFFSET + middle * sizeof row,
                            row, sizeof row))
        return false;
      if (image->frame_header + row[0] > address)
        high = middle;
      else
        {
          found = image->frame_header + row[1];
          low = middle + 1;
        }
    }
  *table = (WickCfiTable){ read_image, image, false };
  return low > 0 && wick_cfi_read_entry (table, found, entry) && entry->start <= address
         && address < entry->end;
}

static GBytes *
read_debug_frame (const WickSections *sections)
{
  const Elf64_Shdr *header = wick_sections_find (sections, ".debug_frame");

  return wick_sections_read (
      sections, header != NULL ? header : wick_sections_find (sections, ".zdebug_frame"));
}

static GPtrArray *
list_debug_paths (const WickSections *sections, const char *image_path)
{
  const WickImage *image = sections->image;
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  GString *by_id = g_string_new (DEBUG_ROOT "/.build-id/");
  g_autofree char *folder = g_path_get_dirname (image_path);
  g_autoptr (GBytes) link =
      wick_sections_read (sections, wick_sections_find (sections, ".gnu_debuglink"));

  for (size_t i = 0; i < image->build_id_size; i++)
    g_string_append_printf (by_id, i == 0 ? "%02x/" : "%02x", image->build_id[i]);
  g_ptr_array_add (paths, g_string_free (g_string_append (by_id, ".debug"), FALSE));
  g_ptr_array_add (paths, g_strconcat (image_path, ".debug", NULL));
  if (link != NULL && g_bytes_get_size (link) < PATH_MAX)
    {
      const char *name = g_bytes_get_data (link, NULL);

      g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
      g_ptr_array_add (paths, g_build_filename (folder, ".debug", name, NULL));
      g_ptr_array_add (paths, g_build_filename (DEBUG_ROOT, folder, name, NULL));
    }
  return paths;
}

static GBytes *
read_separate_debug_frame (const WickSections *sections, const WickDebugSearch *search)
{
  WickImage *image = sections->image;
  g_autoptr (GPtrArray) paths = NULL;
  GBytes *bytes = NULL;

  if (image->build_id_size == 0 || search->open_path == NULL)
    return NULL;
  paths = list_debug_paths (sections, search->image_path);
  for (guint i = 0; i < paths->len && bytes == NULL; i++)
    {
      int fd = search->open_path (search->data, paths->pdata[i]);
      WickImage *debug = fd >= 0 ? wick_image_open_debug_file (image, fd) : NULL;
      WickSections debug_sections;

      if (debug == NULL)
        continue;
      wick_sections_init (&debug_sections, debug);
      bytes = read_debug_frame (&debug_sections);
      wick_sections_clear (&debug_sections);
      wick_image_unref (debug);
    }
  return bytes;
}

static void
add_table (FrameIndex *index, uint32_t number, GBytes *bytes, uintptr_t address)
{
  WickCfiTable table = get_table (index, number);

  index->sections[number] = (Section){ bytes, address };
  if (bytes != NULL)
    wick_cfi_list_entries (&table, address, address + g_bytes_get_size (bytes), number, MAX_RECORDS,
                           index->entries);
}

static void
free_index (void *data)
{
  FrameIndex *index = data;

  for (int i = 0; i < N_TABLES; i++)
    g_clear_pointer (&index->sections[i].bytes, g_bytes_unref);
  g_array_unref (index->entries);
  g_free (index);
}

static FrameIndex *
build_index (WickImage *image, const WickDebugSearch *search)
{
  FrameIndex *index = g_new0 (FrameIndex, 1);
  g_auto (WickSections) sections;
  const Elf64_Shdr *eh_frame;

  index->entries = g_array_new (FALSE, FALSE, sizeof (WickCfiEntry));
  wick_sections_init (&sections, image);
  eh_frame = wick_sections_find (&sections, ".eh_frame");
  if (image->n_frame_entries == 0 && eh_frame != NULL)
    add_table (index, EH_FRAME, wick_sections_read (&sections, eh_frame), eh_frame->sh_addr);
  /* Go's .debug_frame is wrong where its code changes stacks. go-frames.c unwinds that code. */
  if (wick_image_has_file (image) && !wick_sections_are_of_go (&sections))
    {
      GBytes *bytes = read_debug_frame (&sections);

      add_table (index, DEBUG_FRAME,
                 bytes != NULL ? bytes : read_separate_debug_frame (&sections, search), 0);
    }
  wick_cfi_sort_entries (index->entries);
  return index;
}

bool
wick_file_frames_find (WickImage *image, const WickDebugSearch *search, uintptr_t address,
                       WickCfiTable *table, WickCfiEntry *entry)
{
  const WickCfiEntry *found;
  FrameIndex *index;

  if (find_in_search_table (image, address, table, entry))
    return true;
  if (image->frame_index.data == NULL && search != NULL)
    image->frame_index = (WickImagePart){ build_index (image, search), free_index };
  index = image->frame_index.data;
  found = index != NULL ? wick_cfi_find_entry (index->entries, address) : NULL;
  if (found == NULL)
    return false;
  *table = get_table (index, found->table_number);
  *entry = *found;
  return true;
}
