/* A sparse array and a hash map of numbers, for the tables that every sample passes through. Both
 * are empty when zeroed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed and untouched, or NULL. */
void *wick_pages_new (size_t size);
void wick_pages_free (void *pages, size_t size);

typedef struct
{
  char *data;
  size_t size;
  size_t capacity;
} WickBuffer;

/* Returns `size` bytes at `offset`, growing to hold them, or NULL. Growing moves the data. Bytes
 * that were never written are zero. */
void *wick_buffer_reach (WickBuffer *buffer, size_t offset, size_t size);
void wick_buffer_clear (WickBuffer *buffer);

#define WICK_BUFFER_REACH(buffer, Type, index)                                                     \
  ((Type *) wick_buffer_reach (buffer, (size_t) (index) * sizeof (Type), sizeof (Type)))
#define WICK_BUFFER_COUNT(buffer, Type) ((buffer)->size / sizeof (Type))

typedef struct
{
  uint64_t key;
  uint32_t scope;
  uint32_t value;
} WickMapEntry;

/* From (key, scope) to a value other than 0. */
typedef struct
{
  WickMapEntry *entries;
  size_t capacity;
  size_t count;
} WickMap;

static inline uint64_t
wick_hash_step (uint64_t hash, uint64_t value)
{
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 29);
}

static inline WickMapEntry *
wick_map_probe (const WickMap *map, uint64_t key, uint32_t scope)
{
  for (size_t i = wick_hash_step (key, (uint64_t) scope << 32 | scope) >> 20;; i++)
    {
      WickMapEntry *entry = &map->entries[i & (map->capacity - 1)];

      if (entry->value == 0 || (entry->key == key && entry->scope == scope))
        return entry;
    }
}

/* 0 if absent. */
static inline uint32_t
wick_map_get (const WickMap *map, uint64_t key, uint32_t scope)
{
  return map->count > 0 ? wick_map_probe (map, key, scope)->value : 0;
}

bool wick_map_set (WickMap *map, uint64_t key, uint32_t scope, uint32_t value);
void wick_map_clear (WickMap *map);
