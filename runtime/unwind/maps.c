#include "unwind/maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"
#define READ_BYTES 16384
#define MAX_TEXT_BYTES (64 * 1024 * 1024)

void
wick_maps_strip_deleted (char *path)
{
  if (g_str_has_suffix (path, DELETED_SUFFIX))
    path[strlen (path) - strlen (DELETED_SUFFIX)] = '\0';
}

/* A line has the form `start-end perms offset major:minor inode path`. */
static bool
parse_line (char *at, WickMapping *mapping)
{
  unsigned major_number;

  mapping->start = strtoull (at, &at, 16);
  if (*at != '-')
    return false;
  mapping->end = strtoull (at + 1, &at, 16);
  if (strnlen (at, 6) < 6)
    return false;
  mapping->is_readable = at[1] == 'r';
  mapping->is_code = at[3] == 'x';
  mapping->file_offset = strtoull (at + 6, &at, 16);
  major_number = strtoul (at, &at, 16);
  if (*at != ':')
    return false;
  mapping->device = makedev (major_number, strtoul (at + 1, &at, 16));
  mapping->inode = strtoull (at, &at, 10);
  mapping->path = at + strspn (at, " ");
  wick_maps_strip_deleted (at);
  return mapping->start < mapping->end;
}

static GString *
read_text (int fd)
{
  GString *text = g_string_sized_new (READ_BYTES);
  char part[READ_BYTES];
  ssize_t size;

  while (text->len < MAX_TEXT_BYTES && (size = pread (fd, part, sizeof part, text->len)) > 0)
    g_string_append_len (text, part, size);
  return text;
}

bool
wick_maps_read (WickMaps *maps, int fd)
{
  g_autoptr (GString) text = read_text (fd);
  g_autoptr (GArray) mappings = g_array_new (FALSE, FALSE, sizeof (WickMapping));
  uintptr_t last_end = 0;
  char probe;

  /* If the process has ended during the read, the list is cut off. */
  if (pread (fd, &probe, 1, 0) != 1)
    return false;
  for (char *line = text->str, *end; (end = strchr (line, '\n')) != NULL; line = end + 1)
    {
      WickMapping mapping;

      *end = '\0';
      /* A mapping that changes during the read can be listed twice. */
      if (parse_line (line, &mapping) && mapping.end > last_end)
        {
          mapping.file_offset += MAX (mapping.start, last_end) - mapping.start;
          mapping.start = MAX (mapping.start, last_end);
          last_end = mapping.end;
          g_array_append_val (mappings, mapping);
        }
    }
  wick_maps_clear (maps);
  maps->mappings = g_array_steal (mappings, &maps->n_mappings);
  maps->text = g_string_free (g_steal_pointer (&text), FALSE);
  return true;
}

void
wick_maps_insert (WickMaps *maps, const WickMapping *mapping)
{
  const WickMapping *old = maps->mappings;
  WickMapping *merged = g_new (WickMapping, maps->n_mappings + 2), *next = merged;

  if (maps->added_paths == NULL)
    maps->added_paths = g_string_chunk_new (1024);
  for (size_t i = 0; i < maps->n_mappings && old[i].start < mapping->start; i++)
    {
      *next = old[i];
      next++->end = MIN (old[i].end, mapping->start);
    }
  *next = *mapping;
  next++->path = g_string_chunk_insert_const (maps->added_paths, mapping->path);
  for (size_t i = 0; i < maps->n_mappings; i++)
    if (old[i].end > mapping->end)
      {
        *next = old[i];
        next->start = MAX (old[i].start, mapping->end);
        next->file_offset += next->start - old[i].start;
        next++;
      }
  g_free (maps->mappings);
  maps->mappings = merged;
  maps->n_mappings = next - merged;
}

void
wick_maps_clear (WickMaps *maps)
{
  g_clear_pointer (&maps->added_paths, g_string_chunk_free);
  g_free (maps->mappings);
  g_free (maps->text);
  *maps = (WickMaps){ 0 };
}

static int
compare_address (const void *key, const void *element)
{
  uintptr_t address = *(const uintptr_t *) key;
  const WickMapping *mapping = element;

  return address < mapping->start ? -1 : address >= mapping->end;
}

const WickMapping *
wick_maps_find (const WickMaps *maps, uintptr_t address)
{
  if (maps->n_mappings == 0)
    return NULL;
  return bsearch (&address, maps->mappings, maps->n_mappings, sizeof (WickMapping),
                  compare_address);
}
