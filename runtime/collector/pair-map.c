#include "collector/pair-map.h"

#include <glib.h>

#define FIRST_CAPACITY 256

static void
grow (WickPairMap *map)
{
  WickPairMap grown = { NULL, MAX (map->capacity * 2, FIRST_CAPACITY), map->count };

  grown.entries = g_new0 (WickPairMapEntry, grown.capacity);
  for (size_t i = 0; i < map->capacity; i++)
    if (map->entries[i].id != 0)
      *wick_pair_map_probe (&grown, map->entries[i].key, map->entries[i].scope) = map->entries[i];
  g_free (map->entries);
  *map = grown;
}

void
wick_pair_map_set (WickPairMap *map, uint64_t key, uint32_t scope, uint32_t id)
{
  WickPairMapEntry *entry;

  if (map->count >= map->capacity / 8 * 5)
    grow (map);
  entry = wick_pair_map_probe (map, key, scope);
  map->count += entry->id == 0;
  *entry = (WickPairMapEntry){ key, scope, id };
}

void
wick_pair_map_clear (WickPairMap *map)
{
  g_free (map->entries);
  *map = (WickPairMap){ 0 };
}
