#include "signal/memory-cache.h"

#include <string.h>

#define LINE WICK_CACHE_LINE_BYTES
#define NO_LINE UINT32_MAX
/* The kernel maps nothing below the first address, and refuses a whole call for a piece above the
 * second. */
#define MIN_ADDRESS 4096
#define MAX_ADDRESS ((1ull << 48) - 4096)
/* More than this is read past the cache. */
#define MAX_CACHED_BYTES 2048
/* Each unreadable line costs a system call. After this many, a load gives up on the rest. */
#define MAX_FAILURES 8

typedef enum
{
  UNREADABLE,
  READABLE,
  HINTED, /* readable, and in the hints already */
} LineState;

WICK_SIGNAL_SAFE static inline size_t
hash_address (uint64_t address)
{
  return (address / LINE * WICK_PHASE_STEP >> 40) % (2 * WICK_CACHE_LINES);
}

WICK_SIGNAL_SAFE static inline uint32_t
find_line (const WickMemoryCache *cache, uint64_t start)
{
  uint32_t line = cache->by_address[hash_address (start)];

  return line < cache->n_lines && cache->addresses[line] == start ? line : NO_LINE;
}

WICK_SIGNAL_SAFE static inline bool
is_possible (uint64_t address, size_t size)
{
  return address >= MIN_ADDRESS && address < MAX_ADDRESS && size <= MAX_ADDRESS - address;
}

/* The cache must have room. */
WICK_SIGNAL_SAFE static uint32_t
add_line (WickMemoryCache *cache, uint64_t start)
{
  cache->by_address[hash_address (start)] = cache->n_lines;
  cache->addresses[cache->n_lines] = start;
  cache->states[cache->n_lines] = UNREADABLE;
  return cache->n_lines++;
}

/* Makes one system call. Returns false if it has stopped at an unreadable line. */
WICK_SIGNAL_SAFE static bool
load_some (WickMemoryCache *cache)
{
  uint32_t first = cache->n_loaded, end = first, n_pieces = 0, n_read;
  struct iovec into;

  for (; end < cache->n_lines && n_pieces < WICK_MAX_GATHERED_PIECES; end++)
    if (end > first && cache->addresses[end] == cache->addresses[end - 1] + LINE)
      cache->pieces[n_pieces - 1].iov_len += LINE;
    else
      cache->pieces[n_pieces++] = (struct iovec){ (void *) cache->addresses[end], LINE };
  into = (struct iovec){ cache->bytes[first], (size_t) (end - first) * LINE };
  n_read = cache->gather (cache->data, cache->pieces, n_pieces, &into) / LINE;
  memset (cache->states + first, READABLE, n_read);
  cache->n_loaded = WICK_MIN (first + n_read + 1, end);
  return first + n_read == end;
}

/* Lines that were not tried are forgotten, so that a later read tries them. */
WICK_SIGNAL_SAFE static void
load (WickMemoryCache *cache)
{
  for (unsigned n_failures = 0; cache->n_loaded < cache->n_lines && n_failures < MAX_FAILURES;)
    n_failures += !load_some (cache);
  cache->n_lines = cache->n_loaded;
}

WICK_SIGNAL_SAFE void
wick_memory_cache_begin (WickMemoryCache *cache, WickGather gather, void *data,
                         WickCacheHints *hints)
{
  cache->gather = gather;
  cache->data = data;
  cache->hints = hints;
  cache->n_lines = cache->n_loaded = 0;
  if (hints == NULL)
    return;
  for (uint32_t i = 0; i < hints->n_lines; i++)
    add_line (cache, hints->lines[i]);
  hints->n_lines = 0;
  load (cache);
}

WICK_SIGNAL_SAFE void
wick_memory_cache_want (WickMemoryCache *cache, uint64_t address, size_t size)
{
  if (!is_possible (address, size))
    return;
  for (uint64_t start = address & -LINE;
       start < address + size && cache->n_lines < WICK_CACHE_LINES; start += LINE)
    if (find_line (cache, start) == NO_LINE)
      add_line (cache, start);
}

WICK_SIGNAL_SAFE bool
wick_memory_cache_has (const WickMemoryCache *cache, uint64_t address)
{
  return find_line (cache, address & -LINE) != NO_LINE;
}

/* Returns NULL if the line is unreadable. */
WICK_SIGNAL_SAFE static const uint8_t *
get_line (WickMemoryCache *cache, uint64_t start)
{
  uint32_t line = find_line (cache, start);

  if (line == NO_LINE && cache->n_lines < WICK_CACHE_LINES)
    line = add_line (cache, start);
  if (line != NO_LINE && line >= cache->n_loaded)
    load (cache);
  /* The cache is full, or the load gave up before this line. */
  if (line >= cache->n_loaded)
    {
      if (cache->n_lines == WICK_CACHE_LINES)
        cache->n_lines = cache->n_loaded = 0;
      line = add_line (cache, start);
      load (cache);
    }
  if (cache->states[line] == READABLE && cache->hints != NULL
      && cache->hints->n_lines < WICK_MAX_CACHE_HINTS)
    {
      cache->states[line] = HINTED;
      cache->hints->lines[cache->hints->n_lines++] = start;
    }
  return cache->states[line] != UNREADABLE ? cache->bytes[line] : NULL;
}

WICK_SIGNAL_SAFE bool
wick_memory_cache_read (WickMemoryCache *cache, uint64_t address, void *bytes, size_t size)
{
  if (!is_possible (address, size))
    return false;
  if (size > MAX_CACHED_BYTES)
    return cache->gather (cache->data, &(struct iovec){ (void *) address, size }, 1,
                          &(struct iovec){ bytes, size })
           == size;
  for (size_t done = 0, part; done < size; done += part)
    {
      const uint8_t *line = get_line (cache, (address + done) & -LINE);
      size_t offset = (address + done) % LINE;

      if (line == NULL)
        return false;
      part = WICK_MIN (size - done, LINE - offset);
      memcpy ((uint8_t *) bytes + done, line + offset, part);
    }
  return true;
}

WICK_SIGNAL_SAFE uint64_t
wick_memory_cache_get (WickMemoryCache *cache, uint64_t address, size_t size)
{
  size_t in_word = address % sizeof (uint64_t);
  const uint8_t *line;
  uint64_t word;

  /* A number that crosses the end of a word is misaligned, so its pointer is wrong. */
  if (in_word + size > sizeof word || !is_possible (address, size)
      || (line = get_line (cache, address & -LINE)) == NULL)
    return 0;
  __builtin_memcpy (&word, line + address % LINE - in_word, sizeof word);
  return word >> in_word * 8 & UINT64_MAX >> (sizeof word - size) * 8;
}
