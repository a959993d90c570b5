#include "signal/python-objects.h"

#include <string.h>

#define WORD sizeof (uint64_t)
#define MAX_COMPARED_BYTES 15
/* An attribute is looked for among the first this many of its object. */
#define MAX_ATTRIBUTES 64

/* The installed headers of 3.9 and 3.10 do not describe the keys of a dict, and those of later
 * versions give the next two only as code. */
#define MANAGED_DICT (-3 * WORD)           /* from an object to the pointer to its dict */
#define MANAGED_VALUES_IN_3_11 (-4 * WORD) /* likewise to its values, if it has no dict */
#define OLD_KEYS_SIZE 8
#define OLD_KEYS_N_ENTRIES 32
#define OLD_KEYS_INDEX 40
#define KEYS_LOG2_INDEX_BYTES 9
#define KEYS_KIND 10 /* 0 if the entries have hashes */
#define KEYS_N_ENTRIES 24
#define KEYS_INDEX 32

/* The attributes of an object. */
typedef struct
{
  uint64_t keys;
  uint64_t values; /* an array in the order of the keys; or 0, if each value follows its key */
} Attributes;

WICK_SIGNAL_SAFE bool
wick_python_is_alive (WickPythonMemory *memory, uint64_t address, uint64_t type)
{
  uint64_t count = wick_memory_cache_get_word (&memory->cache, address);

  /* Python's allocator links a freed block through its first word. A count has 32 bits, and flags
   * only above bit 48. malloc overwrites the type too. */
  return count != 0 && (count >> 32 & 0xffff) == 0
         && wick_memory_cache_get_word (&memory->cache, address + WICK_PYTHON_OBJECT_TYPE) == type;
}

WICK_SIGNAL_SAFE WickPythonString
wick_python_find_string (WickPythonMemory *memory, uint64_t address)
{
  const WickPythonLayout *layout = &memory->interpreter->layout;
  uint64_t state = wick_memory_cache_get (&memory->cache, address + layout->string_state, 4);
  uint32_t kind = state >> layout->string_kind_shift % 32 & 7;
  WickPythonString string = {
    .data = address + layout->string_compact_data,
    .n_bytes = wick_memory_cache_get_word (&memory->cache, address + layout->string_length) * kind,
    .character_bytes = kind,
  };

  if (kind != 1 && kind != 2 && kind != 4)
    return (WickPythonString){ 0 };
  if (!(state >> layout->string_compact_shift % 32 & 1))
    string.data = wick_memory_cache_get_word (&memory->cache, string.data);
  else if (state >> layout->string_ascii_shift % 32 & 1)
    string.data = address + layout->string_ascii_data;
  return string;
}

WICK_SIGNAL_SAFE bool
wick_python_string_ends_with (WickPythonMemory *memory, WickPythonString string, const char *ending)
{
  size_t size = strnlen (ending, MAX_COMPARED_BYTES);
  char found[MAX_COMPARED_BYTES];

  if (string.character_bytes != 1 || string.n_bytes < size
      || !wick_memory_cache_read (&memory->cache, string.data + string.n_bytes - size, found, size))
    return false;
  for (size_t i = 0; i < size; i++)
    if (found[i] != ending[i])
      return false;
  return true;
}

WICK_SIGNAL_SAFE static Attributes
find_attributes (WickPythonMemory *memory, uint64_t object)
{
  const WickPythonLayout *layout = &memory->interpreter->layout;
  WickMemoryCache *cache = &memory->cache;
  uint64_t type = wick_memory_cache_get_word (cache, object + WICK_PYTHON_OBJECT_TYPE);
  uint64_t dict = wick_memory_cache_get_word (
      cache, object
                 + (layout->minor <= 10
                        ? wick_memory_cache_get_word (cache, type + layout->type_dict_offset)
                        : MANAGED_DICT));
  Attributes found = { 0 };

  if (layout->minor == 11 && dict == 0)
    found.values = wick_memory_cache_get_word (cache, object + MANAGED_VALUES_IN_3_11);
  else if (layout->minor == 12 && dict & 1)
    found.values = dict + 1;
  else if (layout->minor >= 13 && dict == 0)
    found.values = object + wick_memory_cache_get_word (cache, type + WICK_PYTHON_TYPE_BASIC_SIZE);
  if (found.values != 0)
    found.keys = wick_memory_cache_get_word (cache, type + layout->type_shared_keys);
  else
    found = (Attributes){ wick_memory_cache_get_word (cache, dict + layout->dict_keys),
                          wick_memory_cache_get_word (cache, dict + layout->dict_values) };
  found.values += found.values != 0 ? layout->values_items : 0;
  return found;
}

WICK_SIGNAL_SAFE uint64_t
wick_python_find_attribute (WickPythonMemory *memory, uint64_t object, const char *name)
{
  WickMemoryCache *cache = &memory->cache;
  Attributes attributes = find_attributes (memory, object);
  uint64_t keys = attributes.keys, entry, n_entries;
  bool has_hashes = true;

  /* The entries follow an index, whose items are as wide as its size demands. */
  if (memory->interpreter->layout.minor <= 10)
    {
      uint64_t size = wick_memory_cache_get_word (cache, keys + OLD_KEYS_SIZE);

      entry = keys + OLD_KEYS_INDEX + size * (size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4);
      n_entries = wick_memory_cache_get_word (cache, keys + OLD_KEYS_N_ENTRIES);
    }
  else
    {
      entry = keys + KEYS_INDEX
              + (1ull << wick_memory_cache_get (cache, keys + KEYS_LOG2_INDEX_BYTES, 1) % 64);
      n_entries = wick_memory_cache_get_word (cache, keys + KEYS_N_ENTRIES);
      has_hashes = wick_memory_cache_get (cache, keys + KEYS_KIND, 1) == 0;
    }
  for (uint64_t i = 0; i < WICK_MIN (n_entries, MAX_ATTRIBUTES); i++, entry += 2 * WORD)
    {
      WickPythonString key;

      entry += has_hashes ? WORD : 0;
      key = wick_python_find_string (memory, wick_memory_cache_get_word (cache, entry));
      if (key.n_bytes == strnlen (name, MAX_COMPARED_BYTES)
          && wick_python_string_ends_with (memory, key, name))
        return wick_memory_cache_get_word (
            cache, attributes.values != 0 ? attributes.values + i * WORD : entry + WORD);
    }
  return 0;
}
