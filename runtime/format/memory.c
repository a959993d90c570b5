#include "format/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FIRST_BUFFER_BYTES 256
#define FIRST_MAP_ENTRIES 256

void *
wick_pages_new (size_t size)
{
  void *pages =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

  if (pages == MAP_FAILED)
    return NULL;
  /* Most of these pages are never touched, and a huge page would make them all resident. */
  if (size >= 1 << 18)
    madvise (pages, size, MADV_NOHUGEPAGE);
  return pages;
}

void
wick_pages_free (void *pages, size_t size)
{
  if (pages != NULL)
    munmap (pages, size);
}

void *
wick_buffer_reach (WickBuffer *buffer, size_t offset, size_t size)
{
  size_t end = offset + size;

  if (end > buffer->capacity || buffer->data == NULL)
    {
      size_t capacity = FIRST_BUFFER_BYTES;
      void *data;

      while (capacity < end)
        capacity *= 2;
      /* calloc leaves a large block untouched, which realloc and memset would not. */
      data = calloc (capacity, 1);
      if (data == NULL)
        return NULL;
      if (buffer->data != NULL)
        memcpy (data, buffer->data, buffer->size);
      free (buffer->data);
      buffer->data = data;
      buffer->capacity = capacity;
    }
  if (end > buffer->size)
    buffer->size = end;
  return buffer->data + offset;
}

void
wick_buffer_clear (WickBuffer *buffer)
{
  free (buffer->data);
  *buffer = (WickBuffer){ 0 };
}

static bool
grow_map (WickMap *map)
{
  WickMap grown = { NULL, map->capacity > 0 ? map->capacity * 2 : FIRST_MAP_ENTRIES, map->count };

  grown.entries = calloc (grown.capacity, sizeof (WickMapEntry));
  if (grown.entries == NULL)
    return false;
  for (size_t i = 0; i < map->capacity; i++)
    if (map->entries[i].value != 0)
      *wick_map_probe (&grown, map->entries[i].key, map->entries[i].scope) = map->entries[i];
  wick_map_clear (map);
  *map = grown;
  return true;
}

bool
wick_map_set (WickMap *map, uint64_t key, uint32_t scope, uint32_t value)
{
  WickMapEntry *entry;

  if (map->count >= map->capacity / 8 * 5 && !grow_map (map))
    return false;
  entry = wick_map_probe (map, key, scope);
  map->count += entry->value == 0;
  *entry = (WickMapEntry){ key, scope, value };
  return true;
}

void
wick_map_clear (WickMap *map)
{
  free (map->entries);
  *map = (WickMap){ 0 };
}
