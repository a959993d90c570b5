/* A hash table from a pair of numbers to an id. The collector looks up every frame of every sample
 * in one, so the pairs are stored in the table itself and collisions go to the next entry.
 *
 * A GHashTable needs an allocation for each pair: it takes 1.7 times as long, which adds 1 µs to a
 * sample of 20 frames, and twice the memory. */
#pragma once

#include "format/hash.h"

#include <stddef.h>

typedef struct
{
  uint64_t key;
  uint32_t scope;
  uint32_t id; /* 0 if the entry is unused */
} WickPairMapEntry;

/* A zeroed struct is an empty table. */
typedef struct
{
  WickPairMapEntry *entries;
  size_t capacity; /* 0 or a power of two */
  size_t count;
} WickPairMap;

/* Returns the pair's entry, or the unused one where it belongs. */
static inline WickPairMapEntry *
wick_pair_map_probe (const WickPairMap *map, uint64_t key, uint32_t scope)
{
  for (size_t i = wick_hash_step (key, (uint64_t) scope << 32 | scope) >> 20;; i++)
    {
      WickPairMapEntry *entry = &map->entries[i & (map->capacity - 1)];

      if (entry->id == 0 || (entry->key == key && entry->scope == scope))
        return entry;
    }
}

/* Returns 0 if the pair is not in the table. */
static inline uint32_t
wick_pair_map_get (const WickPairMap *map, uint64_t key, uint32_t scope)
{
  return map->count > 0 ? wick_pair_map_probe (map, key, scope)->id : 0;
}

/* `id` must not be 0. */
void wick_pair_map_set (WickPairMap *map, uint64_t key, uint32_t scope, uint32_t id);
void wick_pair_map_clear (WickPairMap *map);
