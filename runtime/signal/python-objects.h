/* Reads Python's strings and the attributes of its objects, through pointers that may be wrong. */
#pragma once

#include "channel/python.h"
#include "signal/memory-cache.h"

typedef struct
{
  const WickPythonInterpreter *interpreter;
  WickMemoryCache cache;
} WickPythonMemory;

typedef struct
{
  uint64_t data; /* 0 if it is not a string that can be read */
  uint64_t n_bytes;
  uint32_t character_bytes;
} WickPythonString;

/* From 3.14, the lowest bits of an object's address in a frame say how the frame holds it. */
WICK_SIGNAL_SAFE static inline uint64_t
wick_python_get_reference (WickPythonMemory *memory, uint64_t address)
{
  return wick_memory_cache_get_word (&memory->cache, address) & -sizeof (uint64_t);
}

/* Whether an object of that type is at `address`, and has not been freed. */
WICK_SIGNAL_SAFE bool wick_python_is_alive (WickPythonMemory *memory, uint64_t address,
                                            uint64_t type);
WICK_SIGNAL_SAFE WickPythonString wick_python_find_string (WickPythonMemory *memory,
                                                           uint64_t address);
/* Returns the value of an attribute of an instance of a plain Python class, or 0. `name` is ASCII
 * of at most 15 characters. */
WICK_SIGNAL_SAFE uint64_t wick_python_find_attribute (WickPythonMemory *memory, uint64_t object,
                                                      const char *name);
/* Whether `string` is ASCII that ends with `ending`, which has at most 15 characters. */
WICK_SIGNAL_SAFE bool wick_python_string_ends_with (WickPythonMemory *memory,
                                                    WickPythonString string, const char *ending);
