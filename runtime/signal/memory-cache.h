/* Reads memory through pointers that may be wrong, without a fault and with few system calls.
 *
 * Only the kernel can read such memory safely, and a system call takes a microsecond or two. But
 * one call can fetch hundreds of pieces. So the caller first says which pieces it wants, then loads
 * them all, and then reads them from this cache. A linked list cannot be asked for in advance. For
 * that the cache remembers which lines the last walk used, and loads those first. */
#pragma once

#include "channel/common.h"

#include <sys/uio.h>

#define WICK_CACHE_LINE_BYTES 128
#define WICK_CACHE_LINES 4096
#define WICK_MAX_CACHE_HINTS 512
#define WICK_MAX_GATHERED_PIECES 512

/* Copies the pieces one after another into `into`, and stops at the first unreadable byte. Returns
 * how many bytes it has copied. */
typedef size_t (*WickGather) (void *data, const struct iovec *pieces, size_t n_pieces,
                              const struct iovec *into);

/* The addresses of the lines that a walk has used. Empty when zeroed. */
typedef struct
{
  uint32_t n_lines;
  uint64_t lines[WICK_MAX_CACHE_HINTS];
} WickCacheHints;

/* This struct is large, but only the pages that are used take memory. */
typedef struct
{
  /* While this is not NULL, the lines that are read are added to it. */
  WickCacheHints *hints;

  /* Private. */
  WickGather gather;
  void *data;
  uint32_t n_lines;
  uint32_t n_loaded;
  struct iovec pieces[WICK_MAX_GATHERED_PIECES];
  uint16_t by_address[2 * WICK_CACHE_LINES]; /* an entry counts if that line has that address */
  uint8_t states[WICK_CACHE_LINES];
  uint64_t addresses[WICK_CACHE_LINES];
  _Alignas(64) uint8_t bytes[WICK_CACHE_LINES][WICK_CACHE_LINE_BYTES];
} WickMemoryCache;

/* Forgets all memory. If there are hints, it loads their lines and begins to collect new ones. */
WICK_SIGNAL_SAFE void wick_memory_cache_begin (WickMemoryCache *cache, WickGather gather,
                                               void *data, WickCacheHints *hints);
/* Adds memory to what the next load fetches. */
WICK_SIGNAL_SAFE void wick_memory_cache_want (WickMemoryCache *cache, uint64_t address,
                                              size_t size);
/* Whether that address has been loaded or wanted. */
WICK_SIGNAL_SAFE bool wick_memory_cache_has (const WickMemoryCache *cache, uint64_t address);
/* Loads all that is wanted, if any of these bytes is missing. Returns whether it could read all. */
WICK_SIGNAL_SAFE bool wick_memory_cache_read (WickMemoryCache *cache, uint64_t address, void *bytes,
                                              size_t size);
/* Reads a little-endian number of up to 8 bytes. Returns 0 if it is unreadable. */
WICK_SIGNAL_SAFE uint64_t wick_memory_cache_get (WickMemoryCache *cache, uint64_t address,
                                                 size_t size);

WICK_SIGNAL_SAFE static inline uint64_t
wick_memory_cache_get_word (WickMemoryCache *cache, uint64_t address)
{
  return wick_memory_cache_get (cache, address, sizeof (uint64_t));
}
